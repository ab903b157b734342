// Opens an OTF2 archive, and reads one location after another.
#include "viewer-export/import/import.h"
#include "viewer-export/import/otf2_reader.h"
#include "viewer-export/import/readers.h"

#include "viewer-export/export/digits.h"
#include "viewer-export/model/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

// The file that is being read, and the last event that it gave.
static char position[PATH_MAX + 2 * DIGITS_MAX];
static size_t file_length;
static uint64_t last_event;

const char *import_otf2_position(void) {
  char *end = position + file_length;
  *(last_event ? digits_decimal(stpcpy(end, ", event "), last_event) : end) = '\0';
  return position;
}

void archive_note_event(uint64_t event) { last_event = event; }

G_GNUC_PRINTF(1, 2) static void note_file(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(position, PATH_MAX, format, arguments);
  va_end(arguments);
  file_length = strlen(position);
  last_event = 0;
  otf2_listen();
}

OTF2_CallbackCode archive_fail(const struct archive_reader *reader, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *cause = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  if (!*reader->staging->error)
    g_set_error(reader->staging->error, TRACE_ERROR, TRACE_ERROR_CORRUPT, "%s: %s", import_otf2_position(),
                cause);
  return OTF2_CALLBACK_INTERRUPT;
}

bool archive_check(const struct archive_reader *reader, OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS)
    archive_fail(reader, "%s", otf2_complaint(code));
  return !*reader->staging->error;
}

// A location's own definitions are optional. They map its references and correct its clock.
static void read_location(struct archive_reader *reader, const char *base,
                          const struct archive_definition *location) {
  OTF2_LocationRef id = location->location.id;
  uint64_t count;
  note_file("%s/%" PRIu64 ".evt", base, id);
  OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader->handle, id);
  if (!events) {
    archive_check(reader, location->location.event_count ? OTF2_ERROR_INVALID : OTF2_SUCCESS);
    return;
  }
  note_file("%s/%" PRIu64 ".def", base, id);
  OTF2_DefReader *own = OTF2_Reader_GetDefReader(reader->handle, id);
  if (own) {
    archive_check(reader, OTF2_Reader_ReadAllLocalDefinitions(reader->handle, own, &count));
    OTF2_Reader_CloseDefReader(reader->handle, own);
  } else if (access(position, F_OK) == 0) {
    archive_check(reader, OTF2_ERROR_INVALID);
  }
  note_file("%s/%" PRIu64 ".evt", base, id);
  if (!*reader->staging->error)
    archive_read_events(reader, location, events);
  OTF2_Reader_CloseEvtReader(reader->handle, events);
}

static void read_archive(struct archive_reader *reader, const char *base) {
  struct staging *staging = reader->staging;
  char *creator = NULL;
  if (!archive_check(reader, OTF2_Reader_SetSerialCollectiveCallbacks(reader->handle)))
    return;
  OTF2_Reader_GetCreator(reader->handle, &creator);
  staging->creator = staging_text(staging, creator);
  staging->is_ours = g_str_has_prefix(staging->creator, OTF2_CREATOR " ");
  free(creator);

  note_file("%s.def", base);
  if (!archive_read_definitions(reader) || !archive_lay_out(reader))
    return;
  const struct archive_definition *const *locations = (void *)reader->locations->pdata;
  for (guint i = 0; i < reader->locations->len; i++)
    archive_check(reader, OTF2_Reader_SelectLocation(reader->handle, locations[i]->location.id));
  if (!archive_check(reader, OTF2_Reader_OpenEvtFiles(reader->handle)))
    return;
  OTF2_Reader_OpenDefFiles(reader->handle);
  for (guint i = 0; i < reader->locations->len && !*staging->error; i++) {
    progress_show("reading", i, reader->locations->len);
    read_location(reader, base, locations[i]);
  }
  OTF2_Reader_CloseDefFiles(reader->handle);
  OTF2_Reader_CloseEvtFiles(reader->handle);
}

void archive_read(struct staging *staging, const char *anchor) {
  staging->format = "otf2";
  if (access(anchor, R_OK) != 0) {
    g_set_error(staging->error, TRACE_ERROR, TRACE_ERROR_MISSING, "cannot read %s: %s", anchor,
                g_strerror(errno));
    return;
  }
  g_autoptr(GPtrArray) locations = g_ptr_array_new();
  g_autoptr(GPtrArray) ranks = g_ptr_array_new();
  g_autoptr(GHashTable) threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *base = g_strndup(anchor, (size_t)(strrchr(anchor, '.') - anchor));
  note_file("%s", anchor);
  struct archive_reader reader = {staging, OTF2_Reader_Open(anchor), .locations = locations, ranks, threads};
  for (enum archive_table table = 0; table < ARCHIVE_TABLES; table++)
    reader.tables[table] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  if (reader.handle) {
    read_archive(&reader, base);
    OTF2_Reader_Close(reader.handle);
  } else {
    archive_check(&reader, OTF2_ERROR_INVALID);
  }
  for (enum archive_table table = 0; table < ARCHIVE_TABLES; table++)
    g_hash_table_unref(reader.tables[table]);
  note_file("%s", "");
}
