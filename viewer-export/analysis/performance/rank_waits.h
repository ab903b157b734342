// The delays that MPI's messages and collectives cause.
#ifndef PARTRACE_PERFORMANCE_RANK_WAITS_H
#define PARTRACE_PERFORMANCE_RANK_WAITS_H

#include "viewer-export/analysis/performance/survey.h"

void rank_waits_take_probe(struct survey *survey, struct stay stay);
void rank_waits_take_message(struct survey *survey, const struct model_link *message);
// The context is the survey.
void rank_waits_take_collective(void *context, const struct model_collective *collective);

// Treats MPI_Finalize as a collective, in the leader, once it has the times of all threads.
void rank_waits_add_finalize(struct performance *performance);

#endif
