#include "viewer-export/trace/contents.h"

#include "runtime/log/format.h"
#include "viewer-export/trace/store.h"

#include <errno.h>
#include <fts.h>

#define RANK_PREFIX "rank-"

static const char *const job_names[] = {
    TRACE_JOB_FILE,    TRACE_TALLY_FILE, TRACE_MODULE_FOLDER, TRACE_INPUT_FOLDER,
    TRACE_EXEC_FOLDER, "control",        "findings.json",     NULL};
static const char *const rank_names[] = {TRACE_LOG_FILE,
                                         TRACE_LIVE_FILE,
                                         TRACE_TAIL_FILE,
                                         TRACE_OLDER_TAIL_FILE,
                                         TRACE_PAYLOAD_FILE,
                                         TRACE_CHILDREN_FOLDER,
                                         NULL};

// Splits "rank-N.SUFFIX", and returns ".SUFFIX". Null for any other name.
static const char *split_rank_name(const char *name, uint32_t *rank) {
  if (!g_str_has_prefix(name, RANK_PREFIX) || !g_ascii_isdigit(name[strlen(RANK_PREFIX)]))
    return NULL;
  char *suffix = NULL;
  *rank = (uint32_t)g_ascii_strtoull(name + strlen(RANK_PREFIX), &suffix, 10);
  return *suffix == '.' ? suffix : NULL;
}

static bool is_derived(const char *name) {
  return g_str_has_prefix(name, TRACE_VIEW_INDEX_FILE) || g_str_equal(name, TRACE_CLOCKS_FILE);
}

bool contents_is_ours(const char *name) {
  uint32_t rank = 0;
  const char *suffix = split_rank_name(name, &rank);
  for (const char *const *pattern = rank_names; suffix && *pattern; pattern++)
    if (g_str_equal(suffix, strchr(*pattern, '.')))
      return true;
  return g_strv_contains(job_names, name) || is_derived(name);
}

static int compare_names(const FTSENT **left, const FTSENT **right) {
  return strverscmp((*left)->fts_name, (*right)->fts_name);
}

static void clear_entry(void *entry) { g_free(((struct contents_entry *)entry)->name); }

static bool add_entry(GArray *entries, const FTSENT *found, size_t prefix_size, GError **error) {
  if (found->fts_info == FTS_F || found->fts_info == FTS_D) {
    struct contents_entry entry = {g_strdup(found->fts_path + prefix_size), *found->fts_statp};
    g_array_append_val(entries, entry);
    return true;
  }
  errno = found->fts_errno;
  if (errno)
    return store_unreadable(error, found->fts_path);
  g_set_error(error, TRACE_ERROR, TRACE_ERROR_CORRUPT,
              "%s is neither a file nor a folder; move it out of the trace", found->fts_path);
  return false;
}

static bool is_left_out(const FTSENT *found, const struct selection *ranks) {
  uint32_t rank = 0;
  if (found->fts_level == 1)
    return is_derived(found->fts_name) ||
           (split_rank_name(found->fts_name, &rank) && !selection_contains(ranks, rank));
  // What the ranks of one host shared while they ran.
  return found->fts_level > 1 && g_str_has_suffix(found->fts_name, ".shared");
}

GArray *contents_list(const char *folder, const struct selection *ranks, GError **error) {
  FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, compare_names);
  if (!walk) {
    store_unreadable(error, folder);
    return NULL;
  }
  GArray *entries = g_array_new(false, false, sizeof(struct contents_entry));
  g_array_set_clear_func(entries, clear_entry);
  for (FTSENT *found; entries && (found = fts_read(walk));) {
    if (is_left_out(found, ranks))
      fts_set(walk, found, FTS_SKIP);
    else if (found->fts_level > 0 && found->fts_info != FTS_DP &&
             !add_entry(entries, found, strlen(folder) + 1, error))
      g_clear_pointer(&entries, g_array_unref);
  }
  fts_close(walk);
  return entries;
}
