// Writes a series of events as a short pattern that it matches.
#ifndef PARTRACE_SPEC_DRAFT_FOLDING_H
#define PARTRACE_SPEC_DRAFT_FOLDING_H

#include <glib.h>

// Equal words are one pointer. The longest repetition gets `main_count`, like "+", and the others exact
// counts. Null if the series is too irregular. The caller frees the text.
char *folding_write(const char *const *words, guint count, const char *main_count);

#endif
