#include "driver/partrace/replay/rank.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/plan.h"
#include "driver/partrace/replay/relay.h"

#include <unistd.h>

enum { STAND_IN_SLEEP = 10 * 1000 };

static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "SLURM_PROCID", NULL};
static const char *const size_variables[] = {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", NULL};

// The supervisor says it once, however many ranks refuse.
G_NORETURN G_GNUC_PRINTF(2, 3) static void refuse(const char *session_folder, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *reason = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  session_write(session_folder, SESSION_REFUSAL_FILE, reason, strlen(reason));
  exit(STATUS_USAGE);
}

static const char *find_variable(const char *const *names) {
  while (*names && !g_getenv(*names))
    names++;
  return *names ? g_getenv(*names) : NULL;
}

static uint32_t launched_rank(const char *session_folder) {
  gsize size = 0;
  g_autofree char *control = session_read(session_folder, SESSION_CONTROL_FILE, &size);
  guint64 ranks = (size - session_control_size(0)) / sizeof(struct session_rank);
  const char *rank = find_variable(rank_variables);
  const char *launched = find_variable(size_variables);
  if (launched && g_ascii_strtoull(launched, NULL, 10) != ranks)
    refuse(session_folder, "the launcher starts %s ranks, but the trace has %" G_GUINT64_FORMAT, launched,
           ranks);
  if (ranks > 1 && (!rank || g_ascii_strtoull(rank, NULL, 10) >= ranks))
    refuse(session_folder, "the launcher gives a process no rank below the trace's %" G_GUINT64_FORMAT,
           ranks);
  return ranks > 1 ? (uint32_t)g_ascii_strtoull(rank, NULL, 10) : 0;
}

G_NORETURN static void stand_in(const char *session_folder) {
  const struct session_control *control = session_map(session_folder, SESSION_CONTROL_FILE, sizeof *control);
  g_autoptr(GVariant) environment = g_variant_ref_sink(g_variant_new("^aay", environ));
  session_write(session_folder, RANK_ENVIRONMENT_FILE, g_variant_get_data(environment),
                g_variant_get_size(environment));
  while (!control->is_over)
    g_usleep(STAND_IN_SLEEP);
  exit(0);
}

void rank_start(const char *session_folder, const char *rank_text) {
  g_autofree char *supervisors_host = session_read(session_folder, SESSION_HOST_FILE, NULL);
  if (!supervisors_host)
    command_fail(STATUS_USAGE, "%s cannot see %s; put the trace on a file system that all hosts share",
                 g_get_host_name(), session_folder);
  uint32_t rank = rank_text ? (uint32_t)g_ascii_strtoull(rank_text, NULL, 10) : launched_rank(session_folder);
  g_autofree char *host = relay_identify_host();
  bool is_remote = !g_str_equal(host, supervisors_host);
  g_autofree char *mark_name = g_strdup_printf(RANK_DEBUGGED_FILE, rank);
  g_autofree char *mark = session_read(session_folder, mark_name, NULL);
  if (mark && is_remote)
    refuse(
        session_folder,
        "the launcher puts rank %u on %s, but a debugged rank must be on the host of `partrace replay`; run "
        "that there, or replay the rank alone with --rank",
        rank, g_get_host_name());
  if (mark)
    stand_in(session_folder);
  plan_execute(is_remote ? relay_start(session_folder, rank) : session_folder, rank, environ);
}

void rank_start_debugged(const char *session_folder, uint32_t rank) {
  gsize size = 0;
  char *data = session_read(session_folder, RANK_ENVIRONMENT_FILE, &size);
  GVariant *launched =
      g_variant_new_from_data(G_VARIANT_TYPE_BYTESTRING_ARRAY, data, size, false, g_free, data);
  plan_execute(session_folder, rank, g_variant_dup_bytestring_array(launched, NULL));
}
