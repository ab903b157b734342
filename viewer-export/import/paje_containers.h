// Pajé's types and containers, and which of them are our processes and threads.
#ifndef PARTRACE_IMPORT_PAJE_CONTAINERS_H
#define PARTRACE_IMPORT_PAJE_CONTAINERS_H

#include "viewer-export/import/paje_syntax.h"
#include "viewer-export/import/staging.h"

struct paje_type {
  enum paje_kind kind; // of its definition
  const char *name;
  GHashTable *values;                 // names by alias
  const struct paje_type *main_state; // of a container type: the first state type defined for it
};

struct paje_container {
  const char *name;
  const struct paje_type *type;
  struct paje_container *parent; // null for the root
  unsigned depth;
  struct import_point creation;
  struct import_process *process; // if it stands for one that is in use
  struct import_thread *thread;   // the same
  GHashTable *entities; // a GByteArray by type: a flag for each open state, or the value of a variable
};

struct paje_tree {
  struct staging *staging;
  struct lines *lines;
  GHashTable *types; // both by alias and by name
  GHashTable *containers;
  GPtrArray *all_types;
  GPtrArray *all_containers;
  bool has_states;
};

void paje_tree_start(struct paje_tree *tree, struct staging *staging, struct lines *lines);
// Gives the processes their ranks, and frees the tree.
void paje_tree_finish(struct paje_tree *tree);
// Takes the definition of a type or a value.
void paje_tree_define(struct paje_tree *tree, const struct paje_record *record);
void paje_tree_create(struct paje_tree *tree, const struct paje_record *record, int64_t time);
// These set the error if they give null. PAJE_UNKNOWN takes any kind.
struct paje_type *paje_tree_type(const struct paje_tree *tree, const char *name, enum paje_kind kind);
struct paje_container *paje_tree_container(const struct paje_tree *tree, const char *name);

struct import_thread *paje_tree_thread(struct paje_tree *tree, struct paje_container *container);
// The container, or the one around it, that is known to be a process; else null.
struct paje_container *paje_tree_named_process(struct paje_container *container);
struct import_process *paje_tree_process(struct paje_tree *tree, struct paje_container *container);

#endif
