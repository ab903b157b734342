// The model of -fparallel-trace-model travels from a module into the log.
#ifndef PARTRACE_PROBES_MODEL_H
#define PARTRACE_PROBES_MODEL_H

#include <link.h>

// Logs the module's model, if it has one that the log lacks. The activities then take the place of timed
// functions, unless the user has chosen some. One thread calls this at a time.
void model_log(const struct dl_phdr_info *module);

#endif
