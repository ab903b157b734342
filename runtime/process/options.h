// PARTRACE_OPTIONS: key=value pairs separated by whitespace, with quotes as in a shell.
#ifndef PARTRACE_PROCESS_OPTIONS_H
#define PARTRACE_PROCESS_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#define OPTIONS_VARIABLE "PARTRACE_OPTIONS"

struct options {
#define OPTION(key, initial, values, description) const char *key;
#include "runtime/process/options.def"
#undef OPTION
};

extern __attribute__((visibility("hidden"))) struct options options;

// `text` may be null. Ends the process with status 64 if it is wrong.
void options_parse(const char *text);
void options_print_help(void);
// For a value like that of `root=a,keep=failed`, which is legal but hardly meant.
void options_warn_of_joined_pairs(void);

// The bytes that a size like 512M stands for; UINT64_MAX if it is none.
uint64_t options_size(const char *text);
// What a list of globs says of a name. A match of a !GLOB excludes it. Otherwise a list with plain globs
// includes just their matches, and one without is silent.
enum option_choice { OPTION_IS_SILENT, OPTION_INCLUDES, OPTION_EXCLUDES };
enum option_choice options_choose(const char *globs, const char *text);

static inline bool options_list_matches(const char *globs, const char *text) {
  return options_choose(globs, text) == OPTION_INCLUDES;
}
// Whether a list like 0,4-7 names the rank.
bool options_ranks_contain(const char *ranks, uint32_t rank);

#endif
