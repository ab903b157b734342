// Reads a model's processes in rounds, alone or with a crew.
#ifndef PARTRACE_MODEL_ROUNDS_H
#define PARTRACE_MODEL_ROUNDS_H

#include "viewer-export/model/model.h"

// Emits all but the processes' endings and the overlays, and adds to the model's warnings.
void rounds_read(struct model *model, const struct model_sink *sink, GError **error);

#endif
