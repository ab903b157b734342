// A spec file, checked as far as that needs no trace. Nodes point into the document, and are null for absent
// keys.
#ifndef PARTRACE_SPEC_SPECIFICATION_H
#define PARTRACE_SPEC_SPECIFICATION_H

#include "viewer-export/findings/finding.h"
#include "viewer-export/spec/conditions.h"
#include "viewer-export/spec/file/pattern.h"
#include "viewer-export/spec/topology/shape.h"

// Of each section, and of the calls, marks or types of one event.
enum { SPEC_MAX_ENTRIES = 1024, SPEC_MAX_SELECTORS = 200 };

enum direction { DIRECTION_NONE, DIRECTION_SEND, DIRECTION_RECEIVE };

struct named_event {
  const struct spec_node *name;
  const struct spec_node *selector;  // the first call, mark or type that it names
  const struct spec_node *functions; // the name or names that may be those of functions
  char *tests[TABLE_COUNT];          // which rows of each table it may be; null for none
  enum direction direction;
  bool is_declared;  // the file gives its direction, so it pairs up
  bool is_forbidden; // in some loop, so a good run may lack it
  // SQL expressions.
  const struct spec_node *where;
  const struct spec_node *peer;
  const struct spec_node *channel;
  const struct spec_node *bytes;
  const struct spec_node *tag;
};

struct loop {
  const struct spec_node *name;
  struct pattern *pattern;
  bool *watches; // for each named event, whether it counts here
  const struct spec_node *ranks;
  const struct spec_node *threads;
  const struct spec_node *roles;
};

struct error_rule {
  const struct spec_node *name;
  enum table_id table;
  const struct spec_node *where;
  const char *ready_condition; // of a ready one, which `where` may narrow; else null
  const char *description;     // may be null
  enum severity severity;
  bool is_about_pairs;
};

struct specification {
  struct spec_document *document;
  GArray *events;           // of struct named_event
  const char **event_names; // ends with a null
  struct shape shape;
  GArray *loops;         // of struct loop
  GArray *rules;         // of struct error_rule
  GArray *places;        // of struct activity_place
  struct pattern *order; // may be null
};

// Takes the document over. Null on failure, and for a null document.
struct specification *specification_read(struct spec_document *document, GError **error);
// The same, but it leaves out all sections other than the model.
struct specification *specification_read_model(struct spec_document *document, GError **error);
void specification_free(struct specification *specification);

static inline const struct named_event *specification_event(const struct specification *specification,
                                                            guint index) {
  return &g_array_index(specification->events, struct named_event, index);
}

// For specification_read. `tables` may be empty.
bool named_event_read(struct named_event *event, const struct spec_node *node, struct tables *tables,
                      GError **error);

#endif
