#include "driver/partrace/replay/launch.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/binaries.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

// Executable, folder, arguments, environment, stack limit, and whether a launcher started the process.
#define PLAN_TYPE "(ayayaayaaytb)"
#define PLAN_FORMAT "(^ay^ay^aay^aaytb)"

// A launcher tells its ranks how to find each other through these, so the new one's must win.
static const char *const launcher_prefixes[] = {"OMPI_", "PMIX_", "PMI_",   "OPAL_", "ORTE_",
                                                "SLURM", "HFI_",  "IPATH_", NULL};
// Of Open MPI's parameters, those that only describe one launch. The others are the user's choices.
static const char *const launch_parameters[] = {
    "orte_", "ess", "pmix", "plm", "ras", "rmaps", "hwloc_", "shmem_", "initial_wdir", "mpi_oversubscribe",
    NULL};
static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "SLURM_PROCID", NULL};

static bool has_any_prefix(const char *text, const char *const *prefixes) {
  while (*prefixes && !g_str_has_prefix(text, *prefixes))
    prefixes++;
  return *prefixes;
}

static char *plan_path(const char *session_folder, guint64 rank) {
  return g_strdup_printf("%s/rank-%" G_GUINT64_FORMAT ".plan", session_folder, rank);
}

// A variable that env_exclude withheld comes from the present environment.
static char **recorded_environment(const struct trace_process *process) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (guint i = 0; i < process->environment->len; i++) {
    const char *variable = process->environment->pdata[i];
    const char *present = strchr(variable, '=') ? NULL : g_getenv(variable);
    g_autofree char *restored = present ? g_strconcat(variable, "=", present, NULL) : NULL;
    if (restored || strchr(variable, '='))
      g_strv_builder_add(builder, restored ? restored : variable);
  }
  return g_strv_builder_end(builder);
}

static char *working_folder(const struct session *session, const struct trace_process *process) {
  if (g_file_test(process->directory, G_FILE_TEST_IS_DIR))
    return g_strdup(process->directory);
  if (process->rank == 0)
    command_warn("the recording's working folder %s has gone; replaying in an empty one", process->directory);
  return g_build_filename(session->folder, SESSION_OUTPUT_FOLDER, NULL);
}

static void write_plan(const struct session *session, const struct trace_process *process) {
  g_autofree char *library_folder = NULL;
  g_autofree char *executable = binaries_stage(session, process, &library_folder);
  g_autofree char *folder = working_folder(session, process);
  g_auto(GStrv) environment = recorded_environment(process);
  if (library_folder) {
    g_autofree char *search_path =
        g_strjoin(":", library_folder, g_environ_getenv(environment, "LD_LIBRARY_PATH"), NULL);
    environment = g_environ_setenv(environment, "LD_LIBRARY_PATH", search_path, true);
  }
  g_autofree const char **arguments = g_new0(const char *, process->arguments->len + 1);
  for (guint i = 0; i < process->arguments->len; i++)
    arguments[i] = process->arguments->pdata[i];
  g_autoptr(GVariant) plan =
      g_variant_ref_sink(g_variant_new(PLAN_FORMAT, executable, folder, arguments, environment,
                                       process->stack_limit, *process->launcher != '\0'));
  g_autofree char *path = plan_path(session->folder, process->rank);
  GError *error = NULL;
  g_file_set_contents_full(path, g_variant_get_data(plan), (gssize)g_variant_get_size(plan),
                           G_FILE_SET_CONTENTS_NONE, 0600, &error);
  command_check(error);
}

static char **launcher_environment(const struct trace_process *process) {
  static const char parameter[] = "OMPI_MCA_";
  char **environment = g_get_environ();
  g_auto(GStrv) recorded = recorded_environment(process);
  for (char **variable = recorded; *variable; variable++) {
    if (!g_str_has_prefix(*variable, parameter) ||
        has_any_prefix(*variable + strlen(parameter), launch_parameters))
      continue;
    g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
    environment = g_environ_setenv(environment, parts[0], parts[1], true);
  }
  return environment;
}

static void add_launcher(GStrvBuilder *command, const struct trace *trace, const char *launcher) {
  g_autofree char *ranks = g_strdup_printf("%u", trace->rank_count);
  g_auto(GStrv) words = NULL;
  g_autoptr(GError) error = NULL;
  if (!g_shell_parse_argv(launcher ? launcher : "mpirun --oversubscribe --bind-to none", NULL, &words,
                          &error))
    command_fail(STATUS_USAGE, "--launcher: %s", error->message);
  g_strv_builder_addv(command, (const char **)words);
  if (!launcher && geteuid() == 0)
    g_strv_builder_add(command, "--allow-run-as-root");
  if (!launcher)
    g_strv_builder_add_many(command, "-n", ranks, NULL);
}

static void prepare_child(gpointer parent_death_signal) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  prctl(PR_SET_PDEATHSIG, GPOINTER_TO_INT(parent_death_signal));
}

GPid launch_job(const struct session *session, const char *launcher) {
  const struct trace *trace = session->trace;
  for (guint rank = 0; rank < trace->processes->len; rank++)
    write_plan(session, trace->processes->pdata[rank]);

  const struct trace_process *first = trace->processes->pdata[0];
  bool has_launcher = launcher || *first->launcher;
  GError *error = NULL;
  g_autofree char *self = g_file_read_link("/proc/self/exe", &error);
  command_check(error);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (has_launcher)
    add_launcher(builder, trace, launcher);
  g_strv_builder_add_many(builder, self, "replay", "--" LAUNCH_RANK_OPTION, session->folder, NULL);
  g_auto(GStrv) command = g_strv_builder_end(builder);
  g_auto(GStrv) environment = launcher_environment(first);
  GPid pid = 0;
  g_spawn_async(NULL, command, environment,
                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN |
                    G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                prepare_child, GINT_TO_POINTER(has_launcher ? SIGTERM : SIGKILL), &pid, &error);
  if (error)
    command_fail(STATUS_BAD_TRACE, "cannot replay: %s", error->message);
  return pid;
}

static guint64 own_rank(const char *session_folder) {
  g_autofree char *second_plan = plan_path(session_folder, 1);
  if (!g_file_test(second_plan, G_FILE_TEST_EXISTS))
    return 0;
  for (const char *const *name = rank_variables; *name; name++)
    if (g_getenv(*name))
      return g_ascii_strtoull(g_getenv(*name), NULL, 10);
  command_fail(STATUS_USAGE, "the launcher did not tell this process its rank");
}

static char **merge_environments(char **recorded, bool was_launched) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (char **variable = recorded; *variable; variable++)
    if (!was_launched || !has_any_prefix(*variable, launcher_prefixes))
      g_strv_builder_add(builder, *variable);
  for (char **variable = environ; was_launched && *variable; variable++)
    if (has_any_prefix(*variable, launcher_prefixes))
      g_strv_builder_add(builder, *variable);
  return g_strv_builder_end(builder);
}

// The stack's limit decides where libraries are loaded.
static void restore_stack_limit(guint64 recorded) {
  struct rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = recorded;
  if (setrlimit(RLIMIT_STACK, &limit) != 0)
    command_warn("cannot restore the recording's stack limit: %s", g_strerror(errno));
}

void launch_become_rank(const char *session_folder) {
  guint64 rank = own_rank(session_folder);
  g_autofree char *path = plan_path(session_folder, rank);
  GError *error = NULL;
  char *contents = NULL;
  gsize size = 0;
  g_file_get_contents(path, &contents, &size, &error);
  command_check(error);
  char *executable = NULL;
  char *folder = NULL;
  char **arguments = NULL;
  char **recorded = NULL;
  guint64 stack_limit = 0;
  gboolean was_launched = false;
  g_variant_get(g_variant_new_from_data(G_VARIANT_TYPE(PLAN_TYPE), contents, size, false, g_free, contents),
                PLAN_FORMAT, &executable, &folder, &arguments, &recorded, &stack_limit, &was_launched);

  g_autofree char *rank_text = g_strdup_printf("%" G_GUINT64_FORMAT, rank);
  char **environment = merge_environments(recorded, was_launched);
  environment = g_environ_setenv(environment, SESSION_VARIABLE, session_folder, true);
  environment = g_environ_setenv(environment, SESSION_RANK_VARIABLE, rank_text, true);
  restore_stack_limit(stack_limit);
  if (chdir(folder) != 0)
    command_fail(STATUS_BAD_TRACE, "cannot enter %s: %s", folder, g_strerror(errno));
  execve(executable, arguments, environment);
  command_fail(STATUS_BAD_TRACE, "cannot run %s: %s", executable, g_strerror(errno));
}
