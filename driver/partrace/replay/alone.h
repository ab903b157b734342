// Replaying one rank alone. In place of an MPI job it has its payload: all that MPI gave it, which a
// recording or a full replay has stored in the trace.
#ifndef PARTRACE_DRIVER_REPLAY_ALONE_H
#define PARTRACE_DRIVER_REPLAY_ALONE_H

#include "driver/partrace/replay/session.h"
#include "viewer-export/trace/selection.h"

#define ALONE_STORE_OPTION "store-payload"

// Makes the payloads that `ranks` lack by one full replay, whose output is dropped, or exits with the reason.
// A null `ranks` stands for all, a null `launcher` for mpirun.
void alone_prepare(const struct trace *trace, const struct selection *ranks, const char *launcher,
                   bool is_forced);

// Before a full replay: has it store the payloads of `ranks`, the text of ALONE_STORE_OPTION.
void alone_request_payloads(const struct session *session, const char *ranks);
// After it, if it came to its end without diverging: adds them to the trace.
void alone_keep_payloads(const struct session *session);

// Before launching `rank` by itself, after alone_prepare.
void alone_select(const struct session *session, uint32_t rank);

#endif
