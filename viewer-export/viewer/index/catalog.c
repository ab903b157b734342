#include "viewer-export/viewer/index/catalog.h"

#include "viewer-export/model/roles.h"

static guint hash_key(const void *untyped) {
  const struct label_key *key = untyped;
  return (guint)((((uintptr_t)key->name * 31 + (uintptr_t)key->site + key->kind) * 0x9e3779b97f4a7c15U) >>
                 32);
}

static gboolean is_same_key(const void *first, const void *second) {
  const struct label_key *a = first;
  const struct label_key *b = second;
  return a->name == b->name && a->site == b->site && a->kind == b->kind;
}

struct catalog *catalog_new(const struct trace *trace) {
  struct catalog *catalog = g_new0(struct catalog, 1);
  catalog->labels = g_ptr_array_new_with_free_func(g_free);
  catalog->known = g_hash_table_new(hash_key, is_same_key);
  catalog->named = g_ptr_array_new();
  catalog_add(catalog, (struct label_key){"unknown", trace->sites->pdata[0], LABEL_mark}, CATEGORY_system, 0);
  return catalog;
}

void catalog_free(struct catalog *catalog) {
  g_hash_table_unref(catalog->known);
  g_ptr_array_unref(catalog->labels);
  g_ptr_array_unref(catalog->named);
  g_free(catalog);
}

struct label *catalog_find(struct catalog *catalog, struct label_key key) {
  struct label **recent = &catalog->recent[hash_key(&key) % CATALOG_RECENT];
  if (!*recent || !is_same_key(&(*recent)->key, &key))
    *recent = g_hash_table_lookup(catalog->known, &key);
  return *recent;
}

struct label *catalog_add(struct catalog *catalog, struct label_key key, uint32_t category,
                          uint32_t variant) {
  struct label *label = g_new(struct label, 1);
  *label = (struct label){key, catalog->labels->len, category, .variant = variant};
  g_ptr_array_add(catalog->labels, label);
  g_hash_table_add(catalog->known, label);
  return label;
}

uint32_t catalog_category_of_role(enum call_role role) {
  switch (role) {
  case ROLE_mpi_one_sided:
    return CATEGORY_message;
  case ROLE_mpi_collective:
  case ROLE_barrier:
  case ROLE_omp_barrier:
  case ROLE_omp_barrier_tasks:
  case ROLE_omp_join:
    return CATEGORY_collective;
  case ROLE_lock:
  case ROLE_unlock:
  case ROLE_read_lock:
  case ROLE_write_lock:
  case ROLE_read_write_unlock:
    return CATEGORY_lock;
  case ROLE_condition_wait:
  case ROLE_semaphore_wait:
  case ROLE_thread_join:
  case ROLE_once:
  case ROLE_omp_iteration_wait:
  case ROLE_omp_task_wait:
  case ROLE_omp_group_end:
    return CATEGORY_waiting;
  case ROLE_sleep:
  case ROLE_omp_idle:
    return CATEGORY_idle;
  default:
    return role_is_point_to_point(role) ? CATEGORY_message : CATEGORY_system;
  }
}

uint32_t catalog_tint(const char *name) {
  return CATEGORY_FIRST_TINT +
         (g_str_hash(name) * 0x9e3779b1U >> 16) % (CATEGORY_FIRST_NAMED - CATEGORY_FIRST_TINT);
}

uint32_t catalog_named_category(struct catalog *catalog, const char *name) {
  enum { ROOM = CATALOG_MAX_CATEGORIES - CATEGORY_FIRST_NAMED };
  guint index = 0;
  if (g_ptr_array_find_with_equal_func(catalog->named, name, g_str_equal, &index))
    return CATEGORY_FIRST_NAMED + index;
  if (catalog->named->len < ROOM)
    g_ptr_array_add(catalog->named, (char *)(catalog->named->len < ROOM - 1 ? name : "Other states"));
  return CATEGORY_FIRST_NAMED + catalog->named->len - 1;
}
