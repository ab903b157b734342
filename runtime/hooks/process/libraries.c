// dlopen and dlclose. They take turns, since sites are numbered in the order of loading. Replay loads the
// module that the recording got, at the same address, and from the trace if the file has changed.
#include "runtime/hooks/libc/wrapper.h"
#include "runtime/hooks/process/mappings.h"
#include "runtime/hooks/process/recorded_modules.h"
#include "runtime/log/writer.h"
#include "runtime/order/journal.h"
#include "runtime/order/lanes.h"
#include "runtime/process/modules.h"
#include "runtime/process/process.h"
#include "runtime/replay/recording.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

// Each call gets a slot of its own, far below the mappings whose places vary.
#define FIRST_SLOT_DEPTH (256ULL << 30)
#define SLOT_SIZE ((256ULL << 20) + (1 << 20))
enum { SLOTS = 4096, MAX_PLUGS = 512, MAX_ERROR = 1024 };

// The loader lets the kernel choose, and that takes the highest gap. So plug all those above the ceiling.
struct plugs {
  size_t count;
  struct {
    long address;
    size_t size;
  } items[MAX_PLUGS];
};

static void plug_gaps(struct plugs *plugs, uintptr_t ceiling) {
  for (size_t size = 4 * FIRST_SLOT_DEPTH; size >= OS_PAGE_SIZE && plugs->count < MAX_PLUGS;) {
    long address = OS_CALL(mmap, 0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (address < 0) // the address space is limited
      return;
    if ((uintptr_t)address < ceiling) {
      os_unmap((void *)address, size);
      size /= 2;
    } else {
      plugs->items[plugs->count].address = address;
      plugs->items[plugs->count++].size = size;
    }
  }
}

static void pull_plugs(struct plugs *plugs) {
  for (; plugs->count; plugs->count--)
    os_unmap((void *)plugs->items[plugs->count - 1].address, plugs->items[plugs->count - 1].size);
}

static pthread_mutex_t loader = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

struct request {
  uint64_t number;
  const char *path;
  int flags;
  struct plugs plugs;
  char copy_path[PATH_MAX];
};

static const char *replayed_path(struct request *request, const struct recorded_module *module) {
  Dl_info loaded;
  if (dladdr((void *)module->start, &loaded) && (uintptr_t)loaded.dli_fbase == module->start)
    return loaded.dli_fname;
  if (!*module->copy)
    return module->path;
  // `partrace replay` has prepared the rank's libraries, but not those of its children.
  char *path = request->copy_path;
  (void)snprintf(path, PATH_MAX, "%s/" SESSION_LIBRARY_FOLDER "/%s%s", recording.session_folder, module->copy,
                 strrchr(module->path, '/'));
  if (recording.is_child)
    (void)snprintf(path, PATH_MAX, "%s/" TRACE_MODULE_FOLDER "/%s", process_trace_folder(), module->copy);
  return OS_CALL(access, path, F_OK) == 0 ? path : module->path;
}

static void log_request(struct hook *hook, struct event_library event) {
  journal_open(hook->thread);
  writer_append_process(EVENT_library, &event);
  journal_close(hook->thread);
}

// Constructors run under the loader's lock and may wait for other threads. In replay those must not still
// need that lock for a symbol that they had already looked up.
static void follow_all_threads(struct hook *hook) {
  for (uint32_t index = 0; index < lanes_count() && !hook_replaying(); index++)
    hook_follow_lane(hook, lanes_at(index));
}

static void prepare(struct request *request) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_dlopen, NULL, 0))
    return;
  follow_all_threads(&hook);
  hook_end(&hook, NULL, 0);
  modules_scan();
  log_request(&hook, (struct event_library){.request = request->number});
  const struct recorded_module *module = hook_replaying() ? recorded_modules_find(request->number) : NULL;
  if (module)
    request->path = replayed_path(request, module);
  else if (hook_replaying())
    request->flags |= RTLD_NOLOAD;
  // A thread's first allocation maps an arena, which must not land in the slot.
  REAL(free)(REAL(malloc)(1));
  plug_gaps(&request->plugs,
            module ? whole_pages(module->end)
                   : getauxval(AT_BASE) - FIRST_SLOT_DEPTH - request->number % SLOTS * SLOT_SIZE);
  hook_leave(&hook);
}

static uintptr_t start_of(void *handle) {
  struct link_map *map = NULL;
  Dl_info info = {0};
  if (handle && dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) == 0)
    dladdr(map->l_ld, &info);
  return (uintptr_t)info.dli_fbase;
}

static void conclude(struct request *request, void *handle) {
  struct hook hook;
  pull_plugs(&request->plugs);
  if (!hook_enter(&hook, CALL_dlopen_result, NULL, 0))
    return;
  modules_scan();
  uintptr_t start = start_of(handle);
  log_request(&hook, (struct event_library){.request = request->number, .start = start});
  if (hook_end(&hook, NULL, handle != NULL) != (handle != NULL))
    hook_diverge(&hook, "a library", "dlopen fails", REAL(dlerror)());
  hook_leave(&hook);
}

__attribute__((noinline)) static void *open_recorded(const char *path, int flags) {
  static uint64_t requests;
  pthread_mutex_lock(&loader);
  struct request request = {.number = ++requests, .path = path, .flags = flags};
  prepare(&request);
  void *handle = REAL(dlopen)(request.path, request.flags);
  conclude(&request, handle);
  pthread_mutex_unlock(&loader);
  return handle;
}

// The loader searches the paths of whoever its return address belongs to, and the runtime is part of the
// executable. A library that leaves the search to the loader must therefore make the call itself.
WRAPPER void *dlopen(const char *path, int flags) {
  bool is_searched = path && (!strchr(path, '/') || strchr(path, '$'));
  if (path && (!is_searched || modules_is_executable(CALLER)) && wrapper_is_hooked(CALL_dlopen))
    return open_recorded(path, flags);
  __attribute__((musttail)) return REAL(dlopen)(path, flags);
}

WRAPPER int dlclose(void *handle) {
  struct hook hook;
  if (!wrapper_is_hooked(CALL_dlclose))
    return REAL(dlclose)(handle);
  pthread_mutex_lock(&loader);
  if (hook_enter(&hook, CALL_dlclose, NULL, 0)) {
    follow_all_threads(&hook);
    hook_end(&hook, NULL, 0);
    hook_leave(&hook);
  }
  int result = REAL(dlclose)(handle);
  pthread_mutex_unlock(&loader);
  return result;
}

WRAPPER char *dlerror(void) {
  static RUNTIME_TLS char text[MAX_ERROR];
  struct hook hook;
  if (!modules_is_program(CALLER) || !hook_enter(&hook, CALL_dlerror, NULL, 0))
    return REAL(dlerror)();
  const char *error = REAL(dlerror)();
  size_t size = error ? strnlen(error, sizeof text - 1) : 0;
  if (size)
    memcpy(text, error, size);
  size = hook_replaying() ? (size_t)hook_await(&hook) % sizeof text : size;
  hook_end_with_data(&hook, NULL, (int64_t)size, text, size);
  hook_leave(&hook);
  text[size] = '\0';
  return size ? text : NULL;
}
