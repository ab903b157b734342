// The program may have damaged the report, so every count and offset in it is bounded before use.
#include "driver/partrace/races/description.h"

#include "runtime/log/race_stand_ins.h"
#include "viewer-export/trace/cursor.h"
#include "viewer-export/trace/variables.h"

#include <inttypes.h>

static const char *const work_names[RACE_WORK_COUNT] = {
    [RACE_IN_REGION] = "a parallel region",  [RACE_IN_TASK] = "a task",
    [RACE_IN_SINGLE] = "a single construct", [RACE_IN_SECTION] = "a section",
    [RACE_IN_CHUNK] = "a chunk of a loop",   [RACE_IN_ITERATION] = "an iteration of a loop",
    [RACE_IN_REDUCTION] = "a reduction"};

struct narrator {
  const struct trace_process *process;
  const struct race_report *report;
  struct symbols *symbols;
  struct lent lent;
  struct finding *finding;
};

static char *copy_text(const struct narrator *narrator, uint32_t offset) {
  return offset && offset < RACE_TEXT_SIZE
             ? g_strndup(narrator->report->texts + offset,
                         strnlen(narrator->report->texts + offset, RACE_TEXT_SIZE - offset))
             : NULL;
}

static void add_source(const struct narrator *narrator, GArray *frames, const struct race_source *source) {
  uint32_t count = MIN(source->count, RACE_MOST_INLINED);
  for (const struct race_line *line = source->lines; line != source->lines + count; line++) {
    struct symbols_frame frame = {.function = copy_text(narrator, line->function),
                                  .file = copy_text(narrator, line->file),
                                  .line = line->line,
                                  .column = line->column,
                                  .is_inlined = line + 1 != source->lines + count};
    g_array_append_val(frames, frame);
  }
}

static bool is_instrumented(const struct narrator *narrator, uint64_t address) {
  const struct trace_module *module = symbols_find_module(narrator->process, address);
  return module && module->instrumented;
}

// The source stands for the first instrumented frame. What starts a thread or the process is left out.
static void add_callers(const struct narrator *narrator, GArray *frames, const struct race_moment *moment) {
  uint32_t count = MIN(moment->frame_count, RACE_MOST_FRAMES);
  uint32_t first = 0;
  for (bool is_passed = !moment->source.count; !is_passed && first < count; first++)
    is_passed = is_instrumented(narrator, moment->frames[first]);
  if (!moment->thread && count < RACE_MOST_FRAMES && count > first)
    count--;
  while (count > first && !is_instrumented(narrator, moment->frames[count - 1]))
    count--;
  for (uint32_t index = first; index < count; index++)
    symbols_append_frames(narrator->symbols, frames, moment->frames[index], true);
}

static struct finding_event event_before(const struct narrator *narrator, const struct race_moment *moment) {
  struct finding_event found = {
      moment->is_known && moment->events ? trace_find_thread(narrator->process, moment->thread) : NULL,
      moment->events - 1, 0};
  if (!found.thread)
    return (struct finding_event){0};
  struct trace_cursor *cursor = trace_cursor_open(narrator->process, found.thread);
  for (const struct trace_event *event = NULL;
       (event = trace_cursor_next(cursor, NULL)) && event->index <= found.index;)
    found.time = event->time;
  trace_cursor_close(cursor);
  return found;
}

static struct finding_location *add_moment(const struct narrator *narrator, const struct race_moment *moment,
                                           const char *label) {
  struct finding_location *location =
      finding_add_location(narrator->finding, event_before(narrator, moment), NULL, "%s", label);
  add_source(narrator, location->frames, &moment->source);
  add_callers(narrator, location->frames, moment);
  return location;
}

static void add_context(const struct narrator *narrator, const struct race_source *source,
                        const char *label) {
  struct finding_location *location =
      finding_add_location(narrator->finding, (struct finding_event){0}, NULL, "%s", label);
  add_source(narrator, location->frames, source);
  location->is_context = true;
}

static const char *name_operation(uint32_t flags) {
  if (flags & RACE_IS_LOAN)
    return flags & RACE_WRITES ? "pending MPI write" : "pending MPI read";
  if (flags & RACE_IS_ATOMIC)
    return flags & RACE_WRITES ? "atomic write" : "atomic read";
  return flags & RACE_FREES ? "free" : flags & RACE_WRITES ? "write" : "read";
}

static char *name_lock(const struct narrator *narrator, const struct race_lock *lock) {
  g_autofree char *call = copy_text(narrator, lock->call);
  if (!g_strcmp0(call, "omp_critical") || !g_strcmp0(call, "omp_ordered"))
    return g_strdup_printf("the %s section", call + strlen("omp_"));
  struct variable variable;
  char *name = variables_find(narrator->symbols, lock->address, &variable)
                   ? g_strdup_printf("lock '%s'", variable.path)
                   : g_strdup_printf("lock 0x%" PRIx64, lock->address);
  variable_clear(&variable);
  return name;
}

static const char *name_work(const struct race_access *access) {
  return access->moment.is_known && access->work < RACE_WORK_COUNT ? work_names[access->work] : NULL;
}

static void add_access(const struct narrator *narrator, const struct race_access *access, bool is_earlier) {
  g_autoptr(GString) label = g_string_new(is_earlier ? "earlier " : "");
  g_string_append(label, name_operation(access->flags));
  if (access->moment.is_known && !(access->flags & RACE_FREES))
    g_string_append_printf(label, " of %" PRIu64 " byte%s", access->size, access->size == 1 ? "" : "s");
  if (access->moment.is_known)
    g_string_append_printf(label, " by thread %u", access->moment.thread);
  if (name_work(access))
    g_string_append_printf(label, " in %s", name_work(access));
  for (uint32_t index = 0; index < MIN(access->lock_count, RACE_MOST_LOCKS); index++) {
    g_autofree char *lock = name_lock(narrator, &access->locks[index]);
    g_string_append_printf(label, "%s %s", index ? " and" : ", holding", lock);
  }
  struct finding_location *location = add_moment(narrator, &access->moment, label->str);
  g_autofree char *event = finding_event_name(location);
  if (event)
    location->stop = g_strdup_printf("--stop-at %s@%" PRIu64, event, access->moment.tick - 1);
}

static void add_origins(const struct narrator *narrator, const struct race_access *access, bool is_new_thread,
                        bool is_new_work) {
  uint32_t thread = access->moment.thread;
  for (uint32_t index = 0; index < MIN(access->lock_count, RACE_MOST_LOCKS); index++) {
    g_autofree char *lock = name_lock(narrator, &access->locks[index]);
    g_autofree char *label = g_strdup_printf("thread %u took %s here", thread, lock);
    add_context(narrator, &access->locks[index].source, label);
  }
  if (is_new_work && name_work(access) && access->construct.count) {
    g_autofree char *label =
        g_strdup_printf("the %s is in %s from here", name_operation(access->flags), name_work(access));
    add_context(narrator, &access->construct, label);
  }
  if (is_new_thread && access->creation.is_known) {
    g_autofree char *label =
        g_strdup_printf("thread %u was created by thread %u here", thread, access->creation.thread);
    add_moment(narrator, &access->creation, label)->is_context = true;
  }
}

// Returns how the message names the memory. `variable` may stay empty.
static char *name_memory(const struct narrator *narrator, const struct race *race,
                         struct variable *variable) {
  const struct race_frame *frame = &race->frame;
  struct variables_frame registers = {frame->return_address, frame->stack_pointer, frame->frame_pointer};
  if (variables_find(narrator->symbols, race->address, variable) ||
      variables_find_local(narrator->symbols, registers, race->address, variable))
    return g_strdup_printf("'%s'", variable->path);
  if (race->allocation.is_known)
    return g_strdup_printf("byte %" PRIu64 " of a heap block of %" PRIu64 " bytes",
                           race->address - race->block, race->block_size);
  if (!frame->searches)
    return g_strdup_printf("address 0x%" PRIx64, race->address);
  g_autoptr(GArray) frames = symbols_new_frames();
  symbols_append_frames(narrator->symbols, frames, frame->return_address, true);
  const char *function = g_array_index(frames, struct symbols_frame, frames->len - 1).function;
  return function && is_instrumented(narrator, frame->return_address)
             ? g_strdup_printf("a local variable of %s", function)
             : g_strdup_printf("the stack of thread %u", frame->thread);
}

static void add_memory(const struct narrator *narrator, const struct race *race,
                       const struct variable *variable) {
  if (variable->file) {
    struct finding_location *location = finding_add_location(narrator->finding, (struct finding_event){0},
                                                             NULL, "'%s' is declared here", variable->name);
    struct symbols_frame frame = {.function =
                                      g_strdup(variable->function ? variable->function : variable->name),
                                  .file = g_strdup(variable->file),
                                  .line = variable->line};
    g_array_append_val(location->frames, frame);
    location->is_context = true;
  } else if (race->allocation.is_known) {
    g_autofree char *label =
        g_strdup_printf("the block was allocated by thread %u here", race->allocation.thread);
    add_moment(narrator, &race->allocation, label)->is_context = true;
  }
}

static struct finding *begin_finding(const struct race *race, const char *memory) {
  const struct race_access *earlier = &race->accesses[0];
  const struct race_access *later = &race->accesses[1];
  if (race->distance)
    return finding_new(FINDING_data_race,
                       "iterations of a simd loop that are %" PRIu64 " apart use the same memory",
                       race->distance);
  if ((earlier->flags | later->flags) & RACE_IS_LOAN)
    return finding_new(FINDING_buffer_race, "%s of %s during a %s", name_operation(later->flags), memory,
                       name_operation(earlier->flags));
  struct finding *finding = finding_new(FINDING_data_race, "%s of %s races with an earlier %s",
                                        name_operation(later->flags), memory, name_operation(earlier->flags));
  if (earlier->moment.is_known && later->moment.is_known && earlier->moment.thread == later->moment.thread)
    finding_add_note(finding, "One thread made both accesses in this run, but OpenMP may give them to two.");
  return finding;
}

// The one-sided call for which the access stands; else null.
static const struct place *find_borrower(const struct narrator *narrator, const struct race_access *access) {
  const struct lent *lent = &narrator->lent;
  if (!lent->plan || !(access->flags & RACE_IS_LOAN) || !(access->flags & RACE_IS_ATOMIC))
    return NULL;
  for (size_t i = 0; i < (lent->plan_size - sizeof *lent->plan) / sizeof *lent->plan->steps; i++) {
    struct remote_step step = lent->plan->steps[i];
    if (step.epoch == access->epoch && step.access < lent->loans->accesses->len)
      return &g_array_index(lent->loans->accesses, struct place, step.access);
  }
  return NULL;
}

static bool describe_race_in_window(struct narrator *narrator, const struct race *race, const char *memory) {
  bool is_later = find_borrower(narrator, &race->accesses[1]);
  const struct race_access *loan = &race->accesses[is_later];
  const struct race_access *own = &race->accesses[!is_later];
  const struct place *call = find_borrower(narrator, loan);
  if (!call)
    return false;
  narrator->finding = finding_new(
      FINDING_buffer_race, "%s of %s in rank %u's window races with %s of rank %u",
      name_operation(own->flags), memory, narrator->process->rank, call->function->name, place_rank(call));
  add_access(narrator, own, false);
  place_add(narrator->finding, call, "%s it, in %s", loan->flags & RACE_WRITES ? "writes" : "reads",
            call->function->name);
  g_autofree char *label =
      g_strdup_printf("that may happen as soon as rank %u is here", narrator->process->rank);
  add_context(narrator, &loan->moment.source, label);
  return true;
}

static bool is_reported(const struct findings *findings, const struct finding *finding) {
  const struct symbols_frame *own = finding_source(finding->locations->pdata[0]);
  for (guint i = 0; own && i < findings->list->len; i++) {
    const struct finding *other = findings->list->pdata[i];
    for (guint k = 0; other->kind == finding->kind && k < other->locations->len; k++) {
      const struct symbols_frame *source = finding_source(other->locations->pdata[k]);
      if (source && source->line == own->line && !g_strcmp0(source->file, own->file))
        return true;
    }
  }
  return false;
}

// The trace alone may have shown it already.
static void add_unordered_calls(struct narrator *narrator, const struct race *race,
                                struct findings *findings) {
  narrator->finding =
      finding_new(FINDING_thread_level, "nothing orders two %s",
                  race->address < RACE_MPI_COLLECTIVES ? "calls of MPI, under MPI_THREAD_SERIALIZED"
                                                       : "collective calls on one communicator or window");
  for (size_t i = G_N_ELEMENTS(race->accesses); i-- > 0;) {
    const struct race_access *access = &race->accesses[i];
    g_autofree char *label =
        g_strdup_printf("rank %u, thread %u calls MPI%s%s", narrator->process->rank, access->moment.thread,
                        name_work(access) ? " in " : "", name_work(access) ? name_work(access) : "");
    add_moment(narrator, &access->moment, label);
  }
  if (is_reported(findings, narrator->finding))
    finding_free(narrator->finding);
  else
    findings_add(findings, narrator->finding);
}

static void add_race(struct narrator *narrator, const struct race *race, struct findings *findings) {
  const struct race_access *earlier = &race->accesses[0];
  const struct race_access *later = &race->accesses[1];
  struct variable variable;
  g_autofree char *memory = name_memory(narrator, race, &variable);
  if (!describe_race_in_window(narrator, race, memory)) {
    narrator->finding = begin_finding(race, memory);
    add_access(narrator, later, false);
    add_access(narrator, earlier, true);
  }
  narrator->finding->subject = g_strdup(variable.name);
  add_memory(narrator, race, &variable);
  add_origins(narrator, later, true, true);
  add_origins(narrator, earlier, earlier->moment.thread != later->moment.thread,
              memcmp(&earlier->construct, &later->construct, sizeof later->construct) != 0);
  variable_clear(&variable);
  findings_add(findings, narrator->finding);
}

void description_add_races(const struct trace_process *process, const struct race_report *report,
                           struct lent lent, struct findings *findings) {
  struct narrator narrator = {process, report, symbols_open(process), lent, NULL};
  for (uint32_t index = 0; index < MIN(report->count, RACE_MOST_RACES); index++) {
    const struct race *race = &report->races[index];
    if (race->address >= RACE_MPI_CALLS && race->address < RACE_MPI_END)
      add_unordered_calls(&narrator, race, findings);
    else
      add_race(&narrator, race, findings);
  }
  symbols_close(narrator.symbols);
}
