// The line that a user wrote, for a site that may lie in an inlined function of a system header.
#ifndef PARTRACE_TRACE_PLACE_H
#define PARTRACE_TRACE_PLACE_H

#include "runtime/system_headers.h"
#include "viewer-export/trace/trace.h"

// The innermost of the site and the calls that it was inlined into that is the program's own; else the site.
static inline const struct trace_site *place_of(const struct trace_site *site) {
  for (const struct trace_site *outer = site; site->inlined_at && outer; outer = outer->inlined_at)
    if (!system_header_name(outer->file))
      return outer;
  return site;
}

static inline const struct trace_site *place_of_id(const struct trace *trace, uint32_t site) {
  return place_of(trace->sites->pdata[site]);
}

#endif
