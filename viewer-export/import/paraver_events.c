// What Paraver's states and event types mean. Extrae's types for calls and functions nest in the thread. Any
// other type is a track beside it if its values have labels, and a counter if not.
#include "viewer-export/export/extrae.h"
#include "viewer-export/import/naming.h"
#include "viewer-export/import/paraver_reader.h"
#include "viewer-export/import/relations.h"

#include <inttypes.h>
#include <string.h>

enum { LINE_OFFSET = 100, CALLER_LEVELS = 100, NEIGHBOURS = 64, TYPE_INITIALISATION = 40000002, TYPE_FLUSH };

// One of a thread's events at one time.
struct event_group {
  struct prv_reader *reader;
  struct prv_thread *thread;
  const struct prv_pair *pairs;
  size_t count;
  size_t index;
};

enum meaning { MEANS_OTHER, MEANS_DETAIL, MEANS_CALL, MEANS_LOCK, MEANS_FUNCTION, MEANS_REGION, MEANS_MARK };

static enum meaning find_own_meaning(int64_t type) {
  switch (type) {
  case TYPE_other_call:
    return MEANS_CALL;
  case TYPE_transfer:
  case TYPE_omp_masked:
  case TYPE_region:
    return MEANS_REGION;
  case TYPE_failed_probes:
  case TYPE_failed_tests:
  case TYPE_failed_polls:
  case TYPE_signal:
  case TYPE_notice:
  case TYPE_mark:
    return MEANS_MARK;
  default:
    return type >= TYPE_first_counter && type < TYPE_first_hold ? MEANS_OTHER : MEANS_DETAIL;
  }
}

static enum meaning find_meaning(const struct prv_reader *reader, int64_t type) {
  bool is_ours = reader->staging->is_ours;
  switch (type) {
  case TYPE_mpi_point_to_point ... TYPE_mpi_io:
  case TYPE_pthread:
  case TYPE_omp_barrier:
  case TYPE_omp_taskwait:
    return MEANS_CALL;
  case TYPE_omp_named_lock:
  case TYPE_omp_unnamed_lock:
    return MEANS_LOCK;
  case TYPE_function:
    return MEANS_FUNCTION;
  case TYPE_thread_function:
  case TYPE_omp_function:
  case TYPE_omp_task:
    return is_ours ? (type == TYPE_omp_task ? MEANS_REGION : MEANS_DETAIL) : MEANS_FUNCTION;
  case TYPE_omp_parallel:
  case TYPE_omp_worksharing:
  case TYPE_INITIALISATION:
  case TYPE_FLUSH:
    return MEANS_REGION;
  case TYPE_application:
  case TYPE_collective_sent ... TYPE_collective_communicator:
  case TYPE_omp_lock_address:
  case TYPE_omp_function_line ... TYPE_omp_new_task_line:
  case TYPE_caller ... TYPE_caller + CALLER_LEVELS:
  case TYPE_caller_line ... TYPE_caller_line + CALLER_LEVELS:
    return MEANS_DETAIL;
  default:
    return is_ours ? find_own_meaning(type) : MEANS_OTHER;
  }
}

static bool stands_between(const struct event_group *group, size_t index) {
  enum meaning meaning = find_meaning(group->reader, group->pairs[index].type);
  return meaning > MEANS_DETAIL && group->pairs[index].value &&
         (group->reader->staging->is_ours || meaning == MEANS_CALL);
}

// The value of the nearest event of that type, looking ahead first; 0 if there is none.
static int64_t find_detail(const struct event_group *group, int64_t type) {
  for (size_t i = group->index + 1; i < MIN(group->count, group->index + NEIGHBOURS); i++) {
    if (group->pairs[i].type == type && group->pairs[i].value)
      return group->pairs[i].value;
    if (stands_between(group, i))
      break;
  }
  for (size_t i = group->index; i && group->index - i < NEIGHBOURS && !stands_between(group, i - 1); i--)
    if (group->pairs[i - 1].type == type && group->pairs[i - 1].value)
      return group->pairs[i - 1].value;
  return 0;
}

static const char *type_name(struct prv_reader *reader, int64_t type) {
  const struct prv_type_labels *known = g_hash_table_lookup(reader->labels.types, GSIZE_TO_POINTER(type));
  if (known && *known->name)
    return known->name;
  g_autofree char *plain = g_strdup_printf("type %" PRId64, type);
  return staging_text(reader->staging, plain);
}

static const char *value_name(struct prv_reader *reader, struct prv_pair pair) {
  const char *label = prv_labels_value(&reader->labels, pair.type, pair.value);
  if (label && *label)
    return g_ascii_strcasecmp(label, "Begin") ? label : type_name(reader, pair.type);
  g_autofree char *plain = g_strdup_printf("%s %" PRId64, type_name(reader, pair.type), pair.value);
  return staging_text(reader->staging, plain);
}

// A line's label is "LINE (FILE)", to which Extrae adds ", BINARY". Values below 3 are unresolved.
static struct import_name *name_place(struct prv_reader *reader, enum import_name_kind kind,
                                      struct prv_pair function, struct prv_pair line) {
  const char *label = prv_labels_value(&reader->labels, line.type, line.value);
  int64_t number = 0;
  g_autofree char *file = NULL;
  if (label && lines_read_integer(&label, &number) && g_str_has_prefix(label, " (") && number) {
    const char *end = reader->staging->is_ours ? NULL : g_strrstr(label, ", ");
    file = g_strndup(label + 2, end ? (size_t)(end - label - 2) : MAX(strlen(label), 3) - 3);
  }
  if (kind == NAME_FUNCTION)
    return naming_function(reader->staging, value_name(reader, function), file, (uint32_t)number);
  const char *caller =
      function.value < 3 ? NULL : prv_labels_value(&reader->labels, function.type, function.value);
  return staging_site(reader->staging, file, (uint32_t)number, caller);
}

static struct import_name *name_call(struct prv_reader *reader, struct prv_pair pair) {
  static const char *const pthread_calls[] = {
      "pthread_exit",          "pthread_create",        "pthread_join",           "pthread_detach",
      "pthread_rwlock_wrlock", "pthread_rwlock_rdlock", "pthread_rwlock_unlock",  "pthread_mutex_lock",
      "pthread_mutex_unlock",  "pthread_cond_signal",   "pthread_cond_broadcast", "pthread_cond_wait",
      "pthread_barrier_wait"};
  struct staging *staging = reader->staging;
  const char *label = prv_labels_value(&reader->labels, pair.type, pair.value);
  switch (pair.type) {
  case TYPE_omp_barrier:
    return naming_call(staging, "omp_barrier", ROLE_other);
  case TYPE_omp_taskwait:
    return naming_call(staging, "omp_taskwait", ROLE_other);
  case TYPE_omp_named_lock:
  case TYPE_omp_unnamed_lock:
    return naming_call(staging, pair.value == OMP_LOCK_REQUESTED ? "omp_critical" : "omp_end_critical",
                       ROLE_other);
  case TYPE_pthread:
    if ((!label || staging->is_ours) && (uint64_t)pair.value - 1 < G_N_ELEMENTS(pthread_calls))
      return naming_call(staging, pthread_calls[pair.value - 1], ROLE_other);
    __attribute__((fallthrough));
  case TYPE_other_call:
    return naming_call(staging, value_name(reader, pair), ROLE_other);
  default: {
    g_autofree char *usual = label ? NULL : extrae_mpi_name(pair.value);
    return naming_call(staging, usual ? usual : value_name(reader, pair),
                       pair.type == TYPE_mpi_collective ? ROLE_mpi_collective : ROLE_mpi_other);
  }
  }
}

static struct import_name *name_region(struct prv_reader *reader, struct prv_pair pair) {
  static const char *const worksharing[] = {
      [OMP_LOOP] = "loop", [OMP_SECTIONS] = "sections", [OMP_SINGLE] = "single"};
  struct staging *staging = reader->staging;
  switch (pair.type) {
  case TYPE_omp_parallel:
    return staging_label(staging, "parallel region", "openmp");
  case TYPE_omp_worksharing:
    return staging_label(
        staging, pair.value >= OMP_LOOP && pair.value <= OMP_SINGLE ? worksharing[pair.value] : "worksharing",
        "openmp");
  case TYPE_omp_masked:
  case TYPE_omp_task:
    return staging_label(staging, pair.type == TYPE_omp_task ? "task" : "masked", "openmp");
  case TYPE_transfer:
    return staging_label(staging, "transfer", "transfer");
  default:
    return staging_label(staging, value_name(reader, pair),
                         pair.type == TYPE_region ? "user" : type_name(reader, pair.type));
  }
}

static struct import_name *remember(struct prv_reader *reader, struct prv_pair key,
                                    struct import_name *name) {
  g_hash_table_insert(reader->names, g_memdup2(&key, sizeof key), name);
  return name;
}

static struct import_name *find_place(const struct event_group *group, enum import_name_kind kind,
                                      struct prv_pair function, int64_t line_type) {
  struct prv_pair line = {line_type, find_detail(group, line_type)};
  struct prv_pair key = {-function.type, (int64_t)((uint64_t)function.value << 32 ^ (uint64_t)line.value)};
  void *known;
  if (g_hash_table_lookup_extended(group->reader->names, &key, NULL, &known))
    return known;
  return remember(group->reader, key, name_place(group->reader, kind, function, line));
}

static struct import_name *find_caller(const struct event_group *group) {
  return find_place(group, NAME_SITE, (struct prv_pair){TYPE_caller, find_detail(group, TYPE_caller)},
                    TYPE_caller_line);
}

static void add(const struct event_group *group, struct import_item item) {
  staging_add(group->reader->staging, group->thread->point, item);
}

static void add_collective(const struct event_group *group) {
  struct prv_thread *thread = group->thread;
  int64_t communicator = find_detail(group, TYPE_collective_communicator);
  relations_add_collective(
      group->reader->staging, thread->point,
      prv_communicator_id(thread->application, communicator ? communicator : IMPORT_WORLD),
      find_detail(group, TYPE_collective_root) ? thread->thread->process : NULL,
      (uint64_t)find_detail(group, TYPE_collective_sent),
      (uint64_t)find_detail(group, TYPE_collective_received));
}

static void add_nested(const struct event_group *group, enum meaning meaning, struct prv_pair pair) {
  struct prv_reader *reader = group->reader;
  struct import_item item = {ITEM_END, .state.scope = (uint64_t)pair.type};
  if (!pair.value || (meaning == MEANS_LOCK && pair.value == OMP_LOCK_HELD)) {
    add(group, item);
    return;
  }
  // A filtered trace may go from one call to the next without a 0.
  if (meaning == MEANS_CALL && !reader->staging->is_ours)
    add(group, item);
  item.kind = ITEM_BEGIN;
  if (meaning == MEANS_FUNCTION) {
    item.name = find_place(group, NAME_FUNCTION, pair, pair.type + LINE_OFFSET);
    item.state.is_estimate = find_detail(group, TYPE_estimated);
  } else {
    item.name = g_hash_table_lookup(reader->names, &pair);
    if (!item.name)
      item.name = remember(reader, pair,
                           meaning == MEANS_REGION ? name_region(reader, pair) : name_call(reader, pair));
    item.site = find_caller(group);
    item.state.object =
        (uint64_t)find_detail(group, meaning == MEANS_LOCK ? TYPE_omp_lock_address : TYPE_object);
  }
  add(group, item);
  if (pair.type == TYPE_mpi_collective)
    add_collective(group);
}

static void add_mark(const struct event_group *group, struct prv_pair pair) {
  struct prv_reader *reader = group->reader;
  bool is_named = pair.type == TYPE_mark || pair.type == TYPE_notice;
  const char *name = is_named ? value_name(reader, pair) : type_name(reader, pair.type);
  int64_t value = is_named ? find_detail(group, TYPE_mark_value) : pair.value;
  add(group,
      (struct import_item){
          ITEM_MARK, .name = staging_label(reader->staging, name, pair.type == TYPE_mark ? "user" : "notice"),
          find_caller(group), .mark = {value, .has_value = value}});
}

static void add_other(const struct event_group *group, struct prv_pair pair) {
  struct prv_reader *reader = group->reader;
  struct staging *staging = reader->staging;
  const struct prv_type_labels *labels =
      g_hash_table_lookup(reader->labels.types, GSIZE_TO_POINTER(pair.type));
  struct prv_pair key = {pair.type, 0};
  struct import_name *name = g_hash_table_lookup(reader->names, &key);
  if (!name)
    name = remember(reader, key, naming_counter(staging, type_name(reader, pair.type), "paraver"));
  if (!labels || !g_hash_table_size(labels->values)) {
    // We write a process's counters on its first thread.
    struct import_point point = group->thread->point;
    struct import_process *process = staging->is_ours && !point.thread->number ? point.thread->process : NULL;
    point.thread = process ? NULL : point.thread;
    staging_add(staging, point,
                (struct import_item){ITEM_COUNTER, .name = name, .counter = {(double)pair.value, process}});
    return;
  }
  // Our own tracks nest.
  bool was_open = g_hash_table_remove(group->thread->tracks, GSIZE_TO_POINTER(pair.type));
  if (staging->is_ours ? !pair.value : was_open)
    add(group, (struct import_item){ITEM_END, .track = name});
  if (!pair.value)
    return;
  g_hash_table_add(group->thread->tracks, GSIZE_TO_POINTER(pair.type));
  add(group,
      (struct import_item){ITEM_BEGIN, .name = staging_label(staging, value_name(reader, pair), name->text),
                           .track = name});
}

void prv_add_events(struct prv_reader *reader, struct prv_thread *thread) {
  struct event_group group = {reader, thread, (void *)thread->pairs->data, .count = thread->pairs->len};
  for (; group.index < group.count; group.index++) {
    struct prv_pair pair = group.pairs[group.index];
    enum meaning meaning = pair.type > 0 ? find_meaning(reader, pair.type) : MEANS_DETAIL;
    if (pair.type == TYPE_application)
      add(&group, (struct import_item){.kind = ITEM_PRESENCE});
    else if (meaning == MEANS_MARK)
      add_mark(&group, pair);
    else if (meaning == MEANS_OTHER)
      add_other(&group, pair);
    else if (meaning != MEANS_DETAIL)
      add_nested(&group, meaning, pair);
  }
  g_array_set_size(thread->pairs, 0);
}
