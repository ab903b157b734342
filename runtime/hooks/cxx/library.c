#include "runtime/hooks/cxx/library.h"

#include "runtime/hooks/hook.h"
#include "runtime/hooks/threads/futex.h"
#include "runtime/process/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

// The handle stays open, so the address stays valid.
static void *find_in(const char *library, const char *symbol) {
  void *handle = REAL(dlopen)(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle ? dlsym(handle, symbol) : NULL;
}

void *library_lookup(const char *symbol, void **cache, void *caller) {
  int saved_errno = errno;
  void *address = dlsym(RTLD_NEXT, symbol);
  if (!address)
    address = find_in("libstdc++.so.6", symbol);
  __atomic_store_n(cache, address, __ATOMIC_RELAXED);
  // A plugin may hold its own copy of the library.
  struct dl_find_object plugin;
  if (!address && _dl_find_object(caller, &plugin) == 0 && *plugin.dlfo_link_map->l_name)
    address = find_in(plugin.dlfo_link_map->l_name, symbol);
  errno = saved_errno;
  return address ? address : real_lookup(symbol);
}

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
  if (library_is_static())
    hook_unsupported("a statically linked C++ library");
}
