// What one worker finds in its share of the ranks. It leaves as parcels, as soon as a part is complete.
#ifndef PARTRACE_PERFORMANCE_SURVEY_H
#define PARTRACE_PERFORMANCE_SURVEY_H

#include "viewer-export/analysis/performance/courier.h"
#include "viewer-export/analysis/performance/delays.h"

// Something that a thread did, which another may have waited for. A time of 0 stands for nothing.
struct deed {
  uint64_t time;
  uint32_t thread;
  uint32_t site;
};

// A call in which a thread may have waited.
struct stay {
  uint64_t begin;
  uint64_t end;
  uint32_t thread;
  uint32_t site;
  enum call_id call;
};

struct process_survey {
  guint live_threads;
  struct tally locks;     // of struct lock_sums
  struct tally addresses; // of struct address_sums
  struct tally wakers;    // the last signal of each condition
  GHashTable *meetings;   // the barriers that some threads have not left; may be null
  struct deed task_end;   // the last one
  uint32_t lock_limit;    // at which the tallies are thinned out
  uint32_t address_limit;
};

// The C++ library puts several levels around a thread's own function.
enum { OUTER_DEPTHS = 8 };

struct thread_survey {
  struct thread_profile profile;
  struct thread_times times;
  struct process_survey *process;
  struct delay *delays; // null if there is none
  uint32_t delay_count;
  uint32_t delay_room;
  bool has_probed;
  bool is_guarded;                    // it holds a lock that it took over from another thread
  struct stay unfinished;             // its last wait that never returned
  uint64_t last_poll_end;             // 0 unless its last state was a call that can poll for messages
  uint32_t outer_sites[OUTER_DEPTHS]; // of the last function that ended at each depth, from 1
  uint32_t creation_site;
  uint32_t last_function; // the site of the last to end, or 0 if it has created a thread since
  uint64_t woken;         // in its last condition wait; 0 if nothing woke it
  struct stay last_stay;  // its last call of synchronisation
  uint32_t last_depth;    // of that call
  struct deed child_end;  // of the last task that it created and another thread ran
  GArray *constructs;     // the state of its open OpenMP regions and tasks, by depth; may be null
};

struct survey {
  struct courier courier;
  const struct model *model;
  struct thread_survey *threads;
  struct process_survey *processes;
  struct tally traffic; // of struct traffic_sums
  bool has_probes;
  const struct process_survey *current; // that of the last state
};

struct traffic_sums {
  struct tally_key key; // sender and receiver
  uint64_t messages;
  uint64_t bytes;
};

void survey_start(struct survey *survey, const struct model *model,
                  void (*take)(void *context, const struct parcel *parcel));
// The context of these is the survey.
void survey_take_state(void *context, const struct model_state *state);
void survey_take_instant(void *context, const struct model_instant *instant);
void survey_take_link(void *context, const struct model_link *link);
void survey_clear(struct survey *survey);

void survey_add_delay(struct survey *survey, uint32_t thread, struct delay delay);
// Adds a delay, and returns true, if another thread did the deed during the stay.
bool survey_blame(struct survey *survey, struct stay stay, struct deed deed, enum wait_cause cause);

static inline struct stay stay_of_call(const struct model_state *call) {
  return (struct stay){call->begin, call->end, call->thread->index, call->site->id, call->call.function->id};
}

// From the begin of the point's call up to the point.
static inline struct stay stay_until(const struct model_point *point, const struct model_filter *filter) {
  return (struct stay){MAX(point->entered, filter->from), point->time, point->thread->index, point->site->id,
                       point->call ? point->call->id : CALL_COUNT};
}

static inline struct deed deed_at(const struct model_point *point) {
  return (struct deed){point->time, point->thread->index, point->site->id};
}

static inline struct deed deed_of_arrival(struct stay stay) {
  return (struct deed){stay.begin, stay.thread, stay.site};
}

#endif
