// Arguments go on the command line, or through a response file when the kernel finds them too long.
#include "driver/pclang/clang.h"

#include "driver/pclang/fail.h"
#include "driver/pclang/response.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Returns a null-terminated command. `first_option` may be null.
static char **command_for(const struct request *request, char *first_option) {
  GPtrArray *command = g_ptr_array_new();
  g_ptr_array_add(command, request->is_cxx ? PCLANG_LLVM_BIN_DIR "/clang++" : PCLANG_LLVM_BIN_DIR "/clang");
  if (first_option)
    g_ptr_array_add(command, first_option);
  g_ptr_array_extend(command, request->arguments, NULL, NULL);
  g_ptr_array_extend(command, request->trailing, NULL, NULL);
  g_ptr_array_add(command, NULL);
  return (char **)g_ptr_array_free(command, FALSE);
}

static void shorten(char **command) {
  command[1] = response_create(command + 1);
  command[2] = NULL;
}

static _Noreturn void fail_to_run(const char *program, const char *reason) {
  fail("cannot run %s: %s; is clang-19 installed?", program, reason);
}

// Returns what the command wrote to stderr, or null.
static char *diagnostics_of(char **command, GError **error) {
  g_autofree char *output = NULL;
  char *diagnostics = NULL;
  g_spawn_sync(NULL, command, NULL, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, &output, &diagnostics, NULL,
               error);
  return diagnostics;
}

// Starting clang to ask would take as long as a small link.
static bool is_ordinary_link(const struct request *request) {
  g_autoptr(GRegex) input = g_regex_new("^[^-].*\\.(c|cc|cpp|cxx|o|a|so)$", G_REGEX_RAW, 0, NULL);
  g_autoptr(GRegex) option =
      g_regex_new("^-(O[0-3sz]?|g[0-3]?|w|W.+|[DUILl].+|std=.+|march=native|pthread|shared|rdynamic|"
                  "f(openmp|PIC|PIE|lto|lto=.+))$",
                  G_REGEX_RAW, 0, NULL);
  bool has_input = false;
  for (guint i = 0; i < request->arguments->len; i++) {
    const char *argument = request->arguments->pdata[i];
    if (g_str_equal(argument, "-o"))
      i++;
    else if (g_regex_match(input, argument, 0, NULL))
      has_input = true;
    else if (!g_regex_match(option, argument, 0, NULL))
      return false;
  }
  return has_input;
}

bool clang_would_link(const struct request *request) {
  if (request->stops_before_link)
    return false;
  if (is_ordinary_link(request))
    return true;
  // Only clang knows all its options and file types. If it rejects them, the real run says why.
  g_autofree char **command = command_for(request, "-ccc-print-phases");
  g_autoptr(GError) error = NULL;
  g_autofree char *phases = diagnostics_of(command, &error);
  // GLib does not always tell E2BIG from other failures.
  if (error) {
    g_clear_error(&error);
    shorten(command);
    phases = diagnostics_of(command, &error);
  }
  if (error)
    fail_to_run(command[0], error->message);
  return strstr(phases, ": linker, {") || strstr(phases, ": clang-linker-wrapper, {");
}

void clang_exec(const struct request *request) {
  char **command = command_for(request, NULL);
  execv(command[0], command);
  if (errno == E2BIG) {
    shorten(command);
    execv(command[0], command);
  }
  fail_to_run(command[0], g_strerror(errno));
}

int clang_run(const struct request *request) {
  enum { SIGNAL_STATUS = 128 };
  (void)signal(SIGCHLD, SIG_DFL);
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    clang_exec(request);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    fail("cannot run clang: %s", g_strerror(errno));
  return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
}
