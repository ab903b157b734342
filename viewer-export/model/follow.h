// Reads a running job's trace piece by piece, as trace/growth.h extends it. Ranks are read one after another,
// so an arrow may lack where its two ends were logged during one look at the trace.
#ifndef PARTRACE_MODEL_FOLLOW_H
#define PARTRACE_MODEL_FOLLOW_H

#include "viewer-export/model/model.h"

struct follower;

// The sink must take any order, and have no workers.
struct follower *follow_start(struct model *model, const struct model_sink *sink);
// Emits what the events that are new since the last call complete.
bool follow_read(struct follower *follower, GError **error);
// Emits the states that are open, innermost first, as unfinished and without closing them. The life of a
// thread that has ended comes too, each time.
void follow_peek(const struct follower *follower);
// Emits the open states a last time.
void follow_finish(struct follower *follower);

#endif
