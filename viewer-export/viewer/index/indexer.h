// The sink that turns a model's items into an index's records.
#ifndef PARTRACE_VIEWER_INDEXER_H
#define PARTRACE_VIEWER_INDEXER_H

#include "viewer-export/model/model.h"
#include "viewer-export/viewer/index/index.h"

struct indexer;

struct indexer *indexer_new(struct index *index, const struct model *model);
void indexer_free(struct indexer *indexer);

const struct model_sink *indexer_sink(struct indexer *indexer);
// Adds the threads of a running job that have logged their first event since the last time.
void indexer_add_threads(struct indexer *indexer);
// Between these, the sink takes a running job's open states, which last until `now` and replace the last
// ones.
void indexer_begin_peek(struct indexer *indexer, uint64_t now);
void indexer_end_peek(struct indexer *indexer);
// After the last item.
void indexer_finish(struct indexer *indexer);

#endif
