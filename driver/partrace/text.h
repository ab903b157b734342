// Recorded values as text for people. The result is UTF-8 on one line, whatever bytes went in.
#ifndef PARTRACE_DRIVER_TEXT_H
#define PARTRACE_DRIVER_TEXT_H

#include "viewer-export/text/phrases.h"
#include "viewer-export/trace/trace.h"

// Control characters, quotes and backslashes get C escapes. A negative size stands for a C string.
void text_append(GString *out, const char *text, gssize size);
// The same for a message of partrace's own, which keeps its quotes, backslashes and lines.
void text_append_message(GString *out, const char *message);
// "FILE:LINE:COLUMN", without the parts that are 0.
void text_append_position(GString *out, const char *file, uint32_t line, uint32_t column);
// "FUNCTION at FILE:LINE:COLUMN", then the calls that it was inlined into.
void text_append_site(GString *out, const struct trace_site *site);

// The caller frees these with g_free.
char *text_printable(const char *text);
// As a command would name it: relative to the working folder if it lies below.
char *text_trace_path(const struct trace *trace);
// The arguments, quoted where they need it.
char *text_command_line(const struct trace_process *process);
// In local time.
char *text_date(uint64_t wall_time);

#endif
