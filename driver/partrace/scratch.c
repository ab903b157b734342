// Each folder has a sweeper: a process that waits until partrace's end of a socket closes. So the folder also
// goes after a SIGPIPE or SIGKILL, and commands keep their own handling of signals.
#include "driver/partrace/scratch.h"

#include "driver/partrace/command.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

struct sweeper {
  int socket;
  pid_t owner;
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
  (void)status, (void)kind, (void)position;
  return remove(path);
}

int scratch_remove_tree(const char *path) {
  return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ? 0 : errno;
}

static void wait_until_closed(int socket) {
  char byte = 0;
  (void)TEMP_FAILURE_RETRY(read(socket, &byte, 1));
}

G_NORETURN static void sweep(int socket, const char *folder) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  setsid();
  dup2(socket, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  wait_until_closed(STDIN_FILENO);
  _exit(scratch_remove_tree(folder));
}

static void dismiss(int status, void *untyped) {
  (void)status;
  const struct sweeper *sweeper = untyped;
  if (sweeper->owner == getpid() && shutdown(sweeper->socket, SHUT_WR) == 0)
    wait_until_closed(sweeper->socket);
}

const char *scratch_create(const char *parent) {
  g_autofree char *real_parent = realpath(parent, NULL);
  char *folder = real_parent ? g_build_filename(real_parent, ".partrace-XXXXXX", NULL) : NULL;
  if (!folder || !g_mkdtemp(folder))
    command_fail(STATUS_IO_ERROR, "cannot write in %s: %s", parent, g_strerror(errno));
  int sockets[2];
  pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 ? fork() : -1;
  if (child < 0)
    command_fail(STATUS_IO_ERROR, "cannot start a process to remove %s: %s", folder, g_strerror(errno));
  if (child == 0)
    sweep(sockets[1], folder);
  close(sockets[1]);
  struct sweeper sweeper = {sockets[0], getpid()};
  (void)on_exit(dismiss, g_memdup2(&sweeper, sizeof sweeper));
  return folder;
}

static void require_free(const char *target) {
  struct stat status;
  if (lstat(target, &status) == 0)
    command_fail(STATUS_USAGE, "%s exists already; remove it, or choose another name with -o", target);
}

const char *scratch_draft(const char *target) {
  require_free(target);
  g_autofree char *absolute = g_canonicalize_filename(target, NULL);
  g_autofree char *parent = g_path_get_dirname(absolute);
  const char *draft = g_build_filename(scratch_create(parent), "draft", NULL);
  command_show_path_as(draft, target);
  // A file that passes `ulimit -f` is then an error like any other.
  (void)signal(SIGXFSZ, SIG_IGN);
  return draft;
}

void scratch_publish(const char *draft, const char *target) {
  require_free(target);
  if (rename(draft, target) != 0)
    command_fail(STATUS_IO_ERROR, "cannot write %s: %s", target, g_strerror(errno));
}
