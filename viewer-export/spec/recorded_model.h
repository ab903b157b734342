// The spec file of -fparallel-trace-model, as it travels in a trace.
#ifndef PARTRACE_SPEC_RECORDED_MODEL_H
#define PARTRACE_SPEC_RECORDED_MODEL_H

#include "viewer-export/spec/file/document.h"
#include "viewer-export/trace/trace.h"

// The first that a rank has logged. Null without an error if there is none.
struct spec_document *recorded_model_read(const struct trace *trace, GError **error);

#endif
