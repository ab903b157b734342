// Brings together the members of a collective call, and the two ends of a named link. Each has its home at
// some process, which need not take part.
#ifndef PARTRACE_MODEL_MEETINGS_H
#define PARTRACE_MODEL_MEETINGS_H

#include "viewer-export/model/emit.h"
#include "viewer-export/model/mail.h"

// Members and ends that may wait for the others, over all processes.
enum { MEETINGS_MAX_WAITING = 1 << 20 };

struct meetings;

uint32_t meetings_find_home(const struct model *model, uint64_t key, uint64_t instance);

struct meetings *meetings_new(struct emitter *emitter);
void meetings_deliver(struct meetings *meetings, const struct mail *mail);
// Emits the collectives that some members never finished.
void meetings_finish(struct meetings *meetings);

#endif
