#include "driver/partrace/replay/plan.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/binaries.h"

#include <errno.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

// Executable, folder, arguments, environment, stack limit, and whether the launcher's variables are replaced.
#define PLAN_TYPE "(ayayaayaaytb)"
#define PLAN_FORMAT "(^ay^ay^aay^aaytb)"

// A launcher tells its ranks how to find each other through these, so the new one's must win.
static const char *const launcher_prefixes[] = {"OMPI_", "PMIX_", "PMI_",   "OPAL_", "ORTE_",
                                                "SLURM", "HFI_",  "IPATH_", NULL};

bool plan_has_any_prefix(const char *text, const char *const *prefixes) {
  while (*prefixes && !g_str_has_prefix(text, *prefixes))
    prefixes++;
  return *prefixes;
}

static char *plan_path(const char *session_folder, guint64 rank) {
  return g_strdup_printf("%s/rank-%" G_GUINT64_FORMAT ".plan", session_folder, rank);
}

// A variable that env_exclude withheld comes from the present environment.
char **plan_recorded_environment(const struct trace_process *process) {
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
  if (process == session->processes->pdata[0])
    command_warn("the recording's working folder %s has gone; replaying in an empty one", process->directory);
  return g_build_filename(session->folder, SESSION_OUTPUT_FOLDER, NULL);
}

void plan_write(const struct session *session, const struct trace_process *process) {
  g_autofree char *library_folder = NULL;
  g_autofree char *executable = binaries_stage(session, process, &library_folder);
  g_autofree char *folder = working_folder(session, process);
  g_auto(GStrv) environment = plan_recorded_environment(process);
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
                                       process->stack_limit, *process->launcher && !session->is_alone));
  g_autofree char *path = plan_path(session->folder, process->rank);
  GError *error = NULL;
  g_file_set_contents_full(path, g_variant_get_data(plan), (gssize)g_variant_get_size(plan),
                           G_FILE_SET_CONTENTS_NONE, 0600, &error);
  command_check(error);
}

static char **merge_environments(char **recorded, bool was_launched, char **launched) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (char **variable = recorded; *variable; variable++)
    if (!was_launched || !plan_has_any_prefix(*variable, launcher_prefixes))
      g_strv_builder_add(builder, *variable);
  for (char **variable = launched; was_launched && *variable; variable++)
    if (plan_has_any_prefix(*variable, launcher_prefixes))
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

void plan_execute(const char *session_folder, guint64 rank, char **launched) {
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
  char **environment = merge_environments(recorded, was_launched, launched);
  environment = g_environ_setenv(environment, SESSION_VARIABLE, session_folder, true);
  environment = g_environ_setenv(environment, SESSION_RANK_VARIABLE, rank_text, true);
  restore_stack_limit(stack_limit);
  // The runtime would otherwise restart itself, which a debugger would report.
  personality((unsigned)personality(UINT32_MAX) | ADDR_NO_RANDOMIZE);
  if (chdir(folder) != 0)
    command_fail(STATUS_BAD_TRACE, "cannot enter %s: %s", folder, g_strerror(errno));
  execve(executable, arguments, environment);
  command_fail(STATUS_BAD_TRACE, "cannot run %s: %s", executable, g_strerror(errno));
}
