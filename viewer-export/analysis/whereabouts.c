#include "viewer-export/analysis/whereabouts.h"

#include "viewer-export/analysis/waits.h"
#include "viewer-export/trace/merge.h"
#include "viewer-export/trace/symbols.h"

// A timed function or a call that the thread is inside.
struct scope {
  struct open_call call; // of a function, only `site` is set
  uint64_t time;
  uint64_t event;
};

struct follower {
  const struct trace_thread *thread;
  GArray *scopes;    // outermost first
  struct scope last; // the last event, with its site if that lies inside the innermost scope
  uint64_t event_limit;
  bool is_polling;
  bool has_ended;
};

static struct scope *scope_at(const struct follower *follower, guint depth) {
  return &g_array_index(follower->scopes, struct scope, depth);
}

// The depth of the innermost call or function, counted from 1; 0 if there is none.
static guint innermost_depth(const struct follower *follower, bool of_call) {
  guint depth = follower->scopes->len;
  while (depth && (scope_at(follower, depth - 1)->call.function != NULL) != of_call)
    depth--;
  return depth;
}

static void open_scope(struct follower *follower, const struct trace_event *event, struct open_call call) {
  g_array_append_vals(follower->scopes, &(struct scope){call, event->time, event->index}, 1);
}

static void begin_call(struct follower *follower, struct waits *waits, const struct trace_event *event,
                       struct event_begin begin) {
  struct open_call call = {.thread = event->thread,
                           .function = trace_find_call(event->process, begin.call),
                           .site = trace_find_site(event->process, begin.site),
                           .object = begin.object,
                           .argument = begin.argument};
  waits_begin(waits, &call);
  open_scope(follower, event, call);
}

static void end_call(struct follower *follower, struct waits *waits, int64_t result) {
  guint depth = innermost_depth(follower, true);
  if (!depth)
    return;
  follower->last.call = scope_at(follower, depth - 1)->call;
  follower->is_polling = result == RESULT_POLL_MISSED;
  waits_end(waits, &follower->last.call, result);
  g_array_set_size(follower->scopes, depth - 1);
}

static void see_at(struct follower *follower, uint64_t site) {
  follower->last.call = (struct open_call){.site = trace_find_site(follower->thread->process, site)};
  follower->is_polling = false;
}

static void follow(struct follower *follower, struct waits *waits, const struct trace_event *event) {
  const union event_fields *as = &event->as;
  follower->last.time = event->time;
  follower->last.event = event->index;
  guint depth = 0;
  switch (event->kind) {
  case EVENT_enter:
  case EVENT_estimated_enter: // it has the same field
    open_scope(follower, event,
               (struct open_call){.site = trace_find_site(event->process, as->enter.function)});
    see_at(follower, 0);
    break;
  case EVENT_leave:
    if ((depth = innermost_depth(follower, false)))
      g_array_set_size(follower->scopes, depth - 1);
    see_at(follower, 0);
    break;
  case EVENT_stall:
  case EVENT_transfer:
    see_at(follower, event->kind == EVENT_stall ? as->stall.site : as->transfer.site);
    break;
  case EVENT_begin:
    begin_call(follower, waits, event, as->begin);
    break;
  case EVENT_call:
    begin_call(follower, waits, event,
               (struct event_begin){.site = as->call.site,
                                    .call = as->call.call,
                                    .object = as->call.object,
                                    .argument = as->call.argument});
    end_call(follower, waits, as->call.result);
    break;
  case EVENT_end:
    end_call(follower, waits, as->end.result);
    break;
  case EVENT_to_tail:
  case EVENT_resume:
    follower->has_ended = event->kind == EVENT_to_tail && event->index + 1 == event->thread->event_count;
    if (follower->has_ended || event->kind == EVENT_resume) {
      waits_forget_thread(waits, event->thread);
      g_array_set_size(follower->scopes, 0);
      see_at(follower, 0);
    }
    break;
  case EVENT_thread_end:
    g_array_set_size(follower->scopes, 0);
    see_at(follower, 0);
    follower->has_ended = !as->thread_end.is_last;
    break;
  default:
    if ((depth = innermost_depth(follower, true)))
      waits_add_detail(waits, &scope_at(follower, depth - 1)->call, event);
  }
}

static void free_follower(void *untyped) {
  struct follower *follower = untyped;
  g_array_unref(follower->scopes);
  g_free(follower);
}

static bool has_ended_process(const struct follower *follower, enum process_ending how) {
  const struct trace_ending *ending = follower->thread->process->ending;
  return follower->event_limit == UINT64_MAX && ending && ending->how == how &&
         ending->thread == follower->thread->number;
}

// The thread that calls exit is nowhere any more.
static bool is_alive(const struct follower *follower) {
  return follower->event_limit && !follower->has_ended && !has_ended_process(follower, ENDING_EXIT);
}

// Adds the followers of the threads that are still alive.
static bool follow_process(const struct trace_process *process, const struct whereabouts_query *query,
                           struct waits *waits, GPtrArray *alive, GError **error) {
  g_autoptr(GHashTable) followers = g_hash_table_new_full(NULL, NULL, NULL, free_follower);
  guint unfinished = 0;
  for (guint i = 0; i < process->threads->len; i++) {
    struct follower follower = {process->threads->pdata[i], g_array_new(false, false, sizeof(struct scope)),
                                .last.call.site = trace_find_site(process, 0)};
    follower.event_limit =
        query->count_events ? query->count_events(query->context, follower.thread) : UINT64_MAX;
    unfinished += follower.event_limit > 0;
    g_hash_table_insert(followers, process->threads->pdata[i], g_memdup2(&follower, sizeof follower));
  }
  struct selection *rank = selection_new();
  selection_add(rank, process->rank, process->rank);
  struct trace_merge *merge = trace_merge_open(process->trace, &(struct trace_filter){.ranks = rank});
  GError *failure = NULL;
  for (const struct trace_event *event; unfinished && (event = trace_merge_next(merge, &failure));) {
    struct follower *follower = g_hash_table_lookup(followers, event->thread);
    if (event->index < follower->event_limit)
      follow(follower, waits, event);
    unfinished -= event->index + 1 == follower->event_limit;
  }
  trace_merge_close(merge);
  selection_free(rank);

  for (guint i = 0; i < process->threads->len; i++) {
    struct follower *follower = g_hash_table_lookup(followers, process->threads->pdata[i]);
    if (is_alive(follower) && g_hash_table_steal(followers, follower->thread))
      g_ptr_array_add(alive, follower);
  }
  if (failure)
    g_propagate_error(error, failure);
  return !failure;
}

// Appends the site and the calls that it was inlined into. Returns the name of the function that holds them.
static const char *append_site(GArray *frames, const struct trace_site *site, bool is_definition) {
  const char *function = NULL;
  for (; site && site->id; site = site->inlined_at) {
    struct symbols_frame frame = {.function = g_strdup(site->function),
                                  .file = g_strdup(site->file),
                                  .line = site->line,
                                  .column = site->column,
                                  .is_inlined = site->inlined_at,
                                  .is_definition = is_definition && !function};
    g_array_append_val(frames, frame);
    function = site->function;
  }
  return function;
}

static GArray *list_frames(const struct follower *follower, const struct trace_site *last_site) {
  GArray *frames = symbols_new_frames();
  const char *placed = append_site(frames, last_site, false); // a function whose line is listed already
  for (guint depth = follower->scopes->len; depth-- > 0;) {
    const struct open_call *call = &scope_at(follower, depth)->call;
    if (call->function) {
      placed = append_site(frames, call->site, false);
      continue;
    }
    if (placed != call->site->function)
      append_site(frames, call->site, true);
    placed = NULL;
  }
  return frames;
}

static struct whereabouts conclude(const struct follower *follower, const struct waits *waits,
                                   bool names_ranks) {
  const struct trace_process *process = follower->thread->process;
  guint depth = innermost_depth(follower, true);
  bool is_in_call = depth && depth == follower->scopes->len;
  const struct scope *scope = is_in_call ? scope_at(follower, depth - 1) : &follower->last;
  struct whereabouts found = {
      follower->thread,         ACTIVITY_COMPUTING,
      .site = scope->call.site, .time = scope->time,
      .event = scope->event,    .is_at_end = follower->event_limit >= follower->thread->event_count};
  const char *call = scope->call.function ? scope->call.function->name : NULL;
  found.last_call = is_in_call ? NULL : call;
  if (!call && !found.site->id && follower->scopes->len)
    found.site = scope_at(follower, follower->scopes->len - 1)->call.site;
  if (has_ended_process(follower, ENDING_FAULT)) {
    found.activity = ACTIVITY_CRASHED;
    found.frames = symbols_resolve_backtrace(process);
  } else {
    found.frames = list_frames(follower, is_in_call ? NULL : scope->call.site);
    if (is_in_call || follower->is_polling) {
      found.activity = is_in_call ? ACTIVITY_IN_CALL : ACTIVITY_POLLING;
      found.call = call;
    }
  }
  struct account account = {g_string_new(NULL), g_array_new(false, false, sizeof(struct blocker)),
                            names_ranks};
  if (found.call)
    waits_explain(waits, &scope->call, &account);
  found.detail = g_string_free(account.text, false);
  found.blockers = account.blockers;
  return found;
}

static void clear_whereabouts(void *untyped) {
  struct whereabouts *found = untyped;
  g_free(found->detail);
  g_array_unref(found->blockers);
  g_array_unref(found->frames);
}

GArray *whereabouts_find(const struct trace *trace, const struct whereabouts_query *query, GError **error) {
  g_autoptr(GPtrArray) alive = g_ptr_array_new_with_free_func(free_follower);
  struct waits *waits = waits_new(trace);
  bool is_read = true;
  for (guint i = 0; i < trace->processes->len && is_read; i++) {
    const struct trace_process *process = trace->processes->pdata[i];
    is_read = !selection_contains(query->ranks, process->rank) ||
              follow_process(process, query, waits, alive, error);
  }
  GArray *all = NULL;
  if (is_read) {
    all = g_array_new(false, false, sizeof(struct whereabouts));
    g_array_set_clear_func(all, clear_whereabouts);
    for (guint i = 0; i < alive->len; i++) {
      struct whereabouts found = conclude(alive->pdata[i], waits, query->names_ranks);
      g_array_append_val(all, found);
    }
  }
  waits_free(waits);
  return all;
}
