// What other events refer to, written to the process stream at first use: event kinds, calls and sites.
#ifndef PARTRACE_LOG_DEFINITIONS_H
#define PARTRACE_LOG_DEFINITIONS_H

#include "runtime/abi.h"
#include "runtime/log/calls.h"
#include "runtime/log/events.h"
#include "runtime/log/format.h"

#include <string.h>

static inline struct bytes text_of(const char *text) { return (struct bytes){text, strlen(text)}; }

static inline const void *site_reference(const int32_t *field) {
  return *field ? (const char *)field + *field : NULL;
}

static inline struct bytes site_text(const int32_t *field) {
  const char *text = site_reference(field);
  return (struct bytes){text, text ? strnlen(text, LOG_MAX_BYTES) : 0};
}

void definitions_describe_events(void);
void definitions_describe_call(enum call_id call);
// In a forked child, whose log must define calls and sites again.
void definitions_forget(void);

// Sites are numbered in the order in which their modules load. One thread adds or removes at a time.
void definitions_add_sites(const struct partrace_site *first, const struct partrace_site *end);
void definitions_remove_sites(const struct partrace_site *first);
// Any thread may call this; `visit` must define nothing.
void definitions_for_each_function(void (*visit)(const struct partrace_site *function));

// The site's number, or 0; while recording, this defines it.
uint64_t definitions_site_number(const struct partrace_site *site);
const struct partrace_site *definitions_site(uint64_t number);

#endif
