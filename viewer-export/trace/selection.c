#include "viewer-export/trace/selection.h"

#include <glib.h>

struct range {
  uint32_t first;
  uint32_t last;
};

struct selection {
  GArray *ranges;
};

struct selection *selection_new(void) {
  struct selection *selection = g_new(struct selection, 1);
  selection->ranges = g_array_new(false, false, sizeof(struct range));
  return selection;
}

void selection_free(struct selection *selection) {
  if (selection)
    g_array_unref(selection->ranges);
  g_free(selection);
}

void selection_add(struct selection *selection, uint32_t first, uint32_t last) {
  GArray *ranges = selection->ranges;
  struct range *previous = ranges->len ? &g_array_index(ranges, struct range, ranges->len - 1) : NULL;
  if (previous && (uint64_t)previous->last + 1 == first)
    previous->last = last;
  else
    g_array_append_vals(ranges, &(struct range){first, last}, 1);
}

static bool add_written_range(struct selection *selection, const char *text) {
  g_auto(GStrv) ends = g_strsplit(text, "-", 2);
  guint64 first = 0;
  guint64 last = 0;
  if (!ends[0] || !g_ascii_string_to_unsigned(ends[0], 10, 0, UINT32_MAX, &first, NULL) ||
      !g_ascii_string_to_unsigned(ends[1] ? ends[1] : ends[0], 10, first, UINT32_MAX, &last, NULL))
    return false;
  selection_add(selection, (uint32_t)first, (uint32_t)last);
  return true;
}

struct selection *selection_parse(const char *text) {
  struct selection *selection = selection_new();
  g_auto(GStrv) parts = g_strsplit(text, ",", -1);
  bool is_valid = parts[0];
  for (char **part = parts; is_valid && *part; part++)
    is_valid = add_written_range(selection, *part);
  if (is_valid)
    return selection;
  selection_free(selection);
  return NULL;
}

bool selection_contains(const struct selection *selection, uint32_t number) {
  for (guint i = 0; selection && i < selection->ranges->len; i++) {
    struct range range = g_array_index(selection->ranges, struct range, i);
    if (range.first <= number && number <= range.last)
      return true;
  }
  return !selection;
}

char *selection_format(const struct selection *selection) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < selection->ranges->len; i++) {
    struct range range = g_array_index(selection->ranges, struct range, i);
    g_string_append_printf(text, "%s%u", i ? "," : "", range.first);
    if (range.last != range.first)
      g_string_append_printf(text, "-%u", range.last);
  }
  return g_string_free(text, false);
}

char *selection_format_ranks(const struct selection *selection) {
  g_autofree char *numbers = selection_format(selection);
  return g_strconcat(strpbrk(numbers, ",-") ? "ranks " : "rank ", numbers, NULL);
}
