// Numbers and words as people read them. The caller frees the results with g_free.
#ifndef PARTRACE_TEXT_PHRASES_H
#define PARTRACE_TEXT_PHRASES_H

#include <glib.h>
#include <stdint.h>

char *text_duration(uint64_t nanoseconds);
// Like "1.5 MB".
char *text_size(uint64_t bytes);
// Quoted for a shell, if it needs that.
char *text_shell_word(const char *text);

#endif
