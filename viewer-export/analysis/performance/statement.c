#include "viewer-export/analysis/performance/statement.h"

#include <sys/stat.h>

enum { LARGEST_SOURCE = 16 << 20, LONGEST_STATEMENT = 60, SECOND = 1000000000 };

static char *read_line(const struct trace *trace, const struct trace_site *site) {
  struct stat status;
  g_autofree char *text = NULL;
  if (!site->line || stat(site->file, &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size > LARGEST_SOURCE ||
      (uint64_t)status.st_mtim.tv_sec * SECOND + (uint64_t)status.st_mtim.tv_nsec > trace->wall_time ||
      !g_file_get_contents(site->file, &text, NULL, NULL))
    return NULL;
  const char *line = text;
  for (uint32_t number = 1; line && number < site->line; number++)
    if ((line = strchr(line, '\n')))
      line++;
  return line ? g_strndup(line, strcspn(line, "\r\n")) : NULL;
}

// A parenthesis that closes without having opened ends the head of a `for`.
static const char *find_start(const char *line, const char *inside) {
  const char *start = inside;
  while (start > line && !strchr(";{}", start[-1]))
    start--;
  int depth = 0;
  for (const char *next = start; next < inside; next++) {
    depth += (*next == '(') - (*next == ')');
    if (depth < 0) {
      start = next + 1;
      depth = 0;
    }
  }
  return start;
}

char *statement_at(const struct trace *trace, const struct trace_site *site) {
  g_autofree char *line = read_line(trace, site);
  if (!line || !site->column || site->column > strlen(line))
    return NULL;
  char *inside = line + site->column - 1;
  inside[strcspn(inside, ";{}")] = '\0';
  g_autofree char *text = g_strstrip(g_utf8_make_valid(find_start(line, inside), -1));
  if (g_utf8_strlen(text, -1) <= LONGEST_STATEMENT)
    return *text ? g_steal_pointer(&text) : NULL;
  *g_utf8_offset_to_pointer(text, LONGEST_STATEMENT) = '\0';
  return g_strconcat(text, "...", NULL);
}
