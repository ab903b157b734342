// The checks of a spec file's sections. Each adds findings, and returns false if it sets `error`.
#ifndef PARTRACE_SPEC_RUN_CHECKS_H
#define PARTRACE_SPEC_RUN_CHECKS_H

#include "viewer-export/spec/run/course.h"

// All of them, and whether the file matches anything.
bool run_check(const struct run *run, struct findings *findings, GError **error);

// These set `has_matched` if the trace has something that they test.
bool check_traffic(const struct run *run, struct findings *findings, bool *has_matched, GError **error);
bool check_rules(const struct run *run, struct findings *findings, bool *has_matched, GError **error);
// The run may be bare.
bool check_order(const struct run *run, struct findings *findings, bool *has_matched, GError **error);

// The courses of all loops that can be followed. Why others cannot goes to `findings`. Null on failure.
GPtrArray *run_follow_loops(const struct run *run, struct findings *findings, GError **error);

// Adds a finding about a place in the file, which is its location.
struct finding *findings_add_about(struct findings *findings, enum finding_kind kind, enum severity severity,
                                   const struct spec_node *node, const char *format, ...) G_GNUC_PRINTF(5, 6);

#endif
