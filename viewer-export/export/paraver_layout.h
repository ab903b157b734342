// The nodes, tasks and threads of a Paraver trace. Task N is rank N - 1, even if other ranks are left out.
#ifndef PARTRACE_EXPORT_PARAVER_LAYOUT_H
#define PARTRACE_EXPORT_PARAVER_LAYOUT_H

#include "viewer-export/export/output.h"
#include "viewer-export/model/model.h"

// The .prv file's first line.
void paraver_layout_write_header(const struct model *model, uint64_t end, uint32_t communicators,
                                 struct output *output);
// The .row file.
void paraver_layout_write_rows(const struct model *model, struct output *output);

#endif
