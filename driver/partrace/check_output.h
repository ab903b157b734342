// The forms of `partrace check`, besides the JSON of findings/stored.h.
#ifndef PARTRACE_DRIVER_CHECK_OUTPUT_H
#define PARTRACE_DRIVER_CHECK_OUTPUT_H

#include "viewer-export/findings/findings.h"

#include <json-c/json.h>

// The command that lands on the finding, for the caller to free; null if there is none.
char *check_replay_command(const struct trace *trace, const struct finding *finding);

void check_print_text(const struct trace *trace, const struct findings *findings);
// SARIF 2.1.0. Files below the working directory get relative addresses, as code scanning wants them.
json_object *check_to_sarif(const struct trace *trace, const struct findings *findings);

#endif
