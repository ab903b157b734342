// #Paraver (DATE):END[_UNIT]:NODES[(CPUS,...)]:APPLICATIONS, then for each
// :TASKS(THREADS:NODE,...)[,COMMUNICATORS]
#include "viewer-export/import/paraver_reader.h"

#include <string.h>
#include <time.h>

enum { MAX_THREADS = 1 << 24 };

struct header {
  struct prv_reader *reader;
  const char *line;
  const char *cursor;
  uint64_t rows;
};

static bool expected(const struct header *header, const char *what) {
  return lines_fail(header->reader->lines, "the header lacks %s at column %td", what,
                    header->cursor - header->line + 1);
}

static bool skip(struct header *header, const char *text) {
  bool is_there = strncmp(header->cursor, text, strlen(text)) == 0;
  header->cursor += is_there ? strlen(text) : 0;
  return is_there;
}

static bool read_count(struct header *header, const char *before, const char *what, int64_t limit,
                       int64_t *count) {
  if (!skip(header, before) || !lines_read_integer(&header->cursor, count) || *count < 0)
    return expected(header, what);
  return *count <= limit || lines_fail(header->reader->lines, "%s is above %" G_GINT64_FORMAT, what, limit);
}

static void read_date(struct staging *staging, const char *text) {
  struct tm date = {.tm_isdst = -1};
  time_t seconds = strptime(text, "#Paraver (%d/%m/%Y at %H:%M", &date) ? mktime(&date) : 0;
  if (seconds > 0 && seconds < UINT32_MAX)
    staging->wall_time = (uint64_t)seconds * 1000000000;
}

static bool read_unit(struct header *header) {
  static const struct {
    const char *suffix;
    int64_t nanoseconds;
  } units[] = {{"_ns:", 1}, {"_us:", 1000}, {"_ms:", 1000000}, {":", 1000}};
  for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
    if (skip(header, units[i].suffix)) {
      header->reader->unit = units[i].nanoseconds;
      return true;
    }
  return expected(header, "a unit of _ns, _us or _ms");
}

static bool read_task(struct header *header, const char *before) {
  struct prv_reader *reader = header->reader;
  int64_t threads = 0;
  int64_t node = 0;
  if (!read_count(header, before, "a task's number of threads", MAX_THREADS, &threads) ||
      !read_count(header, ":", "a task's node", UINT32_MAX, &node))
    return false;
  if (reader->tasks->len == IMPORT_MAX_RANKS)
    return lines_fail(reader->lines, "there are more than %d tasks", IMPORT_MAX_RANKS);
  const char *host = prv_labels_row(&reader->labels, PRV_NODES, (uint64_t)node - 1);
  g_autofree char *plain_host = node ? g_strdup_printf("node %u", (unsigned)node) : NULL;
  struct prv_task task = {staging_add_process(reader->staging,
                                              prv_labels_row(&reader->labels, PRV_TASKS, reader->tasks->len),
                                              host ? host : plain_host),
                          header->rows, .thread_count = (uint32_t)threads};
  g_array_append_val(reader->tasks, task);
  header->rows += (uint64_t)threads;
  return true;
}

static bool read_application(struct header *header) {
  int64_t count = 0;
  if (!read_count(header, ":", "the number of tasks", IMPORT_MAX_RANKS, &count))
    return false;
  for (int64_t i = 0; i < count; i++)
    if (!read_task(header, i ? "," : "("))
      return false;
  if (count && !skip(header, ")"))
    return expected(header, "the ')' after the last task");
  g_array_append_val(header->reader->applications, header->reader->tasks->len);
  return *header->cursor != ',' || read_count(header, ",", "the number of communicators", INT64_MAX, &count);
}

bool prv_read_header(struct prv_reader *reader, const char *line) {
  const char *date_end = strstr(line, "):");
  struct header header = {reader, line, .cursor = date_end ? date_end : line + strlen(line)};
  read_date(reader->staging, line);
  int64_t count = 0;
  if (!read_count(&header, "):", "the trace's length", INT64_MAX, &count) || !read_unit(&header) ||
      !read_count(&header, "", "the number of nodes", UINT32_MAX, &count))
    return false;
  if (skip(&header, "(")) {
    header.cursor += strspn(header.cursor, "0123456789,");
    if (!skip(&header, ")"))
      return expected(&header, "the ')' after the nodes");
  }
  if (!read_count(&header, ":", "the number of applications", IMPORT_MAX_RANKS, &count))
    return false;
  g_array_append_val(reader->applications, reader->tasks->len);
  for (int64_t i = 0; i < count; i++)
    if (!read_application(&header))
      return false;
  return !*header.cursor || expected(&header, "its end");
}
