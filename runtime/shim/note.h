// The ELF note that marks an instrumented module, and what a shared library's shim gets from the runtime.
// Libraries and executables of different releases meet here, so both only ever grow.
#ifndef PARTRACE_SHIM_NOTE_H
#define PARTRACE_SHIM_NOTE_H

#include "runtime/abi.h"

#define NOTE_NAME "partrace"

// References as in `struct partrace_site`.
struct module_note {
  int32_t first_site;
  int32_t end_of_sites;
  int32_t connect; // void (void), which binds the module to the runtime; none in an executable
};

// Also defines the symbols that objects of this ABI refer to. The empty table makes the bounds exist.
#define DEFINE_MODULE_NOTE(connect_reference)                                                                \
  __asm__(".pushsection " PARTRACE_SITE_SECTION ", \"aR\", @progbits, unique, 1\n"                           \
          ".balign 4\n"                                                                                      \
          ".popsection\n"                                                                                    \
          ".hidden __start_" PARTRACE_SITE_SECTION ", __stop_" PARTRACE_SITE_SECTION "\n"                    \
          ".pushsection .note.partrace, \"a\", @note\n"                                                      \
          ".balign 4\n"                                                                                      \
          ".long 9, 12, 1\n"                                                                                 \
          ".asciz \"" NOTE_NAME "\"\n"                                                                       \
          ".balign 4\n"                                                                                      \
          ".long __start_" PARTRACE_SITE_SECTION " - ., __stop_" PARTRACE_SITE_SECTION " - .\n"              \
          ".long " connect_reference "\n"                                                                    \
          ".popsection");                                                                                    \
  __attribute__((visibility("hidden"))) const char PARTRACE_ABI_SYMBOL = 1, PARTRACE_LINK_SYMBOL = 1

// The executable exports this as `partrace_runtime_v1`.
struct runtime_interface {
  // The address of `__partrace_<name>`, or null.
  void *(*find)(const char *name);
  int64_t (*tls_offset)(void);
  void (*module_loaded)(void);
  void (*module_unloading)(const void *address_inside);
};

static inline int64_t note_tls_offset(const volatile struct partrace_tls *tls) {
  return (const volatile char *)tls - (const char *)__builtin_thread_pointer();
}

#endif
