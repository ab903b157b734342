// Follows which OpenMP regions each thread is in, to say whom a barrier lacks. waits.h gives the protocol.
#ifndef PARTRACE_ANALYSIS_TEAMS_H
#define PARTRACE_ANALYSIS_TEAMS_H

#include "viewer-export/analysis/open_call.h"

struct teams;

struct teams *teams_new(void);
void teams_free(struct teams *teams);

void teams_begin(struct teams *teams, const struct open_call *call);
void teams_end(struct teams *teams, const struct open_call *call, int64_t result);
void teams_forget_thread(struct teams *teams, const struct trace_thread *thread);
void teams_explain(const struct teams *teams, const struct open_call *call, struct account *account);

#endif
