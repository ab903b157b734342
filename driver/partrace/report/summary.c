// What a report says about the run as a whole.
#include "driver/partrace/report/sections.h"
#include "driver/partrace/text.h"
#include "viewer-export/analysis/performance/comparison.h"
#include "viewer-export/analysis/performance/proposal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const char *const activity_names[ACTIVITY_COUNT] = {[ACTIVITY_USEFUL] = "useful",
                                                           [ACTIVITY_MPI] = "MPI",
                                                           [ACTIVITY_SYNC] = "synchronisation",
                                                           [ACTIVITY_RECORDER] = "recorder",
                                                           [ACTIVITY_STARTUP] = "MPI start-up"};

static struct summary_line summarise(const struct performance *performance) {
  const struct efficiency *efficiency = performance_efficiency(performance);
  struct summary_line line = {
      .duration = performance->duration,
      .ranks = performance->model->processes->len,
      .threads = performance->model->thread_count,
      .useful = performance->activities[ACTIVITY_USEFUL],
      .mpi = performance->activities[ACTIVITY_MPI],
      .synchronisation = performance->activities[ACTIVITY_SYNC],
      .recorder = performance->activities[ACTIVITY_RECORDER],
      .startup = performance->activities[ACTIVITY_STARTUP],
      .waiting = report_sum(performance->wait_times, CAUSE_COUNT),
      .load_balance = efficiency->count ? efficiency->load_balance : NAN,
      .communication_efficiency = efficiency->count ? efficiency->communication : NAN,
      .parallel_efficiency = efficiency->count ? efficiency->parallel : NAN,
  };
  for (size_t i = 0; i < performance->model->thread_count; i++)
    line.events += performance->model->threads[i].recorded->event_count;
  return line;
}

static void print_headline(const struct performance *performance, const struct summary_line *line) {
  g_autofree char *path = text_printable(performance->model->trace->path);
  g_autofree char *duration = text_duration(line->duration);
  printf("%s: %s, %" PRIu64 " rank%s, %" PRIu64 " thread%s, %" PRIu64 " events\n", path, duration,
         line->ranks, line->ranks == 1 ? "" : "s", line->threads, line->threads == 1 ? "" : "s",
         line->events);
  uint64_t whole = report_sum(performance->activities, ACTIVITY_COUNT);
  const char *separator = "The threads' time: ";
  for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
    if (!performance->activities[activity])
      continue;
    printf("%s%.1f%% %s", separator, 100 * report_share(performance->activities[activity], whole),
           activity_names[activity]);
    separator = ", ";
  }
  if (whole)
    putchar('\n');
}

static void add_efficiency(const struct report *report, const char *among,
                           const struct efficiency *efficiency) {
  if (efficiency->count)
    sheet_add(report->printer,
              &(struct efficiency_line){among, efficiency->count, efficiency->load_balance,
                                        efficiency->communication, efficiency->parallel, efficiency->runtime,
                                        efficiency->mean_useful, efficiency->most_useful,
                                        report_thread(report, efficiency->busiest)});
}

void print_summary(const struct report *report) {
  const struct performance *performance = report->performance;
  struct summary_line line = summarise(performance);
  printer_record(report->printer, SHEET_summary, &line);
  if (!report->printer->as_json) {
    printer_begin_paragraph(report->printer);
    print_headline(performance, &line);
  }
  sheet_begin(report->printer, SHEET_efficiency);
  add_efficiency(report, "ranks", &performance->of_ranks);
  if (!performance->of_ranks.count || line.threads > line.ranks)
    add_efficiency(report, "threads", &performance->of_threads);
  sheet_end(report->printer, 0);
}

static void add_measure(struct printer *printer, const char *name, uint64_t before, uint64_t after) {
  if (before || after)
    sheet_add(printer, &(struct measures_line){name, before, after, (int64_t)(after - before)});
}

static void print_changes(const struct report *report) {
  g_autoptr(GArray) changes = comparison_list(report->baseline, report->performance);
  guint shown = report_count_shown(report, changes);
  sheet_begin(report->printer, SHEET_changes);
  for (guint i = 0; i < shown; i++) {
    const struct profile_entry *before = &g_array_index(changes, struct change, i).before;
    const struct profile_entry *after = &g_array_index(changes, struct change, i).after;
    const struct profile_entry *known = after->name ? after : before;
    sheet_add(report->printer, &(struct changes_line){(int64_t)(after->self - before->self), before->self,
                                                      after->self, before->total, after->total, before->count,
                                                      after->count, ENTRY_VALUES(known)});
  }
  sheet_end(report->printer, changes->len - shown);
}

void print_comparison(const struct report *report) {
  const struct performance *before = report->baseline;
  const struct performance *after = report->performance;
  struct printer *printer = report->printer;
  if (!before)
    return;
  printer_open_object(printer, "comparison");
  sheet_begin(printer, SHEET_measures);
  add_measure(printer, "duration", before->duration, after->duration);
  if (before->activities[ACTIVITY_STARTUP] || after->activities[ACTIVITY_STARTUP])
    add_measure(printer, "runtime", performance_efficiency(before)->runtime,
                performance_efficiency(after)->runtime);
  for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
    add_measure(printer, activity_names[activity], before->activities[activity], after->activities[activity]);
  for (enum wait_cause cause = 0; cause < CAUSE_COUNT; cause++) {
    g_autofree char *name = g_strconcat("waits: ", wait_cause_names[cause], NULL);
    add_measure(printer, name, before->wait_times[cause], after->wait_times[cause]);
  }
  sheet_end(printer, 0);

  struct summary_line old = summarise(before);
  struct summary_line new = summarise(after);
  sheet_begin(printer, SHEET_ratios);
  sheet_add(printer, &(struct ratios_line){"load balance", old.load_balance, new.load_balance});
  sheet_add(printer, &(struct ratios_line){"communication efficiency", old.communication_efficiency,
                                           new.communication_efficiency});
  sheet_add(printer,
            &(struct ratios_line){"parallel efficiency", old.parallel_efficiency, new.parallel_efficiency});
  sheet_end(printer, 0);
  print_changes(report);
  printer_close_object(printer);
}

static void print_advice(const struct report *report, const struct proposal *proposal) {
  if (proposal->functions || proposal->to_add) {
    printer_begin_paragraph(report->printer);
    puts("Next measurement");
  }
  if (proposal->functions)
    printf("  To time only the functions that hold time, which made %" PRIu64 " of %" PRIu64 " calls:\n"
           "    PARTRACE_OPTIONS='functions=%s'\n",
           proposal->kept_calls, proposal->kept_calls + proposal->dropped_calls, proposal->functions);
  if (proposal->to_add) {
    g_autofree char *quoted = g_shell_quote(report->performance->model->trace->path);
    g_autoptr(GString) path = g_string_new(NULL);
    text_append_message(path, quoted);
    printf("  To add those that were not timed throughout, in this very execution:\n"
           "    partrace replay --functions '%s' -o refined %s\n",
           proposal->to_add, path->str);
  }
}

void print_next(const struct report *report) {
  struct proposal proposal = proposal_make(report->performance);
  printer_record(report->printer, SHEET_proposal,
                 &(struct proposal_line){proposal.functions, proposal.kept_calls, proposal.dropped_calls,
                                         proposal.to_add});
  if (!report->printer->as_json)
    print_advice(report, &proposal);
  proposal_clear(&proposal);
}
