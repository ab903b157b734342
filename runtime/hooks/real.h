// Defining a wrapper, and reaching the function that it hides.
#ifndef PARTRACE_HOOKS_REAL_H
#define PARTRACE_HOOKS_REAL_H

// Weak, so that a program which defines a function of the same name still links.
#define WRAPPER __attribute__((visibility("default"), weak))

// Ends the process if no later library defines `name`. Keeps errno.
void *real_lookup(const char *name);

// The next definition of a declared function, looked up once for each use.
#define REAL(name)                                                                                           \
  (__extension__({                                                                                           \
    static void *real_address;                                                                               \
    void *address = __atomic_load_n(&real_address, __ATOMIC_RELAXED);                                        \
    if (!address)                                                                                            \
      __atomic_store_n(&real_address, address = real_lookup(#name), __ATOMIC_RELAXED);                       \
    (__typeof__(&(name)))address;                                                                            \
  }))

#endif
