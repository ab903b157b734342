// The key is the id. Several workers may send one communicator, so each piece says where it starts.
#include "viewer-export/export/communicators.h"

enum { PIECE = SORTER_MAX_RECORD / sizeof(uint32_t) - 1 };

void communicators_encode(struct part *part, const struct model_communicator *communicator) {
  for (size_t i = 0; i < communicator->size; i++)
    if ((uint64_t)communicator->members[i] >= part->model->trace->rank_count)
      return;
  for (uint32_t first = 0; first < communicator->size; first += PIECE) {
    char *cursor = mempcpy(sorter_reserve(part->records), &first, sizeof first);
    for (size_t i = first; i < MIN(communicator->size, (size_t)first + PIECE); i++)
      cursor = mempcpy(cursor, &(uint32_t){(uint32_t)communicator->members[i]}, sizeof(uint32_t));
    sorter_add(part->records, communicator->id, cursor);
  }
}

static void free_communicator(void *data) {
  struct communicator *communicator = data;
  g_array_unref(communicator->members);
  g_hash_table_unref(communicator->seat);
  g_free(communicator);
}

struct communicator *communicators_add(struct communicators *communicators, uint64_t id) {
  struct communicator *communicator = g_new(struct communicator, 1);
  *communicator =
      (struct communicator){id, communicators->list->len, g_array_new(false, false, sizeof(uint32_t)),
                            g_hash_table_new(NULL, NULL)};
  g_ptr_array_add(communicators->list, communicator);
  g_hash_table_insert(communicators->by_id, GSIZE_TO_POINTER(id), communicator);
  return communicator;
}

void communicators_add_member(struct communicator *communicator, uint32_t rank) {
  g_array_append_val(communicator->members, rank);
  g_hash_table_insert(communicator->seat, GUINT_TO_POINTER(rank),
                      GUINT_TO_POINTER(communicator->members->len));
}

struct communicator *communicators_find(const struct communicators *communicators, uint64_t id) {
  return g_hash_table_lookup(communicators->by_id, GSIZE_TO_POINTER(id));
}

const struct sorter_record *communicators_decode(struct communicators *communicators,
                                                 struct sorter *records) {
  *communicators =
      (struct communicators){g_ptr_array_new_with_free_func(free_communicator), g_hash_table_new(NULL, NULL)};
  const struct sorter_record *record;
  while ((record = sorter_next(records)) && !(record->key >> 64)) {
    uint32_t piece[PIECE + 1];
    memcpy(piece, record->bytes, record->size);
    struct communicator *communicator = communicators_find(communicators, (uint64_t)record->key);
    if (!communicator)
      communicator = communicators_add(communicators, (uint64_t)record->key);
    if (piece[0] == communicator->members->len)
      for (size_t i = 1; i < record->size / sizeof *piece; i++)
        communicators_add_member(communicator, piece[i]);
  }
  return record;
}

void communicators_free(struct communicators *communicators) {
  g_hash_table_unref(communicators->by_id);
  g_ptr_array_unref(communicators->list);
}
