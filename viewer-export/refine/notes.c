#include "viewer-export/refine/notes.h"

#include <stdbool.h>

GHashTable *notes_index(GBytes *file) {
  GHashTable *index = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  gsize size = 0;
  const char *bytes = g_bytes_get_data(file, &size);
  for (size_t at = 0; at + REFINEMENT_PAGE <= size;) {
    const struct refinement_note *chunk = (const void *)(bytes + at);
    bool is_chunk = chunk->kind == NOTE_CHUNK && chunk->clock && chunk->clock % REFINEMENT_PAGE == 0 &&
                    chunk->clock <= size - at;
    at += is_chunk ? chunk->clock : REFINEMENT_PAGE;
    if (!is_chunk)
      continue;
    gpointer thread = GUINT_TO_POINTER(chunk->value);
    if (!g_hash_table_contains(index, thread))
      g_hash_table_insert(index, thread, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(index, thread), (gpointer)chunk);
  }
  return index;
}

struct note_reader notes_of_thread(GHashTable *index, uint32_t thread) {
  return (struct note_reader){g_hash_table_lookup(index, GUINT_TO_POINTER(thread)), 0, 1};
}

const struct refinement_note *notes_peek(struct note_reader *reader) {
  for (; reader->chunks && reader->chunk < reader->chunks->len; reader->chunk++, reader->index = 1) {
    const struct refinement_note *chunk = reader->chunks->pdata[reader->chunk];
    if (reader->index < chunk->clock / sizeof *chunk && chunk[reader->index].kind != NOTE_NONE)
      return &chunk[reader->index];
  }
  return NULL;
}

const struct refinement_note *notes_take(struct note_reader *reader) {
  const struct refinement_note *note = notes_peek(reader);
  reader->index++;
  return note;
}
