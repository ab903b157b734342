#include "runtime/hooks/cxx/library.h"

#include "runtime/hooks/hook.h"
#include "runtime/hooks/threads/futex.h"
#include "runtime/process/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#define SHARED_LIBRARY "libstdc++.so.6"

// The handle stays open, so the address stays valid.
static void *find_in(const char *library, const char *symbol) {
  void *handle = *library ? REAL(dlopen)(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  return handle ? dlsym(handle, symbol) : NULL;
}

// Plugins may hold their own copies of the library. After a tail call, the caller's may be unknown.
static void *find_in_copies(const char *symbol, void *caller) {
  struct dl_find_object plugin;
  void *address =
      _dl_find_object(caller, &plugin) == 0 ? find_in(plugin.dlfo_link_map->l_name, symbol) : NULL;
  for (const struct link_map *module = _r_debug.r_map; module && !address; module = module->l_next)
    address = find_in(module->l_name, symbol);
  return address;
}

void *library_lookup(const char *symbol, void **cache, void *caller) {
  int saved_errno = errno;
  void *address = dlsym(RTLD_NEXT, symbol);
  if (!address)
    address = find_in(SHARED_LIBRARY, symbol);
  __atomic_store_n(cache, address, __ATOMIC_RELAXED);
  if (!address)
    address = find_in_copies(symbol, caller);
  errno = saved_errno;
  return address ? address : real_lookup(symbol);
}

bool library_is_shared(void) { return find_in(SHARED_LIBRARY, "_ZSt4cout"); }

static bool add_unless(int *count, int last, int change) {
  int seen = __atomic_load_n(count, __ATOMIC_ACQUIRE);
  while (seen > last && !__atomic_compare_exchange_n(count, &seen, seen + change, true, __ATOMIC_ACQ_REL,
                                                     __ATOMIC_ACQUIRE)) {
  }
  return seen > last;
}

bool library_release_if_shared(int *count, int last) {
  return AS_ONE_WRITE(count, add_unless(count, last, -1));
}
bool library_retain_if_shared(int *count, int last) {
  return AS_ONE_WRITE(count, add_unless(count, last, 1));
}

extern __attribute__((weak, visibility("default"))) void *__cxa_get_globals(void);

bool library_is_static(void) { return modules_is_instrumented((uintptr_t)__cxa_get_globals); }
__attribute__((constructor(101))) static void warn_if_static(void) {
  if (modules_is_instrumented((uintptr_t)__cxa_get_globals))
    hook_unsupported("a statically linked C++ library");
}
