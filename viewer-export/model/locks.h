// Follows one process's locks and semaphores, and emits holds and hand-overs. Calls must come in order of
// time.
#ifndef PARTRACE_MODEL_LOCKS_H
#define PARTRACE_MODEL_LOCKS_H

#include "viewer-export/model/emit.h"

// Nothing says that a lock is gone, so only this many releases wait for their next acquisition: in all, and
// at least in each process.
enum { LOCKS_MAX_RELEASES = 1 << 17, LOCKS_LEAST_RELEASES = 1 << 11 };

struct locks;

struct locks *locks_new(struct emitter *emitter);
void locks_free(struct locks *locks);

// A point lies just inside its call: a hold begins 1 ns after it, and ends at the releasing call's begin.
void locks_acquire(struct locks *locks, uint64_t object, bool is_shared, struct model_point point);
bool locks_is_held_by(const struct locks *locks, uint64_t object, const struct model_thread *thread);
// Ends the thread's own hold, or else another thread's.
void locks_release(struct locks *locks, uint64_t object, struct model_point point);
// Ends the thread's holds as unfinished.
void locks_abandon(struct locks *locks, const struct model_thread *thread, uint64_t time);
// Emits them so, without ending them.
void locks_peek(const struct locks *locks, const struct model_thread *thread, uint64_t time);

void locks_post(struct locks *locks, uint64_t semaphore, struct model_point point);
// Takes the oldest post, if there is one.
void locks_take(struct locks *locks, uint64_t semaphore, struct model_point point);

#endif
