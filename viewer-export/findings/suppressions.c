#include "viewer-export/findings/suppressions.h"

#include <errno.h>
#include <stdio.h>

struct suppression {
  uint32_t kinds;
  bool is_for_top_frames;
  GPatternSpec *pattern;
};

// ThreadSanitizer's names, so that its files work. Some stand for reports that partrace does not make.
static const struct {
  const char *name;
  struct suppression meaning;
} aliases[] = {
    {"*", {.kinds = UINT32_MAX}},
    {"race", {.kinds = FINDING_BIT(data_race) | FINDING_BIT(buffer_race)}},
    {"race_top", {.kinds = FINDING_BIT(data_race) | FINDING_BIT(buffer_race), .is_for_top_frames = true}},
    {"deadlock", {.kinds = FINDING_BIT(deadlock) | FINDING_BIT(lock_order)}},
    {"thread", {0}},
    {"mutex", {0}},
    {"signal", {0}},
    {"called_from_lib", {0}},
};

static void clear_suppression(void *suppression) {
  g_pattern_spec_free(((struct suppression *)suppression)->pattern);
}

GArray *suppressions_new(void) {
  GArray *suppressions = g_array_new(false, false, sizeof(struct suppression));
  g_array_set_clear_func(suppressions, clear_suppression);
  return suppressions;
}

static bool parse_kind(const char *name, struct suppression *suppression) {
  for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
    if (g_str_equal(name, aliases[i].name)) {
      *suppression = aliases[i].meaning;
      return true;
    }
  }
  enum finding_kind kind = finding_parse_kind(name);
  *suppression = (struct suppression){.kinds = UINT32_C(1) << kind};
  return kind != FINDING_KIND_COUNT;
}

// A pattern may match anywhere, unless ^ or $ ties it to an end.
static GPatternSpec *compile(const char *text) {
  bool ties_start = *text == '^';
  bool ties_end = g_str_has_suffix(text, "$");
  g_autofree char *valid = g_utf8_make_valid(text + ties_start, (gssize)strlen(text) - ties_start - ties_end);
  g_autofree char *glob = g_strconcat(ties_start ? "" : "*", valid, ties_end ? "" : "*", NULL);
  return g_pattern_spec_new(glob);
}

// Returns what is wrong with the line, for the caller to free, or null.
static char *add_line(GArray *suppressions, char *line) {
  g_strstrip(line);
  if (!*line || *line == '#')
    return NULL;
  char *colon = strchr(line, ':');
  if (!colon || !*g_strchug(colon + 1))
    return g_strdup("expected KIND:PATTERN, like data-race:update_counter");
  *colon = '\0';
  struct suppression suppression;
  if (!parse_kind(g_strchomp(line), &suppression))
    return g_strdup_printf("there is no kind '%s'; 'partrace help check' lists them", line);
  suppression.pattern = compile(colon + 1);
  g_array_append_val(suppressions, suppression);
  return NULL;
}

// It may be a pipe, or endless.
static char *read_text(const char *path, GError **error) {
  char *text = g_malloc0(SUPPRESSIONS_MAX_FILE_SIZE + 2);
  FILE *file = fopen(path, "re");
  size_t size = file ? fread(text, 1, SUPPRESSIONS_MAX_FILE_SIZE + 1, file) : 0;
  const char *problem = NULL;
  if (!file || ferror(file))
    problem = g_strerror(errno);
  else if (size > SUPPRESSIONS_MAX_FILE_SIZE)
    problem = "it is larger than 1 MiB";
  else if (strlen(text) != size)
    problem = "it is not text in UTF-8";
  if (file)
    (void)fclose(file);
  if (!problem)
    return text;
  g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot read %s: %s", path, problem);
  g_free(text);
  return NULL;
}

bool suppressions_read(GArray *suppressions, const char *path, GError **error) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  char *text = read_text(path, error);
  if (!text)
    return false;
  g_auto(GStrv) lines = g_regex_split_simple(
      "\r\n?|\n", text + (g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0), G_REGEX_RAW,
      0);
  g_free(text);
  for (guint i = 0; lines[i]; i++) {
    g_autofree char *problem = add_line(suppressions, lines[i]);
    if (problem) {
      g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s:%u: %s", path, i + 1, problem);
      return false;
    }
  }
  return true;
}

static bool matches_text(const struct suppression *suppression, const char *text) {
  g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
  return valid && g_pattern_spec_match_string(suppression->pattern, valid);
}

static bool matches_frame(const struct suppression *suppression, const struct symbols_frame *frame) {
  g_autofree char *position = frame->file ? g_strdup_printf("%s:%u", frame->file, frame->line) : NULL;
  return matches_text(suppression, frame->function) || matches_text(suppression, frame->file) ||
         matches_text(suppression, position);
}

static bool matches(const struct suppression *suppression, const struct finding *finding) {
  for (guint i = 0; i < finding->locations->len; i++) {
    const struct finding_location *location = finding->locations->pdata[i];
    guint depth = MIN(location->frames->len, suppression->is_for_top_frames ? 1 : G_MAXUINT);
    for (guint j = 0; j < depth && !location->is_context; j++)
      if (matches_frame(suppression, &g_array_index(location->frames, struct symbols_frame, j)))
        return true;
  }
  return matches_text(suppression, finding->subject ? finding->subject : "");
}

bool suppressions_match(const GArray *suppressions, const struct finding *finding) {
  for (guint i = 0; i < suppressions->len; i++) {
    const struct suppression *suppression = &g_array_index(suppressions, struct suppression, i);
    if (suppression->kinds >> finding->kind & 1 && matches(suppression, finding))
      return true;
  }
  return false;
}
