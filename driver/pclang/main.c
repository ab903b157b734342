// pclang and pclang++: clang, with -fparallel-trace and --mpi.
#include "driver/pclang/clang.h"
#include "driver/pclang/fail.h"
#include "driver/pclang/mpi.h"
#include "driver/pclang/tracing.h"

int main(int argc, char **argv) {
  (void)argc;
  struct request request = request_parse(argv);
  if (request.wants_help) {
    const int status = clang_run(&request);
    request_print_flags();
    return status;
  }
  if (request.ignorelists->len && !request.traces && !request.is_undone)
    warn_user("-fparallel-trace-ignorelist has no effect without -fparallel-trace");
  const bool has_model = request.traces && request.model;
  const struct model model = has_model ? model_read(request.model) : (struct model){0};
  bool links = false;
  if (request.traces || request.wants_mpi || request.is_shared) {
    links = clang_would_link(&request);
    if (request.wants_mpi)
      mpi_add_flags(&request, links);
    if (request.traces)
      tracing_add_flags(&request, has_model ? &model : NULL, links);
    else if (links && request.is_shared)
      tracing_offer_shim(&request);
  }
  tracing_offer_header(&request);
  if (!has_model || !links || request.is_shared || request.is_relocatable)
    clang_exec(&request);
  const int status = clang_run(&request);
  if (status == 0)
    model_check_link(&model, &request);
  return status;
}
