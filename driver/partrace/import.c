// partrace import: converts another tool's trace into a trace folder.
#include "viewer-export/import/import.h"
#include "driver/partrace/command.h"
#include "driver/partrace/scratch.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static char *output;
static char *time_unit;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&output, "The trace folder to make", "TRACE"},
    {"time-unit", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&time_unit,
     "Of a Paje file's times: s (the default), ms, us or ns", "UNIT"},
    G_OPTION_ENTRY_NULL,
};

static uint64_t parse_unit(void) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  uint64_t nanoseconds = 1;
  for (size_t i = 0; i < G_N_ELEMENTS(units); i++, nanoseconds *= 1000)
    if (g_str_equal(units[i], time_unit ? time_unit : "s"))
      return nanoseconds;
  command_fail(STATUS_USAGE, "--time-unit %s: the units are s, ms, us and ns", time_unit);
}

static void say(const char *text) { (void)!write(STDERR_FILENO, text, strlen(text)); }

// NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp): it only copies text and writes
static void blame_archive(int number) {
  const char *position = import_otf2_position();
  bool is_slow = number == SIGPROF;
  if (is_slow && !g_str_has_suffix(position, ".otf2"))
    return;
  if (!*position) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    return;
  }
  say("partrace: ");
  say(position);
  say(": the file is damaged so badly that libotf2 ");
  say(is_slow ? "does not get to its end\n" : "crashed\n");
  _exit(STATUS_BAD_TRACE);
}
// NOLINTEND(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp)

// A sound anchor file takes a millisecond. A wrong count in it can take hours.
static void watch_libotf2(void) {
  static const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGPROF};
  for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
    (void)signal(signals[i], blame_archive);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = 1}, NULL);
}

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

static int run(char **operands) {
  if (!output || !*output || !*operands)
    command_fail(STATUS_USAGE, "import needs a FILE and -o TRACE; see 'partrace help import'");
  uint64_t unit = parse_unit();
  const char *draft = scratch_draft(output);
  if (mkdir(draft, S_IRWXU) != 0)
    command_fail(STATUS_IO_ERROR, "cannot write %s: %s", output, g_strerror(errno));
  watch_libotf2();

  struct import_result result;
  GError *error = NULL;
  import_trace(&(struct import_request){operands[0], draft, unit}, &result, &error);
  command_check(error);
  scratch_publish(draft, output);
  for (guint i = 0; i < result.warnings->len; i++)
    command_warn("%s", (const char *)result.warnings->pdata[i]);
  g_ptr_array_unref(result.warnings);
  printf("%s: %u rank%s, %" PRIu64 " thread%s and %" PRIu64 " message%s from %s\n", output, result.ranks,
         plural(result.ranks), result.threads, plural(result.threads), result.messages,
         plural(result.messages), result.format);
  return 0;
}

const struct command import_command = {
    .name = "import",
    .operands = "FILE -o TRACE",
    .summary = "Convert another tool's OTF2, Paraver or Paje trace",
    .details =
        "FILE is an OTF2 archive's .otf2 file or its folder, a .prv file with its .pcf and .row beside it, "
        "or a Paje file. The last two may be gzipped. The result can be queried, reported, viewed and "
        "exported, but not replayed.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
