// The label of each of a model's items, and what else the item's record keeps of it.
#ifndef PARTRACE_VIEWER_LABELLING_H
#define PARTRACE_VIEWER_LABELLING_H

#include "viewer-export/model/model.h"
#include "viewer-export/viewer/index/index.h"

// These fill in all of the record but its times and a link's source.
struct label *labelling_state(struct index *index, const struct model_state *state, struct record *record);
struct label *labelling_instant(struct index *index, const struct model_instant *instant,
                                struct record *record);
struct label *labelling_link(struct index *index, const struct model_link *link, struct record *record);

#endif
