#include "driver/partrace/copy.h"

#include "driver/partrace/command.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

// Keeps the file's time, since `ls` orders traces by that of their job files.
static void copy_file(const char *source_path, const char *target_path, const struct stat *status) {
  int source = open(source_path, O_RDONLY | O_CLOEXEC);
  if (source < 0)
    command_fail(STATUS_BAD_TRACE, "cannot read %s: %s", source_path, g_strerror(errno));
  int target =
      open(target_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, contents_private_mode(status->st_mode));
  ssize_t size = target < 0 ? -1 : 1;
  while (size > 0)
    size = sendfile(target, source, NULL, G_MAXINT32);
  if (size < 0 || futimens(target, (struct timespec[]){status->st_atim, status->st_mtim}) != 0 ||
      close(target) != 0)
    command_fail(STATUS_IO_ERROR, "cannot write %s: %s", target_path, g_strerror(errno));
  close(source);
}

void copy_make_folder(const char *path) {
  if (g_mkdir_with_parents(path, S_IRWXU) != 0)
    command_fail(STATUS_IO_ERROR, "cannot write %s: %s", path, g_strerror(errno));
}

void copy_entry(const char *source_folder, const struct contents_entry *entry, const char *target_folder) {
  g_autofree char *source = g_build_filename(source_folder, entry->name, NULL);
  g_autofree char *target = g_build_filename(target_folder, entry->name, NULL);
  if (S_ISDIR(entry->status.st_mode))
    copy_make_folder(target);
  else
    copy_file(source, target, &entry->status);
}
