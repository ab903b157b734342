// A binary heap of streams. One that has not been read yet stands in it with its thread's first time.
#include "viewer-export/trace/merge.h"

#include "viewer-export/trace/stream.h"

struct source {
  uint64_t time;
  size_t stream; // indexes `streams`, which are in the order that breaks ties
  bool is_ready; // `time` is that of an event that waits to be decoded
};

struct trace_merge {
  GArray *streams; // of struct stream
  struct source *heap;
  size_t heap_size;
  struct stream_output output;
};

static bool precedes(const struct source *a, const struct source *b) {
  return a->time != b->time ? a->time < b->time : a->stream < b->stream;
}

// Fills the vacant `place`.
static inline void sift_down(struct trace_merge *merge, size_t place, struct source moving) {
  struct source *heap = merge->heap;
  for (size_t child; (child = 2 * place + 1) < merge->heap_size; place = child) {
    if (child + 1 < merge->heap_size && precedes(&heap[child + 1], &heap[child]))
      child++;
    if (!precedes(&heap[child], &moving))
      break;
    heap[place] = heap[child];
  }
  heap[place] = moving;
}

static void add_streams(GArray *streams, const struct trace_process *process,
                        const struct trace_filter *filter) {
  if (filter->with_process_streams) {
    struct stream stream = stream_start(process, NULL);
    g_array_append_val(streams, stream);
  }
  for (guint i = 0; i < process->threads->len; i++) {
    const struct trace_thread *thread = g_ptr_array_index(process->threads, i);
    struct stream stream = stream_start(process, thread);
    if (selection_contains(filter->threads, thread->number))
      g_array_append_val(streams, stream);
  }
}

struct trace_merge *trace_merge_open(const struct trace *trace, const struct trace_filter *filter) {
  static const struct trace_filter every_thread;
  if (!filter)
    filter = &every_thread;
  struct trace_merge *merge = g_new(struct trace_merge, 1);
  merge->streams = g_array_new(false, false, sizeof(struct stream));
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = g_ptr_array_index(trace->processes, i);
    if (selection_contains(filter->ranks, process->rank))
      add_streams(merge->streams, process, filter);
  }

  merge->heap_size = merge->streams->len;
  merge->heap = g_new0(struct source, merge->heap_size);
  for (size_t i = merge->heap_size; i-- > 0;) {
    const struct trace_thread *thread = g_array_index(merge->streams, struct stream, i).thread;
    sift_down(merge, i, (struct source){.time = thread ? thread->first_time : 0, .stream = i});
  }
  return merge;
}

const struct trace_event *trace_merge_next(struct trace_merge *merge, GError **error) {
  while (merge->heap_size) {
    struct source *first = merge->heap;
    struct stream *stream = &g_array_index(merge->streams, struct stream, first->stream);
    if (first->is_ready) {
      first->is_ready = false;
      return stream_decode(stream, &merge->output, error) ? &merge->output.event : NULL;
    }
    enum stream_state state = stream_advance(stream, error);
    if (state == STREAM_FAILED)
      return NULL;
    sift_down(merge, 0,
              state == STREAM_ENDED ? merge->heap[--merge->heap_size]
                                    : (struct source){stream->next_time, first->stream, true});
  }
  return NULL;
}

void trace_merge_close(struct trace_merge *merge) {
  for (guint i = 0; i < merge->streams->len; i++)
    stream_finish(&g_array_index(merge->streams, struct stream, i));
  g_array_unref(merge->streams);
  g_free(merge->heap);
  g_free(merge);
}
