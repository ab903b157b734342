// The formats that a model can be written in.
#ifndef PARTRACE_EXPORT_EXPORT_H
#define PARTRACE_EXPORT_EXPORT_H

#include "viewer-export/model/model.h"

struct part;

struct export_format {
  const char *name;
  const char *required_suffix; // of the file's name; may be empty
  // Replaces the file, and those that go with it, only on success. May add to the model's warnings.
  bool (*write)(struct model *model, const char *path, GError **error);
  // Encodes one part, for a `write` that uses parts.h; else null.
  void (*encode)(struct part *part);
  bool is_sorted; // `encode` gives records, and not a stream
  // Null unless the result is a folder. Then `write` makes it at a free path, and the caller puts it in
  // place.
  bool (*may_replace_folder)(const char *path);
};

#define FORMAT(name, description) extern const struct export_format name##_format;
#include "viewer-export/export/formats.def"
#undef FORMAT

#endif
