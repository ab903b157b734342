// The checks of a spec file, and of the model that a trace carries.
#include "driver/partrace/checks.h"
#include "viewer-export/spec/recorded_model.h"
#include "viewer-export/spec/run/checks.h"

static void leave_out(const struct check_request *request, struct findings *findings, uint32_t kinds,
                      const char *reason) {
  if (request->is_by_name)
    findings_skip(findings, kinds, "%s", reason);
  else
    findings->checked &= ~kinds;
}

static void check_recorded_model(const struct check_request *request, struct findings *findings,
                                 GError **error) {
  struct specification *model = specification_read_model(recorded_model_read(request->trace, error), error);
  struct run *run = model && model->order ? run_open_bare(model, request->trace, error) : NULL;
  if (run)
    check_order(run, findings, &(bool){false}, error);
  else
    leave_out(request, findings, FINDING_BIT(model),
              "neither a spec file nor the trace has a model with an order");
  g_clear_pointer(&run, run_close);
  g_clear_pointer(&model, specification_free);
}

static void run_checks(const struct check_request *request, struct findings *findings, GError **error) {
  const struct specification *specification = request->specification;
  struct run *run = specification ? run_open(specification, request->trace, error) : NULL;
  if (run) {
    run_check(run, findings, error);
    run_close(run);
  }
  if (!specification)
    leave_out(request, findings, FINDING_BIT(topology) | FINDING_BIT(loop) | FINDING_BIT(user),
              "it needs a spec file");
  if (!*error && request->kinds & FINDING_BIT(model) && !(specification && specification->order))
    check_recorded_model(request, findings, error);
}

const struct check spec_check = {
    FINDING_BIT(topology) | FINDING_BIT(loop) | FINDING_BIT(model) | FINDING_BIT(user), run_checks};
