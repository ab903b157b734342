#include "viewer-export/spec/file/nearest.h"

#include <stdbool.h>

// Only so much of each word is compared.
enum { COMPARED = 128 };

struct candidate {
  const char *word;
  size_t distance;
};

// Insertions, deletions, replacements and swaps of neighbours, whatever the case.
static size_t count_edits(const char *one, const char *other) {
  size_t rows[3][COMPARED + 1] = {0};
  size_t height = strnlen(one, COMPARED);
  size_t width = strnlen(other, COMPARED);
  for (size_t i = 0; i <= height; i++) {
    size_t *row = rows[i % 3];
    const size_t *above = rows[(i + 2) % 3];
    for (size_t j = 0; j <= width; j++) {
      if (!i || !j) {
        row[j] = i + j;
        continue;
      }
      bool differs = g_ascii_tolower(one[i - 1]) != g_ascii_tolower(other[j - 1]);
      row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + differs);
      if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
        row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
    }
  }
  return rows[height % 3][width];
}

// A word that lacks only its namespace or folder, or that is cut short, is near.
static size_t distance_to(const char *word, const char *candidate) {
  const char *last_part = candidate + strlen(candidate);
  while (last_part != candidate && !strchr(":/", last_part[-1]))
    last_part--;
  size_t distance = MIN(count_edits(word, candidate), count_edits(word, last_part) + 1);
  return strlen(word) > 2 && strstr(candidate, word) ? MIN(distance, 2) : distance;
}

static int compare_candidates(const void *left, const void *right) {
  const struct candidate *a = left;
  const struct candidate *b = right;
  return a->distance != b->distance ? (a->distance > b->distance) - (a->distance < b->distance)
                                    : strcmp(a->word, b->word);
}

char *nearest_words(const char *word, const char *const *words, guint most) {
  g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
  for (; *words; words++)
    g_array_append_val(candidates, ((struct candidate){*words, distance_to(word, *words)}));
  g_array_sort(candidates, compare_candidates);
  guint count = MIN(most, candidates->len);
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < count; i++)
    g_string_append_printf(text, "%s'%s'",
                           !i              ? ""
                           : i + 1 < count ? ", "
                                           : " or ",
                           g_array_index(candidates, struct candidate, i).word);
  return g_string_free(text, !count);
}
