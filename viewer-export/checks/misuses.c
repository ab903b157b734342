#include "viewer-export/checks/misuses.h"

#include "viewer-export/trace/outcome.h"

struct misuse {
  struct finding *finding;
  struct place place;
  char *cause; // null if there is none
  const struct trace_thread *cause_thread;
  uint64_t cause_tick;
  struct place cause_place; // its thread is null until it is found
};

struct misuses {
  const struct trace_process *process;
  struct findings *findings;
  GArray *all;
};

struct misuses *misuses_new(const struct trace_process *process, struct findings *findings) {
  struct misuses misuses = {process, findings, g_array_new(false, false, sizeof(struct misuse))};
  return g_memdup2(&misuses, sizeof misuses);
}

static struct place place_of(const struct trace_event *event, uint64_t site, uint64_t call) {
  return (struct place){{event->thread, event->index, event->time},
                        trace_find_site(event->process, site),
                        trace_find_call(event->process, call)};
}

static char *copy_text(struct bytes text) { return g_strndup(text.size ? text.data : "", text.size); }

bool misuses_add(struct misuses *misuses, const struct trace_event *event) {
  const struct event_mpi_misuse *fields = &event->as.mpi_misuse;
  g_autofree char *name = copy_text(fields->kind);
  g_autofree char *text = copy_text(fields->text);
  enum finding_kind kind = finding_parse_kind(name);
  if (kind == FINDING_KIND_COUNT)
    return false;
  struct misuse misuse = {.place = place_of(event, fields->site, fields->call),
                          .cause = fields->cause.size ? copy_text(fields->cause) : NULL,
                          .cause_thread = trace_find_thread(event->process, fields->cause_thread),
                          .cause_tick = fields->cause_tick};
  misuse.finding = kind == FINDING_leak ? finding_new(kind, "%s", text)
                                        : finding_new(kind, "%s: %s", misuse.place.function->name, text);
  misuse.finding->severity = fields->is_error ? SEVERITY_ERROR : SEVERITY_WARNING;
  g_array_append_val(misuses->all, misuse);
  return fields->is_error && (kind == FINDING_invalid_argument || kind == FINDING_call_order);
}

// Fills in the causes that lie in this thread. Damage has been reported by the first reading.
static void find_causes(const struct misuses *misuses, const struct trace_thread *thread) {
  g_autoptr(GHashTable) places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  struct misuse *all = (void *)misuses->all->data;
  for (guint i = 0; i < misuses->all->len; i++)
    if (all[i].cause && all[i].cause_thread == thread)
      g_hash_table_insert(places, GSIZE_TO_POINTER(all[i].cause_tick), g_new0(struct place, 1));
  guint missing = g_hash_table_size(places);
  struct trace_cursor *cursor = trace_cursor_open(thread->process, thread);
  for (const struct trace_event *event; missing && (event = trace_cursor_next(cursor, NULL));) {
    struct event_mpi_object fields = event->as.mpi_object;
    if (event->kind == EVENT_begin)
      fields =
          (struct event_mpi_object){event->as.begin.tick, event->as.begin.site, .call = event->as.begin.call};
    else if (event->kind != EVENT_mpi_object)
      continue;
    struct place *place = g_hash_table_lookup(places, GSIZE_TO_POINTER(fields.tick));
    missing -= place && !place->event.thread;
    if (place)
      *place = place_of(event, fields.site, fields.call);
  }
  trace_cursor_close(cursor);
  for (guint i = 0; i < misuses->all->len; i++)
    if (all[i].cause && all[i].cause_thread == thread)
      all[i].cause_place = *(struct place *)g_hash_table_lookup(places, GSIZE_TO_POINTER(all[i].cause_tick));
}

// A leak is looked for where it began.
static void report(struct findings *findings, const struct misuse *misuse) {
  struct finding *finding = misuse->finding;
  const struct place *cause = misuse->cause_place.event.thread ? &misuse->cause_place : NULL;
  bool leads = cause && finding->kind == FINDING_leak;
  if (leads)
    place_add(finding, cause, "calls %s", cause->function->name);
  place_add(finding, &misuse->place, "calls %s", misuse->place.function->name)->is_context = leads;
  if (cause && !leads)
    place_add(finding, cause, "has called %s, where %s", cause->function->name, misuse->cause)->is_context =
        true;
  findings_add(findings, finding);
}

void misuses_finish(struct misuses *misuses) {
  for (guint i = 0; misuses->all->len && i < misuses->process->threads->len; i++)
    find_causes(misuses, misuses->process->threads->pdata[i]);
  for (guint i = 0; i < misuses->all->len; i++) {
    struct misuse *misuse = &g_array_index(misuses->all, struct misuse, i);
    report(misuses->findings, misuse);
    g_free(misuse->cause);
  }
  g_array_unref(misuses->all);
  g_free(misuses);
}

// Open MPI's error classes that blame the program.
static const struct {
  const char *name;
  enum finding_kind kind;
} error_classes[] = {
#define BLAMES(number, name) [number] = {#name, FINDING_invalid_argument}
    BLAMES(1, MPI_ERR_BUFFER),
    BLAMES(2, MPI_ERR_COUNT),
    BLAMES(3, MPI_ERR_TYPE),
    BLAMES(4, MPI_ERR_TAG),
    BLAMES(5, MPI_ERR_COMM),
    BLAMES(6, MPI_ERR_RANK),
    BLAMES(7, MPI_ERR_REQUEST),
    BLAMES(8, MPI_ERR_ROOT),
    BLAMES(9, MPI_ERR_GROUP),
    BLAMES(10, MPI_ERR_OP),
    BLAMES(11, MPI_ERR_TOPOLOGY),
    BLAMES(12, MPI_ERR_DIMS),
    BLAMES(13, MPI_ERR_ARG),
    [15] = {"MPI_ERR_TRUNCATE", FINDING_size_mismatch},
    BLAMES(22, MPI_ERR_ASSERT),
    BLAMES(26, MPI_ERR_DISP),
    BLAMES(34, MPI_ERR_INFO),
    BLAMES(36, MPI_ERR_KEYVAL),
    BLAMES(37, MPI_ERR_LOCKTYPE),
    [46] = {"MPI_ERR_RMA_CONFLICT", FINDING_epoch},
    [47] = {"MPI_ERR_RMA_SYNC", FINDING_epoch},
    BLAMES(49, MPI_ERR_SIZE),
    BLAMES(53, MPI_ERR_WIN),
    BLAMES(68, MPI_ERR_RMA_RANGE),
#undef BLAMES
};

static bool has_error(const struct findings *findings) {
  for (guint i = 0; i < findings->list->len; i++) {
    const struct finding *finding = findings->list->pdata[i];
    if (finding->severity == SEVERITY_ERROR && finding->kind != FINDING_data_race)
      return true;
  }
  return false;
}

static const struct mpi_call *find_last_call(const struct rank_history *rank) {
  for (guint i = 0; i < rank->open_calls->len; i++) {
    const struct mpi_call *call = g_array_index(rank->open_calls, struct open_mpi_call, i).call;
    if (call->place.event.thread->number == rank->process->ending->thread)
      return call;
  }
  return NULL;
}

static void report_abort(struct findings *findings, const struct mpi_call *call, int64_t code) {
  bool is_known = code > 0 && code < (int64_t)G_N_ELEMENTS(error_classes) && error_classes[code].name;
  struct finding *finding =
      is_known ? finding_new(error_classes[code].kind, "%s: MPI aborts with %s", call_name(call),
                             error_classes[code].name)
               : finding_new(FINDING_invalid_argument, "%s: MPI aborts with the error code %d",
                             call_name(call), (int)code);
  place_add(finding, &call->place, "calls %s", call_name(call));
  findings_add(findings, finding);
}

// The crash may have come before the call was logged, or in one that never is.
static void report_crash(struct findings *findings, const struct trace_process *process) {
  g_autoptr(GArray) frames = symbols_resolve_backtrace(process);
  const struct trace_thread *thread = trace_find_thread(process, (uint64_t)process->ending->thread);
  guint entry = frames->len;
  for (guint i = 0; i < frames->len; i++) {
    const struct symbols_frame *frame = &g_array_index(frames, struct symbols_frame, i);
    if (frame->function && g_str_has_prefix(frame->function, "MPI_") && !frame->line)
      entry = i;
    else if (frame->line && frame->module && frame->module->instrumented)
      break; // the program's own code, perhaps a callback
  }
  if (entry == frames->len || !thread)
    return;
  g_autofree char *outcome = outcome_describe(process);
  const char *name = g_array_index(frames, struct symbols_frame, entry).function;
  struct finding *finding = finding_new(FINDING_invalid_argument, "%s: the process %s", name, outcome);
  struct place place = {.event = {thread, thread->event_count - 1, thread->last_time}};
  struct finding_location *location = place_add(finding, &place, "calls %s", name);
  finding_add_frames(location, g_array_remove_range(frames, 0, entry + 1));
  finding_add_note(finding,
                   "Look for a buffer that is too small, or a pointer or handle that was never set.");
  findings_add(findings, finding);
}

void misuses_check_end(const struct history *history, const struct rank_history *rank) {
  const struct trace_ending *ending = rank->process->ending;
  if (!ending)
    return;
  const struct mpi_call *last = find_last_call(rank);
  if (ending->how == ENDING_EXIT && rank->start && rank->start->end != HISTORY_NO_STEP && !rank->finish) {
    struct finding *finding =
        finding_new(FINDING_call_order, "the process exits without calling MPI_Finalize");
    finding->severity = ending->status ? SEVERITY_WARNING : SEVERITY_ERROR;
    place_add(finding, &rank->start->place, "calls %s", call_name(rank->start));
    findings_add(history->findings, finding);
  } else if (has_error(history->findings) || rank->process != outcome_first_failure(history->trace)) {
    return;
  } else if (ending->how == ENDING_MPI_ABORT && last && call_id(last) != CALL_MPI_Abort &&
             last != rank->start) {
    report_abort(history->findings, last, ending->status);
  } else if (ending->how == ENDING_FAULT) {
    report_crash(history->findings, rank->process);
  }
}
