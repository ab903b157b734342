// Orders the releases of exceptions that threads share, and of the texts that copies of an exception share.
#include "runtime/hooks/cxx/library.h"

#include <stddef.h>
#include <stdint.h>
#include <unwind.h>

// What precedes a thrown object. std::rethrow_exception makes a dependent one, which holds a reference.
struct exception_header {
  void *primary_object; // of a dependent exception
  void *unused[9];
  struct _Unwind_Exception unwinding;
};

struct counted_exception {
  int references;
  struct exception_header header;
};

#define PRIMARY_CLASS 0x474e5543432b2b00 // "GNUCC++\0"
#define DEPENDENT_CLASS (PRIMARY_CLASS + 1)

static int *references_to(void *thrown) { return &((struct counted_exception *)thrown - 1)->references; }

LIBRARY_WRAPPER(void, release_exception, "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv",
                (void **thrown)) {
  if (!*thrown || !library_release_if_shared(references_to(*thrown), 1))
    HIDDEN(release_exception)(thrown);
}

// Null for another language's or library's exception, and for a cancellation.
static void *thrown_object(struct exception_header *header) {
  if (header && header->unwinding.exception_class == PRIMARY_CLASS)
    return header + 1;
  return header && header->unwinding.exception_class == DEPENDENT_CLASS ? header->primary_object : NULL;
}

// With an extra reference, the library's own release is never the last. An exception that was never shared
// goes without one, since its destructor may throw.
LIBRARY_WRAPPER(void, end_catch, "__cxa_end_catch", (void)) {
  struct exception_header *caught = *LIBRARY(struct exception_header * *(void), "__cxa_get_globals")();
  void *thrown = thrown_object(caught);
  if (thrown && library_retain_if_shared(references_to(thrown), 1)) {
    HIDDEN(end_catch)();
    release_exception(&thrown);
  } else {
    HIDDEN(end_catch)();
  }
}

// std::runtime_error and std::logic_error. The text's count is that of its other owners.
struct error {
  const void *vtable;
  char *text;
};

static int *other_owners(const struct error *error) { return (int *)(error->text - sizeof(int64_t)); }

#define ERROR_CLASS(name, mangled)                                                                           \
  LIBRARY_WRAPPER(void, destroy_##name, mangled "D2Ev", (struct error * error)) {                            \
    if (!library_release_if_shared(other_owners(error), 0))                                                  \
      HIDDEN(destroy_##name)(error);                                                                         \
  }                                                                                                          \
  LIBRARY_ALIAS(destroy_##name, mangled "D2Ev", mangled "D1Ev")                                              \
  LIBRARY_WRAPPER(void *, assign_##name, mangled "aSERKS_", (struct error * error, const void *other)) {     \
    struct error old = *error;                                                                               \
    bool is_retained = library_retain_if_shared(other_owners(&old), 0);                                      \
    HIDDEN(assign_##name)(error, other);                                                                     \
    if (is_retained)                                                                                         \
      destroy_##name(&old);                                                                                  \
    return error;                                                                                            \
  }

ERROR_CLASS(runtime_error, "_ZNSt13runtime_error")
ERROR_CLASS(logic_error, "_ZNSt11logic_error")
