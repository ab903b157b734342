// The streams of a process are merged by time. Only a sink that asks for it has all processes merged as one,
// since changing between them at every event costs several times what the event does.
#include "viewer-export/model/share.h"

#include "viewer-export/model/timeline.h"
#include "viewer-export/trace/quick_stream.h"
#include "viewer-export/trace/time_heap.h"

#include <inttypes.h>

enum { LEAST_QUOTA = 1024, MANY_SOURCES = 64, LINE = 64, MAIL_AHEAD = 6 };

struct source {
  struct process_reading *process; // null once it has ended
  struct timeline *timeline;       // null for the process stream
  bool is_ready;                   // its next event's time and kind have been read
  struct stream stream;
};

struct process_reading {
  struct timelines shared;
  struct time_heap heap; // of sources; the first process's has them all if they are merged as one
  uint64_t last_events;  // in the last round
  size_t unread_sources;
  uint32_t first_mail; // in `mail_order`
};

struct share {
  bool takes_any_order;
  bool may_grow;
  uint32_t first;
  uint32_t count;
  struct process_reading *processes;
  struct source *sources;
  size_t source_count;
  time_key *keys;
  GArray *mail_order; // of uint32_t: places in the mail, by addressee
  GHashTable *announced;
  struct stream_output output;
};

static uint64_t find_first_gap(const struct model *model) {
  uint64_t first = UINT64_MAX;
  for (guint i = 0; i < model->processes->len; i++) {
    const struct trace_process *process = model->processes->pdata[i];
    if (process->has_gap && process->has_tail)
      first = MIN(first, process->tail_time);
  }
  return first;
}

static void add_source(struct share *share, struct process_reading *process, struct timeline *timeline) {
  const struct trace_thread *thread = timeline ? timeline->thread->recorded : NULL;
  struct time_heap *heap = share->takes_any_order ? &process->heap : &share->processes->heap;
  time_heap_push(heap, time_key_make(thread ? thread->first_time : 0, share->source_count));
  share->sources[share->source_count++] =
      (struct source){process, timeline, .stream = stream_start(process->shared.emitter.process, thread)};
  process->unread_sources++;
}

static void open_process(struct share *share, struct process_reading *process, struct emitter emitter) {
  struct timelines *shared = &process->shared;
  const GPtrArray *threads = emitter.process->threads;
  shared->emitter = emitter;
  shared->locks = locks_new(&shared->emitter);
  shared->constructs = constructs_new(&shared->emitter);
  shared->counters = counters_start(&shared->emitter);
  shared->threads = g_new0(struct timeline, threads->len);
  shared->sources = g_array_new(false, false, sizeof(uint32_t));
  process->heap.keys = share->keys + share->source_count;
  add_source(share, process, NULL);
  for (guint i = 0; i < threads->len; i++) {
    const struct trace_thread *thread = threads->pdata[i];
    shared->threads[i].shared = shared;
    shared->threads[i].thread = model_find_thread(emitter.model, emitter.process->rank, thread->number);
    add_source(share, process, &shared->threads[i]);
  }
}

struct share *share_open(struct model *model, const struct model_sink *sink, uint32_t first, uint32_t end,
                         GArray *const *sent) {
  struct share *share = g_new0(struct share, 1);
  size_t most_sources = model->thread_count + model->processes->len;
  share->takes_any_order = sink->takes_any_order || sink->pack;
  share->first = first;
  share->count = end - first;
  share->processes = g_new0(struct process_reading, share->count + 1);
  share->sources = g_new(struct source, most_sources);
  share->keys = g_new(time_key, most_sources);
  share->mail_order = g_array_new(false, false, sizeof(uint32_t));
  share->announced = share->takes_any_order ? NULL : g_hash_table_new(NULL, NULL);
  uint64_t first_gap = find_first_gap(model);
  for (uint32_t place = first; place < end; place++) {
    struct process_reading *process = &share->processes[place - first];
    open_process(share, process,
                 (struct emitter){model, sink, model->processes->pdata[place], .place = place});
    process->shared.traffic = traffic_start(&process->shared.emitter, sent, first_gap);
    process->shared.traffic.announced = share->announced;
  }
  return share;
}

static void apply_process_event(struct timelines *shared, const struct trace_event *event) {
  struct model_notice notice = {.process = event->process, .time = event->time};
  if (event->kind == EVENT_counter) {
    counters_add(&shared->counters, NULL, event);
  } else if (event->kind == EVENT_untimed) {
    const struct event_untimed *untimed = &event->as.untimed;
    notice.kind = MODEL_UNTIMED;
    notice.site = trace_find_site(event->process, untimed->function);
    emit_notice(&shared->emitter, notice,
                "%s is no longer timed, after %" PRIu64 " calls of %" PRIu64 " ns on average",
                notice.site->function, untimed->calls, untimed->mean_time);
  } else if (event->kind == EVENT_size_limit && event->process->has_gap) {
    notice.kind = MODEL_INCOMPLETE;
    emit_notice(&shared->emitter, notice,
                "the log reached max_size: events are missing from here to the last moments, whose messages "
                "have no arrows");
  } else if (event->kind == EVENT_unsupported) {
    const struct event_unsupported *unsupported = &event->as.unsupported;
    notice.kind = MODEL_UNSUPPORTED;
    notice.site = trace_find_site(event->process, unsupported->site);
    emit_notice(&shared->emitter, notice, "%.*s cannot be replayed", (int)unsupported->name.size,
                unsupported->name.data);
  }
}

static void finish_source(struct source *source) {
  struct process_reading *process = g_steal_pointer(&source->process);
  struct timelines *shared = &process->shared;
  stream_finish(&source->stream);
  if (source->timeline && source->timeline->stack.top)
    timeline_finish(source->timeline);
  if (--process->unread_sources)
    return;
  counters_finish(&shared->counters);
  outbox_finish(&shared->traffic.outbox, *shared->traffic.sent);
  if (shared->traffic.messages)
    messages_end(shared->traffic.messages);
}

static bool is_private(const struct source *source, enum event_kind kind) {
  return timeline_is_private(kind) ||
         (kind == EVENT_begin && source->timeline &&
          timeline_begins_privately(source->timeline, quick_stream_peek_call(&source->stream)));
}

// Applies the source's events, at least one, up to the one with the key `limit`.
static enum stream_state read_source(struct share *share, struct source *source, time_key limit,
                                     uint64_t *quota, GError **error) {
  struct stream *stream = &source->stream;
  size_t number = (size_t)(source - share->sources);
  enum event_kind kind = quick_stream_peek(stream);
  do {
    if (!quick_stream_decode(stream, kind, &share->output, error))
      return STREAM_FAILED;
    if (source->timeline)
      timeline_apply(source->timeline, &share->output.event);
    else
      apply_process_event(&source->process->shared, &share->output.event);
    --*quota;
    enum stream_state state = quick_stream_advance(stream, error);
    if (state != STREAM_READY)
      return state;
    kind = quick_stream_peek(stream);
  } while (*quota && (time_key_make(stream->next_time, number) < limit ||
                      (share->takes_any_order && is_private(source, kind))));
  return STREAM_READY;
}

static void prefetch_lines(const void *start, size_t size) {
  for (size_t i = 0; i < size; i += LINE)
    __builtin_prefetch((const char *)start + i);
}

// With many sources, each has left the cache before its turn comes again.
static void prefetch(const struct source *next) {
  __builtin_prefetch(next->stream.decoder.next);
  if (next->timeline && next->timeline->stack.top)
    prefetch_lines(next->timeline->stack.top, offsetof(struct stack_frame, state.call.sent));
}

// Returns how many events it has read.
static uint64_t read_heap(struct share *share, struct time_heap *heap, uint64_t horizon, uint64_t quota,
                          GError **error) {
  uint64_t left = quota;
  time_key last = time_key_make(horizon, SIZE_MAX);
  while (left && heap->size && heap->keys[0] < last && !*error) {
    size_t number = time_key_stream(heap->keys[0]);
    struct source *source = &share->sources[number];
    time_key rival = time_heap_second(heap);
    if (heap->size > MANY_SOURCES)
      prefetch(&share->sources[time_key_stream(rival)]);
    enum stream_state state = source->is_ready ? read_source(share, source, MIN(rival, last), &left, error)
                                               : stream_advance(&source->stream, error);
    source->is_ready = true;
    if (state == STREAM_READY) {
      time_heap_replace_first(heap, time_key_make(source->stream.next_time, number));
    } else {
      time_heap_remove_first(heap);
      if (!share->may_grow)
        finish_source(source);
    }
  }
  return quota - left;
}

// A counting sort. The entry after the last process marks the end.
static void sort_mail(struct share *share, const GArray *mail) {
  const struct mail *all = (const void *)mail->data;
  uint32_t *order = (void *)g_array_set_size(share->mail_order, mail->len)->data;
  for (uint32_t i = 0; i <= share->count; i++)
    share->processes[i].first_mail = 0;
  for (guint i = 0; i < mail->len; i++)
    share->processes[all[i].home - share->first].first_mail++;
  for (uint32_t i = 1; i <= share->count; i++)
    share->processes[i].first_mail += share->processes[i - 1].first_mail;
  for (guint i = mail->len; i-- > 0;)
    order[--share->processes[all[i].home - share->first].first_mail] = i;
}

static void deliver(const struct share *share, struct process_reading *process, const GArray *mail) {
  const struct mail *all = (const void *)mail->data;
  const uint32_t *order = (const void *)share->mail_order->data;
  for (uint32_t i = process->first_mail; i < process[1].first_mail; i++) {
    prefetch_lines(&all[order[MIN(i + MAIL_AHEAD, mail->len - 1)]], sizeof *all);
    traffic_deliver(&process->shared.traffic, &all[order[i]]);
  }
}

// A process may read twice its part of the last round, so a round is bounded and still soon fits a burst.
static void read_process(struct share *share, struct process_reading *process, const struct round *round,
                         struct tally *tally, GError **error) {
  uint64_t quota = MAX(LEAST_QUOTA, 2 * round->size * process->last_events / MAX(round->last.events, 1));
  process->last_events = read_heap(share, &process->heap, round->horizon, quota, error);
  tally->events += process->last_events;
  if (process->heap.size)
    tally->next_time = MIN(tally->next_time, time_key_time(process->heap.keys[0]));
}

struct tally share_read(struct share *share, const struct round *round, const GArray *mail, GError **error) {
  struct tally tally = {.next_time = UINT64_MAX};
  sort_mail(share, mail);
  for (struct process_reading *process = share->processes; process != share->processes + share->count;
       process++) {
    struct messages *messages = process->shared.traffic.messages;
    deliver(share, process, mail);
    if (messages)
      messages_start_round(messages, round->last.next_time, round->last.waiting);
    if (share->takes_any_order)
      read_process(share, process, round, &tally, error);
    tally.waiting += messages ? messages_count_waiting(messages) : 0;
  }
  if (!share->takes_any_order)
    read_process(share, share->processes, round, &tally, error);
  return tally;
}

void share_resume(struct share *share, GError **error) {
  for (size_t i = 0; share->may_grow && i < share->source_count && !*error; i++) {
    struct source *source = &share->sources[i];
    struct stream *stream = &source->stream;
    if ((!stream->thread || stream->thread->event_count > stream->next_index) &&
        stream_resume(stream, &share->output, error) == STREAM_READY)
      time_heap_push(&source->process->heap, time_key_make(stream->next_time, i));
  }
  share->may_grow = true;
}

void share_peek(const struct share *share) {
  for (size_t i = 0; i < share->source_count; i++) {
    const struct source *source = &share->sources[i];
    const struct timelines *shared = &source->process->shared;
    if (!source->timeline)
      emit_counter(&shared->emitter, shared->counters.threads, UINT64_MAX);
    else if (source->timeline->stack.top)
      timeline_peek(source->timeline);
  }
}

uint64_t share_close(struct share *share, const GArray *mail, GString *warnings) {
  uint64_t early_links = 0;
  for (size_t i = 0; i < share->source_count; i++)
    if (share->sources[i].process)
      finish_source(&share->sources[i]);
  if (mail)
    sort_mail(share, mail);
  for (struct process_reading *process = share->processes; process != share->processes + share->count;
       process++) {
    struct timelines *shared = &process->shared;
    if (mail)
      deliver(share, process, mail);
    traffic_finish(&shared->traffic);
    locks_free(shared->locks);
    constructs_free(shared->constructs);
    g_array_unref(shared->sources);
    g_free(shared->threads);
    early_links += shared->emitter.early_links;
    if (shared->emitter.warnings) {
      g_string_append(warnings, shared->emitter.warnings->str);
      g_string_free(shared->emitter.warnings, true);
    }
  }
  g_array_unref(share->mail_order);
  g_clear_pointer(&share->announced, g_hash_table_unref);
  g_free(share->keys);
  g_free(share->sources);
  g_free(share->processes);
  g_free(share);
  return early_links;
}
