// pclang and pclang++: clang, with -fparallel-trace and --mpi.
#include "driver/pclang/clang.h"
#include "driver/pclang/mpi.h"
#include "driver/pclang/tracing.h"

int main(int argc, char **argv) {
  (void)argc;
  struct request request = request_parse(argv);
  if (request.traces || request.wants_mpi || request.is_shared) {
    const bool links = clang_would_link(&request);
    if (request.wants_mpi)
      mpi_add_flags(&request, links);
    if (request.traces)
      tracing_add_flags(&request, links);
    else if (links && request.is_shared)
      tracing_offer_shim(&request);
  }
  tracing_offer_header(&request);
  clang_exec(&request);
}
