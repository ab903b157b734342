// A large trace keeps its index in its folder, so that it is built once. The file holds the blocks, then a
// GVariant with all that an index keeps in memory, then that variant's offset.
#ifndef PARTRACE_VIEWER_STORED_H
#define PARTRACE_VIEWER_STORED_H

#include "viewer-export/viewer/index/index.h"

// `edition` names whatever else shaped the index, such as overlays.
// Null unless the trace has an index of that edition, which this release made from these very events.
struct index *stored_index_load(const struct trace *trace, const char *edition);

// Null if the folder cannot be written, or another viewer is at it.
struct blocks *stored_index_draft(const struct trace *trace);
// For an index whose blocks are that draft.
void stored_index_publish(struct index *index, const char *edition);
void stored_index_discard(const struct trace *trace);

#endif
