// Follows a pattern through a series of events, one at a time and never going back. It holds what may remain
// of the pattern (its partial derivatives), so a step's cost does not depend on the events before it.
#ifndef PARTRACE_SPEC_MATCHER_H
#define PARTRACE_SPEC_MATCHER_H

#include "viewer-export/spec/file/pattern.h"

// How many ways to read the events so far it keeps.
enum { MATCHER_MAX_READINGS = 4096 };

enum { MATCHER_ANY_PEER = -1, MATCHER_NO_PEER = -2 };

// An event of the pattern, and the one peer that it is for, or else one of the above.
struct matcher_item {
  const struct pattern_part *event;
  int peer;
};

// What an event of the pattern stands for in one process.
struct matcher_binding {
  bool is_optional;
  const GArray *each; // of int: it happens once for each of these peers, in any order; may be null
  // With `each`, it may also happen once more for all of these, and so many times with no peer.
  const GArray *again;
  guint missing;
};

typedef bool matcher_test(void *context, struct matcher_item item);

enum matcher_outcome { MATCHER_FITS, MATCHER_DEPARTS, MATCHER_TOO_AMBIGUOUS };

struct matcher;

// There is a binding for each of the pattern's events, or `bindings` is null.
struct matcher *matcher_new(const struct pattern *pattern, const struct matcher_binding *bindings);
void matcher_free(struct matcher *matcher);

// `test` says whether the next event is the item. Unless it fits, the matcher stays as it is.
enum matcher_outcome matcher_step(struct matcher *matcher, matcher_test *test, void *context);
bool matcher_may_end(const struct matcher *matcher);
// How many iterations of the main loop have begun, and whether the last event was part of one.
guint64 matcher_iterations(const struct matcher *matcher);
bool matcher_is_in_loop(const struct matcher *matcher);
// The items that may come next, without repeats. `begins_iteration` tells whether some of them would begin an
// iteration while none would continue one. The caller frees the array.
GArray *matcher_expect(struct matcher *matcher, bool *begins_iteration);

#endif
