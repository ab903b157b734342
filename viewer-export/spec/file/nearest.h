// Finds what a user may have meant by a word.
#ifndef PARTRACE_SPEC_FILE_NEAREST_H
#define PARTRACE_SPEC_FILE_NEAREST_H

#include <glib.h>

// At most `most` of the words, nearest first, like "'a', 'b' or 'c'"; null if there are none. `words` ends
// with a null. The caller frees the text.
char *nearest_words(const char *word, const char *const *words, guint most);

#endif
