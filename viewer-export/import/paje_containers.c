// The format has no ranks. A container with states is a thread. Its process is the nearest container whose
// type or name says so; else, for a type like "Thread" or "Worker", the outermost; else itself.
#include "viewer-export/import/paje_containers.h"

#include <string.h>

enum { MAX_DEPTH = 64, MAX_RANK_GAP = 1 << 16 };

static void free_type(void *data) {
  g_hash_table_unref(((struct paje_type *)data)->values);
  g_free(data);
}

static void free_container(void *data) {
  g_hash_table_unref(((struct paje_container *)data)->entities);
  g_free(data);
}

// An alias comes before another's name.
static void enter(struct paje_tree *tree, GHashTable *table, const char *alias, const char *name,
                  void *entry) {
  if (!alias || !g_hash_table_contains(table, name))
    g_hash_table_insert(table, (void *)name, entry);
  if (alias)
    g_hash_table_insert(table, (void *)staging_text(tree->staging, alias), entry);
}

static struct paje_type *add_type(struct paje_tree *tree, enum paje_kind kind, const char *alias,
                                  const char *name) {
  struct paje_type *type = g_new(struct paje_type, 1);
  *type = (struct paje_type){kind, staging_text(tree->staging, name),
                             .values = g_hash_table_new(g_str_hash, g_str_equal)};
  g_ptr_array_add(tree->all_types, type);
  enter(tree, tree->types, alias, type->name, type);
  return type;
}

static void add_container(struct paje_tree *tree, const char *alias, struct paje_container container) {
  container.name = staging_text(tree->staging, container.name);
  container.entities = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_byte_array_unref);
  void *entry = g_memdup2(&container, sizeof container);
  g_ptr_array_add(tree->all_containers, entry);
  enter(tree, tree->containers, alias, container.name, entry);
}

void paje_tree_start(struct paje_tree *tree, struct staging *staging, struct lines *lines) {
  *tree = (struct paje_tree){staging,
                             lines,
                             g_hash_table_new(g_str_hash, g_str_equal),
                             g_hash_table_new(g_str_hash, g_str_equal),
                             g_ptr_array_new_with_free_func(free_type),
                             .all_containers = g_ptr_array_new_with_free_func(free_container)};
  add_container(tree, "/",
                (struct paje_container){"0", .type = add_type(tree, PAJE_DefineContainerType, "/", "0")});
}

struct paje_type *paje_tree_type(const struct paje_tree *tree, const char *name, enum paje_kind kind) {
  static const char *const words[] = {"container", "state", "event", "variable", "link"};
  struct paje_type *type = g_hash_table_lookup(tree->types, name);
  if (!type)
    lines_fail(tree->lines, "the type '%.60s' is not defined", name);
  else if (kind != PAJE_UNKNOWN && type->kind != kind)
    lines_fail(tree->lines, "'%.60s' is no %s type", name, words[kind]);
  else
    return type;
  return NULL;
}

struct paje_container *paje_tree_container(const struct paje_tree *tree, const char *name) {
  struct paje_container *container = g_hash_table_lookup(tree->containers, name);
  if (!container)
    lines_fail(tree->lines, "the container '%.60s' has not been created", name);
  return container;
}

void paje_tree_define(struct paje_tree *tree, const struct paje_record *record) {
  const char *alias = record->fields[PAJE_Alias];
  const char *name = record->fields[PAJE_Name];
  bool is_value = record->kind == PAJE_DefineEntityValue;
  struct paje_type *owner =
      paje_tree_type(tree, record->fields[PAJE_Type], is_value ? PAJE_UNKNOWN : PAJE_DefineContainerType);
  if (!owner)
    return;
  if (is_value) {
    name = staging_text(tree->staging, name);
    enter(tree, owner->values, alias, name, (void *)name);
    return;
  }
  const struct paje_type *type = add_type(tree, record->kind, alias, name);
  if (record->kind == PAJE_DefineStateType && !owner->main_state) {
    owner->main_state = type;
    tree->has_states = true;
  }
}

void paje_tree_create(struct paje_tree *tree, const struct paje_record *record, int64_t time) {
  const struct paje_type *type = paje_tree_type(tree, record->fields[PAJE_Type], PAJE_DefineContainerType);
  struct paje_container *parent = paje_tree_container(tree, record->fields[PAJE_Container]);
  if (parent && parent->depth == MAX_DEPTH)
    lines_fail(tree->lines, "containers are nested more than %d deep", MAX_DEPTH);
  else if (type && parent)
    add_container(tree, record->fields[PAJE_Alias],
                  (struct paje_container){record->fields[PAJE_Name], type, parent, parent->depth + 1,
                                          .creation.time = time});
}

// From a name like "rank-3", "rank 3: app" or "P#3"; else -1.
static int64_t find_rank(const char *name) {
  static const char *const prefixes[] = {"rank-", "rank_", "rank ", "rank", "MPI Rank ", "P#"};
  for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
    if (g_ascii_strncasecmp(name, prefixes[i], strlen(prefixes[i])) != 0)
      continue;
    const char *cursor = name + strlen(prefixes[i]);
    int64_t rank;
    if (lines_read_integer(&cursor, &rank) && rank >= 0 && (!*cursor || *cursor == ':'))
      return rank;
  }
  return -1;
}

static bool is_called(const struct paje_container *container, const char *word) {
  return strcasestr(container->type->name, word);
}

struct paje_container *paje_tree_named_process(struct paje_container *container) {
  for (; container->parent; container = container->parent)
    if (container->process || find_rank(container->name) >= 0 || is_called(container, "rank") ||
        (is_called(container, "process") && !is_called(container, "processor")))
      return container;
  return NULL;
}

static struct paje_container *find_owner(struct paje_container *container) {
  struct paje_container *owner = paje_tree_named_process(container);
  if (owner || !container->parent || !(is_called(container, "thread") || is_called(container, "worker")))
    return owner ? owner : container;
  for (owner = container->parent; owner->parent && owner->parent->parent && !is_called(owner, "program");)
    owner = owner->parent;
  return owner;
}

struct import_process *paje_tree_process(struct paje_tree *tree, struct paje_container *container) {
  if (!container->process) {
    const struct paje_container *parent = container->parent;
    bool has_host =
        parent && (is_called(parent, "host") || is_called(parent, "node") || is_called(parent, "machine"));
    container->process =
        staging_add_process(tree->staging, parent ? container->name : NULL, has_host ? parent->name : NULL);
  }
  return container->process;
}

struct import_thread *paje_tree_thread(struct paje_tree *tree, struct paje_container *container) {
  if (!container->thread) {
    struct paje_container *owner = find_owner(container);
    container->thread = container->creation.thread = staging_add_thread(
        tree->staging, paje_tree_process(tree, owner), owner == container ? NULL : container->name);
    if (container->parent)
      staging_add(tree->staging, container->creation, (struct import_item){.kind = ITEM_PRESENCE});
  }
  return container->thread;
}

// Names give the ranks if they all do; otherwise the order of creation does. So it does for threads.
void paje_tree_finish(struct paje_tree *tree) {
  g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
  guint count = tree->staging->processes->len;
  for (guint i = 0; i < tree->all_containers->len; i++) {
    const struct paje_container *container = tree->all_containers->pdata[i];
    int64_t rank = container->process ? find_rank(container->name) : -1;
    if (rank >= 0 && rank < (int64_t)count + MAX_RANK_GAP)
      g_hash_table_add(named, GSIZE_TO_POINTER(rank));
    if (container->process)
      container->process->thread_count = 0;
  }
  uint32_t created = 0;
  for (guint i = 0; i < tree->all_containers->len; i++) {
    const struct paje_container *container = tree->all_containers->pdata[i];
    if (container->process)
      container->process->rank =
          g_hash_table_size(named) == count ? (uint32_t)find_rank(container->name) : created++;
    if (container->thread)
      container->thread->number = container->thread->process->thread_count++;
  }
  g_hash_table_unref(tree->types);
  g_hash_table_unref(tree->containers);
  g_ptr_array_unref(tree->all_types);
  g_ptr_array_unref(tree->all_containers);
}
