#include "viewer-export/trace/threads.h"

#include "viewer-export/trace/stream.h"

static int compare_numbers(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int compare_threads(const void *left, const void *right) {
  return compare_numbers((*(struct trace_thread *const *)left)->number,
                         (*(struct trace_thread *const *)right)->number);
}

static int compare_start_with(const struct trace_thread *thread, struct edge edge) {
  return thread->lane != edge.lane ? compare_numbers(thread->lane, edge.lane)
                                   : compare_numbers(thread->first_tick, edge.position);
}

static int compare_starts(const void *left, const void *right) {
  const struct trace_thread *other = *(struct trace_thread *const *)right;
  return compare_start_with(*(struct trace_thread *const *)left,
                            (struct edge){other->lane, other->first_tick});
}

static bool read_start(struct trace_thread *thread, struct stream_output *output, GError **error) {
  struct stream stream = stream_start(thread->process, thread);
  enum stream_state state = stream_advance(&stream, error);
  if (state == STREAM_READY && !stream_decode(&stream, output, error))
    state = STREAM_FAILED;
  thread->first_time = stream.next_time;
  if (state == STREAM_READY && output->event.kind == EVENT_resume) {
    struct event_resume resume = output->event.as.resume;
    output->event.kind = EVENT_thread_start;
    output->event.as.thread_start = (struct event_thread_start){
        .tick = resume.tick, .lane = resume.lane, .creator = resume.creator, .tid = resume.tid};
  }
  if (state == STREAM_READY && output->event.kind == EVENT_thread_start) {
    const struct event_thread_start *start = &output->event.as.thread_start;
    thread->lane = (uint32_t)start->lane;
    thread->creator = start->creator;
    thread->tid = start->tid;
    thread->first_tick = start->tick;
    g_ptr_array_add(thread->process->log->by_lane, thread);
  }
  stream_finish(&stream);
  return state != STREAM_FAILED;
}

// Slots have no header that gives their event count and last time.
static bool read_end(struct trace_thread *thread, struct stream_output *output, GError **error) {
  struct stream stream = stream_start(thread->process, thread);
  stream_skip_frames(&stream);
  enum stream_state state;
  do
    state = stream_advance(&stream, error);
  while (state == STREAM_READY && stream_decode(&stream, output, error));
  thread->event_count = stream.next_index;
  uint64_t last_in_frames = thread->index->last_time > INT64_MAX ? 0 : thread->index->last_time;
  thread->last_time = MAX(thread->first_time, MAX(last_in_frames, stream.next_time));
  stream_finish(&stream);
  return state == STREAM_ENDED;
}

bool threads_load(struct trace_process *process, GError **error) {
  struct stream_output output;
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, process->log->streams);
  for (gpointer key, value; g_hash_table_iter_next(&iterator, &key, &value);) {
    uint32_t stream = GPOINTER_TO_UINT(key);
    if (stream == LOG_PROCESS_STREAM)
      continue;
    struct trace_thread *thread = g_new(struct trace_thread, 1);
    *thread = (struct trace_thread){.process = process, .number = stream - 1, .creator = -1, .index = value};
    const char *name = g_hash_table_lookup(process->log->thread_names, store_key(thread->number));
    thread->name = name ? name : "";
    g_ptr_array_add(process->threads, thread);
    if (!read_start(thread, &output, error) || !read_end(thread, &output, error))
      return false;
    process->event_count += thread->event_count;
    process->first_time = MIN(process->first_time, thread->first_time);
    process->last_time = MAX(process->last_time, thread->last_time);
  }
  g_ptr_array_sort(process->threads, compare_threads);
  g_ptr_array_sort(process->log->by_lane, compare_starts);
  return true;
}

const struct trace_thread *trace_find_thread(const struct trace_process *process, uint64_t number) {
  if (number > UINT32_MAX || !process->threads->len)
    return NULL;
  const struct trace_thread *wanted = &(struct trace_thread){.number = (uint32_t)number};
  struct trace_thread **found =
      bsearch(&wanted, process->threads->pdata, process->threads->len, sizeof(gpointer), compare_threads);
  return found ? *found : NULL;
}

const struct trace_thread *trace_find_edge_thread(const struct trace_process *process, struct edge edge) {
  const GPtrArray *threads = process->log->by_lane;
  guint low = 0;
  for (guint high = threads->len; low < high;) {
    guint middle = low + (high - low) / 2;
    if (compare_start_with(g_ptr_array_index(threads, middle), edge) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  const struct trace_thread *thread = low ? g_ptr_array_index(threads, low - 1) : NULL;
  return thread && thread->lane == edge.lane ? thread : NULL;
}

uint64_t trace_count_replayable(const struct trace_thread *thread) {
  if (!thread->process->has_tail)
    return thread->event_count;
  uint64_t count = 0;
  for (guint i = 0; i < thread->index->frames->len; i++) {
    const struct frame_reference *frame = &g_array_index(thread->index->frames, struct frame_reference, i);
    count += frame->tail || frame->slot_events ? 0 : frame->event_count;
  }
  return count;
}
