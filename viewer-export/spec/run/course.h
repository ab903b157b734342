// How one rank or thread fares against a pattern.
#ifndef PARTRACE_SPEC_RUN_COURSE_H
#define PARTRACE_SPEC_RUN_COURSE_H

#include "viewer-export/spec/matcher.h"
#include "viewer-export/spec/run/run.h"

struct iteration {
  const struct occurrence *first;
  uint64_t end;
};

struct departure {
  const struct occurrence *at; // what was found; if the events end, the last one, or null
  bool is_end;
  uint64_t time;
  char *when; // like " in iteration 3"; may be empty
  char *expected;
  char *found;
  const struct course *cause; // an earlier departure that happened before it; may be null
};

struct course {
  const struct spec_node *name;      // of its loop
  struct party who;                  // whose thread is -1 for a whole rank
  int position;                      // in the topology, or negative
  const struct model_thread *thread; // its first; null if it left no log
  GArray *iterations;                // of struct iteration
  const struct occurrence *last;     // that fitted
  struct departure *departure;       // null if there is none
  bool is_cut_short;                 // its log ends early, where the pattern may not
  struct matcher *matcher;           // null once it has ended
  const struct pattern *pattern;     // null before its first event
};

// An empty array of pointers to them.
GPtrArray *courses_new(void);
// Takes the matcher over.
struct course *course_add(GPtrArray *courses, const struct run *run, const struct spec_node *name,
                          struct party who, struct matcher *matcher);
// Like "rank 2". The caller frees it.
char *course_name(const struct run *run, const struct course *course);

// Unless it fits, the caller ends the course. Sets `error` if the pattern is too ambiguous.
enum matcher_outcome course_step(struct course *course, const struct pattern *pattern,
                                 const struct occurrence *occurrence, matcher_test *test, void *context,
                                 GError **error);
// These end it. `names` are the pattern's, and `found` is taken over.
void course_depart(struct course *course, const struct run *run, const char *const *names,
                   const struct occurrence *at, char *found);
void course_finish(struct course *course, const struct run *run, const char *const *names);

// A finding whose message says that it "departs from " `what`.
struct finding *course_describe(const struct course *course, const struct run *run, enum finding_kind kind,
                                const char *what);

// Adds a course for each rank or thread that the loop is for, or for each of `positions` if that is not null.
bool loop_follow(const struct run *run, const struct loop *loop, const GArray *positions, GPtrArray *courses,
                 GError **error);
// Sorts departed courses by time, and sets their causes.
bool departures_order(const struct run *run, GPtrArray *departed, GError **error);

#endif
