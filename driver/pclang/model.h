// -fparallel-trace-model: reads the model for the pass, and checks after a link that all of it has matched.
#ifndef PCLANG_MODEL_H
#define PCLANG_MODEL_H

#include "driver/pclang/request.h"

struct model {
  GArray *places; // of struct activity_place
  char *id;
};

// Exits with status 64 if the file is wrong.
struct model model_read(const char *path);
// The values for the pass's options, as runtime/activities.h has them.
GPtrArray *model_pass_options(const struct model *model, const char *path);

// Only the link of an executable sees all of a program. If an activity matches none of its code, this says
// so, removes the executable, and exits with status 64.
void model_check_link(const struct model *model, const struct request *request);

#endif
