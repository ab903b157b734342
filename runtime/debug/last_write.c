#include "runtime/debug/last_write.h"

#include "runtime/debug/observer.h"
#include "runtime/debug/steering.h"
#include "runtime/debug/writes.h"
#include "runtime/log/definitions.h"
#include "runtime/os/lock.h"
#include "runtime/os/segment.h"

#include <sys/uio.h>

// Writes to different lines of the watch are not ordered.
static struct lock lock;
static const struct thread *unfinished_writer;
static bool is_past_the_question;

static bool holds_seen_value(const struct session_watch *watch) {
  uint8_t value[SESSION_WATCH_SIZE] = {0};
  struct iovec local = {value, watch->size};
  struct iovec watched = {(void *)watch->address, watch->size};
  if (OS_CALL(process_vm_readv, OS_CALL(gettid), &local, 1, &watched, 1) != (long)watch->size)
    return false;
  size_t same = 0;
  while (same < watch->size && value[same] == watch->seen_value[same])
    same++;
  return same == watch->size;
}

static void copy_text(char *destination, size_t size, const char *text) {
  size_t length = 0;
  for (; text && text[length] && length + 1 < size; length++)
    destination[length] = text[length];
  destination[length] = '\0';
}

static void report_write(const struct thread *self, const struct partrace_site *site) {
  struct session_write *write = &steering->report.last_write;
  write->count++;
  write->thread = self->id;
  write->events = steering->report.lanes[self->lane].events;
  write->line = site ? site->line : 0;
  write->left_seen_value = true;
  copy_text(write->file, sizeof write->file, site ? site_reference(&site->file) : NULL);
  copy_text(write->function, sizeof write->function, site ? site_reference(&site->function) : NULL);
  unfinished_writer = self;
  __partrace_tls.limit = 0;
}

// A debugger cannot read the tick of a thread in compiled code. Beyond the position that it is sure of,
// writes count only until the memory holds what the debugger saw.
static void note_write(struct thread *self, uint64_t tick, const struct write_search *search) {
  if (!search->is_found)
    return;
  lock_acquire(&lock);
  bool is_certain = tick <= steering->orders.lanes[self->lane].certain_position;
  if (!is_certain && holds_seen_value(&steering->orders.watch))
    is_past_the_question = true;
  if (is_certain || !is_past_the_question)
    report_write(self, search->site);
  lock_release(&lock);
}

static struct write_search search_for_watch(void) {
  return (struct write_search){.address = steering->orders.watch.address,
                               .size = steering->orders.watch.size};
}

static void on_access(struct thread *self, uint64_t tick, const struct partrace_site *site,
                      const struct partrace_range *ranges, size_t count) {
  struct write_search search = search_for_watch();
  writes_search_ranges(&search, site, ranges, count);
  note_write(self, tick, &search);
}

static void on_strip(struct thread *self, uint64_t tick, const struct partrace_strip *strip) {
  struct write_search search = search_for_watch();
  writes_search_strip(&search, strip);
  note_write(self, tick, &search);
}

static void on_park(struct thread *self) {
  lock_acquire(&lock);
  if (unfinished_writer == self) {
    steering->report.last_write.left_seen_value =
        is_past_the_question || holds_seen_value(&steering->orders.watch);
    unfinished_writer = NULL;
  }
  lock_release(&lock);
}

bool last_write_start(void) {
  static struct observer watcher = {.on_access = on_access, .on_strip = on_strip, .on_park = on_park};
  const struct session_watch *watch = &steering->orders.watch;
  uint8_t *map = os_map(PARTRACE_MAP_SIZE);
  if (!map)
    return false;
  memset(map, EVERY_PERMISSION, PARTRACE_MAP_LINES);
  // An access that starts in the line before may reach into the watch.
  for (uintptr_t line = watch->address / PARTRACE_LINE_SIZE - 1;
       line != (watch->address + watch->size - 1) / PARTRACE_LINE_SIZE + 1; line++)
    map[line % PARTRACE_MAP_LINES] = PARTRACE_MAY_READ | PARTRACE_MAY_READ_SPAN;
  watcher.map = map;
  observer = &watcher;
  return true;
}
