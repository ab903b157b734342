#include "driver/partrace/races/replays.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/supervisor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ERRORS_FILE "errors"

// What all replays of one check share.
struct stage {
  const struct trace *trace;
  const char *launcher; // may be null
  const char *folder;   // of the reports
};

static char *name_report(const struct trace_process *process) {
  return g_strdup_printf(SESSION_RACES_FILE, process->rank);
}

static char *name_plan(const struct trace_process *process) {
  return g_strdup_printf(SESSION_REMOTE_PLAN_FILE, process->rank);
}

int race_replays_serve(const struct session *session, const char *folder) {
  for (guint i = 0; i < session->processes->len; i++) {
    char *names[] = {name_report(session->processes->pdata[i]), name_plan(session->processes->pdata[i])};
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
      g_autofree char *path = g_build_filename(folder, names[k], NULL);
      session_link(session->folder, names[k], path);
      g_free(names[k]);
    }
  }
  struct verdict verdict = supervisor_run(session, NULL);
  return verdict.has_arrived ? EXIT_SUCCESS : verdict.status ? verdict.status : EXIT_FAILURE;
}

// The last of partrace's own messages, among the program's.
static char *find_complaint(const char *folder) {
  static const char prefix[] = "partrace: ";
  g_autofree char *path = g_build_filename(folder, ERRORS_FILE, NULL);
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
  const char *text = file ? g_mapped_file_get_contents(file) : NULL;
  const char *end = text ? text + g_mapped_file_get_length(file) : NULL;
  const char *last = NULL;
  for (; text && (text = memmem(text, (size_t)(end - text), prefix, strlen(prefix))); last = text)
    text += strlen(prefix);
  const char *line_end = last ? memchr(last, '\n', (size_t)(end - last)) : NULL;
  return line_end ? g_strndup(last, (gsize)(line_end - last)) : NULL;
}

static char *explain_status(const char *folder, int status) {
  if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_DIVERGED)
    return g_strdup("the replay diverges from the recording; `partrace replay` says where");
  char *complaint = find_complaint(folder);
  return complaint ? complaint : g_strdup("the replay has failed; `partrace replay` says why");
}

// Returns why it has failed, or null. Nobody wants to see the program's output again.
static char *replay(const struct stage *stage) {
  g_autofree char *path = g_build_filename(stage->folder, ERRORS_FILE, NULL);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, "/proc/self/exe", "replay", "--" RACE_REPORTS_OPTION, stage->folder, NULL);
  if (stage->launcher)
    g_strv_builder_add_many(builder, "--launcher", stage->launcher, NULL);
  g_strv_builder_add(builder, stage->trace->folder);
  g_auto(GStrv) arguments = g_strv_builder_end(builder);
  int errors = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
  GPid child = 0;
  GError *error = NULL;
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags
  g_spawn_async_with_fds(NULL, arguments, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                         NULL, &child, -1, -1, errors, &error);
  command_check(error);
  close(errors);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status ? explain_status(stage->folder, status) : NULL;
}

// Ranks on other hosts read the file.
static void publish(struct race_report *report, const char *launcher) {
  msync(report, sizeof *report, launcher ? MS_SYNC : MS_ASYNC);
}

static void explain_failure(struct race_replays *replays, const struct race_report *report) {
  if (report->failure[0]) {
    g_free(replays->failure);
    replays->failure =
        g_strdup_printf("the check has stopped: %.*s", (int)sizeof report->failure, report->failure);
  } else if (!report->has_started && !replays->failure) {
    replays->failure =
        g_strdup("the program was linked by a release of pclang that cannot check; link it again");
  }
}

static struct remote_plan *share_plan(const char *folder, const struct trace_process *process,
                                      const struct remote_loans *loans, size_t *size) {
  g_autofree struct remote_plan *plan = remote_loans_plan(loans, process->rank, size);
  if (!plan)
    return NULL;
  g_autofree char *name = name_plan(process);
  session_write(folder, name, plan, *size);
  return session_map(folder, name, *size);
}

static struct race_replays share_reports(const struct stage *stage, const struct remote_loans *loans) {
  const GPtrArray *processes = stage->trace->processes;
  struct race_replays replays = {.reports = g_new(struct race_report *, processes->len),
                                 .plans = g_new(struct remote_plan *, processes->len),
                                 .plan_sizes = g_new0(size_t, processes->len)};
  for (guint i = 0; i < processes->len; i++) {
    g_autofree char *name = name_report(processes->pdata[i]);
    replays.reports[i] = session_map(stage->folder, name, sizeof **replays.reports);
    replays.plans[i] = share_plan(stage->folder, processes->pdata[i], loans, &replays.plan_sizes[i]);
  }
  return replays;
}

// Checks to the byte the lines that the first replay has left in doubt, if there are any.
static void replay_for_doubts(const struct stage *stage, struct race_replays *replays) {
  guint count = stage->trace->processes->len;
  bool has_doubts = false;
  for (guint i = 0; i < count; i++) {
    has_doubts |= replays->reports[i]->doubted_lanes > 0;
    replays->reports[i]->wants_doubts = true;
    // A rank that ends would take the others with it.
    replays->reports[i]->may_end_early = count == 1;
    publish(replays->reports[i], stage->launcher);
  }
  g_autofree char *failure = has_doubts ? replay(stage) : NULL;
  if (!replays->failure && !replays->reports[0]->has_ended_early)
    replays->failure = g_steal_pointer(&failure);
}

// If it fails, the races still stand, with less of their stacks.
static void replay_for_stacks(const struct stage *stage, struct race_replays *replays) {
  bool has_races = false;
  for (guint i = 0; i < stage->trace->processes->len; i++) {
    has_races |= replays->reports[i]->count > 0;
    replays->reports[i]->wants_doubts = false;
    replays->reports[i]->wants_stacks = true;
    publish(replays->reports[i], stage->launcher);
  }
  if (has_races)
    g_free(replay(stage));
}

struct race_replays race_replays_run(const struct trace *trace, const char *launcher,
                                     const struct remote_loans *loans) {
  struct stage stage = {
      trace, launcher,
      session_create_folder(&(struct session_request){.trace = trace, .launcher = launcher})};
  struct race_replays replays = share_reports(&stage, loans);
  replays.failure = replay(&stage);
  replay_for_doubts(&stage, &replays);
  for (guint i = 0; i < trace->processes->len; i++)
    explain_failure(&replays, replays.reports[i]);
  replay_for_stacks(&stage, &replays);
  return replays;
}

void race_replays_clear(struct race_replays *replays, const struct trace *trace) {
  for (guint i = 0; i < trace->processes->len; i++) {
    munmap(replays->reports[i], sizeof **replays->reports);
    if (replays->plans[i])
      munmap(replays->plans[i], replays->plan_sizes[i]);
  }
  g_free((void *)replays->plans);
  g_free(replays->plan_sizes);
  g_free((void *)replays->reports);
  g_free(replays->failure);
}
