// A binary heap of streams. One that has not been read yet stands in it with its thread's first time.
#include "viewer-export/trace/merge.h"

#include "viewer-export/trace/stream.h"
#include "viewer-export/trace/time_heap.h"

struct trace_merge {
  GArray *streams; // of struct stream, in the order that breaks ties
  bool *is_ready;  // by stream: its key is that of an event that waits to be decoded
  struct time_heap heap;
  struct stream_output output;
};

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

  merge->is_ready = g_new0(bool, merge->streams->len);
  merge->heap = (struct time_heap){.keys = g_new0(time_key, merge->streams->len)};
  for (size_t i = 0; i < merge->streams->len; i++) {
    const struct trace_thread *thread = g_array_index(merge->streams, struct stream, i).thread;
    time_heap_push(&merge->heap, time_key_make(thread ? thread->first_time : 0, i));
  }
  return merge;
}

const struct trace_event *trace_merge_next(struct trace_merge *merge, GError **error) {
  while (merge->heap.size) {
    size_t first = time_key_stream(merge->heap.keys[0]);
    struct stream *stream = &g_array_index(merge->streams, struct stream, first);
    merge->is_ready[first] = !merge->is_ready[first];
    if (!merge->is_ready[first])
      return stream_decode(stream, &merge->output, error) ? &merge->output.event : NULL;
    enum stream_state state = stream_advance(stream, error);
    if (state == STREAM_FAILED)
      return NULL;
    if (state == STREAM_ENDED)
      time_heap_remove_first(&merge->heap);
    else
      time_heap_replace_first(&merge->heap, time_key_make(stream->next_time, first));
  }
  return NULL;
}

void trace_merge_close(struct trace_merge *merge) {
  for (guint i = 0; i < merge->streams->len; i++)
    stream_finish(&g_array_index(merge->streams, struct stream, i));
  g_array_unref(merge->streams);
  g_free(merge->heap.keys);
  g_free(merge->is_ready);
  g_free(merge);
}
