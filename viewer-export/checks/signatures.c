#include "viewer-export/checks/signatures.h"

#include <inttypes.h>

// Two signatures that agree for this many runs of one type count as equal.
enum { MAX_RUNS = 1 << 16, MAX_DEPTH = 256 };

struct signature {
  uint64_t size;
  char *name;              // null unless it is basic
  GHashTable *comparisons; // another signature -> struct disagreement, whose offset is UINT64_MAX for none
  size_t count;
  int64_t parts[];
};

struct signatures {
  GHashTable *by_id;
};

static void free_signature(void *untyped) {
  struct signature *signature = untyped;
  g_free(signature->name);
  g_hash_table_unref(signature->comparisons);
  g_free(signature);
}

struct signatures *signatures_new(void) {
  return g_memdup2(&(struct signatures){g_hash_table_new_full(NULL, NULL, NULL, free_signature)},
                   sizeof(struct signatures));
}

void signatures_free(struct signatures *signatures) {
  g_hash_table_unref(signatures->by_id);
  g_free(signatures);
}

static struct signature *find(const struct signatures *signatures, uint64_t id) {
  return g_hash_table_lookup(signatures->by_id, GSIZE_TO_POINTER(id));
}

void signatures_define(struct signatures *signatures, const struct event_mpi_signature *definition) {
  if (!definition->size || !definition->signature || find(signatures, definition->signature))
    return;
  size_t count = definition->parts.count;
  struct signature *signature = g_malloc(sizeof *signature + (count * sizeof(int64_t)));
  *signature = (struct signature){
      definition->size,
      definition->name.size ? g_strndup(definition->name.data, definition->name.size) : NULL,
      g_hash_table_new_full(NULL, NULL, NULL, g_free), count};
  for (size_t i = 0; i < count; i++)
    signature->parts[i] = definition->parts.items[i];
  g_hash_table_insert(signatures->by_id, GSIZE_TO_POINTER(definition->signature), signature);
}

// The basic type at that offset, or null. Lowers `run` to the bytes for which that surely goes on.
static const char *type_at(const struct signatures *signatures, const struct signature *signature,
                           uint64_t offset, uint64_t *run) {
  for (int depth = 0; signature && !signature->name && depth < MAX_DEPTH; depth++) {
    offset %= signature->size;
    size_t part = 0;
    for (; part + 1 < signature->count && offset >= (uint64_t)signature->parts[part + 1]; part += 2)
      offset -= (uint64_t)signature->parts[part + 1];
    if (part + 1 >= signature->count)
      return NULL;
    *run = MIN(*run, (uint64_t)signature->parts[part + 1] - offset);
    signature = find(signatures, (uint64_t)signature->parts[part]);
  }
  return signature ? signature->name : NULL;
}

// Two repeating sequences that agree for the sum of their periods agree for ever.
static struct disagreement compare(const struct signatures *signatures, const struct signature *first,
                                   const struct signature *second) {
  uint64_t end = first->size + second->size;
  for (uint64_t offset = 0, runs = 0; offset < end && runs < MAX_RUNS; runs++) {
    uint64_t run = end - offset;
    const char *names[] = {type_at(signatures, first, offset, &run),
                           type_at(signatures, second, offset, &run)};
    if (!names[0] || !names[1] || g_str_equal(names[0], "MPI_PACKED") || g_str_equal(names[1], "MPI_PACKED"))
      break;
    bool is_raw = g_str_equal(names[0], "MPI_BYTE") || g_str_equal(names[1], "MPI_BYTE");
    if (names[0] != names[1])
      return (struct disagreement){offset, names[0], names[1], is_raw ? SEVERITY_WARNING : SEVERITY_ERROR};
    offset += run;
  }
  return (struct disagreement){.offset = UINT64_MAX};
}

const struct disagreement *signatures_compare(struct signatures *signatures, uint64_t first, uint64_t second,
                                              uint64_t bytes) {
  if (first == second || !find(signatures, first) || !find(signatures, second))
    return NULL;
  GHashTable *comparisons = find(signatures, first)->comparisons;
  struct disagreement *known = g_hash_table_lookup(comparisons, GSIZE_TO_POINTER(second));
  if (!known) {
    known = g_new(struct disagreement, 1);
    *known = compare(signatures, find(signatures, first), find(signatures, second));
    g_hash_table_insert(comparisons, GSIZE_TO_POINTER(second), known);
  }
  return known->offset < bytes ? known : NULL;
}

uint64_t signatures_basic_size(const struct signatures *signatures, uint64_t signature) {
  const struct signature *known = find(signatures, signature);
  return known && known->name ? known->size : 0;
}

char *signatures_describe(const struct signatures *signatures, uint64_t signature, uint64_t bytes) {
  const struct signature *known = find(signatures, signature);
  if (known && known->name)
    return g_strdup_printf("%" PRIu64 " %s", bytes / known->size, known->name);
  return g_strdup_printf("%" PRIu64 " bytes%s", bytes, known ? " of a struct" : "");
}
