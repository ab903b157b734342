// The labels that a search, a source line or a row of the profile stands for.
#ifndef PARTRACE_VIEWER_MATCH_H
#define PARTRACE_VIEWER_MATCH_H

#include "viewer-export/viewer/server/request.h"

struct match {
  // As sets of record_label_bit: those that stand for some matching label, and for no other.
  uint64_t possible;
  uint64_t certain;
  guint label_count;
  bool by_label[];
};

// Null if the request has none of the parameters. The caller frees it with g_free.
struct match *match_parse(struct request *request);

static inline bool match_has(const struct match *match, const struct record *record) {
  return record->is_digest ? record->labels & match->certain
                           : record->label < match->label_count && match->by_label[record->label];
}

#endif
