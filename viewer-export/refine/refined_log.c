#include "viewer-export/refine/refined_log.h"

#include "runtime/abi.h"
#include "runtime/log/skipped.h"
#include "viewer-export/refine/weaver.h"

#include <sys/stat.h>

bool refined_log_is_possible(const struct trace_process *process) {
  return transcript_has_kind(process, EVENT_retimed) && transcript_has_kind(process, EVENT_estimated_enter);
}

static int compare_functions(const void *left, const void *right) {
  uint64_t a = ((const struct refinement_function *)left)->site;
  uint64_t b = ((const struct refinement_function *)right)->site;
  return (a > b) - (a < b);
}

static bool count_calls(const struct trace_thread *thread, GHashTable *counts, GError **error) {
  struct trace_cursor *cursor = trace_cursor_open(thread->process, thread);
  for (const struct trace_event *event = NULL; (event = trace_cursor_next(cursor, error));) {
    if (!event_is_entry(event->kind))
      continue;
    gpointer site = store_key(event_entered_function(event->kind, &event->as));
    g_hash_table_insert(counts, site, store_key(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, site)) + 1));
  }
  trace_cursor_close(cursor);
  return !*error;
}

GBytes *refined_log_make_request(const struct trace_process *process, const char *globs, bool may_be_remote,
                                 GError **error) {
  g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < process->threads->len; i++)
    if (!count_calls(process->threads->pdata[i], counts, error))
      return NULL;
  size_t size =
      sizeof(struct refinement_request) + g_hash_table_size(counts) * sizeof(struct refinement_function);
  struct refinement_request *request = g_malloc0(size);
  g_strlcpy(request->globs, globs, sizeof request->globs);
  request->may_be_remote = may_be_remote;
  GHashTableIter each;
  g_hash_table_iter_init(&each, counts);
  for (gpointer site = NULL, calls = NULL; g_hash_table_iter_next(&each, &site, &calls);)
    request->functions[request->function_count++] =
        (struct refinement_function){GPOINTER_TO_SIZE(site), GPOINTER_TO_SIZE(calls)};
  qsort(request->functions, request->function_count, sizeof *request->functions, compare_functions);
  return g_bytes_new_take(request, size);
}

// A rank that called none of the functions has no files, which is the same as empty ones.
static GBytes *map_session_file(const char *folder, const char *pattern, uint32_t rank, GError **error) {
  g_autofree char *name = g_strdup_printf(pattern, rank);
  g_autofree char *path = g_build_filename(folder, name, NULL);
  g_autoptr(GMappedFile) file =
      !*error && g_file_test(path, G_FILE_TEST_EXISTS) ? g_mapped_file_new(path, false, error) : NULL;
  return file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
}

// Also adds their sites to `chosen`.
static void define_functions(struct transcript *transcript, GBytes *file, GHashTable *chosen) {
  gsize size = 0;
  const char *bytes = g_bytes_get_data(file, &size);
  struct refinement_site site;
  for (size_t at = 0; at + sizeof site <= size; at += (size_t)site.file_size + site.name_size) {
    memcpy(&site, bytes + at, sizeof site);
    at += sizeof site;
    if (MAX(site.file_size, site.name_size) > LOG_MAX_BYTES || at + site.file_size + site.name_size > size)
      return;
    g_hash_table_add(chosen, store_key(site.site));
    if (!trace_find_site(transcript->stream.process, site.site)->id)
      transcript_add(transcript, transcript->time, EVENT_site,
                     &(struct event_site){.site = site.site,
                                          .file = {bytes + at, site.file_size},
                                          .line = site.line,
                                          .column = site.column,
                                          .function = {bytes + at + site.file_size, site.name_size},
                                          .kind = PARTRACE_SITE_FUNCTION});
  }
}

// The new log has every call of a chosen function, so it no longer says that one stopped being timed.
static void write_process_stream(struct transcript *transcript, const char *globs, GBytes *functions) {
  g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
  for (const struct trace_event *event = NULL; (event = transcript_read(transcript));) {
    if (event->kind != EVENT_untimed || !g_hash_table_contains(chosen, store_key(event->as.untimed.function)))
      transcript_copy(transcript);
    if (event->kind != EVENT_process)
      continue;
    transcript_add(transcript, transcript->time, EVENT_refined,
                   &(struct event_refined){.globs = composer_text(globs)});
    define_functions(transcript, functions, chosen);
  }
}

// With this file, a log that was never closed is known to lack nothing.
static void write_empty_live_file(const char *folder, uint32_t rank, GError **error) {
  g_autofree char *path = g_strdup_printf("%s/" TRACE_LIVE_FILE, folder, rank);
  g_autofree char *slot = g_malloc0(LOG_SLOT_SIZE);
  g_file_set_contents_full(path, slot, LOG_SLOT_SIZE, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR, error);
}

bool refined_log_write(const struct trace_process *process, const char *globs, const char *session_folder,
                       const char *new_folder, uint64_t *call_count, GError **error) {
  g_autoptr(GBytes) functions = map_session_file(session_folder, REFINEMENT_SITES_FILE, process->rank, error);
  g_autoptr(GBytes) notes = map_session_file(session_folder, REFINEMENT_NOTES_FILE, process->rank, error);
  g_autoptr(GHashTable) index = notes_index(notes);
  struct composer *composer = composer_open_bare(new_folder, process->rank, error);
  struct transcript *transcript = transcript_open(composer, process, NULL, error);
  write_process_stream(transcript, globs, functions);
  transcript_close(transcript);
  for (guint i = 0; i < process->threads->len && !*error; i++) {
    const struct trace_thread *thread = process->threads->pdata[i];
    transcript = transcript_open(composer, process, thread, error);
    *call_count += weaver_write_thread(transcript, notes_of_thread(index, thread->number));
    transcript_close(transcript);
  }
  if (process->completeness == TRACE_CLOSED)
    return composer_close(composer);
  if (composer_break_off(composer) && process->completeness == TRACE_KILLED)
    write_empty_live_file(new_folder, process->rank, error);
  return !*error;
}
