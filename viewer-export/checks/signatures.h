// The type signatures that a trace defines, and whether two agree.
#ifndef PARTRACE_CHECKS_SIGNATURES_H
#define PARTRACE_CHECKS_SIGNATURES_H

#include "viewer-export/findings/finding.h"

struct signatures *signatures_new(void);
void signatures_free(struct signatures *signatures);
void signatures_define(struct signatures *signatures, const struct event_mpi_signature *definition);

// The first place at which two signatures have different basic types.
struct disagreement {
  uint64_t offset;
  const char *first;
  const char *second;
  enum severity severity; // a warning if one of them is MPI_BYTE, which works wherever the ranks are alike
};

// Null if they agree for so many bytes, or one is unknown or MPI_PACKED.
const struct disagreement *signatures_compare(struct signatures *signatures, uint64_t first, uint64_t second,
                                              uint64_t bytes);
// 0 unless it is known to be a basic type.
uint64_t signatures_basic_size(const struct signatures *signatures, uint64_t signature);
// Like "3 MPI_INT" or "24 bytes of a struct". The caller frees it.
char *signatures_describe(const struct signatures *signatures, uint64_t signature, uint64_t bytes);

#endif
