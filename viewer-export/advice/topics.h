// Everything that can be explained. Summaries come from the tables that declare the things; guides and
// examples come from knowledge/.
#ifndef PARTRACE_ADVICE_TOPICS_H
#define PARTRACE_ADVICE_TOPICS_H

#include <glib.h>

// KIND(name, title of all, separator between a parent's name and its own)
#define TOPIC_KINDS(KIND)                                                                                    \
  KIND(guide, "Guides", "")                                                                                  \
  KIND(command, "Commands", "")                                                                              \
  KIND(option, "Options of commands", " ")                                                                   \
  KIND(flag, "Flags of pclang", "")                                                                          \
  KIND(key, "Keys of PARTRACE_OPTIONS", "")                                                                  \
  KIND(format, "Export formats", "")                                                                         \
  KIND(finding, "Findings of check", "")                                                                     \
  KIND(rule, "Rules of advise", "")                                                                          \
  KIND(section, "Sections of report", "")                                                                    \
  KIND(sheet, "Tables of report", "")                                                                        \
  KIND(metric, "Metrics", ".")                                                                               \
  KIND(cause, "Causes of waits", "")                                                                         \
  KIND(table, "Tables of sql", "")                                                                           \
  KIND(column, "Columns", ".")                                                                               \
  KIND(facts, "Tables for rules", "")                                                                        \
  KIND(fact, "Columns for rules", ".")                                                                       \
  KIND(event, "Events", "")                                                                                  \
  KIND(field, "Fields of events", ".")

enum topic_kind {
#define KIND(name, title, separator) TOPIC_##name,
  TOPIC_KINDS(KIND)
#undef KIND
      TOPIC_KIND_COUNT
};

extern const struct topic_kind_description {
  const char *name;
  const char *title;
  const char *separator;
} topic_kinds[TOPIC_KIND_COUNT];

// Texts are never null.
struct topic {
  enum topic_kind kind;
  const char *name;      // like "--gdb"
  const char *full_name; // like "replay --gdb"
  const char *usage;     // what follows the name: its operands, or its type
  const char *summary;
  const char *text;      // more, in lines
  const char *questions; // that it answers
  const char *example;   // shell commands, one a line
  const struct topic *parent;
  GPtrArray *children;
};

// These last until the process ends.
struct topics {
  GPtrArray *list; // parents come before their children
  // Private.
  GStringChunk *texts;
  struct spec_document *examples;
};

// Has what this library and those below it declare.
struct topics *topics_new(void);
// Copies the texts, which may be null. The example comes from knowledge/examples.yaml.
struct topic *topics_add(struct topics *topics, enum topic_kind kind, struct topic *parent, const char *name,
                         const char *usage, const char *summary);

// Those with this name or full name, which may follow their kind, whatever its case, dashes and underscores.
// The caller frees the array.
GPtrArray *topics_find(const struct topics *topics, const char *name);
// Those that answer a question in words, the best first. The caller frees the array.
GPtrArray *topics_search(const struct topics *topics, const char *question, guint most);

#endif
