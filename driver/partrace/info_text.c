// `partrace info` for people. What several ranks have in common is said once.
#include "driver/partrace/frame_output.h"
#include "driver/partrace/grouping.h"
#include "driver/partrace/info.h"
#include "driver/partrace/text.h"
#include "viewer-export/model/clocks.h"
#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/outcome.h"
#include "viewer-export/trace/symbols.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_UNGROUPED_RANKS = 8, MAX_LISTED_THREADS = 16, MAX_LISTED_TRACES = 16 };

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

// Takes the value over.
static void print_fact(const char *label, char *value) {
  printf("%-11s%s\n", label, value);
  g_free(value);
}

static char *describe_status(const struct trace *trace) {
  const struct trace_process *failure = outcome_first_failure(trace);
  if (failure) {
    g_autofree char *outcome = outcome_describe(failure);
    return g_strdup_printf("%d (rank %u %s)", outcome_job_status(trace), failure->rank, outcome);
  }
  if (outcome_is_running(trace))
    return g_strdup("running");
  return g_strdup(outcome_job_status(trace) == OUTCOME_UNKNOWN ? "unknown" : "0");
}

static char *describe_clocks(const struct trace *trace) {
  guint hosts = trace->clocks->len;
  guint unbounded = 0;
  for (guint i = 0; i < hosts; i++)
    unbounded += ((const struct trace_clock *)trace->clocks->pdata[i])->bound == TRACE_UNBOUNDED;
  if (hosts < 2)
    return g_strdup("one for all ranks, so no error between them");
  if (outcome_is_running(trace))
    return g_strdup_printf("%u hosts, aligned by their wall clocks until the job has ended", hosts);
  if (unbounded)
    return g_strdup_printf("%u hosts; no bound on the error of %u, for lack of communication both ways",
                           hosts, unbounded);
  g_autofree char *bound = text_duration(clocks_bound(trace));
  return g_strdup_printf("%u hosts, corrected; the error's estimated bound is %s", hosts, bound);
}

static void print_job(const struct trace *trace) {
  const struct trace_process *first = outcome_first_process(trace);
  g_autofree char *launcher = text_printable(first->launcher);
  print_fact("Trace:", text_printable(trace->path));
  if (trace->imported) {
    const struct trace_origin *origin = trace->imported;
    g_autofree char *text = g_strdup_printf("%s (%s%s%s)", origin->source, origin->format,
                                            *origin->creator ? ", by " : "", origin->creator);
    print_fact("Imported:", text_printable(text));
  } else {
    print_fact("Command:", text_command_line(first));
    print_fact("Directory:", text_printable(first->directory));
  }
  print_fact("Started:", text_date(trace->wall_time));
  print_fact("Duration:", text_duration(trace->duration));
  print_fact("Size:", text_size(folder_size(trace->folder)));
  print_fact("Ranks:",
             g_strdup_printf("%u%s%s", trace->rank_count, *launcher ? ", started by " : "", launcher));
  if (!trace->imported && trace->processes->len > 1)
    print_fact("Clocks:", describe_clocks(trace));
  print_fact("Status:", describe_status(trace));
  g_auto(GStrv) warnings = outcome_warnings(trace);
  for (char **warning = warnings; *warning; warning++)
    print_fact("Warning:", text_printable(*warning));
}

static void print_backtrace(const struct trace_process *process) {
  g_autoptr(GArray) frames = symbols_resolve_backtrace(process);
  if (frames->len && process->ending->address)
    printf("  faulting address 0x%" PRIx64 "\n", process->ending->address);
  g_autoptr(GString) lines = g_string_new(NULL);
  frame_output_text(lines, "  ", frames);
  fputs(lines->str, stdout);
}

static void print_threads(const struct trace_process *process, bool lists_everything) {
  guint count = lists_everything ? process->threads->len : MIN(process->threads->len, MAX_LISTED_THREADS);
  for (guint i = 0; i < count; i++) {
    const struct trace_thread *thread = g_ptr_array_index(process->threads, i);
    g_autofree char *start = text_duration(thread->first_time);
    g_autofree char *end = text_duration(thread->last_time);
    printf("    thread %u: %" PRIu64 " event%s from %s to %s", thread->number, thread->event_count,
           plural(thread->event_count), start, end);
    if (thread->creator >= 0)
      printf(", created by thread %" PRId64, thread->creator);
    putchar('\n');
  }
  if (count < process->threads->len)
    printf("    and %u more, which --all lists\n", process->threads->len - count);
}

static void group_by_rank(struct grouping *grouping, const struct trace_process *process) {
  GString *key = g_string_new(NULL);
  g_string_printf(key, "%u", process->rank);
  grouping_add(grouping, process, key);
}

static void group_by_ending(struct grouping *grouping, const struct trace_process *process) {
  g_autofree char *outcome = outcome_describe(process);
  GString *key = g_string_new(outcome);
  for (guint i = 0; process->ending && i < process->ending->backtrace->len; i++) {
    uint64_t address = g_array_index(process->ending->backtrace, uint64_t, i);
    frame_output_address(g_string_append_c(key, ' '), symbols_find_module(process, address), address);
  }
  grouping_add(grouping, process, key);
}

static void print_processes(const struct info *info) {
  bool separately = info->lists_everything || info->trace->processes->len <= MAX_UNGROUPED_RANKS;
  g_autoptr(GPtrArray) groups = grouping_make(info->trace, separately ? group_by_rank : group_by_ending);
  for (guint i = 0; i < groups->len; i++) {
    const struct group *group = g_ptr_array_index(groups, i);
    const struct trace_process *process = group->first;
    g_autofree char *ranks = selection_format_ranks(group->ranks);
    g_autofree char *outcome = outcome_describe(process);
    printf("\n%s%s %s\n", ranks, group->process_count > 1 ? ": each" : "", outcome);
    print_backtrace(process);
    printf("  %" PRIu64 " thread%s, %" PRIu64 " event%s", group->thread_count, plural(group->thread_count),
           group->event_count, plural(group->event_count));
    if (group->process_count == 1 && process->has_started) {
      g_autofree char *host = text_printable(process->host);
      printf(", pid %" PRIu64 " on %s\n", process->pid, host);
      print_threads(process, info->lists_everything);
    } else {
      putchar('\n');
    }
  }
}

static void group_unsupported(struct grouping *grouping, const struct trace_process *process) {
  for (guint i = 0; i < process->unsupported->len; i++) {
    const struct trace_unsupported *unsupported =
        &g_array_index(process->unsupported, struct trace_unsupported, i);
    GString *line = g_string_new(NULL);
    text_append(line, unsupported->name, -1);
    if (unsupported->site->id)
      text_append_site(g_string_append(line, " in "), unsupported->site);
    grouping_add(grouping, process, line);
  }
}

static void group_untimed(struct grouping *grouping, const struct trace_process *process) {
  for (guint i = 0; i < process->untimed->len; i++) {
    GString *line = g_string_new(NULL);
    text_append_site(line, g_array_index(process->untimed, struct trace_untimed, i).function);
    grouping_add(grouping, process, line);
  }
}

static void add_recorded_text(struct grouping *grouping, const struct trace_process *process,
                              const char *text) {
  GString *line = g_string_new(NULL);
  text_append(line, text, -1);
  grouping_add(grouping, process, line);
}

static void group_uninstrumented(struct grouping *grouping, const struct trace_process *process) {
  for (guint i = 0; i < process->modules->len; i++) {
    const struct trace_module *module = &g_array_index(process->modules, struct trace_module, i);
    if (!module->instrumented)
      add_recorded_text(grouping, process, module->path);
  }
}

static void group_unchecked(struct grouping *grouping, const struct trace_process *process) {
  for (guint i = 0; i < process->modules->len; i++) {
    const struct trace_module *module = &g_array_index(process->modules, struct trace_module, i);
    const char *reason = module->is_sync            ? "sync"
                         : module->has_ignored_code ? "ignorelist"
                         : module->is_only_linked
                             ? "linked with -fparallel-trace, but has no code compiled with it"
                             : NULL;
    g_autofree char *text = g_strconcat(module->path, ": ", reason, NULL);
    if (reason)
      add_recorded_text(grouping, process, text);
  }
}

static void group_environment(struct grouping *grouping, const struct trace_process *process) {
  for (guint i = 0; i < process->environment->len; i++)
    add_recorded_text(grouping, process, g_ptr_array_index(process->environment, i));
}

static void group_by_command(struct grouping *grouping, const struct trace_process *process) {
  g_autofree char *command = text_command_line(process);
  if (process->arguments->len)
    grouping_add(grouping, process, g_string_new(command));
}

static void print_section(const struct trace *trace, const char *title, group_process *add) {
  g_autoptr(GPtrArray) groups = grouping_make(trace, add);
  if (groups->len)
    printf("\n%s:\n", title);
  for (guint i = 0; i < groups->len; i++) {
    const struct group *group = g_ptr_array_index(groups, i);
    g_autofree char *ranks = selection_format_ranks(group->ranks);
    if (group->process_count == trace->processes->len)
      printf("  %s\n", group->text);
    else
      printf("  %s (%s)\n", group->text, ranks);
  }
}

static void print_counts(const GPtrArray *counts) {
  if (counts->len)
    puts("\nEvents:");
  for (guint i = 0; i < counts->len; i++) {
    const struct info_count *count = g_ptr_array_index(counts, i);
    g_autofree char *kind = text_printable(count->kind);
    printf("  %12" PRIu64 " %s\n", count->events, kind);
  }
}

static void print_costs(const GArray *costs) {
  if (costs->len)
    printf("\nCostliest lines to record:\n  %10s %10s %10s %10s\n", "STALLED", "TRANSFERS", "EVENTS",
           "RAW SIZE");
  for (guint i = 0; i < costs->len; i++) {
    const struct line_cost *cost = &g_array_index(costs, struct line_cost, i);
    g_autofree char *stalled = text_duration(cost->stall_time);
    g_autofree char *size = text_size(cost->bytes);
    g_autoptr(GString) place = g_string_new(NULL);
    text_append(place, cost->site->function, -1);
    text_append_position(g_string_append(place, " at "), cost->site->file, cost->site->line, 0);
    printf("  %10s %10" PRIu64 " %10" PRIu64 " %10s  %s%s\n", stalled, cost->transfers, cost->events, size,
           place->str, costs_suggest_false_sharing(cost) ? " (false sharing?)" : "");
  }
}

static void print_nested(const struct info *info) {
  g_autoptr(GPtrArray) nested = folder_list_nested(info->trace->folder);
  guint count = info->lists_everything ? nested->len : MIN(nested->len, MAX_LISTED_TRACES);
  if (count)
    puts("\nTraces inside this one, of the programs that it started:");
  for (guint i = 0; i < count; i++) {
    g_autofree char *name = text_printable(nested->pdata[i]);
    printf("  %s\n", name);
  }
  if (count < nested->len)
    printf("  and %u more, which --all lists\n", nested->len - count);
}

void info_print_text(const struct info *info) {
  print_job(info->trace);
  g_autoptr(GPtrArray) commands = grouping_make(info->trace, group_by_command);
  if (commands->len > 1)
    print_section(info->trace, "Commands", group_by_command);
  print_processes(info);
  print_nested(info);
  print_counts(info->counts);
  print_costs(info->costs);
  print_section(info->trace, "Unsupported, so a replay may differ", group_unsupported);
  print_section(info->trace, "Short, frequent functions that stopped being timed", group_untimed);
  print_section(info->trace, "Modules whose data races are not covered", group_unchecked);
  print_section(info->trace, "Modules that were not instrumented", group_uninstrumented);
  if (info->with_environment)
    print_section(info->trace, "Environment", group_environment);
}
