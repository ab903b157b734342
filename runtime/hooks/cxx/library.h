// Wrapping the C++ library, which a program need not have. The wrappers of this folder know its symbols and
// the layout of some objects, both of which libstdc++'s ABI fixes.
#ifndef PARTRACE_HOOKS_CXX_LIBRARY_H
#define PARTRACE_HOOKS_CXX_LIBRARY_H

#include "runtime/hooks/real.h"

#include <stdbool.h>

// The library's definition of a symbol, even if a plugin loaded it privately. Ends the process if there is
// none. Fills in `*cache` if every caller would get the same answer.
void *library_lookup(const char *symbol, void **cache, void *caller);

// Whether the whole of libstdc++ is loaded, and not just some parts from its archive.
bool library_is_shared(void);

// A pointer to what the library calls `symbol`.
#define LIBRARY(type, symbol)                                                                                \
  (__extension__({                                                                                           \
    static void *cache;                                                                                      \
    void *known = __atomic_load_n(&cache, __ATOMIC_RELAXED);                                                 \
    (__typeof__(type) *)(known ? known : library_lookup(symbol, &cache, __builtin_return_address(0)));       \
  }))

// Defines `symbol` under a C name. Its body reaches the library's definition as HIDDEN(name).
#define LIBRARY_WRAPPER(type, name, symbol, parameters)                                                      \
  static const char name##_symbol[] = symbol;                                                                \
  WRAPPER type name parameters __asm__(symbol);                                                              \
  type name parameters
#define HIDDEN(name) LIBRARY(name, name##_symbol)

// A constructor's or destructor's second symbol.
#define LIBRARY_ALIAS(name, symbol, other_symbol)                                                            \
  WRAPPER __typeof__(name) name##_alias __asm__(other_symbol) __attribute__((alias(symbol)));

// The last reference to go frees an object, so the order of releases decides which thread does. This releases
// one, in recorded order, unless it is the last: then `*count` is `last`, and the library may do the rest.
// Taking a reference needs no order, since the taker already holds one.
bool library_release_if_shared(int *count, int last);
// Takes an extra reference unless the caller's is the last, for a call in which the library releases one.
bool library_retain_if_shared(int *count, int last);

#endif
