// An OTF2 archive, written one location after another, so that the library holds the buffers of only one.
#include "viewer-export/export/otf2_events.h"

#include <errno.h>
#include <glib/gstdio.h>

enum { MAX_CHUNKS = 8 };

struct archive {
  OTF2_Archive *handle;
  struct otf2_definitions definitions;
  struct sorter *records;
  const struct sorter_record *next;
};

static OTF2_FlushType always_flush(void *context G_GNUC_UNUSED, OTF2_FileType type G_GNUC_UNUSED,
                                   OTF2_LocationRef location G_GNUC_UNUSED, void *caller G_GNUC_UNUSED,
                                   bool is_final G_GNUC_UNUSED) {
  return OTF2_FLUSH;
}

// A refusal makes the library write its buffer out.
static void *allocate_chunk(void *context G_GNUC_UNUSED, OTF2_FileType type G_GNUC_UNUSED,
                            OTF2_LocationRef location G_GNUC_UNUSED, void **chunks, uint64_t size) {
  if (g_slist_length(*chunks) == MAX_CHUNKS)
    return NULL;
  void *chunk = g_malloc(size);
  *chunks = g_slist_prepend(*chunks, chunk);
  return chunk;
}

static void free_chunks(void *context G_GNUC_UNUSED, OTF2_FileType type G_GNUC_UNUSED,
                        OTF2_LocationRef location G_GNUC_UNUSED, void **chunks, bool is_final G_GNUC_UNUSED) {
  g_slist_free_full(g_steal_pointer(chunks), g_free);
}

static bool check_handle(const struct archive *archive, const void *handle) {
  return otf2_check(&archive->definitions, handle ? OTF2_SUCCESS : OTF2_ERROR_INVALID);
}

// Takes the records whose keys begin with `prefix`.
static void write_location(struct archive *archive, OTF2_LocationRef location, const char *name,
                           uint64_t prefix) {
  struct otf2_definitions *definitions = &archive->definitions;
  OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive->handle, location);
  if (!check_handle(archive, writer))
    return;
  struct otf2_events *events = otf2_events_new(definitions, writer);
  for (; archive->next && archive->next->key >> OTF2_KEY_TRACK == prefix;
       archive->next = sorter_next(archive->records))
    otf2_events_write(events, archive->next);
  otf2_events_free(events);
  uint64_t count = 0;
  otf2_check(definitions, OTF2_EvtWriter_GetNumberOfEvents(writer, &count));
  otf2_check(definitions, OTF2_Archive_CloseEvtWriter(archive->handle, writer));
  OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(archive->handle, location);
  if (check_handle(archive, local))
    otf2_check(definitions, OTF2_Archive_CloseDefWriter(archive->handle, local));
  otf2_check(definitions, OTF2_GlobalDefWriter_WriteLocation(
                              definitions->writer, location, otf2_define_string(definitions, name),
                              OTF2_LOCATION_TYPE_CPU_THREAD, count, (uint32_t)location));
}

// Tracks beside a thread are further locations of its rank, after `*last_position`.
static void write_thread(struct archive *archive, const struct model_thread *thread,
                         uint32_t *last_position) {
  struct otf2_definitions *definitions = &archive->definitions;
  OTF2_LocationRef location = otf2_location_number(thread->rank, thread->position);
  g_autofree char *name = model_thread_name(thread->recorded);
  write_location(archive, location, name,
                 ((uint64_t)thread->index + 1) << (OTF2_KEY_THREAD - OTF2_KEY_TRACK));
  while (archive->next && archive->next->key >> OTF2_KEY_THREAD == thread->index + 1 &&
         !*definitions->error) {
    uint64_t prefix = (uint64_t)(archive->next->key >> OTF2_KEY_TRACK);
    const struct trace_label *track =
        definitions->model->trace->labels->pdata[(prefix & OTF2_KEY_FIELD_MASK) - 1];
    g_autofree char *track_name =
        caption_track(&(struct model_state){MODEL_ASIDE, .thread = thread, .named.track = track});
    OTF2_LocationRef beside = otf2_location_number(thread->rank, ++*last_position);
    write_location(archive, beside, track_name, prefix);
    otf2_check(definitions,
               OTF2_GlobalDefWriter_WriteLocationProperty(
                   definitions->writer, beside, otf2_define_string(definitions, OTF2_BESIDE_PROPERTY),
                   OTF2_TYPE_UINT64, (OTF2_AttributeValue){.uint64 = location}));
  }
}

// A rank that is left out or missing keeps one empty location, since communicators name it.
static void write_ranks(struct archive *archive) {
  const struct model *model = archive->definitions.model;
  const struct model_thread *thread = model->threads;
  const struct model_thread *end = thread + model->thread_count;
  for (uint32_t rank = 0; rank < model->trace->rank_count && !*archive->definitions.error; rank++) {
    if (thread == end || thread->rank != rank) {
      write_location(archive, otf2_location_number(rank, 0), "no events", 0);
      continue;
    }
    uint32_t last_position = thread->recorded->process->threads->len - 1;
    for (; thread < end && thread->rank == rank; thread++)
      write_thread(archive, thread, &last_position);
  }
}

static void write_archive(struct archive *archive, const char *folder, uint64_t end) {
  static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
  static const OTF2_MemoryCallbacks memory = {allocate_chunk, free_chunks};
  struct otf2_definitions *definitions = &archive->definitions;
  otf2_listen();
  // A group's definition must fit in a chunk.
  uint64_t members = MAX(definitions->model->thread_count, definitions->model->trace->rank_count);
  uint64_t definition_chunk = CLAMP(members * 16, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
  OTF2_Archive *handle = archive->handle =
      OTF2_Archive_Open(folder, OTF2_ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, definition_chunk,
                        OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  if (!check_handle(archive, handle))
    return;
  if (otf2_check(definitions, OTF2_Archive_SetFlushCallbacks(handle, &flushing, NULL)) &&
      otf2_check(definitions, OTF2_Archive_SetMemoryCallbacks(handle, &memory, NULL)) &&
      otf2_check(definitions, OTF2_Archive_SetSerialCollectiveCallbacks(handle)) &&
      otf2_check(definitions, OTF2_Archive_SetCreator(handle, OTF2_CREATOR " " PCLANG_VERSION)) &&
      otf2_check(definitions, OTF2_Archive_OpenEvtFiles(handle)) &&
      otf2_check(definitions, OTF2_Archive_OpenDefFiles(handle)) &&
      check_handle(archive, definitions->writer = OTF2_Archive_GetGlobalDefWriter(handle))) {
    otf2_definitions_start(definitions, end);
    write_ranks(archive);
    otf2_definitions_finish(definitions);
    otf2_check(definitions, OTF2_Archive_CloseEvtFiles(handle));
    otf2_check(definitions, OTF2_Archive_CloseDefFiles(handle));
  }
  otf2_check(definitions, OTF2_Archive_Close(handle));
}

static bool write_otf2(struct model *model, const char *folder, GError **error) {
  struct archive archive = {.definitions = {model, folder, .error = error}};
  if (g_mkdir(folder, 0777) != 0) {
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot write %s: %s", folder,
                g_strerror(errno));
    return false;
  }
  archive.records = sorter_new(folder, error);
  struct part_totals totals = parts_sort(model, &otf2_format, archive.records, error);
  archive.next = communicators_decode(&archive.definitions.communicators, archive.records);
  if (!*error)
    write_archive(&archive, folder, totals.end);
  communicators_free(&archive.definitions.communicators);
  sorter_free(archive.records);
  return !*error;
}

// Whether the folder holds nothing but an archive's files.
static bool is_archive(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  const char *name = NULL;
  while (folder && (name = g_dir_read_name(folder)) &&
         g_strv_contains(
             (const char *[]){OTF2_ARCHIVE_NAME, OTF2_ARCHIVE_NAME ".otf2", OTF2_ARCHIVE_NAME ".def", NULL},
             name))
    continue;
  if (!folder || name)
    return false;
  g_autofree char *locations_path = g_build_filename(path, OTF2_ARCHIVE_NAME, NULL);
  g_autoptr(GDir) locations = g_dir_open(locations_path, 0, NULL);
  while (locations && (name = g_dir_read_name(locations)))
    if (!g_str_has_suffix(name, ".evt") && !g_str_has_suffix(name, ".def"))
      return false;
  return locations || !g_file_test(locations_path, G_FILE_TEST_EXISTS);
}

const struct export_format otf2_format = {
    "otf2", "", write_otf2, otf2_records_encode, .is_sorted = true, .may_replace_folder = is_archive};
