#include "runtime/process/addresses.h"

#include "runtime/hooks/process/helpers.h"
#include "runtime/hooks/real.h"
#include "runtime/log/cursor.h"
#include "runtime/log/format.h"
#include "runtime/os/mode.h"
#include "runtime/os/system.h"
#include "runtime/process/job.h"
#include "runtime/replay/divergence.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <unistd.h>

// A personality flag without any effect, which tells the second start from the first.
#define RESTARTED WHOLE_SECONDS

enum { ENVIRONMENT_ROOM = 64 * 1024, LARGEST_STACK_GAP = 1024 * 1024 };

static uintptr_t stack_start;

// Running the executable again would leave the loader or valgrind that the user chose.
static bool may_restart(char **environment) {
  const char *preloaded = job_variable(environment, "LD_PRELOAD");
  return getauxval(AT_BASE) && !(preloaded && strstr(preloaded, "vgpreload"));
}

// The name that the program was started by, unless that is a script's.
static const char *executable_path(char *buffer) {
  struct stat named = {0};
  struct stat running = {0};
  const char *name = (const char *)getauxval(AT_EXECFN);
  if (OS_CALL(stat, name, &named) == 0 && OS_CALL(stat, "/proc/self/exe", &running) == 0 &&
      named.st_dev == running.st_dev && named.st_ino == running.st_ino)
    return name;
  OS_CALL(readlink, "/proc/self/exe", buffer, PATH_MAX - 1);
  return buffer;
}

bool addresses_fix(char **arguments, char **environment) {
  long flags = OS_CALL(personality, UINT32_MAX);
  if (flags < 0)
    return false;
  if (flags & RESTARTED)
    OS_CALL(personality, flags & ~(RESTARTED | ADDR_NO_RANDOMIZE));
  if (flags & ADDR_NO_RANDOMIZE)
    return true;
  if (!(flags & RESTARTED) && may_restart(environment) &&
      OS_CALL(personality, flags | RESTARTED | ADDR_NO_RANDOMIZE) >= 0) {
    char buffer[PATH_MAX] = "";
    OS_CALL(execve, executable_path(buffer), arguments, environment);
    OS_CALL(personality, flags);
  }
  return false;
}

uintptr_t addresses_choose_stack_start(void) {
  stack_start = ((uintptr_t)__builtin_frame_address(0) - ENVIRONMENT_ROOM) / OS_PAGE_SIZE * OS_PAGE_SIZE;
  return stack_start;
}

// Linux allows 6 MiB for arguments and environment, pointers included.
enum { MAX_POINTERS = 1 << 20, MAX_TEXT = 8 << 20 };

// The kernel's copies lie above the stack, and so move with the environment's size.
static struct strings {
  char text[MAX_TEXT];
  char *arguments[MAX_POINTERS];
  char *environment[MAX_POINTERS];
} *strings;
static size_t text_size, argument_count;
static char *first_variable;

#define STRINGS_BASE (OS_STACKS_BASE - (1ULL << 36) - (1ULL << 28))

void addresses_keep_string(enum event_kind kind, struct bytes piece, bool continues) {
  static bool is_continued;
  if (!text_size && os_map_at(STRINGS_BASE, sizeof *strings))
    strings = (struct strings *)STRINGS_BASE;
  if (!strings || text_size + piece.size >= MAX_TEXT)
    return;
  char *place = memcpy(strings->text + text_size, piece.data, piece.size);
  if (kind == EVENT_argument && !is_continued)
    strings->arguments[argument_count++] = place;
  if (kind == EVENT_variable && !first_variable)
    first_variable = place;
  text_size += piece.size + !continues;
  is_continued = continues;
}

static void keep_recorded_strings(void) {
  struct cursor *cursor = cursor_open(LOG_PROCESS_STREAM);
  for (const struct event *event = NULL; (event = cursor_next(cursor)) && event->kind != EVENT_module;)
    if (event->kind == EVENT_argument || event->kind == EVENT_variable)
      addresses_keep_string(event->kind, event->as.argument.text, event->as.argument.continues);
  cursor_close(cursor);
}

void addresses_set_stack_start(uintptr_t address) {
  stack_start = address;
  keep_recorded_strings();
}

static bool has_prefix(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

// A variable whose value is not the recorded one stays, since a launcher's must. Null drops it.
static char *place_variable(char *variable) {
  // Replay extends this one for the loader, which has read it by now.
  static const char search_path[] = "LD_LIBRARY_PATH=";
  bool is_restored = mode_get() == MODE_REPLAY && has_prefix(variable, search_path);
  if (has_prefix(variable, PARENT_VARIABLE "="))
    return NULL;
  for (char *kept = first_variable; kept && kept < strings->text + text_size; kept += strlen(kept) + 1)
    if (is_restored ? has_prefix(kept, search_path) : strcmp(kept, variable) == 0)
      return kept;
  return is_restored ? NULL : variable;
}

static void move_environment(void) {
  char **next = strings->environment;
  for (char **variable = environ; variable && *variable; variable++)
    if ((*next = place_variable(*variable)))
      next++;
  environ = strings->environment;
}

int __libc_start_main(void *main, int count, char **arguments, void *init, void *fini, void *loader_fini,
                      void *stack_end);

// Constructors and main run below this call.
WRAPPER int __libc_start_main(void *main, int count, char **arguments, void *init, void *fini,
                              void *loader_fini, void *stack_end) {
  uintptr_t gap = (uintptr_t)__builtin_frame_address(0) - stack_start;
  if (mode_get() == MODE_REPLAY && gap >= LARGEST_STACK_GAP)
    divergence_suspect("the environment is much larger or smaller than it was, so the main stack has moved");
  if (strings) {
    move_environment();
    count = (int)argument_count;
    arguments = strings->arguments;
  }
  void *room = __builtin_alloca(gap && gap < LARGEST_STACK_GAP ? gap : 1);
  __asm__ volatile("" : : "r"(room) : "memory");
  int status = REAL(__libc_start_main)(main, count, arguments, init, fini, loader_fini, stack_end);
  __asm__ volatile("" : : "r"(room) : "memory");
  return status;
}
