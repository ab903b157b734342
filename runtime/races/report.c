#include "runtime/races/report.h"

#include "runtime/log/definitions.h"
#include "runtime/log/format.h"
#include "runtime/os/system.h"
#include "runtime/races/checker.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

enum { LONGEST_TEXT = 2048, KNOWN_TEXTS = 1021 };

struct race_report *report;
struct lock report_lock;

bool report_open(const char *session_folder, uint32_t rank) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/" SESSION_RACES_FILE, session_folder, rank);
  int descriptor = os_open(path, O_RDWR);
  if (descriptor < 0)
    return false;
  report = os_map_file(descriptor, 0, sizeof *report, true);
  OS_CALL(close, descriptor);
  if (!report)
    return false;
  report->has_started = true;
  // Offset 0 is the empty text.
  report->text_size += !report->text_size;
  return true;
}

void report_failure(const char *reason) {
  memcpy(report->failure, reason, strnlen(reason, sizeof report->failure - 1));
  os_exit(STATUS_BAD_TRACE);
}

void report_done(void) {
  if (!report->may_end_early)
    return;
  report->has_ended_early = true;
  os_exit(STATUS_BAD_TRACE);
}

uint32_t report_text(const char *text) {
  static struct {
    const char *text;
    uint32_t offset;
  } known[KNOWN_TEXTS];
  size_t index = (uintptr_t)text % KNOWN_TEXTS;
  if (known[index].text == text)
    return known[index].offset;
  size_t length = text ? strnlen(text, LONGEST_TEXT) : 0;
  if (!length || report->text_size + length >= RACE_TEXT_SIZE)
    return 0;
  known[index].text = text;
  known[index].offset = report->text_size;
  memcpy(report->texts + report->text_size, text, length);
  report->text_size += length + 1;
  return known[index].offset;
}

void report_source(struct race_source *source, const struct partrace_site *site) {
  source->count = 0;
  // Its library may have been unloaded.
  for (site = definitions_site_number(site) ? site : NULL; site; site = site_reference(&site->inlined_at)) {
    source->count -= source->count == RACE_MOST_INLINED;
    source->lines[source->count++] =
        (struct race_line){report_text(site_reference(&site->file)),
                           report_text(site_reference(&site->function)), site->line, site->column};
  }
}

static const struct partrace_site *site_of(const struct record *record) {
  return (const struct partrace_site *)(uintptr_t)record->access.site;
}

static uint64_t hash_lines(const struct record *record) {
  uint64_t hash = record->access.flags & RACE_IS_LOAN;
  for (const struct partrace_site *site = definitions_site_number(site_of(record)) ? site_of(record) : NULL;
       site; site = site_reference(&site->inlined_at)) {
    hash = (hash + (uintptr_t)site_reference(&site->file) + ((uint64_t)site->line << 40)) * HASH_FACTOR;
    hash ^= hash >> 29;
  }
  return hash;
}

static void add_race(const struct conflict *conflict, uint64_t key) {
  struct race *race = &report->races[report->count];
  race->key = key;
  race->address = conflict->address;
  race->distance = conflict->distance;
  for (int side = 0; side < 2; side++) {
    const struct record *record = &conflict->records[side];
    struct race_access *access = &race->accesses[side];
    access->site = definitions_site_number(site_of(record));
    access->lane = checker_lane_of_slot[record->slot];
    access->epoch = record->epoch;
    access->flags = record->access.flags;
    report_source(&access->moment.source, site_of(record));
  }
  report->count++;
}

static bool is_known(uint64_t key) {
  for (uint32_t index = 0; index < report->count; index++)
    if (report->races[index].key == key)
      return true;
  return false;
}

void report_conflict(void *untyped) {
  const struct conflict *conflict = untyped;
  uint64_t key = hash_lines(&conflict->records[0]) + hash_lines(&conflict->records[1]);
  if (report->has_more || is_known(key))
    return;
  lock_acquire(&report_lock);
  if (report->count == RACE_MOST_RACES)
    report->has_more = true;
  else if (!is_known(key))
    add_race(conflict, key);
  lock_release(&report_lock);
}
