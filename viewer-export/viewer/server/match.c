#include "viewer-export/viewer/server/match.h"

static char *fold(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return g_utf8_casefold(valid, -1);
}

static bool contains(const char *text, const char *folded) {
  g_autofree char *haystack = fold(text);
  return strstr(haystack, folded);
}

// Only a text with a colon or a dot is looked for in places, or every letter would match some path.
static bool has_text(const struct label *label, const char *folded) {
  if (contains(label->key.name, folded))
    return true;
  const char *colon = strrchr(folded, ':');
  bool names_line = colon && g_ascii_isdigit(colon[1]);
  for (const struct trace_site *site = label->key.site; strpbrk(folded, ":.") && site && site->id;
       site = site->inlined_at) {
    g_autofree char *file = fold(site->file);
    g_autofree char *place = g_strdup_printf("%s:%u", file, site->line);
    if (names_line ? g_str_has_suffix(place, folded) : strstr(place, folded) != NULL)
      return true;
  }
  return false;
}

static bool has_line(const struct label *label, const char *file, uint64_t line) {
  for (const struct trace_site *site = label->key.site; site && site->id; site = site->inlined_at) {
    g_autofree char *valid = site->line == line ? g_utf8_make_valid(site->file, -1) : NULL;
    if (valid && g_str_equal(valid, file))
      return true;
  }
  return false;
}

struct match *match_parse(struct request *request) {
  const struct catalog *catalog = request->index->catalog;
  guint count = catalog->labels->len;
  const char *file = request_find(request, "file");
  const char *text = request_find(request, "find");
  if (!file && !text && !request_find(request, "label"))
    return NULL;
  g_autofree char *folded = text ? fold(text) : NULL;
  uint64_t number = file   ? request_number(request, "line", 1, UINT32_MAX)
                    : text ? 0
                           : request_item(request, "label", count);

  struct match *match = g_malloc0(sizeof *match + count);
  match->label_count = count;
  uint64_t others = 0;
  for (guint id = 1; id < count; id++) {
    const struct label *label = catalog_label(catalog, id);
    if (label->key.kind == LABEL_link)
      continue;
    match->by_label[id] = file   ? has_line(label, file, number)
                          : text ? has_text(label, folded)
                                 : id == number;
    *(match->by_label[id] ? &match->possible : &others) |= record_label_bit(id);
  }
  match->certain = match->possible & ~others;
  return match;
}
