// A regular file is written under a temporary name beside its target, and then renamed.
#include "viewer-export/export/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct output *volatile open_outputs;

static void fail(const struct output *output) {
  int cause = errno;
  if (!*output->error)
    g_set_error(output->error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot write %s: %s",
                output->path, g_strerror(cause));
}

static int open_descriptor(struct output *output) {
  if (strcmp(output->path, "-") == 0)
    return dup(STDOUT_FILENO);
  struct stat old;
  bool exists = stat(output->path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode))
    return open(output->path, O_WRONLY | O_CLOEXEC);

  output->target = exists ? realpath(output->path, NULL) : strdup(output->path);
  if (!output->target)
    return -1;
  g_autofree char *folder = g_path_get_dirname(output->target);
  g_autofree char *partial_path = g_build_filename(folder, "partrace-partial-XXXXXX", NULL);
  int descriptor =
      g_mkstemp_full(partial_path, O_WRONLY | O_CLOEXEC, exists ? (int)(old.st_mode & 0777) : 0666);
  if (descriptor >= 0)
    output->partial_path = g_steal_pointer(&partial_path);
  return descriptor;
}

struct output *output_open(const char *path, GError **error) {
  struct output *output = g_new0(struct output, 1);
  output->path = g_strdup(path);
  output->error = error;
  output->cursor = output->buffer;
  output->next_open = open_outputs;
  open_outputs = output;
  output->descriptor = open_descriptor(output);
  if (output->descriptor < 0)
    fail(output);
  return output;
}

char *output_scratch_folder(const struct output *output) {
  return output->partial_path ? g_path_get_dirname(output->partial_path) : g_strdup(g_get_tmp_dir());
}

static void write_all(struct output *output, const char *bytes, size_t size) {
  output->flushed += size;
  while (size && !*output->error) {
    ssize_t written = TEMP_FAILURE_RETRY(write(output->descriptor, bytes, size));
    if (written < 0) {
      fail(output);
      return;
    }
    bytes += written;
    size -= (size_t)written;
  }
}

void output_flush(struct output *output) {
  write_all(output, output->buffer, (size_t)(output->cursor - output->buffer));
  output->cursor = output->buffer;
}

void output_long_bytes(struct output *output, const char *bytes, size_t size) {
  output_flush(output);
  write_all(output, bytes, size);
}

void output_format(struct output *output, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  output_text(output, text);
}

static void release(struct output *output) {
  struct output *volatile *link = &open_outputs;
  while (*link != output)
    link = &(*link)->next_open;
  *link = output->next_open;
  g_free(output->path);
  free(output->target);
  g_free(output->partial_path);
  g_free(output);
}

bool output_commit(struct output *const *outputs, size_t count) {
  GError **error = outputs[0]->error;
  for (size_t i = 0; i < count; i++) {
    output_flush(outputs[i]);
    if (outputs[i]->descriptor >= 0 && close(outputs[i]->descriptor) != 0)
      fail(outputs[i]);
  }
  for (size_t i = 0; i < count; i++) {
    struct output *output = outputs[i];
    if (output->partial_path && !*error && rename(output->partial_path, output->target) != 0)
      fail(output);
    if (output->partial_path && *error)
      unlink(output->partial_path);
    release(output);
  }
  return !*error;
}

void output_discard_all(void) {
  for (const struct output *output = open_outputs; output; output = output->next_open)
    if (output->partial_path)
      unlink(output->partial_path);
}
