#include "driver/partrace/replay/session.h"

#include "driver/partrace/command.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

static char *folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
  (void)status, (void)kind, (void)position;
  (void)remove(path);
  return 0;
}

static void remove_folder(void) {
  nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void require(bool has_worked, const char *path) {
  if (!has_worked)
    command_fail(STATUS_IO_ERROR, "cannot create %s: %s", path, g_strerror(errno));
}

static struct session_control *map_control(uint32_t rank_count) {
  g_autofree char *path = g_build_filename(folder, SESSION_CONTROL_FILE, NULL);
  size_t size = sizeof(struct session_control) + rank_count * sizeof(struct session_rank);
  int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  require(descriptor >= 0 && (errno = posix_fallocate(descriptor, 0, (off_t)size)) == 0, path);
  struct session_control *control = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  require(control != MAP_FAILED, path);
  close(descriptor);
  control->rank_count = rank_count;
  return control;
}

struct session session_create(const struct trace *trace, const char *output_folder) {
  GError *error = NULL;
  folder = g_dir_make_tmp("partrace-XXXXXX", &error);
  command_check(error);
  (void)atexit(remove_folder);

  g_autofree char *trace_link = g_build_filename(folder, SESSION_TRACE_LINK, NULL);
  require(symlink(trace->folder, trace_link) == 0, trace_link);
  g_autofree char *output = g_build_filename(folder, SESSION_OUTPUT_FOLDER, NULL);
  g_autofree char *kept_output = output_folder ? g_canonicalize_filename(output_folder, NULL) : NULL;
  require(g_mkdir_with_parents(kept_output ? kept_output : output, 0777) == 0,
          kept_output ? kept_output : output);
  require(!kept_output || symlink(kept_output, output) == 0, output);
  return (struct session){trace, folder, map_control(trace->rank_count)};
}

void session_suspect(const struct session *session, const char *cause) {
  if (!session->control->suspicion[0])
    g_strlcpy(session->control->suspicion, cause, sizeof session->control->suspicion);
}
