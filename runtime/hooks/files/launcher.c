// A terminal does not tell its writer what is unread, so this watches the launcher's main thread in /proc.
#include "runtime/hooks/files/launcher.h"

#include "runtime/os/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
  NAP = 20 * MICROSECOND,
  LONGEST_IDLE_WAIT = 200 * MILLISECOND,
  LONGEST_WAIT = 2 * SECOND,
  MOST_RESTLESS_WAITS = 2,
  MAX_ANCESTORS = 8,
  TEXT_SIZE = 128,
};

// What follows the last `label` at the start of one of the thread's files; empty if there is none.
static const char *read_fact(int pid, const char *file, const char *label, char text[TEXT_SIZE]) {
  (void)snprintf(text, TEXT_SIZE, "/proc/%d/task/%d/%s", pid, pid, file);
  int descriptor = os_open(text, O_RDONLY);
  if (descriptor < 0)
    return "";
  long size = OS_CALL(read, descriptor, text, TEXT_SIZE - 1);
  OS_CALL(close, descriptor);
  text[size > 0 ? size : 0] = '\0';
  const char *value = "";
  for (const char *found = text; (found = strstr(found, label));)
    value = found += strlen(label);
  return value;
}

// 0 if it is unknown.
static uint64_t bytes_read_by(int pid) {
  char text[TEXT_SIZE];
  return strtoull(read_fact(pid, "io", "rchar: ", text), NULL, 10);
}

static bool is_busy(int pid) {
  char text[TEXT_SIZE];
  char state = *read_fact(pid, "stat", ") ", text);
  return state == 'R' || state == 'D';
}

static int parent_of(int pid) {
  char text[TEXT_SIZE];
  const char *state = read_fact(pid, "stat", ") ", text);
  return *state ? (int)strtol(state + 1, NULL, 10) : 0;
}

// The nearest ancestor that does not write where the rank does; those below it are scripts. 0 if none.
static int find_launcher(int descriptor, const struct stat *channel) {
  int pid = (int)OS_CALL(getppid);
  for (int depth = 0; pid > 1 && depth < MAX_ANCESTORS; depth++, pid = parent_of(pid)) {
    char path[TEXT_SIZE];
    struct stat theirs = {0};
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, descriptor);
    if (OS_CALL(stat, path, &theirs) != 0)
      return 0;
    if (theirs.st_dev != channel->st_dev || theirs.st_ino != channel->st_ino)
      return pid;
  }
  return 0;
}

// The count includes the launcher's other reads, so it must also have gone back to sleep, unless it has shown
// that it polls.
static bool await_backlog(struct launcher_backlog *backlog) {
  uint64_t start = os_now();
  for (uint64_t last_busy = start;; os_sleep(NAP)) {
    uint64_t now = os_now();
    bool has_read = bytes_read_by(backlog->pid) >= backlog->read_count;
    if (has_read && backlog->restless_waits == MOST_RESTLESS_WAITS)
      return true;
    if (is_busy(backlog->pid)) {
      last_busy = now;
    } else if (has_read) {
      backlog->restless_waits = 0;
      return true;
    }
    if (now - last_busy > LONGEST_IDLE_WAIT || now - start > LONGEST_WAIT) {
      backlog->restless_waits += has_read;
      return has_read;
    }
  }
}

void launcher_prepare_write(struct launcher_backlog *backlog, int descriptor, size_t size) {
  static int launcher = -1;
  struct stat status = {0};
  if (backlog->is_deaf || OS_CALL(fstat, descriptor, &status) != 0 || S_ISREG(status.st_mode))
    return;
  if (launcher < 0)
    launcher = find_launcher(descriptor, &status);
  uint64_t channel = status.st_dev << 32 ^ status.st_ino;
  if (backlog->pid && backlog->channel != channel) {
    backlog->is_deaf = !await_backlog(backlog);
    backlog->read_count = 0;
  }
  uint64_t count = launcher ? bytes_read_by(launcher) : 0;
  backlog->channel = channel;
  backlog->pid = count ? launcher : 0;
  backlog->read_count = (count > backlog->read_count ? count : backlog->read_count) + size;
}
