#include "viewer-export/spec/draft/folding.h"

#include <stdbool.h>

enum { LONGEST_PERIOD = 2048, MOST_WORDS = 200, MOST_WORK = 400 << 20 };

struct folder {
  GString *text;
  guint words;
  guint64 work;
};

struct stretch {
  guint start;
  guint period;
  guint repeats;
};

// The repetition that saves the most words; it has no repeats if there is none.
static struct stretch find_stretch(struct folder *folder, const char *const *words, guint count) {
  struct stretch best = {0};
  guint most_saved = 0;
  // A longer period can save at most the words after its first round.
  for (guint period = 1; period <= MIN(count / 2, LONGEST_PERIOD) && count - period > most_saved; period++) {
    for (guint i = 0, length = 0; i + period < count; i++) {
      length = words[i] == words[i + period] ? length + 1 : 0;
      if (length >= most_saved + 1 && length % period == 0) {
        best = (struct stretch){i + 1 - length, period, length / period + 1};
        most_saved = length;
      }
    }
    folder->work += count;
    if (folder->work > MOST_WORK)
      break;
  }
  return best;
}

static void begin_item(const struct folder *folder) {
  if (folder->text->len && folder->text->str[folder->text->len - 1] != '(' &&
      folder->text->str[folder->text->len - 1] != ' ')
    g_string_append_c(folder->text, ' ');
}

// NOLINTNEXTLINE(misc-no-recursion): each level holds a word, and those are limited
static void fold(struct folder *folder, const char *const *words, guint count, const char *main_count,
                 guint depth) {
  if (depth > MOST_WORDS)
    folder->words = MOST_WORDS + 1;
  if (folder->words > MOST_WORDS)
    return;
  struct stretch stretch = find_stretch(folder, words, count);
  if (!stretch.repeats) {
    for (guint i = 0; i < count && ++folder->words <= MOST_WORDS; i++) {
      begin_item(folder);
      g_string_append(folder->text, words[i]);
    }
    return;
  }
  fold(folder, words, stretch.start, NULL, depth + 1);
  begin_item(folder);
  g_string_append(folder->text, stretch.period > 1 ? "(" : "");
  fold(folder, words + stretch.start, stretch.period, NULL, depth + 1);
  g_string_append(folder->text, stretch.period > 1 ? ")" : "");
  if (main_count)
    g_string_append(folder->text, main_count);
  else
    g_string_append_printf(folder->text, "{%u}", stretch.repeats);
  guint end = stretch.start + stretch.period * stretch.repeats;
  fold(folder, words + end, count - end, NULL, depth + 1);
}

char *folding_write(const char *const *words, guint count, const char *main_count) {
  struct folder folder = {.text = g_string_new(NULL)};
  fold(&folder, words, count, main_count, 0);
  return g_string_free(folder.text, folder.words > MOST_WORDS);
}
