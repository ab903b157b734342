// The formats that a model can be written in.
#ifndef PARTRACE_EXPORT_EXPORT_H
#define PARTRACE_EXPORT_EXPORT_H

#include "viewer-export/model/model.h"

struct export_format {
  const char *name;
  const char *required_suffix; // of the file's name; may be empty
  // Replaces the file, and those that go with it, only on success. May add to the model's warnings.
  bool (*write)(struct model *model, const char *path, GError **error);
};

#define FORMAT(name, description) extern const struct export_format name##_format;
#include "viewer-export/export/formats.def"
#undef FORMAT

#endif
