// The records of a Paraver trace. A task is a rank; those of several applications are numbered through.
#include "viewer-export/export/extrae.h"
#include "viewer-export/import/paraver_reader.h"
#include "viewer-export/import/readers.h"
#include "viewer-export/import/relations.h"

#include <inttypes.h>
#include <string.h>

enum { STATE_FIELDS = 7, EVENT_FIELDS = 7, MESSAGE_FIELDS = 14, MAX_WAITING_PAIRS = 256 };

static bool read_fields(const struct prv_reader *reader, const char *line, GArray *fields) {
  g_array_set_size(fields, 0);
  for (const char *cursor = line + 1; *cursor;) {
    int64_t field;
    const char *start = ++cursor;
    if (start[-1] != ':' || !lines_read_integer(&cursor, &field) || (*cursor && *cursor != ':'))
      return lines_fail(reader->lines, "field %u is '%.*s', which is no integer of 64 bits", fields->len + 2,
                        (int)MIN(strcspn(start, ":"), 40), start);
    g_array_append_val(fields, field);
  }
  return true;
}

static struct prv_task *find_task(const struct prv_reader *reader, int64_t application, int64_t task) {
  const guint *starts = (void *)reader->applications->data;
  if (application < 1 || application >= reader->applications->len)
    lines_fail(reader->lines, "the header has no application %" PRId64, application);
  else if (task < 1 || task > starts[application] - starts[application - 1])
    lines_fail(reader->lines, "the header has no task %" PRId64, task);
  else
    return &g_array_index(reader->tasks, struct prv_task, starts[application - 1] + task - 1);
  return NULL;
}

static void free_thread(void *data) {
  struct prv_thread *thread = data;
  g_array_unref(thread->pairs);
  g_hash_table_unref(thread->tracks);
  g_free(thread);
}

// The fields are the CPU, the application, the task and the thread.
static struct prv_thread *find_thread(const struct prv_reader *reader, const int64_t *fields) {
  struct prv_task *task = find_task(reader, fields[1], fields[2]);
  int64_t number = fields[3];
  if (!task || number < 1 || number > task->thread_count) {
    lines_fail(reader->lines, "task %" PRId64 " has no thread %" PRId64 " in the header", fields[2], number);
    return NULL;
  }
  if (!task->threads)
    task->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
  struct prv_thread *thread = g_hash_table_lookup(task->threads, GSIZE_TO_POINTER(number));
  if (!thread) {
    const char *name = prv_labels_row(&reader->labels, PRV_THREADS, task->first_row + (uint64_t)number - 1);
    thread = g_new(struct prv_thread, 1);
    *thread = (struct prv_thread){staging_add_thread(reader->staging, task->process, name),
                                  g_array_new(false, false, sizeof(struct prv_pair)),
                                  .tracks = g_hash_table_new(NULL, NULL), fields[1]};
    thread->thread->number = (uint32_t)number - 1;
    g_hash_table_insert(task->threads, GSIZE_TO_POINTER(number), thread);
  }
  return thread;
}

static bool scale_times(const struct prv_reader *reader, int64_t *times, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (times[i] < 0 || times[i] >= IMPORT_MAX_TIME / reader->unit)
      return lines_fail(reader->lines, "the time %" PRId64 " is out of range", times[i]);
    times[i] *= reader->unit;
  }
  return true;
}

static struct import_point point_at(const struct prv_reader *reader, const struct prv_thread *thread,
                                    int64_t time) {
  return (struct import_point){thread->thread, time, (uint32_t)reader->lines->number};
}

static void read_state(struct prv_reader *reader, int64_t *fields) {
  const struct prv_thread *thread = find_thread(reader, fields);
  if (!thread || !scale_times(reader, fields + 4, 2))
    return;
  if (fields[5] < fields[4])
    lines_fail(reader->lines, "the state ends before it begins");
  else
    prv_add_state(reader, point_at(reader, thread, fields[4]), fields[5], fields[6]);
}

static void read_events(struct prv_reader *reader, int64_t *fields, guint count) {
  struct prv_thread *thread = find_thread(reader, fields);
  if (!thread || !scale_times(reader, fields + 4, 1))
    return;
  if (thread->point.time != fields[4] || thread->pairs->len > MAX_WAITING_PAIRS)
    prv_add_events(reader, thread);
  if (!thread->pairs->len)
    thread->point = point_at(reader, thread, fields[4]);
  g_array_append_vals(thread->pairs, fields + 5, (count - 5) / 2);
}

// Extrae's physical send is the return of the call, which may well follow the receive; ours lies inside it.
static void read_message(struct prv_reader *reader, int64_t *fields) {
  static const char *const own_links[] = {"hand-over", "creation", "join", "fork", "task", "arrow"};
  const struct prv_thread *sender = find_thread(reader, fields);
  const struct prv_thread *receiver = find_thread(reader, fields + 6);
  if (!sender || !receiver || !scale_times(reader, fields + 4, 2) || !scale_times(reader, fields + 10, 2))
    return;
  bool is_ours = reader->staging->is_ours;
  struct import_arrow arrow = {point_at(reader, sender, fields[is_ours ? 5 : 4]),
                               point_at(reader, receiver, fields[11]),
                               fields[10],
                               IMPORT_WORLD,
                               fields[13],
                               (uint64_t)MAX(fields[12], 0)};
  if (is_ours && arrow.tag >= TAG_HAND_OVER && arrow.tag <= TAG_NAMED) {
    const char *name = own_links[arrow.tag - TAG_HAND_OVER];
    arrow.tag = 0;
    relations_add_link(reader->staging, arrow, name, name);
  } else {
    relations_add_message(reader->staging, arrow);
  }
}

static struct import_communicator *define_communicator(const struct prv_reader *reader,
                                                       const int64_t *fields) {
  struct import_communicator *communicator =
      staging_communicator(reader->staging, prv_communicator_id(fields[0], fields[1]));
  communicator->is_defined = true;
  g_ptr_array_set_size(communicator->members, 0);
  return communicator;
}

static void read_communicator(const struct prv_reader *reader, const int64_t *fields, guint count) {
  if (count < 3 || fields[2] != count - 3) {
    lines_fail(reader->lines, "the communicator's size is not the number of its tasks");
    return;
  }
  struct import_communicator *communicator = define_communicator(reader, fields);
  const struct prv_task *task;
  for (guint i = 3; i < count && (task = find_task(reader, fields[0], fields[i])); i++)
    g_ptr_array_add(communicator->members, task->process);
}

static void read_intercommunicator(const struct prv_reader *reader, const int64_t *fields) {
  struct import_communicator *both = define_communicator(reader, fields);
  for (int side = 2; side <= 4; side += 2) {
    const struct import_communicator *group =
        staging_communicator(reader->staging, prv_communicator_id(fields[0], fields[side]));
    both->second_group = both->members->len;
    if (group != both && !group->second_group)
      g_ptr_array_extend(both->members, group->members, NULL, NULL);
  }
}

static bool has_fields(const struct prv_reader *reader, const char *kind, guint count, guint wanted) {
  return count == wanted ||
         lines_fail(reader->lines, "%s has %u fields, not %u", kind, wanted + 1, count + 1);
}

static void read_record(struct prv_reader *reader, const char *line, GArray *array) {
  if (!strchr("123ci", *line) || line[1] != ':') {
    lines_fail(reader->lines, "no record begins with '%.20s'", line);
    return;
  }
  if (!read_fields(reader, line, array))
    return;
  int64_t *fields = (void *)array->data;
  guint count = array->len;
  if (*line == '1' && has_fields(reader, "a state", count, STATE_FIELDS))
    read_state(reader, fields);
  else if (*line == '2' && (count < EVENT_FIELDS || count % 2 == 0))
    lines_fail(reader->lines, "an event lacks its type or its value");
  else if (*line == '2')
    read_events(reader, fields, count);
  else if (*line == '3' && has_fields(reader, "a message", count, MESSAGE_FIELDS))
    read_message(reader, fields);
  else if (*line == 'c')
    read_communicator(reader, fields, count);
  else if (*line == 'i' && has_fields(reader, "an intercommunicator", count, 6))
    read_intercommunicator(reader, fields);
}

static void finish_task(struct prv_reader *reader, const struct prv_task *task) {
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, task->threads);
  for (void *thread; g_hash_table_iter_next(&iterator, NULL, &thread);)
    prv_add_events(reader, thread);
  g_hash_table_unref(task->threads);
}

static guint hash_pair(const void *key) {
  const struct prv_pair *pair = key;
  return (guint)pair->type * 8191 + (guint)pair->value;
}

static gboolean is_same_pair(const void *first, const void *second) {
  return memcmp(first, second, sizeof(struct prv_pair)) == 0;
}

void prv_read(struct staging *staging, struct lines *lines, char *first) {
  g_autoptr(GArray) applications = g_array_new(false, false, sizeof(guint));
  g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(struct prv_task));
  g_autoptr(GArray) fields = g_array_new(false, false, sizeof(int64_t));
  g_autoptr(GHashTable) names = g_hash_table_new_full(hash_pair, is_same_pair, g_free, NULL);
  struct prv_reader reader = {staging, lines, .applications = applications, tasks, names};
  staging->format = "paraver";
  staging->is_ours = false;
  prv_labels_read(&reader.labels, staging, lines->path);
  staging->creator = staging->is_ours ? "partrace" : "";
  if (!*staging->error)
    prv_read_header(&reader, first);
  for (const char *line; (line = lines_next(lines));)
    if (*line && *line != '#' && !g_str_has_prefix(line, "4:"))
      read_record(&reader, line, fields);
  for (guint i = 0; i < tasks->len; i++)
    if (g_array_index(tasks, struct prv_task, i).threads)
      finish_task(&reader, &g_array_index(tasks, struct prv_task, i));
  prv_labels_free(&reader.labels);
}
