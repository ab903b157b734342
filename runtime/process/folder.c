#include "runtime/process/folder.h"

#include "runtime/log/writer.h"
#include "runtime/os/system.h"
#include "runtime/process/options.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { JOB_LINE_SIZE = 64, TOKEN_WAIT_STEPS = 500, TURN_WAIT_STEPS = 1000, MAX_NAME = 200, OPEN_FOLDERS = 8 };
enum { OWNED_BY_OTHERS = 1, NOT_CLAIMED = 2 }; // besides 0 and minus an error number

static char root[PATH_MAX / 2];
static char stem[PATH_MAX - 2 * MAX_NAME]; // a folder's path without its number
static char folder[PATH_MAX - MAX_NAME];
static uint32_t rank_count;

const char *folder_path(void) { return folder; }

static const char *path_in(char path[PATH_MAX], const char *parent, const char *name) {
  (void)snprintf(path, PATH_MAX, "%s/%s", parent, name);
  return path;
}

// Gives an absolute path, since the program may change its directory. False if it is too long.
static bool expand(const char *pattern, const struct job *job, char *path, size_t capacity) {
  struct utsname system;
  char pid[16];
  OS_CALL(uname, &system);
  (void)snprintf(pid, sizeof pid, "%ld", OS_CALL(getpid));
  size_t size = 0;
  // A shell leaves the tilde of `PARTRACE_OPTIONS=root=~/traces` alone.
  if (*pattern == '~' && (!pattern[1] || pattern[1] == '/') && job->home && *job->home == '/') {
    size = (size_t)snprintf(path, capacity, "%s", job->home);
    pattern++;
  } else if (*pattern != '/' && OS_CALL(getcwd, path, capacity - 1) > 0) {
    size = strlen(path);
    path[size++] = '/';
  }
  for (; *pattern && size < capacity; pattern++) {
    const char *keys = "jhp%";
    const char *values[] = {job->id ? job->id : pid, system.nodename, pid, "%"};
    const char *key = *pattern == '%' && pattern[1] ? strchr(keys, pattern[1]) : NULL;
    pattern += key != NULL;
    size += (size_t)(key ? snprintf(path + size, capacity - size, "%s", values[key - keys])
                         : snprintf(path + size, capacity - size, "%c", *pattern));
  }
  while (size > 1 && size < capacity && path[size - 1] == '/')
    path[--size] = '\0';
  return size < capacity;
}

static void make_parents(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    OS_CALL(mkdir, path, 0777);
    *slash = '/';
  }
}

// Its maker may be between creating the file and filling it.
static int compare_job_file(const char *line) {
  char path[PATH_MAX];
  int descriptor = os_open(path_in(path, folder, TRACE_JOB_FILE), O_RDONLY);
  if (descriptor < 0)
    return descriptor == -ENOENT ? NOT_CLAIMED : OWNED_BY_OTHERS;
  char found[JOB_LINE_SIZE] = "";
  for (int step = 0; OS_CALL(pread64, descriptor, found, sizeof found - 1) == 0 && step < TOKEN_WAIT_STEPS;
       step++)
    os_sleep(MILLISECOND);
  OS_CALL(close, descriptor);
  return strcmp(found, line) == 0 ? 0 : OWNED_BY_OTHERS;
}

static bool is_empty(const char *path) {
  DIR *listing = opendir(path);
  int entries = 0;
  while (listing && entries <= 2 && readdir(listing))
    entries++;
  if (listing)
    closedir(listing);
  return entries == 2; // . and ..
}

static int claim(const char *line, bool *is_first) {
  int error = (int)OS_CALL(mkdir, folder, 0700);
  if (error && error != -EEXIST)
    return error;
  char path[PATH_MAX];
  int descriptor = !error || is_empty(folder)
                       ? os_open(path_in(path, folder, TRACE_JOB_FILE), O_WRONLY | O_CREAT | O_EXCL)
                       : -EEXIST;
  if (descriptor == -EEXIST)
    return compare_job_file(line) == 0 ? 0 : OWNED_BY_OTHERS;
  if (descriptor < 0)
    return descriptor;
  OS_CALL(chmod, folder, 0700);
  error = os_write_at(descriptor, line, strlen(line), 0);
  OS_CALL(close, descriptor);
  if (error) {
    OS_CALL(unlink, path);
    OS_CALL(rmdir, folder);
  }
  *is_first = true;
  return error;
}

static void name_folder(unsigned long number) {
  if (*options.dir && number == 0)
    (void)snprintf(folder, sizeof folder, "%s", stem);
  else
    (void)snprintf(folder, sizeof folder, "%s-%lu", stem, number);
}

// The number of the job's folder under the root, or else the first that is free. With a null line, the
// latter.
static unsigned long choose_number(const char *line) {
  const char *name = stem + strlen(root) + 1;
  size_t length = strlen(name);
  unsigned long free_number = 1;
  DIR *listing = opendir(root);
  for (struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
    char *end = NULL;
    bool matches = strncmp(entry->d_name, name, length) == 0 && entry->d_name[length] == '-';
    unsigned long number = matches ? strtoul(entry->d_name + length + 1, &end, 10) : 0;
    if (matches && !*end && number >= free_number && number < UINT32_MAX)
      free_number = number + 1;
  }
  if (listing)
    closedir(listing);
  // Another job may have come since ours, and the newest folder may not have its job file yet.
  enum { RECENT_FOLDERS = 1024 };
  unsigned long chosen = free_number;
  for (unsigned long number = free_number - 1; line && number && free_number - number <= RECENT_FOLDERS;
       number--) {
    name_folder(number);
    int found = compare_job_file(line);
    if (found == NOT_CLAIMED && is_empty(folder))
      chosen = number;
    else if (found == 0 || compare_job_file(line) == 0)
      return number;
  }
  return chosen;
}

static void move_latest_link(void) {
  char link[PATH_MAX];
  char draft[PATH_MAX];
  const char *name = strrchr(folder, '/') + 1;
  (void)snprintf(draft, sizeof draft, "%s/.%.*s.link", root, 2 * MAX_NAME, name);
  if (OS_CALL(symlink, name, draft) == 0 &&
      OS_CALL(rename, draft, path_in(link, root, TRACE_LATEST_LINK)) < 0)
    OS_CALL(unlink, draft);
}

static int claim_by_name(const struct job *job, const char *line) {
  unsigned long number = *options.dir ? 0 : choose_number(job->ranks > 1 ? line : NULL);
  bool is_first = false;
  int result = 0;
  for (name_folder(number); (result = claim(line, &is_first)) == OWNED_BY_OTHERS;)
    name_folder(++number);
  if (result == 0 && is_first && !*options.dir)
    move_latest_link();
  else if (result == 0 && is_first && number)
    os_message("warning: %s is in use, so this run is recorded in %s", stem, folder);
  return result;
}

static bool is_folder_of_job(const char *name, const char *line) {
  (void)snprintf(folder, sizeof folder, "%s/%.*s", root, NAME_MAX, name);
  return *name && compare_job_file(line) == 0;
}

static bool is_latest_of_job(const char *line) {
  char link[PATH_MAX];
  char name[NAME_MAX + 1] = "";
  OS_CALL(readlink, path_in(link, root, TRACE_LATEST_LINK), name, NAME_MAX);
  return is_folder_of_job(name, line);
}

static bool find_folder_of_job(const char *line) {
  DIR *listing = opendir(root);
  struct dirent *entry = NULL;
  while (listing && (entry = readdir(listing)) &&
         (*entry->d_name == '.' || strcmp(entry->d_name, TRACE_LATEST_LINK) == 0 ||
          !is_folder_of_job(entry->d_name, line)))
    continue;
  if (listing)
    closedir(listing);
  return entry;
}

// Ranks that run different programs would choose different names, so they take turns, and the first one's
// name stands. Ranks with the same name need no turn, so a turn that never comes does them no harm.
static int claim_under_any_name(const struct job *job, const char *line, uint64_t token) {
  char turn[PATH_MAX];
  (void)snprintf(turn, sizeof turn, "%s/.%016" PRIx64 ".turn", root, token);
  long error = -EEXIST;
  for (int step = 0; error == -EEXIST && step < TURN_WAIT_STEPS; step++) {
    if (is_latest_of_job(line))
      return 0;
    if ((error = OS_CALL(mkdir, turn, 0700)) == -EEXIST)
      os_sleep(2ULL * MILLISECOND);
  }
  int result = find_folder_of_job(line) ? 0 : claim_by_name(job, line);
  if (!error)
    OS_CALL(rmdir, turn);
  return result;
}

static int claim_for_token(const struct job *job, uint64_t token) {
  char line[JOB_LINE_SIZE];
  (void)snprintf(line, sizeof line, TRACE_JOB_PREFIX "%016" PRIx64 "\n", token);
  int error =
      job->ranks > 1 && !*options.dir ? claim_under_any_name(job, line, token) : claim_by_name(job, line);
  return error ? error : writer_create_log(folder, job->rank);
}

bool folder_claim(const struct job *job) {
  rank_count = job->ranks;
  int error = -ENAMETOOLONG;
  if (*options.dir ? expand(options.dir, job, stem, sizeof stem)
                   : expand(options.root, job, root, sizeof root)) {
    if (!*options.dir)
      (void)snprintf(stem, sizeof stem, "%s/%.*s", root, MAX_NAME, job->name);
    make_parents(stem);
    // A rank that runs several programs in turn gives each the same token, and each is a job of its own.
    uint64_t token = job->token;
    while ((error = claim_for_token(job, token)) == -EEXIST)
      token++;
  }
  if (error)
    os_message("warning: this run is not recorded: cannot write %s: %s",
               *folder ? folder : "the trace folder", os_error_text(error));
  return !error;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
  (void)status, (void)position;
  OS_CALL(unlinkat, AT_FDCWD, path, kind == FTW_DP ? AT_REMOVEDIR : 0);
  return 0;
}

static void repair_latest_link(void) {
  char link[PATH_MAX];
  if (OS_CALL(access, path_in(link, root, TRACE_LATEST_LINK), F_OK) == 0)
    return;
  OS_CALL(unlink, link);
  unsigned long next = choose_number(NULL);
  name_folder(next - 1);
  if (next > 1)
    move_latest_link();
  else
    OS_CALL(rmdir, root);
}

void folder_discard(void) {
  char path[PATH_MAX];
  int descriptor = os_open(path_in(path, folder, TRACE_TALLY_FILE), O_WRONLY | O_CREAT | O_APPEND);
  OS_CALL(write, descriptor, "+", 1);
  long passed = OS_CALL(lseek, descriptor, 0, SEEK_CUR);
  OS_CALL(close, descriptor);
  if (passed != (long)rank_count)
    return;
  nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
  if (!*options.dir)
    repair_latest_link();
}
