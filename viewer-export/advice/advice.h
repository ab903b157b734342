// Applies rules to a trace.
#ifndef PARTRACE_ADVICE_ADVICE_H
#define PARTRACE_ADVICE_ADVICE_H

#include "viewer-export/advice/rules.h"
#include "viewer-export/model/model.h"

#include <json-c/json.h>

enum { ADVICE_ROWS_PER_RULE = 3, ADVICE_SECONDS_PER_RULE = 10 };

// Texts are UTF-8.
struct advice {
  char *rule;
  double score;                   // 100 is a failure; for lost time, it is about the percentage
  char *parts[ADVICE_PART_COUNT]; // null where the rule is silent
  char *event;                    // RANK.THREAD:INDEX to look at; may be null
  int64_t start;                  // the moment to look at; -1 for none
};

// Of struct advice, by falling score. Commands name the trace as `trace_name`. A wrong rule is a SPEC_ERROR.
GArray *advice_find(struct model *model, const struct rules *rules, const char *trace_name, GError **error);
// The array that `partrace advise --json` prints. The caller frees it.
json_object *advice_to_json(const GArray *list);

#endif
