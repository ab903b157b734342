// The checks of `partrace check` that need no replay.
#include "driver/partrace/checks.h"
#include "viewer-export/checks/trace_checks.h"

static void run(const struct check_request *request, struct findings *findings, GError **error) {
  trace_checks_run(request->trace, request->kinds, findings, request->loans, error);
}

const struct check trace_check = {TRACE_CHECKS_KINDS, run};
