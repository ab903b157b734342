// Rules that give advice: the built-in ones of knowledge/rules.yaml, and the user's. docs/advice.md has the
// form.
#ifndef PARTRACE_ADVICE_RULES_H
#define PARTRACE_ADVICE_RULES_H

#include "viewer-export/spec/file/document.h"

// What a rule says: PART(key, label, whether it is a command).
#define ADVICE_PARTS(PART)                                                                                   \
  PART(finding, NULL, false)                                                                                 \
  PART(evidence, "Evidence", false)                                                                          \
  PART(next, "Next", true)                                                                                   \
  PART(view, "View", false)                                                                                  \
  PART(alternative, "Or", false)

enum advice_part {
#define PART(key, label, is_command) ADVICE_##key,
  ADVICE_PARTS(PART)
#undef PART
      ADVICE_PART_COUNT
};

extern const struct advice_part_description {
  const char *key;
  const char *label;
  bool is_command;
} advice_parts[ADVICE_PART_COUNT];

struct rule {
  const char *name;
  const char *about; // may be empty
  const struct spec_node *query;
  const struct spec_node *parts[ADVICE_PART_COUNT]; // templates; all but the finding may be null
};

struct rules {
  GArray *list;         // of struct rule
  GPtrArray *documents; // private
};

struct rules *rules_new_built_in(void);
// A rule replaces an earlier one of its name; one with no keys removes it. Fails with a SPEC_ERROR.
bool rules_add_file(struct rules *rules, const char *path, GError **error);
void rules_free(struct rules *rules);

#endif
