// A consistent state of a recorded job, which grows: how far each lane has come, with all that this needs.
#ifndef PARTRACE_DRIVER_REPLAY_CUT_H
#define PARTRACE_DRIVER_REPLAY_CUT_H

#include "viewer-export/trace/trace.h"

struct cut;

// The state before any event. This reads the whole trace.
struct cut *cut_new(const struct trace *trace);
// Goes back to that state.
void cut_clear(struct cut *cut);
uint64_t cut_position(const struct cut *cut, uint32_t rank, uint32_t lane);

void cut_reach(struct cut *cut, uint32_t rank, uint32_t lane, uint64_t position);
// Adds the thread's first `count` events.
void cut_include_events(struct cut *cut, const struct trace_thread *thread, uint64_t count);

// A thread that has replayed `events` events is in a call. Whether the cut has it go on from there.
bool cut_needs_more(const struct cut *cut, const struct trace_thread *thread, uint64_t events);

// What a library's call may wait for, from the likely to the desperate.
enum cut_guess {
  CUT_GUESS_PARTNERS, // the receive of a send, or the other members of a collective operation
  CUT_GUESS_UNKNOWN,  // if the trace shows no cause for the call: all that happened before it returned
  CUT_GUESS_ANYTHING, // the same for any call
};
// Such a thread is blocked. Returns whether the guess has added anything.
bool cut_unblock(struct cut *cut, const struct trace_thread *thread, uint64_t events, enum cut_guess guess);

#endif
