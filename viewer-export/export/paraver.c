// Assembles a Paraver trace and the files that go with it.
#include "viewer-export/export/communicators.h"
#include "viewer-export/export/paraver_labels.h"
#include "viewer-export/export/paraver_layout.h"
#include "viewer-export/export/paraver_records.h"
#include "viewer-export/export/paraver_views.h"

#include <inttypes.h>

#define SUFFIX ".prv"

enum { MAX_THREADS = 65535 };

static void write_communicator(const struct communicator *communicator, struct output *output) {
  output_format(output, "c:1:%u:%u", communicator->number + 1, communicator->members->len);
  for (guint i = 0; i < communicator->members->len; i++) {
    output_text(output, ":");
    output_number(output, (uint64_t)g_array_index(communicator->members, uint32_t, i) + 1);
  }
  output_text(output, "\n");
}

static void write_record(const struct sorter_record *record, struct paraver_labels *labels,
                         const struct communicators *communicators, struct output *output) {
  const char *rest = record->bytes;
  const char *end = rest + record->size;
  for (const char *blank; (blank = memchr(rest, '\0', (size_t)(end - rest)));) {
    output_bytes(output, rest, (size_t)(blank - rest));
    enum paraver_blank kind = (enum paraver_blank)blank[1];
    const char *text = blank + 2;
    uint64_t number = 0;
    if (kind < BLANK_CALL)
      memcpy(&number, text, sizeof number);
    rest = text + (kind < BLANK_CALL ? sizeof number : strlen(text) + 1);
    if (kind == BLANK_COMMUNICATOR) {
      const struct communicator *communicator = communicators_find(communicators, number);
      output_number(output, communicator ? communicator->number + 1 : 0);
    } else {
      output_number(output, paraver_labels_number(labels, kind, number, text));
    }
  }
  output_bytes(output, rest, (size_t)(end - rest));
}

static void write_records(struct model *model, struct paraver_labels *labels, struct output *output) {
  g_autofree char *folder = output_scratch_folder(output);
  struct sorter *records = sorter_new(folder, output->error);
  struct part_totals totals = parts_sort(model, &paraver_format, records, output->error);
  struct communicators communicators;
  const struct sorter_record *record = communicators_decode(&communicators, records);
  uint64_t from = model->filter.from;
  paraver_layout_write_header(model, MAX(totals.end, from + 1), communicators.list->len, output);
  for (guint i = 0; i < communicators.list->len; i++)
    write_communicator(communicators.list->pdata[i], output);
  // Paraver refuses a trace without records.
  if (!record)
    output_format(output, "1:0:1:1:1:%" PRIu64 ":%" PRIu64 ":%d\n", from, from + 1, STATE_not_created);
  for (; record; record = sorter_next(records))
    write_record(record, labels, &communicators, output);
  communicators_free(&communicators);
  sorter_free(records);

  if (totals.left_out)
    g_ptr_array_add(model->warnings, g_strdup_printf("Paraver holds only integers, so %" PRIu64
                                                     " values of counters are rounded",
                                                     totals.left_out));
  if (model->thread_count > MAX_THREADS)
    g_ptr_array_add(model->warnings,
                    g_strdup_printf("a default build of Paraver loads at most %d threads", MAX_THREADS));
}

static struct output *open_companion(const char *path, const char *suffix, GError **error) {
  g_autofree char *companion = g_strdup_printf("%.*s%s", (int)(strlen(path) - strlen(SUFFIX)), path, suffix);
  return output_open(companion, error);
}

static bool write_paraver(struct model *model, const char *path, GError **error) {
  enum { PRV, PCF, ROW, CFG, FILES };
  struct output *outputs[FILES];
  outputs[PRV] = output_open(path, error);
  outputs[PCF] = open_companion(path, ".pcf", error);
  outputs[ROW] = open_companion(path, ".row", error);
  outputs[CFG] = open_companion(path, ".views.cfg", error);
  struct paraver_labels *labels = paraver_labels_new(model->trace);
  write_records(model, labels, outputs[PRV]);
  paraver_labels_write(labels, outputs[PCF]);
  paraver_layout_write_rows(model, outputs[ROW]);
  g_autoptr(GArray) views = paraver_labels_list_views(labels);
  paraver_views_write(views, outputs[CFG]);
  paraver_labels_free(labels);
  return output_commit(outputs, FILES);
}

const struct export_format paraver_format = {"paraver", SUFFIX, write_paraver, paraver_records_encode,
                                             .is_sorted = true};
