// The patterns of loops and of a model's order. From the loosest binding to the tightest:
//
//   choice   = sequence { "|" sequence }
//   sequence = group { [ "," | ";" | "->" ] group }
//   group    = repeat { "&" repeat }
//   repeat   = item { "*" | "+" | "?" | "{" N "}" | "{" [N] "," [N] "}" }
//   item     = NAME [ "(" [ "any" | "each" ] PEER ")" ] | "(" choice ")" | "{" repeat { [","] repeat } "}"
#ifndef PARTRACE_SPEC_FILE_PATTERN_H
#define PARTRACE_SPEC_FILE_PATTERN_H

#include "viewer-export/spec/file/document.h"

enum { PATTERN_MAX_PARTS = 4096, PATTERN_MAX_DEPTH = 32, PATTERN_MAX_COUNT = 1000000000 };
#define PATTERN_UNBOUNDED G_MAXUINT

enum pattern_kind { PATTERN_EVENT, PATTERN_SEQUENCE, PATTERN_CHOICE, PATTERN_ANY_ORDER, PATTERN_REPEAT };

// What a peer that stands for several means: what its name says, any one of them, or each once.
enum pattern_reach { PATTERN_AS_NAMED, PATTERN_ANY_PEER, PATTERN_EACH_PEER };

struct pattern_part {
  enum pattern_kind kind;
  GPtrArray *parts; // of struct pattern_part
  // The events in it are those from `first_event` up to `end_event` of the pattern's.
  guint first_event;
  guint end_event;
  guint least; // of a repetition
  guint most;
  // Of an event.
  guint name; // its index among the names
  char *peer; // may be null
  size_t peer_offset;
  enum pattern_reach reach;
};

struct pattern {
  const struct spec_node *node;
  const struct pattern_part *root;
  const struct pattern_part *main_loop; // the largest outermost repetition, which counts iterations; or null
  GPtrArray *events;                    // of struct pattern_part, in the order of the text
  GPtrArray *parts;                     // private
};

// `what` is the kind of the names, like "event". Null on failure.
struct pattern *pattern_parse(const struct spec_node *node, const char *what, const char *const *names,
                              GError **error);
void pattern_free(struct pattern *pattern);

#endif
