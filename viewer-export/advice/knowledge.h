// The files of knowledge/, which are part of the program.
#ifndef PARTRACE_ADVICE_KNOWLEDGE_H
#define PARTRACE_ADVICE_KNOWLEDGE_H

#include "viewer-export/spec/file/document.h"

// The caller frees these with spec_free.
struct spec_document *knowledge_rules(void);
struct spec_document *knowledge_guides(void);
struct spec_document *knowledge_examples(void);

#endif
