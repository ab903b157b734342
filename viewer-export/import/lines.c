#include "viewer-export/import/lines.h"

#include "viewer-export/model/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { READ_SIZE = 64 * 1024, MAX_MESSAGE = 300 };

bool lines_open(struct lines *lines, const char *path, GError **error) {
  *lines = (struct lines){path, error, .file = gzopen(path, "rbe")};
  struct stat status;
  lines->file_size = lines->file && stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
  if (lines->file)
    lines->buffer = g_string_new(NULL);
  else
    g_set_error(error, TRACE_ERROR, TRACE_ERROR_MISSING, "cannot read %s: %s", path, g_strerror(errno));
  return lines->file;
}

void lines_close(struct lines *lines) {
  gzclose(lines->file);
  g_string_free(lines->buffer, true);
}

bool lines_fail(const struct lines *lines, const char *format, ...) {
  char cause[MAX_MESSAGE];
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  for (char *letter = cause; *letter; letter++)
    *letter = g_ascii_iscntrl(*letter) ? '?' : *letter;
  if (!*lines->error)
    g_set_error(lines->error, TRACE_ERROR, TRACE_ERROR_CORRUPT, "%s:%" PRIu64 ": %s", lines->path,
                MAX(lines->number, 1), cause);
  return false;
}

// What came before damage is still given, so that the error names the line that it cut.
static void read_more(struct lines *lines) {
  GString *buffer = g_string_erase(lines->buffer, 0, (gssize)lines->start);
  size_t kept = buffer->len;
  lines->start = 0;
  int size = gzread(lines->file, g_string_set_size(buffer, kept + READ_SIZE)->str + kept, READ_SIZE);
  g_string_set_size(buffer, kept + (size_t)MAX(size, 0));
  if (lines->file_size)
    progress_show("reading", (uint64_t)gzoffset(lines->file), lines->file_size);
  if (size > 0)
    return;
  lines->is_drained = true;
  int code = Z_OK;
  gzerror(lines->file, &code);
  if (code == Z_ERRNO)
    lines_fail(lines, "%s", g_strerror(errno));
  else if (code != Z_OK)
    lines_fail(lines, "the gzip data is %s", code == Z_BUF_ERROR ? "cut off" : "damaged");
}

char *lines_next(struct lines *lines) {
  GString *buffer = lines->buffer;
  lines->number++;
  char *end = NULL;
  for (size_t searched = 0; !*lines->error; read_more(lines)) {
    size_t waiting = buffer->len - lines->start;
    end = memchr(buffer->str + lines->start + searched, '\n', waiting - searched);
    searched = waiting;
    if (end || lines->is_drained)
      break;
    if (waiting > LINES_MAX_LENGTH)
      lines_fail(lines, "the line is longer than %d MiB", LINES_MAX_LENGTH >> 20);
  }
  if (*lines->error || lines->start == buffer->len) {
    lines->number--;
    return NULL;
  }
  char *line = buffer->str + lines->start;
  end = end ? end : buffer->str + buffer->len;
  lines->start = MIN((size_t)(end + 1 - buffer->str), buffer->len);
  *end = '\0';
  if (line + strlen(line) != end) {
    lines_fail(lines, "the line holds a NUL byte, so this is no text");
    return NULL;
  }
  if (lines->number == 1 && g_str_has_prefix(line, BYTE_ORDER_MARK))
    line += strlen(BYTE_ORDER_MARK);
  return g_strchomp(line + strspn(line, " \t"));
}

bool lines_read_integer(const char **cursor, int64_t *value) {
  bool is_negative = **cursor == '-';
  const char *digit = *cursor + is_negative;
  uint64_t number = 0;
  if (!g_ascii_isdigit(*digit))
    return false;
  for (; g_ascii_isdigit(*digit); digit++)
    if (__builtin_mul_overflow(number, 10, &number) || __builtin_add_overflow(number, *digit - '0', &number))
      return false;
  *value = (int64_t)(is_negative ? -number : number);
  *cursor = digit;
  return true;
}
