// Linked into each instrumented shared library, where it binds the library's hidden `__partrace_*` symbols to
// the executable's runtime. Binding by address survives version scripts, -Bsymbolic and -z defs. In a program
// without the runtime, the library says so once and runs unrecorded.
#include "runtime/order/slow_paths.h"
#include "runtime/os/segment.h"
#include "runtime/shim/note.h"

#include <sys/mman.h>
#include <sysexits.h>
#include <unistd.h>

extern const struct runtime_interface partrace_runtime_v1 __attribute__((weak, visibility("default")));

DEFINE_MODULE_NOTE("shim_connect - .");

// Until the library is connected, its code uses words that the C library leaves unused in each thread.
enum { UNUSED_THREAD_WORDS = 0x80 };
int64_t __partrace_tls_offset = UNUSED_THREAD_WORDS;

struct binding {
  const char *name;
  void *target;
};

// Defines `__partrace_<name>`, which jumps through an entry of the table.
#define BIND(name, fallback)                                                                                 \
  ".pushsection .text\n"                                                                                     \
  ".globl __partrace_" #name "\n"                                                                            \
  ".hidden __partrace_" #name "\n"                                                                           \
  ".type __partrace_" #name ", @function\n"                                                                  \
  "__partrace_" #name ": jmp *2f(%rip)\n"                                                                    \
  ".section .rodata\n"                                                                                       \
  "1: .asciz \"" #name "\"\n"                                                                                \
  ".popsection\n"                                                                                            \
  ".quad 1b\n"                                                                                               \
  "2: .quad " #fallback "\n"

#define REDIRECT(name) BIND(name, name)
#define ANNOTATION(name) BIND(name, fallback_annotation)
// clang-format off
__asm__(".pushsection .data\n"
        ".balign 8\n"
        "shim_bindings:\n"
        BIND(poll, fallback_poll)
        BIND(miss, fallback_miss)
        BIND(enter, fallback_enter)
        BIND(leave, fallback_leave)
        BIND(check_group, fallback_check_group)
        BIND(check_strip, fallback_check_strip)
        BIND(processor_input, fallback_processor_input)
        BIND(simd_access, fallback_processor_input)
#include "runtime/probes/annotations.def"
#include "runtime/redirected.def"
        ".quad 0, 0\n"
        ".popsection");
// clang-format on
extern __attribute__((visibility("hidden"))) struct binding shim_bindings[];

static _Thread_local __attribute__((tls_model("initial-exec"))) struct partrace_tls own_tls;

static volatile struct partrace_tls *current_tls(void) {
  return (struct partrace_tls *)((char *)__builtin_thread_pointer() + __partrace_tls_offset);
}

__attribute__((used)) void shim_connect(void) {
  const struct runtime_interface *runtime = &partrace_runtime_v1;
  __partrace_tls_offset = runtime ? runtime->tls_offset() : note_tls_offset(&own_tls);
  for (struct binding *binding = shim_bindings; runtime && binding->name; binding++) {
    void *target = runtime->find(binding->name);
    if (target)
      binding->target = target;
  }
}

#define SAY(text) OS_CALL(write, STDERR_FILENO, "partrace: " text "\n", sizeof "partrace: " text)

// Before and after the library's own constructors and destructors.
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wprio-ctor-dtor"
__attribute__((constructor(0))) static void load(void) {
  shim_connect();
  if (&partrace_runtime_v1)
    partrace_runtime_v1.module_loaded();
  else
    SAY("warning: this run is not recorded: a library was built with -fparallel-trace, but the program was "
        "not linked with it");
}

__attribute__((destructor(0))) static void unload(void) {
  if (&partrace_runtime_v1)
    partrace_runtime_v1.module_unloading(shim_bindings);
}

// The fallback. Each thread's first poll gives it an open map, which its misses fill in.
static const void *open_map(void) {
  static _Atomic long shared;
  long map = shared;
  if (map)
    return (const void *)map;
  long made = OS_CALL(mmap, 0, PARTRACE_MAP_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  if (made < 0) {
    SAY("a library built with -fparallel-trace needs more address space; raise `ulimit -v`");
    OS_CALL(exit_group, EX_OSERR);
  }
  if (atomic_compare_exchange_strong(&shared, &map, made))
    return (const void *)made;
  OS_CALL(munmap, made, PARTRACE_MAP_SIZE);
  return (const void *)map;
}

bool quick_poll(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)arguments, (void)site;
  segment_set(open_map(), false);
  current_tls()->limit = current_tls()->timed_frame = UINT64_MAX;
  return true;
}

bool quick_miss(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)site;
  segment_open_around(segment_line(arguments->operand));
  return true;
}

bool quick_enter(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)arguments;
  ((struct partrace_timing *)((const char *)&site->timing + site->timing))->untimed = true;
  return true;
}

bool quick_leave(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)arguments, (void)site;
  current_tls()->timed_frame = UINT64_MAX;
  return true;
}

__attribute__((used)) uint64_t fallback_check_group(uint64_t tick) { return tick; }
__attribute__((used, preserve_most)) uint64_t fallback_check_strip(uint64_t tick) { return tick; }
__attribute__((used)) void fallback_processor_input(void) {}
__attribute__((used)) void fallback_annotation(void) {}
