// The sections about what threads do to one another: waits, messages, locks and shared memory.
#include "driver/partrace/report/sections.h"
#include "driver/partrace/text.h"

#include <stdio.h>

enum { LARGEST_GRID = 16 };

static int compare_causes(const void *first, const void *second) {
  return tally_descending(((const struct causes_line *)first)->time,
                          ((const struct causes_line *)second)->time);
}

static void print_causes(const struct report *report) {
  const struct performance *performance = report->performance;
  uint64_t whole = report_sum(performance->activities, ACTIVITY_STARTUP);
  g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct causes_line));
  for (enum wait_cause cause = 0; cause < CAUSE_COUNT; cause++) {
    struct causes_line line = {performance->wait_times[cause],
                               report_share(performance->wait_times[cause], whole),
                               performance->wait_counts[cause], wait_cause_names[cause]};
    if (line.count)
      g_array_append_val(lines, line);
  }
  g_array_sort(lines, compare_causes);
  sheet_begin(report->printer, SHEET_causes);
  for (guint i = 0; i < lines->len; i++)
    sheet_add(report->printer, &g_array_index(lines, struct causes_line, i));
  sheet_end(report->printer, 0);
}

void print_waits(const struct report *report) {
  print_causes(report);
  const GArray *waits = report->performance->waits;
  guint shown = report_count_shown(report, waits);
  sheet_begin(report->printer, SHEET_waits);
  for (guint i = 0; i < shown; i++) {
    const struct wait_entry *wait = &g_array_index(waits, struct wait_entry, i);
    sheet_add(report->printer, &(struct waits_line){wait->time, wait->count, wait_cause_names[wait->cause],
                                                    wait->call, wait->site, wait->cause_site, wait->longest,
                                                    wait->begin, report_thread(report, wait->thread),
                                                    report_thread(report, wait->cause_thread)});
  }
  sheet_end(report->printer, waits->len - shown);
}

static uint32_t rank_at(const GPtrArray *processes, guint position) {
  return ((const struct trace_process *)processes->pdata[position])->rank;
}

static void print_grid(struct printer *printer, const GPtrArray *processes, const GArray *traffic) {
  printer_begin_paragraph(printer);
  puts("Communication matrix: bytes from each row's rank to each column's");
  struct columns *columns = columns_new(processes->len + 1, "  ");
  columns_add(columns, g_strdup(""), true);
  for (guint to = 0; to < processes->len; to++)
    columns_add(columns, g_strdup_printf("%u", rank_at(processes, to)), true);
  const struct traffic_entry *next = (void *)traffic->data;
  const struct traffic_entry *end = next + traffic->len;
  for (guint from = 0; from < processes->len; from++) {
    columns_add(columns, g_strdup_printf("%u", rank_at(processes, from)), true);
    for (guint to = 0; to < processes->len; to++) {
      bool has_traffic =
          next < end && next->sender == rank_at(processes, from) && next->receiver == rank_at(processes, to);
      columns_add(columns, has_traffic ? text_size(next++->bytes) : g_strdup("-"), true);
    }
  }
  columns_finish(columns);
}

static int compare_bytes(const void *first, const void *second) {
  return tally_descending(((const struct traffic_entry *)first)->bytes,
                          ((const struct traffic_entry *)second)->bytes);
}

// If there are too many pairs, these are the heaviest.
void print_communication(const struct report *report) {
  const GPtrArray *processes = report->performance->model->processes;
  g_autoptr(GArray) traffic = g_array_copy(report->performance->traffic);
  if (!report->printer->as_json && traffic->len && processes->len <= LARGEST_GRID)
    print_grid(report->printer, processes, traffic);
  guint shown = report_count_shown(report, traffic);
  if (shown < traffic->len)
    g_array_sort(traffic, compare_bytes);
  sheet_begin(report->printer, SHEET_traffic);
  for (guint i = 0; i < shown; i++) {
    const struct traffic_entry *pair = &g_array_index(traffic, struct traffic_entry, i);
    sheet_add(report->printer,
              &(struct traffic_line){pair->sender, pair->receiver, pair->messages, pair->bytes});
  }
  sheet_end(report->printer, traffic->len - shown);
}

void print_locks(const struct report *report) {
  const GArray *locks = report->performance->locks;
  guint shown = report_count_shown(report, locks);
  sheet_begin(report->printer, SHEET_locks);
  for (guint i = 0; i < shown; i++) {
    const struct lock_entry *lock = &g_array_index(locks, struct lock_entry, i);
    sheet_add(report->printer,
              &(struct locks_line){lock->wait_time, lock->hold_time, lock->acquisitions, lock->contended,
                                   lock->name, lock->object, lock->longest, lock->begin,
                                   report_thread(report, lock->thread), lock->site, lock->holder_site});
  }
  sheet_end(report->printer, locks->len - shown);
}

void print_variables(const struct report *report) {
  const GArray *variables = report->performance->variables;
  guint shown = report_count_shown(report, variables);
  sheet_begin(report->printer, SHEET_variables);
  for (guint i = 0; i < shown; i++) {
    const struct variable_entry *entry = &g_array_index(variables, struct variable_entry, i);
    sheet_add(report->printer,
              &(struct variables_line){entry->transfers, variable_entry_sharing(entry), entry->true_transfers,
                                       entry->false_transfers, entry->stall_time, entry->name, entry->address,
                                       entry->definition, entry->time, report_thread(report, entry->thread),
                                       entry->site});
  }
  sheet_end(report->printer, variables->len - shown);
}
