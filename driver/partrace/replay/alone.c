#include "driver/partrace/replay/alone.h"

#include "driver/partrace/command.h"
#include "viewer-export/trace/outcome.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

// The paths of the payloads that a full replay is writing, by rank. They get their real names once whole.
static GHashTable *unfinished;

static char *payload_path(const struct trace *trace, uint32_t rank) {
  return g_strdup_printf("%s/" TRACE_PAYLOAD_FILE, trace->folder, rank);
}

// The only rank of a job has MPI to itself, so it needs no payload.
static bool needs_payload(const struct trace *trace, uint32_t rank) {
  g_autofree char *path = payload_path(trace, rank);
  return trace->rank_count > 1 && !g_file_test(path, G_FILE_TEST_EXISTS);
}

// Null if there are none.
static char *list_lacking_ranks(const struct trace *trace, const struct selection *ranks) {
  struct selection *lacking = selection_new();
  bool has_any = false;
  for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
    if (selection_contains(ranks, rank) && needs_payload(trace, rank)) {
      selection_add(lacking, rank, rank);
      has_any = true;
    }
  }
  char *text = has_any ? selection_format(lacking) : NULL;
  selection_free(lacking);
  return text;
}

static void end_with_parent(gpointer unused) {
  (void)unused;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

// Returns what the replay wrote to stderr.
static char *replay_in_full(const struct trace *trace, const char *ranks, const char *launcher,
                            bool is_forced) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, "/proc/self/exe", "replay", "--" ALONE_STORE_OPTION, ranks, NULL);
  if (launcher)
    g_strv_builder_add_many(builder, "--launcher", launcher, NULL);
  if (is_forced)
    g_strv_builder_add(builder, "--force");
  g_strv_builder_add(builder, trace->folder);
  g_auto(GStrv) command = g_strv_builder_end(builder);
  char *messages = NULL;
  GError *error = NULL;
  g_spawn_sync(NULL, command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, end_with_parent, NULL, NULL, &messages, NULL,
               &error);
  command_check(error);
  return messages;
}

void alone_prepare(const struct trace *trace, const struct selection *ranks, const char *launcher,
                   bool is_forced) {
  g_autofree char *lacking = list_lacking_ranks(trace, ranks);
  if (!lacking)
    return;
  struct selection *missing = outcome_missing_ranks(trace);
  if (missing)
    command_fail(
        STATUS_BAD_TRACE,
        "the trace lacks what rank %s received, and no full replay can store that without the log of %s; "
        "run `partrace pack --ranks %s` on the whole trace, or record with PARTRACE_OPTIONS=payload=%s",
        lacking, selection_format_ranks(missing), lacking, lacking);
  g_printerr("partrace: replaying the whole job once, to store what rank %s receives\n", lacking);
  g_autofree char *messages = replay_in_full(trace, lacking, launcher, is_forced);
  g_autofree char *still_lacking = list_lacking_ranks(trace, ranks);
  if (!still_lacking)
    return;
  (void)fputs(messages, stderr);
  command_fail(strstr(messages, "REPLAY DIVERGED") ? STATUS_DIVERGED : STATUS_BAD_TRACE,
               "the trace lacks what rank %s received, and the full replay failed; run `partrace replay "
               "--" ALONE_STORE_OPTION
               " %s` where the job can run, or record with PARTRACE_OPTIONS=payload=%s",
               still_lacking, still_lacking, still_lacking);
}

static void link_into_session(const struct session *session, const char *name, const char *target) {
  g_autofree char *link = g_build_filename(session->folder, name, NULL);
  if (symlink(target, link) != 0)
    command_fail(STATUS_IO_ERROR, "cannot create %s: %s", link, g_strerror(errno));
}

static void remove_file(gpointer path) {
  (void)g_remove(path);
  g_free(path);
}

static void remove_unfinished(void) { g_hash_table_remove_all(unfinished); }

void alone_request_payloads(const struct session *session, const char *ranks) {
  const struct trace *trace = session->trace;
  struct selection *wanted = command_parse_ranks(trace, "--" ALONE_STORE_OPTION, ranks);
  unfinished = g_hash_table_new_full(NULL, NULL, NULL, remove_file);
  (void)atexit(remove_unfinished);
  for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
    if (!selection_contains(wanted, rank))
      continue;
    char *path = g_strdup_printf("%s/." TRACE_PAYLOAD_FILE "-XXXXXX", trace->folder, rank);
    int descriptor = g_mkstemp(path);
    if (descriptor < 0)
      command_fail(STATUS_IO_ERROR, "cannot add to %s: %s; copy the trace to where you may write",
                   trace->folder, g_strerror(errno));
    close(descriptor);
    g_hash_table_insert(unfinished, GUINT_TO_POINTER(rank), path);
    g_autofree char *name = g_strdup_printf(SESSION_NEW_PAYLOAD_LINK, rank);
    link_into_session(session, name, path);
  }
  selection_free(wanted);
}

void alone_keep_payloads(const struct session *session) {
  GHashTableIter each;
  g_hash_table_iter_init(&each, unfinished);
  for (gpointer rank = NULL, path = NULL; g_hash_table_iter_next(&each, &rank, &path);) {
    g_autofree char *final = payload_path(session->trace, GPOINTER_TO_UINT(rank));
    if (g_rename(path, final) != 0)
      command_fail(STATUS_IO_ERROR, "cannot create %s: %s", final, g_strerror(errno));
  }
}

void alone_select(const struct session *session, uint32_t rank) {
  g_autofree char *path = payload_path(session->trace, rank);
  if (g_file_test(path, G_FILE_TEST_EXISTS))
    link_into_session(session, SESSION_PAYLOAD_LINK, path);
}
