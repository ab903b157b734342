#include "viewer-export/import/import.h"

#include "viewer-export/export/otf2_common.h"
#include "viewer-export/import/logs.h"
#include "viewer-export/import/readers.h"
#include "viewer-export/model/progress.h"

#define ANCHOR_SUFFIX ".otf2"

// Null unless the folder has exactly one.
static char *find_anchor(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  g_autofree char *anchor = NULL;
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    if (g_str_has_suffix(name, ANCHOR_SUFFIX) && anchor)
      return NULL;
    if (g_str_has_suffix(name, ANCHOR_SUFFIX))
      anchor = g_build_filename(path, name, NULL);
  }
  return g_steal_pointer(&anchor);
}

static void read_text(struct staging *staging, const struct import_request *request) {
  struct lines lines;
  if (!lines_open(&lines, request->source, staging->error))
    return;
  char *line;
  while ((line = lines_next(&lines)) && !g_str_has_prefix(line, PARAVER_MAGIC) && (!*line || *line == '#'))
    staging->is_ours |= g_str_has_prefix(line, "# Written by partrace ");
  if (line && g_str_has_prefix(line, PARAVER_MAGIC))
    prv_read(staging, &lines, line);
  else if (line && *line == '%')
    paje_read(staging, &lines, line, request->paje_unit);
  else
    lines_fail(&lines, "this is no Paraver trace (" PARAVER_MAGIC "), Paje trace (%%EventDef) or OTF2 anchor "
                       "file (NAME" ANCHOR_SUFFIX ")");
  lines_close(&lines);
}

static void read_source(struct staging *staging, const struct import_request *request) {
  if (g_file_test(request->source, G_FILE_TEST_IS_DIR)) {
    g_autofree char *anchor = find_anchor(request->source);
    if (anchor)
      archive_read(staging, anchor);
    else
      g_set_error(staging->error, TRACE_ERROR, TRACE_ERROR_MISSING,
                  "%s is a folder without exactly one " ANCHOR_SUFFIX " file; name the trace's file",
                  request->source);
  } else if (g_str_has_suffix(request->source, ANCHOR_SUFFIX)) {
    archive_read(staging, request->source);
  } else {
    read_text(staging, request);
  }
}

bool import_trace(const struct import_request *request, struct import_result *result, GError **error) {
  struct staging *staging = staging_new(request->source, request->folder, error);
  read_source(staging, request);
  *result = (struct import_result){staging->format, .messages = staging->messages,
                                   .warnings = g_ptr_array_new_with_free_func(g_free)};
  if (!*error)
    logs_write(staging, request->folder, result);
  progress_end();
  staging_list_omissions(staging, result->warnings);
  staging_free(staging);
  return !*error;
}
