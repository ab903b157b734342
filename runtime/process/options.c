#include "runtime/process/options.h"

#include "runtime/log/format.h"
#include "runtime/log/globs.h"
#include "runtime/os/system.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT = 16 * 1024, MAX_KEY = 32 };

struct options options = {
#define OPTION(key, initial, values, description) .key = (initial),
#include "runtime/process/options.def"
#undef OPTION
};

static const struct option {
  const char *key;
  const char *initial;
  const char *values;
  const char *description;
  const char **value;
} table[] = {
#define OPTION(key, initial, values, description) {#key, initial, values, description, &options.key},
#include "runtime/process/options.def"
#undef OPTION
};

enum { OPTION_COUNT = sizeof table / sizeof table[0] };

#define REFUSE(...) (os_message(OPTIONS_VARIABLE ": " __VA_ARGS__), os_exit(STATUS_USAGE))

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static size_t edit_distance(const char *typed, const char *key) {
  size_t length = strlen(key);
  size_t row[MAX_KEY + 1];
  for (size_t j = 0; j <= length; j++)
    row[j] = j;
  for (; *typed; typed++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= length; j++) {
      size_t replaced = diagonal + (tolower((unsigned char)*typed) != key[j - 1]);
      diagonal = row[j];
      row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
    }
  }
  return row[length];
}

static const struct option *find_option(const char *key) {
  const struct option *nearest = table;
  for (const struct option *option = table; option != table + OPTION_COUNT; option++)
    if (edit_distance(key, option->key) < edit_distance(key, nearest->key))
      nearest = option;
  if (strcmp(key, nearest->key) != 0)
    REFUSE("unknown key '%s'; did you mean '%s'? help=1 lists the keys", key, nearest->key);
  return nearest;
}

// Returns the text after one number or range of a list like 0,4-7, or null if there is none.
static const char *read_range(const char *text, unsigned long *first, unsigned long *last) {
  char *end = NULL;
  if (!isdigit((unsigned char)*text))
    return NULL;
  *first = *last = strtoul(text, &end, 10);
  if (*end == '-' && isdigit((unsigned char)end[1]))
    *last = strtoul(end + 1, &end, 10);
  return *first > *last || (*end && *end != ',') ? NULL : end + (*end == ',');
}

bool options_ranks_contain(const char *ranks, uint32_t rank) {
  for (unsigned long first = 0, last = 0; (ranks = read_range(ranks, &first, &last));)
    if (rank >= first && rank <= last)
      return true;
  return false;
}

uint64_t options_size(const char *text) {
  static const char units[] = "KMGT";
  uint64_t size = 0;
  const char *rest = text;
  for (; *rest >= '0' && *rest <= '9' && size < UINT64_MAX / 20; rest++)
    size = size * 10 + (uint64_t)(*rest - '0');
  const char *unit = *rest ? strchr(units, *rest & ~('a' - 'A')) : NULL;
  int shift = unit ? 10 * (int)(unit - units + 1) : 0;
  return rest == text || rest[unit != NULL] || size > UINT64_MAX >> shift ? UINT64_MAX : size << shift;
}

static bool is_allowed(const char *values, const char *value) {
  if (strcmp(values, "GLOB,...") == 0)
    for (size_t length = 0; (length = globs_next(&value)); value += length)
      if (length > GLOB_MAX_SIZE)
        REFUSE("a glob is longer than %d bytes", GLOB_MAX_SIZE);
  if (strcmp(values, "SEED") == 0)
    return !value[strspn(value, "0123456789")];
  if (strcmp(values, "SIZE") == 0)
    return !*value || options_size(value) != UINT64_MAX;
  if (strcmp(values, "RANKS") == 0) {
    for (unsigned long first = 0, last = 0; value && *value;)
      value = read_range(value, &first, &last);
    return value;
  }
  if (!strchr(values, '|'))
    return true;
  for (const char *choice = values; *choice; choice += *choice == '|') {
    size_t length = strcspn(choice, "|");
    if (length == strlen(value) && strncmp(choice, value, length) == 0)
      return true;
    choice += length;
  }
  return false;
}

static const char *example_of(const char *values) {
  return strcmp(values, "SIZE") == 0    ? ", like 500M"
         : strcmp(values, "RANKS") == 0 ? ", like 0,4-7"
         : strcmp(values, "SEED") == 0  ? ", a number"
                                        : "";
}

// Whether a key follows a separator of other tools' options, as in `a,keep=failed`.
static bool holds_pair(const char *value) {
  for (; (value = strpbrk(value, ",:;")); value++)
    for (const struct option *option = table; option != table + OPTION_COUNT; option++)
      if (strncmp(value + 1, option->key, strlen(option->key)) == 0 && value[1 + strlen(option->key)] == '=')
        return true;
  return false;
}

static void set_option(char *pair) {
  char *equals = strchr(pair, '=');
  if (equals)
    *equals = '\0';
  const struct option *option = find_option(pair);
  if (!equals)
    REFUSE("'%s' needs a value, as in %s=%s", pair, pair, option->values);
  if (!is_allowed(option->values, equals + 1))
    REFUSE("'%s' is no value for %s, which takes %s%s", equals + 1, pair, option->values,
           holds_pair(equals + 1) ? "; whitespace separates options" : example_of(option->values));
  *option->value = equals[1] ? equals + 1 : option->initial;
}

// Copies one word without its quotes, and returns the rest of the text.
static const char *read_word(const char *text, char *word) {
  char quote = '\0';
  for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
    if (quote ? *text == quote : *text == '"' || *text == '\'')
      quote = (char)(quote ? '\0' : *text);
    else
      *word++ = *text;
  }
  if (quote)
    REFUSE("a %c quote is not closed", quote);
  *word = '\0';
  return text;
}

void options_parse(const char *text) {
  static char words[MAX_TEXT + 1];
  if (text && strlen(text) > MAX_TEXT)
    REFUSE("longer than %d bytes", MAX_TEXT);
  for (char *word = words; text && *text;) {
    if (isspace((unsigned char)*text)) {
      text++;
      continue;
    }
    text = read_word(text, word);
    size_t length = strlen(word);
    set_option(word);
    word += length + 1;
  }
}

void options_warn_of_joined_pairs(void) {
  for (const struct option *option = table; option != table + OPTION_COUNT; option++)
    if (holds_pair(*option->value))
      os_message("warning: " OPTIONS_VARIABLE
                 ": all of '%s' is the value of %s; whitespace separates options",
                 *option->value, option->key);
}

void options_print_help(void) {
  char text[2048] = "";
  for (const struct option *option = table; option != table + OPTION_COUNT; option++) {
    char pair[2 * MAX_KEY];
    (void)snprintf(pair, sizeof pair, "%s=%s", option->key, option->values);
    size_t size = strlen(text);
    (void)snprintf(text + size, sizeof text - size, "\n  %-22s %s%s%s%s", pair, option->description,
                   *option->initial ? " (default " : "", option->initial, *option->initial ? ")" : "");
  }
  os_message(OPTIONS_VARIABLE " holds key=value pairs, separated by whitespace; quotes work:%s", text);
}

enum option_choice options_choose(const char *globs, const char *text) {
  enum option_choice choice = OPTION_IS_SILENT;
  for (size_t length = 0; (length = globs_next(&globs)); globs += length) {
    bool excludes = *globs == '!';
    bool matches = glob_matches(globs + excludes, length - excludes, text);
    if (excludes && matches)
      return OPTION_EXCLUDES;
    if (!excludes && choice != OPTION_INCLUDES)
      choice = matches ? OPTION_INCLUDES : OPTION_EXCLUDES;
  }
  return choice;
}
