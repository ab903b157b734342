#include "viewer-export/trace/folder.h"

#include "runtime/log/format.h"
#include "viewer-export/trace/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool folder_check(const char *folder, GError **error) {
  if (access(folder, F_OK) != 0 && errno == ENOENT) {
    g_set_error(error, TRACE_ERROR, TRACE_ERROR_MISSING, "there is no trace at %s", folder);
    return false;
  }
  g_autofree char *path = g_build_filename(folder, TRACE_JOB_FILE, NULL);
  int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0 && errno != ENOENT && errno != ENOTDIR)
    return store_unreadable(error, folder);

  char start[sizeof TRACE_JOB_PREFIX] = "";
  if (file >= 0) {
    if (read(file, start, sizeof start - 1) < 0)
      start[0] = '\0';
    close(file);
  }
  if (g_str_equal(start, TRACE_JOB_PREFIX))
    return true;
  g_set_error(error, TRACE_ERROR, TRACE_ERROR_MISSING, "%s is not a trace: it %s", folder,
              g_file_test(folder, G_FILE_TEST_IS_DIR) ? "has no job file" : "is neither a folder nor a pack");
  return false;
}

// The job file is written once, when the job starts.
static int64_t creation_time(const char *root, const char *name) {
  g_autofree char *path = g_build_filename(root, name, TRACE_JOB_FILE, NULL);
  struct stat status;
  return stat(path, &status) == 0 ? status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000
                                  : 0;
}

static int compare_ages(const void *left, const void *right, void *root) {
  const char *a = *(const char *const *)left;
  const char *b = *(const char *const *)right;
  int64_t difference = creation_time(root, a) - creation_time(root, b);
  return difference ? (difference > 0) - (difference < 0) : strverscmp(a, b);
}

char **folder_list_traces(const char *root) {
  DIR *entries = opendir(root);
  if (!entries)
    return NULL;
  GPtrArray *names = g_ptr_array_new();
  for (const struct dirent *entry; (entry = readdir(entries));) {
    g_autofree char *path = g_build_filename(root, entry->d_name, NULL);
    if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, "..") &&
        !g_file_test(path, G_FILE_TEST_IS_SYMLINK) && folder_check(path, NULL))
      g_ptr_array_add(names, g_strdup(entry->d_name));
  }
  closedir(entries);
  g_ptr_array_sort_with_data(names, compare_ages, (gpointer)root);
  g_ptr_array_add(names, NULL);
  return (char **)g_ptr_array_free(names, false);
}

static uint32_t number_in(const char *name) {
  return (uint32_t)g_ascii_strtoull(name + strcspn(name, "0123456789"), NULL, 10);
}

static int compare_ranks(const void *left, const void *right) {
  uint32_t a = *(const uint32_t *)left;
  uint32_t b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

GArray *folder_list_ranks(const char *folder) {
  GArray *ranks = g_array_new(false, false, sizeof(uint32_t));
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    uint32_t rank = number_in(name);
    g_autofree char *log_name = g_strdup_printf(TRACE_LOG_FILE, rank);
    if (rank <= INT32_MAX && g_str_equal(name, log_name))
      g_array_append_val(ranks, rank);
  }
  g_array_sort(ranks, compare_ranks);
  return ranks;
}

bool folder_rank_is_running(const char *folder, uint32_t rank) {
  g_autofree char *path = g_strdup_printf("%s/" TRACE_LIVE_FILE, folder, rank);
  int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0)
    return false;
  bool is_held = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(file);
  return is_held;
}

static int compare_entries(const FTSENT **left, const FTSENT **right) {
  return strverscmp((*left)->fts_name, (*right)->fts_name);
}

static FTS *open_walk(const char *folder) {
  return fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                  compare_entries);
}

GPtrArray *folder_list_nested(const char *folder) {
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  FTS *walk = open_walk(folder);
  for (const FTSENT *entry; walk && (entry = fts_read(walk));)
    if (entry->fts_info == FTS_D && entry->fts_level > 0 && folder_check(entry->fts_path, NULL)) {
      const char *name = entry->fts_path + strlen(folder);
      g_ptr_array_add(names, g_strdup(name + (*name == '/')));
    }
  if (walk)
    fts_close(walk);
  return names;
}

static bool has_running_rank(const char *folder) {
  g_autoptr(GArray) ranks = folder_list_ranks(folder);
  for (guint i = 0; i < ranks->len; i++)
    if (folder_rank_is_running(folder, g_array_index(ranks, uint32_t, i)))
      return true;
  return false;
}

bool folder_is_running(const char *folder) {
  bool is_running = has_running_rank(folder);
  g_autoptr(GPtrArray) nested = folder_list_nested(folder);
  for (guint i = 0; i < nested->len && !is_running; i++) {
    g_autofree char *path = g_build_filename(folder, nested->pdata[i], NULL);
    is_running = has_running_rank(path);
  }
  return is_running;
}

uint64_t folder_size(const char *folder) {
  FTS *walk = open_walk(folder);
  if (!walk)
    return 0;
  uint64_t size = 0;
  for (const FTSENT *entry; (entry = fts_read(walk));)
    if (entry->fts_info == FTS_F)
      size += MIN(entry->fts_statp->st_size, entry->fts_statp->st_blocks * S_BLKSIZE);
  fts_close(walk);
  return size;
}
