#include "viewer-export/advice/knowledge.h"

static struct spec_document *parse(const char *name, const char *text) {
  GError *error = NULL;
  struct spec_document *document = spec_parse(name, text, strlen(text), &error);
  g_assert_no_error(error);
  return document;
}

#define EMBED(name)                                                                                          \
  __asm__(".pushsection .rodata\n"                                                                           \
          "knowledge_" #name "_text:\n"                                                                      \
          ".incbin \"viewer-export/advice/knowledge/" #name ".yaml\"\n"                                      \
          ".byte 0\n"                                                                                        \
          ".popsection");                                                                                    \
  extern const char knowledge_##name##_text[];                                                               \
  struct spec_document *knowledge_##name(void) { return parse(#name ".yaml", knowledge_##name##_text); }

EMBED(rules)
EMBED(guides)
EMBED(examples)
