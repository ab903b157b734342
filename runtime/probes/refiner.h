// Times more functions in a replay; log/refinement.h says for whom. No tick moves, so the order cannot
// change.
//
// Each thread reads its recorded events a second time. A call whose entry is the next of them was timed in
// the recording, and like every replayed event it is an anchor: the driver knows its true time.
#ifndef PARTRACE_PROBES_REFINER_H
#define PARTRACE_PROBES_REFINER_H

#include "runtime/order/thread.h"

struct refinement_request;

// Null unless this replay is to add calls.
extern RUNTIME_DATA struct refinement_request *refiner_request;

void refiner_open(const char *session_folder, uint32_t rank);
// The process has come to its end.
void refiner_finish(void);

// The rest is only for a replay with a request, and acts on the calling thread.
void refiner_start_thread(const struct thread *self);
void refiner_end_thread(void);

// ENTER and LEAVE of abi.h.
void refiner_enter(const struct partrace_site *function, uint64_t frame);
void refiner_leave(uint64_t frame);
// The thread has replayed this many events.
void refiner_pass_events(uint64_t count);

// These bracket a wait that only the replay makes. Any replay may call them.
void refiner_stop_clock(void);
void refiner_start_clock(void);

#endif
