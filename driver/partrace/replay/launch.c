#include "driver/partrace/replay/launch.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/plan.h"
#include "driver/partrace/replay/rank.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

// Of Open MPI's parameters, those that only describe one launch. The others are the user's choices.
static const char *const launch_parameters[] = {
    "orte_", "ess", "pmix", "plm", "ras", "rmaps", "hwloc_", "shmem_", "initial_wdir", "mpi_oversubscribe",
    NULL};

static char **launcher_environment(const struct trace_process *process) {
  static const char parameter[] = "OMPI_MCA_";
  char **environment = g_get_environ();
  g_auto(GStrv) recorded = plan_recorded_environment(process);
  for (char **variable = recorded; *variable; variable++) {
    if (!g_str_has_prefix(*variable, parameter) ||
        plan_has_any_prefix(*variable + strlen(parameter), launch_parameters))
      continue;
    g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
    environment = g_environ_setenv(environment, parts[0], parts[1], true);
  }
  return environment;
}

static void add_launcher(GStrvBuilder *command, const struct session *session) {
  const char *launcher = session->launcher;
  g_autofree char *ranks = g_strdup_printf("%u", session->trace->rank_count);
  g_auto(GStrv) words = NULL;
  g_autoptr(GError) error = NULL;
  if (!g_shell_parse_argv(launcher ? launcher : "mpirun --oversubscribe --bind-to none", NULL, &words,
                          &error))
    command_fail(STATUS_USAGE, "--launcher: %s", error->message);
  g_strv_builder_addv(command, (const char **)words);
  if (launcher)
    return;
  if (geteuid() == 0)
    g_strv_builder_add(command, "--allow-run-as-root");
  // It would explain at length that we have killed its ranks.
  if (session->steering)
    g_strv_builder_add(command, "--quiet");
  g_strv_builder_add_many(command, "-n", ranks, NULL);
}

static void prepare_child(gpointer parent_death_signal) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  prctl(PR_SET_PDEATHSIG, GPOINTER_TO_INT(parent_death_signal));
}

bool launch_has_launcher(const struct session *session) {
  const struct trace_process *first = session->processes->pdata[0];
  return !session->is_alone && (session->launcher || *first->launcher);
}

GPid launch_job(const struct session *session) {
  for (guint i = 0; i < session->processes->len; i++)
    plan_write(session, session->processes->pdata[i]);
  bool has_launcher = launch_has_launcher(session);
  if (!has_launcher && session->debugged)
    return 0;

  const struct trace_process *first = session->processes->pdata[0];
  g_autofree char *self = launch_own_path();
  g_autofree char *first_rank = g_strdup_printf("%u", first->rank);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (has_launcher)
    add_launcher(builder, session);
  g_strv_builder_add_many(builder, self, "replay", "--" RANK_START_OPTION, session->folder,
                          has_launcher ? NULL : first_rank, NULL);
  g_auto(GStrv) command = g_strv_builder_end(builder);
  g_auto(GStrv) environment = launcher_environment(first);
  GPid pid = 0;
  GError *error = NULL;
  // Input comes from the trace, so the job's is empty.
  g_spawn_async(NULL, command, environment,
                // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags
                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                prepare_child, GINT_TO_POINTER(has_launcher ? SIGTERM : SIGKILL), &pid, &error);
  if (error)
    command_fail(STATUS_BAD_TRACE, "cannot replay: %s", error->message);
  return pid;
}

char *launch_own_path(void) {
  GError *error = NULL;
  char *path = g_file_read_link("/proc/self/exe", &error);
  command_check(error);
  return path;
}
