// What the subcommands of partrace share. Each defines one `struct command` and has a line in commands.def;
// main.c parses its options, prints its help and runs it.
#ifndef PARTRACE_DRIVER_COMMAND_H
#define PARTRACE_DRIVER_COMMAND_H

#include "runtime/log/format.h"
#include "viewer-export/trace/selection.h"
#include "viewer-export/trace/trace.h"

#define COMMAND_DEFAULT_TRACE TRACE_DEFAULT_ROOT "/" TRACE_LATEST_LINK

// Besides the statuses of format.h.
enum {
  STATUS_FOUND = 66,    // an error in the program, or a run that fails
  STATUS_IO_ERROR = 74, // the output could not be written, or a file could not be removed
};

struct command {
  const char *name;
  const char *operands; // for the usage line, like "[TRACE]"
  const char *summary;  // one line, with no full stop
  const char *details;  // ends the help; may be null
  // Ends with G_OPTION_ENTRY_NULL; may be null. Take text as G_OPTION_ARG_FILENAME, which keeps its bytes.
  const GOptionEntry *options;
  int max_operands;         // -1 for any number
  bool has_dashed_operands; // what looks like an unknown option follows the other operands
  // `operands` ends with a null. Returns the exit status; main.c then checks that stdout was written.
  int (*run)(char **operands);
};

#define COMMAND(name) extern const struct command name##_command;
#include "driver/partrace/commands.def"
#undef COMMAND

// In the order of the help. Ends with a null.
extern const struct command *const commands[];
// Null if there is none.
const struct command *command_find(const char *name);

// These print "partrace: MESSAGE" and "partrace: warning: MESSAGE" on stderr.
G_NORETURN void command_fail(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);
void command_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
// Does nothing if `error` is null. Exits with STATUS_BAD_TRACE for a TRACE_ERROR, with STATUS_USAGE for a
// SPEC_ERROR, and else with STATUS_IO_ERROR.
void command_check(const GError *error);

// Messages then show a path that means nothing to the user as one that does. Both texts must last.
void command_show_path_as(const char *path, const char *shown);

// Exits unless `path` is a trace folder, and then says which one may have been meant.
void command_require_trace_folder(const char *path);

// A null `path` stands for partrace/latest. A pack is unpacked into a temporary folder, which lasts until
// partrace ends. Exits if the trace cannot be opened.
__attribute__((returns_nonnull)) struct trace *command_open_trace(const char *path);
// Exits if the job is still running.
void command_require_ended(const struct trace *trace);
// Says so if ranks are missing, cut off, stopped early or still running.
void command_warn_if_partial(const struct trace *trace);

// These take an option's name, like "--ranks", and its text, and exit with STATUS_USAGE if that is wrong.
// A null text gives a null selection, which holds everything.
struct selection *command_parse_selection(const char *option, const char *text);
// As above, and at least one of the ranks must be in the trace.
struct selection *command_parse_ranks(const struct trace *trace, const char *option, const char *text);
// Like 1.5s or 20us; gives nanoseconds.
uint64_t command_parse_time(const char *option, const char *text);

#endif
