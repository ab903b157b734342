#include "runtime/hooks/process/recorded_modules.h"

#include "runtime/hooks/hook.h"
#include "runtime/log/cursor.h"
#include "runtime/log/format.h"
#include "runtime/os/system.h"
#include "runtime/process/process.h"

#include <stdlib.h>
#include <string.h>

static struct lock lock;
static struct recorded_module *latest;
static uint32_t loaded_for; // a forked child reads its own log

static void *require(void *memory) {
  if (!memory) {
    os_message("cannot replay: out of memory");
    os_exit(STATUS_BAD_TRACE);
  }
  return memory;
}

static char *copy_text(struct bytes text) {
  return memcpy(require(REAL(calloc)(1, text.size + 1)), text.data, text.size);
}

static void add(struct recorded_module module, uint64_t request) {
  module.earlier = latest;
  module.request = request;
  latest = memcpy(require(REAL(malloc)(sizeof module)), &module, sizeof module);
}

static void add_again(uintptr_t start, uint64_t request) {
  const struct recorded_module *module = latest;
  while (module && module->start != start)
    module = module->earlier;
  if (module)
    add(*module, request);
}

// Each request is logged before and after its call. One that never returned, as when a constructor crashes,
// gave the first module that follows it.
static void load(void) {
  uint64_t open_request = 0;
  uint64_t last_request = 0;
  struct cursor *cursor = cursor_open(LOG_PROCESS_STREAM);
  for (const struct event *event = NULL; (event = cursor_next(cursor));) {
    const struct event_module *module = &event->as.module;
    if (event->kind == EVENT_module) {
      add((struct recorded_module){.start = module->start,
                                   .end = module->end,
                                   .build_hash = hook_hash(module->build_id.data, module->build_id.size),
                                   .path = copy_text(module->path),
                                   .copy = copy_text(module->copy)},
          open_request);
      open_request = 0;
    } else if (event->kind == EVENT_library) {
      bool is_first = event->as.library.request > last_request;
      open_request = is_first ? event->as.library.request : 0;
      last_request = is_first ? open_request : last_request;
      add_again(event->as.library.start, event->as.library.request);
    }
  }
  cursor_close(cursor);
}

static const struct recorded_module *newest(void) {
  lock_acquire(&lock);
  if (loaded_for != process_recorded_pid())
    load();
  loaded_for = process_recorded_pid();
  lock_release(&lock);
  return latest;
}

const struct recorded_module *recorded_modules_find(uint64_t request) {
  const struct recorded_module *module = newest();
  while (module && module->request != request)
    module = module->earlier;
  return module;
}

bool recorded_modules_have(struct bytes build_id) {
  uint64_t hash = hook_hash(build_id.data, build_id.size);
  const struct recorded_module *module = newest();
  while (module && module->build_hash != hash)
    module = module->earlier;
  return module;
}
