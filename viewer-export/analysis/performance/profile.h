// Flat and call-tree profiles. Each thread gets a tree of its own, and these add up in any order.
#ifndef PARTRACE_PERFORMANCE_PROFILE_H
#define PARTRACE_PERFORMANCE_PROFILE_H

#include "viewer-export/analysis/performance/tally.h"
#include "viewer-export/model/model.h"
#include "viewer-export/trace/place.h"

// A function, wrapped call, construct or region. The recorder's stalls are one too, of kind MODEL_TRANSFER.
// Code outside all timed functions has the kind MODEL_LIFE.
struct profile_entry {
  const char *name;
  enum model_state_kind kind;
  // A function's definition, or a construct's place. A wrapped call or a region has one only in the tree.
  const struct trace_site *site;
  uint64_t count;
  uint64_t total; // a recursion counts once, and the recorder's stalls not at all
  uint64_t self;
  uint64_t minimum; // of one call
  uint64_t maximum;
  uint32_t threads;        // that ran it
  uint64_t thread_maximum; // the greatest self time of one of them
  uint32_t slowest_thread; // which that is, by index
  uint32_t depth;          // in the tree, from 0
  bool is_recursive;       // in the tree: it is open further up, and its callees are listed beside it
  bool is_estimate;
};

struct profile_level {
  uint64_t begin;    // tells the open state at this depth from earlier ones
  uint64_t children; // their time so far
  uint64_t stalls;   // the recorder's part of that, at any depth
  uint32_t node;
};

struct thread_profile {
  struct tally nodes;
  struct profile_level *levels; // by depth
  uint32_t level_count;
};

static inline bool profile_takes(const struct model_state *state) {
  return state->kind != MODEL_HOLD && state->kind != MODEL_ASIDE;
}

static inline bool profile_is_recorders(const struct model_state *state) {
  return state->kind == MODEL_TRANSFER ||
         (state->kind == MODEL_CALL && state->call.function->role == ROLE_internal);
}

// The name under which a profile lists the state. It lasts as long as the trace.
const char *profile_name(const struct model_state *state);
// "function", "call", "construct", "region", "recorder" or "outside".
const char *profile_kind_name(enum model_state_kind kind);

// A zeroed profile is empty. Takes the thread's states in order, each with the time that counts for it, and
// returns the part of that which its children do not have.
uint64_t thread_profile_add(struct thread_profile *profile, const struct model_state *state,
                            uint64_t duration, const struct model_filter *filter);
// Asks for a profile that has left the cache all at once, which is faster than missing each node in turn.
void thread_profile_prefetch(const struct thread_profile *profile);
// Appends the profile in a form that any process can give to profile_add_thread, and empties it.
void thread_profile_pack(struct thread_profile *profile, GByteArray *out);
void thread_profile_clear(struct thread_profile *profile);

struct profile;

struct profile *profile_new(const struct trace *trace);
void profile_free(struct profile *profile);
void profile_add_thread(struct profile *profile, uint32_t thread, const uint8_t *packed);

// Both give an array of struct profile_entry. This one is sorted by falling self time.
GArray *profile_list_flat(const struct profile *profile);
// Callers come before their callees, which are sorted by falling total time.
GArray *profile_list_tree(const struct profile *profile);

#endif
