// A set of ranks or threads, written like `0,4-7`.
#ifndef PARTRACE_TRACE_SELECTION_H
#define PARTRACE_TRACE_SELECTION_H

#include <stdbool.h>
#include <stdint.h>

struct selection;

struct selection *selection_new(void);
// Null if the text is malformed.
struct selection *selection_parse(const char *text);
void selection_free(struct selection *selection);

// Adding in rising order gives the shortest text.
void selection_add(struct selection *selection, uint32_t first, uint32_t last);
// A null selection holds everything.
bool selection_contains(const struct selection *selection, uint32_t number);
// These give "0,4-7", and "ranks 0,4-7" or "rank 3". The caller frees the text with g_free.
char *selection_format(const struct selection *selection);
char *selection_format_ranks(const struct selection *selection);

#endif
