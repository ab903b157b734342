// The sites and calls that a process stream defines; trace_find_site and trace_find_call look them up.
#ifndef PARTRACE_TRACE_DEFINITIONS_H
#define PARTRACE_TRACE_DEFINITIONS_H

#include "viewer-export/trace/store.h"

// Makes the trace's tables of sites, with the unknown site in them.
void definitions_start(struct trace *trace);
void definitions_add_call(const struct trace_event *event);

// A site may come before the one that it was inlined at, so sites are collected first and linked at the end.
GHashTable *definitions_new_pending_sites(void);
void definitions_add_site(GHashTable *pending, const struct trace_event *event);
bool definitions_link_sites(const struct trace_process *process, GHashTable *pending, GError **error);

#endif
