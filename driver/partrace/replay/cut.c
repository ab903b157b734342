#include "driver/partrace/replay/cut.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/causes.h"

struct lane_cut {
  uint64_t position;
  guint causes_done;
};

struct cut {
  const struct trace *trace;
  struct causes *causes;
  struct lane_cut *lanes; // LOG_MAX_LANES for each rank
  GHashTable *whole_meetings;
  GHashTable *event_counts; // by thread, as given to cut_include_events
  GArray *grown;            // of struct milestone: lanes whose causes are still to be added
};

struct cut *cut_new(const struct trace *trace) {
  struct cut cut = {trace,
                    causes_find(trace),
                    g_new0(struct lane_cut, (gsize)trace->rank_count * LOG_MAX_LANES),
                    g_hash_table_new(NULL, NULL),
                    g_hash_table_new(NULL, NULL),
                    g_array_new(false, false, sizeof(struct milestone))};
  return g_memdup2(&cut, sizeof cut);
}

void cut_clear(struct cut *cut) {
  g_free(cut->lanes);
  cut->lanes = g_new0(struct lane_cut, (gsize)cut->trace->rank_count * LOG_MAX_LANES);
  g_hash_table_remove_all(cut->whole_meetings);
  g_hash_table_remove_all(cut->event_counts);
}

static struct lane_cut *lane_at(const struct cut *cut, uint32_t rank, uint32_t lane) {
  return &cut->lanes[(gsize)rank * LOG_MAX_LANES + lane % LOG_MAX_LANES];
}

uint64_t cut_position(const struct cut *cut, uint32_t rank, uint32_t lane) {
  return lane_at(cut, rank, lane)->position;
}

static bool lacks(const struct cut *cut, const struct milestone *milestone) {
  return cut_position(cut, milestone->rank, milestone->lane) < milestone->position;
}

static void add_milestone(struct cut *cut, struct milestone milestone) {
  if (!lacks(cut, &milestone))
    return;
  lane_at(cut, milestone.rank, milestone.lane)->position = milestone.position;
  g_array_append_val(cut->grown, milestone);
}

static void add_cause(struct cut *cut, const struct cause *cause) {
  if (cause->is_weak)
    return;
  if (!cause->meeting) {
    add_milestone(cut, cause->milestone);
    return;
  }
  bool is_whole = cause->only_rank == CAUSES_ALL_RANKS;
  if (is_whole && !g_hash_table_add(cut->whole_meetings, cause->meeting))
    return;
  for (guint i = 0; i < cause->meeting->len; i++) {
    struct milestone arrival = g_array_index(cause->meeting, struct milestone, i);
    if (is_whole || arrival.rank == (uint32_t)cause->only_rank)
      add_milestone(cut, arrival);
  }
}

static void close_cut(struct cut *cut) {
  while (cut->grown->len) {
    struct milestone grown = g_array_index(cut->grown, struct milestone, cut->grown->len - 1);
    g_array_set_size(cut->grown, cut->grown->len - 1);
    struct lane_cut *lane = lane_at(cut, grown.rank, grown.lane);
    const GArray *causes = causes_of_lane(cut->causes, grown.rank, grown.lane);
    for (; causes && lane->causes_done < causes->len; lane->causes_done++) {
      const struct cause *cause = &g_array_index(causes, struct cause, lane->causes_done);
      if (cause->effect.tick >= lane->position)
        break;
      add_cause(cut, cause);
    }
  }
}

void cut_reach(struct cut *cut, uint32_t rank, uint32_t lane, uint64_t position) {
  add_milestone(cut, (struct milestone){rank, lane, position, 0});
  close_cut(cut);
}

// Where the thread is after `count` events, or after those up to `time`.
static struct milestone milestone_after(const struct trace_thread *thread, uint64_t count, uint64_t time) {
  struct milestone milestone = {.rank = thread->process->rank, .lane = thread->lane};
  struct trace_cursor *cursor = trace_cursor_open(thread->process, thread);
  GError *error = NULL;
  for (const struct trace_event *event = NULL;
       (event = trace_cursor_next(cursor, &error)) && event->index < count && event->time <= time;) {
    milestone.position = causes_position_after(event, milestone.position);
    milestone.time = event->time;
  }
  command_check(error);
  trace_cursor_close(cursor);
  return milestone;
}

void cut_include_events(struct cut *cut, const struct trace_thread *thread, uint64_t count) {
  g_hash_table_insert(cut->event_counts, (gpointer)thread, GSIZE_TO_POINTER(count));
  add_milestone(cut, milestone_after(thread, count, UINT64_MAX));
  // The details of an open call do not move the position, but may need more than it does.
  const GArray *causes = causes_of_lane(cut->causes, thread->process->rank, thread->lane);
  for (guint i = 0; causes && i < causes->len; i++) {
    const struct cause *cause = &g_array_index(causes, struct cause, i);
    if (cause->effect.thread == thread && cause->effect.index < count)
      add_cause(cut, cause);
  }
  close_cut(cut);
}

bool cut_needs_more(const struct cut *cut, const struct trace_thread *thread, uint64_t events) {
  return events < GPOINTER_TO_SIZE(g_hash_table_lookup(cut->event_counts, thread)) ||
         milestone_after(thread, events, UINT64_MAX).position <
             cut_position(cut, thread->process->rank, thread->lane);
}

// What came after the call had returned cannot have been needed.
static bool add_if_earlier(struct cut *cut, struct milestone milestone, uint64_t return_time) {
  bool is_added = milestone.time <= return_time && lacks(cut, &milestone);
  if (is_added)
    add_milestone(cut, milestone);
  return is_added;
}

static bool add_weak_causes(struct cut *cut, const struct trace_thread *thread, uint64_t tick,
                            uint64_t return_time, bool *has_strong_cause) {
  const GArray *causes = causes_of_lane(cut->causes, thread->process->rank, thread->lane);
  bool has_added = false;
  for (guint i = 0; causes && i < causes->len; i++) {
    const struct cause *cause = &g_array_index(causes, struct cause, i);
    if (cause->effect.tick != tick)
      continue;
    *has_strong_cause |= !cause->is_weak;
    if (!cause->is_weak)
      continue;
    if (!cause->meeting)
      has_added |= add_if_earlier(cut, cause->milestone, UINT64_MAX);
    for (guint member = 0; cause->meeting && member < cause->meeting->len; member++)
      has_added |= add_if_earlier(cut, g_array_index(cause->meeting, struct milestone, member), return_time);
  }
  return has_added;
}

static bool add_all_until(struct cut *cut, uint64_t time, const struct trace_thread *except) {
  bool has_added = false;
  for (guint i = 0; i < cut->trace->processes->len; i++) {
    const GPtrArray *threads = ((const struct trace_process *)cut->trace->processes->pdata[i])->threads;
    for (guint number = 0; number < threads->len; number++)
      if (threads->pdata[number] != except)
        has_added |= add_if_earlier(cut, milestone_after(threads->pdata[number], UINT64_MAX, time), time);
  }
  return has_added;
}

bool cut_unblock(struct cut *cut, const struct trace_thread *thread, uint64_t events, enum cut_guess guess) {
  uint64_t tick = milestone_after(thread, events, UINT64_MAX).position;
  uint64_t return_time = milestone_after(thread, events + 1, UINT64_MAX).time;
  bool has_strong_cause = false;
  bool has_added = add_weak_causes(cut, thread, tick, return_time, &has_strong_cause);
  if (!has_added && guess >= (has_strong_cause ? CUT_GUESS_ANYTHING : CUT_GUESS_UNKNOWN))
    has_added = add_all_until(cut, return_time, thread);
  // The clocks of hosts differ, so what was needed may seem to have come later.
  for (uint64_t slack = 1; !has_added && guess == CUT_GUESS_ANYTHING && slack / 16 < cut->trace->duration;
       slack *= 16)
    has_added = add_all_until(cut, return_time + slack, thread);
  close_cut(cut);
  return has_added;
}
