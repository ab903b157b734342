// What -fparallel-trace adds to clang's command line.
#ifndef PCLANG_TRACING_H
#define PCLANG_TRACING_H

#include "driver/pclang/model.h"

// Exits with an error if the request cannot be traced.
// `model` may be null.
void tracing_add_flags(struct request *request, const struct model *model, bool links);

// For a library that is linked without the flag, which libtool drops. Only instrumented objects pull it in.
void tracing_offer_shim(struct request *request);

// Lets every compilation find <partrace.h>, after all folders of the user and the system.
void tracing_offer_header(struct request *request);

#endif
