// The check for data races, and for buffers that are touched while MPI owns them.
#include "driver/partrace/checks.h"
#include "driver/partrace/races/description.h"
#include "driver/partrace/races/replays.h"

#define KINDS (FINDING_BIT(data_race) | FINDING_BIT(buffer_race))

static bool is_sync(const struct trace_module *module) { return module->is_sync; }
static bool has_ignored_code(const struct trace_module *module) { return module->has_ignored_code; }
static bool is_compiled_with_flag(const struct trace_module *module) {
  return module->instrumented && !module->is_only_linked;
}

static const struct trace_module *find_module(const struct trace *trace,
                                              bool (*matches)(const struct trace_module *)) {
  for (guint rank = 0; rank < trace->processes->len; rank++) {
    const GArray *modules = ((const struct trace_process *)trace->processes->pdata[rank])->modules;
    for (guint i = 0; i < modules->len; i++) {
      const struct trace_module *module = &g_array_index(modules, struct trace_module, i);
      if (matches(module))
        return module;
    }
  }
  return NULL;
}

// Why the replay has not seen all of the process; null if it has.
static char *find_gap(const struct trace_process *process, const struct race_report *report) {
  if (report->has_more)
    return g_strdup_printf("rank %u has more than %d different races", process->rank, RACE_MOST_RACES);
  if (process->has_tail || process->completeness == TRACE_STOPPED || process->completeness == TRACE_CUT_OFF)
    return g_strdup_printf("the replayable log of rank %u ends before its program did", process->rank);
  if (process->ending && process->ending->how == ENDING_EXEC)
    return g_strdup("what runs after exec is not part of this trace");
  if (process->unsupported->len)
    return g_strdup_printf("the run used %s, which is not recorded",
                           g_array_index(process->unsupported, struct trace_unsupported, 0).name);
  return NULL;
}

static void replay_and_report(const struct check_request *request, uint32_t kinds,
                              struct findings *findings) {
  const struct trace *trace = request->trace;
  struct race_replays replays = race_replays_run(trace, request->launcher, request->loans);
  const struct trace_module *ignored = find_module(trace, has_ignored_code);
  g_autofree char *gap = g_strdup(replays.failure);
  for (guint i = 0; i < trace->processes->len; i++) {
    description_add_races(trace->processes->pdata[i], replays.reports[i],
                          (struct lent){request->loans, replays.plans[i], replays.plan_sizes[i]}, findings);
    gap = gap ? gap : find_gap(trace->processes->pdata[i], replays.reports[i]);
  }
  if (gap)
    findings_skip(findings, kinds, "%s", gap);
  else if (ignored)
    findings_skip(findings, kinds, "an ignorelist leaves parts of %s unchecked", ignored->path);
  race_replays_clear(&replays, trace);
}

static bool may_use_mpi(const struct trace *trace) {
  const GArray *modules = ((const struct trace_process *)trace->processes->pdata[0])->modules;
  for (guint i = 0; i < modules->len; i++)
    if (strstr(g_array_index(modules, struct trace_module, i).path, "libmpi"))
      return true;
  return trace->imported || trace->rank_count > 1;
}

static void run(const struct check_request *request, struct findings *findings, GError **error) {
  (void)error;
  uint32_t kinds = request->kinds & (may_use_mpi(request->trace) ? KINDS : FINDING_BIT(data_race));
  const struct trace_module *sync = find_module(request->trace, is_sync);
  if (!kinds)
    return;
  if (request->trace->imported)
    findings_skip(findings, kinds, "an imported trace has no program to replay");
  else if (sync)
    findings_skip(findings, kinds, "%s was built with -fparallel-trace=sync, which checks no accesses",
                  sync->path);
  else if (!find_module(request->trace, is_compiled_with_flag))
    findings_skip(findings, kinds, "none of the program's code was compiled with -fparallel-trace");
  else if (!request->may_replay)
    findings_skip(findings, kinds, "it needs a replay, which --no-replay forbids");
  else
    replay_and_report(request, kinds, findings);
}

const struct check races_check = {KINDS, run};
