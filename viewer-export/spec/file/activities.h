// The activities of a spec file's model, and the code that each stands for.
#ifndef PARTRACE_SPEC_FILE_ACTIVITIES_H
#define PARTRACE_SPEC_FILE_ACTIVITIES_H

#include "runtime/activities.h"
#include "viewer-export/spec/file/pattern.h"

enum { ACTIVITY_MAX_PLACES = 1024, ACTIVITY_MAX_TEXT = 1024 };

// An activity has one or more places, which follow each other.
struct activity_place {
  const struct spec_node *name; // of its activity
  const struct spec_node *node;
  enum partrace_place_kind kind;
  char *pattern; // a function's name or glob, or the end of a file's path
  guint first_line;
  guint last_line;
  bool is_optional; // it need not match any code
};

// As `struct activity_place`, which point into the document; empty if it has no model. This checks the file's
// sections and the whole model. Null on failure.
GArray *activities_read(const struct spec_document *document, GError **error);
// The order, whose names are the activities. Null without an error if there is none.
struct pattern *activities_read_order(const struct spec_document *document, GError **error);

#endif
