#include "runtime/log/definitions.h"

#include "runtime/log/writer.h"
#include "runtime/os/lock.h"
#include "runtime/os/mode.h"

enum { MAX_SITE_TABLES = 4096 };

struct site_table {
  const struct partrace_site *first;
  _Atomic size_t count; // 0 once the module is unloaded
  uint64_t first_number;
  _Atomic bool *is_defined;
};

static struct site_table tables[MAX_SITE_TABLES];
static _Atomic size_t table_count;
// Keeps each definition from being written twice, and a module from going while its sites are visited.
static struct lock lock;

void definitions_describe_events(void) {
  for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
    const struct event_description *event = event_describe(kind);
    writer_append_process(EVENT_describe_event,
                          &(struct event_describe_event){.kind = kind,
                                                         .name = text_of(event->name),
                                                         .description = text_of(event->description)});
    for (const struct field_description *field = event->fields; field != event->fields + event->field_count;
         field++)
      writer_append_process(EVENT_describe_field,
                            &(struct event_describe_field){.kind = kind,
                                                           .type = field->type,
                                                           .name = text_of(field->name),
                                                           .description = text_of(field->description)});
  }
}

static _Atomic bool is_described[CALL_COUNT];

void definitions_forget(void) {
  memset((void *)is_described, 0, sizeof is_described);
  for (struct site_table *table = tables; table != tables + table_count; table++) {
    for (size_t i = 0; i < table->count; i++) {
      if (!table->is_defined[i])
        continue;
      table->is_defined[i] = false;
      if (table->first[i].kind == PARTRACE_SITE_FUNCTION)
        ((struct partrace_timing *)site_reference(&table->first[i].timing))->site_number = 0;
    }
  }
}

void definitions_describe_call(enum call_id call) {
  if (is_described[call])
    return;
  const struct call_description *description = &call_descriptions[call];
  lock_acquire(&lock);
  if (!is_described[call])
    writer_append_process(EVENT_describe_call,
                          &(struct event_describe_call){.call = call,
                                                        .name = text_of(description->name),
                                                        .role = text_of(role_names[description->role])});
  is_described[call] = true;
  lock_release(&lock);
}

void definitions_add_sites(const struct partrace_site *first, const struct partrace_site *end) {
  static uint64_t next_number = 1;
  size_t count = (size_t)(end - first);
  _Atomic bool *is_defined = table_count < MAX_SITE_TABLES ? os_map(count + 1) : NULL;
  if (!is_defined) {
    writer_stop("no room for the sites of another module (at most %d are loaded in a run)", MAX_SITE_TABLES);
    return;
  }
  tables[table_count] = (struct site_table){first, count, next_number, is_defined};
  next_number += count;
  table_count++;
}

void definitions_remove_sites(const struct partrace_site *first) {
  lock_acquire(&lock);
  for (struct site_table *table = tables; table != tables + table_count; table++)
    if (table->first == first)
      table->count = 0;
  lock_release(&lock);
}

void definitions_for_each_function(void (*visit)(const struct partrace_site *function)) {
  lock_acquire(&lock);
  for (const struct site_table *table = tables; table != tables + table_count; table++)
    for (size_t i = 0; i < table->count; i++)
      if (table->first[i].kind == PARTRACE_SITE_FUNCTION)
        visit(&table->first[i]);
  lock_release(&lock);
}

// Outer calls first, so that a definition refers only to earlier ones.
static void define(const struct site_table *table, const struct partrace_site *innermost) {
  while (!table->is_defined[innermost - table->first]) {
    const struct partrace_site *site = innermost;
    const struct partrace_site *caller = NULL;
    while ((caller = site_reference(&site->inlined_at)) && !table->is_defined[caller - table->first])
      site = caller;
    struct event_site event = {.site = table->first_number + (uint64_t)(site - table->first),
                               .file = site_text(&site->file),
                               .line = site->line,
                               .column = site->column,
                               .function = site_text(&site->function),
                               .inlined_at =
                                   caller ? table->first_number + (uint64_t)(caller - table->first) : 0,
                               .kind = site->kind};
    writer_append_process(EVENT_site, &event);
    table->is_defined[site - table->first] = true;
  }
}

uint64_t definitions_site_number(const struct partrace_site *site) {
  for (const struct site_table *table = tables, *end = tables + table_count; table != end; table++) {
    size_t index = ((uintptr_t)site - (uintptr_t)table->first) / sizeof *site;
    if (index >= table->count)
      continue;
    if (!table->is_defined[index] && mode_get() == MODE_RECORD) {
      lock_acquire(&lock);
      define(table, site);
      lock_release(&lock);
    }
    return table->first_number + index;
  }
  return 0;
}

const struct partrace_site *definitions_site(uint64_t number) {
  for (const struct site_table *table = tables; table != tables + table_count; table++)
    if (number - table->first_number < table->count)
      return table->first + (number - table->first_number);
  return NULL;
}
