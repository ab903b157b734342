// Serves a source file, if the trace names it, and says whether it is still the one that was compiled.
// Also names variables.
#include "viewer-export/trace/outcome.h"
#include "viewer-export/trace/variables.h"
#include "viewer-export/viewer/server/request.h"
#include "viewer-export/viewer/server/state.h"

#include <errno.h>
#include <sys/stat.h>

enum { MAX_SOURCE_SIZE = 8 << 20 };

// The page knows a path only as UTF-8.
static bool is_shown_as(const char *path, const char *shown) {
  g_autofree char *valid = path && *path ? g_utf8_make_valid(path, -1) : NULL;
  return valid && g_str_equal(valid, shown);
}

// A trace names the files of its sites, and those of a crash's backtrace. Null for any other.
static char *find_named_file(const struct trace *trace, const char *shown) {
  for (guint i = 0; i < trace->sites->len; i++) {
    const struct trace_site *site = trace->sites->pdata[i];
    if (is_shown_as(site->file, shown))
      return g_strdup(site->file);
  }
  const struct trace_process *failed = outcome_first_failure(trace);
  g_autoptr(GArray) frames = failed ? symbols_resolve_backtrace(failed) : symbols_new_frames();
  for (guint i = 0; i < frames->len; i++)
    if (is_shown_as(g_array_index(frames, struct symbols_frame, i).file, shown))
      return g_strdup(g_array_index(frames, struct symbols_frame, i).file);
  return NULL;
}

static uint64_t modification_time(const struct stat *status) {
  return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

// No later than the run. An imported trace may date that by the minute, in a time zone that it does not name.
static uint64_t build_time(const struct trace *trace) {
  if (trace->imported)
    return trace->wall_time + G_TIME_SPAN_DAY * 1000;
  const GArray *modules = outcome_first_process(trace)->modules;
  uint64_t latest = 0;
  for (guint i = 0; i < modules->len; i++) {
    const struct trace_module *module = &g_array_index(modules, struct trace_module, i);
    struct stat status;
    if (module->instrumented)
      latest = MAX(latest, stat(module->path, &status) == 0 ? modification_time(&status) : UINT64_MAX);
  }
  return latest ? MIN(latest, trace->wall_time) : trace->wall_time;
}

// Without a sum in the debug information, only the file's date tells.
static const char *judge(struct viewer *viewer, const char *path, const char *text, size_t size,
                         const struct stat *status) {
  const struct trace *trace = viewer->keeper.trace;
  if (!viewer->source_sums)
    viewer->source_sums = symbols_read_source_sums(outcome_first_process(trace));
  g_autofree char *name = g_path_get_basename(path);
  const char *sums = g_hash_table_lookup(viewer->source_sums, name);
  if (!sums)
    return trace->wall_time && modification_time(status) > build_time(trace) ? "newer" : "same";
  g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)text, size);
  return strstr(sums, sum) ? "same" : "changed";
}

void answer_source(struct request *request) {
  const struct trace *trace = request->index->trace;
  g_autofree char *named = find_named_file(trace, request_text(request, "file"));
  if (!named) {
    request_refuse(request, MHD_HTTP_FORBIDDEN, "the trace names no such source file");
    return;
  }
  const char *directory = outcome_first_process(trace)->directory;
  g_autofree char *path =
      g_path_is_absolute(named) ? g_strdup(named) : g_build_filename(directory, named, NULL);
  struct stat status;
  g_autofree char *text = NULL;
  gsize size = 0;
  const char *obstacle = stat(path, &status) != 0                         ? g_strerror(errno)
                         : !S_ISREG(status.st_mode) || !status.st_size    ? "It is empty, or no regular file"
                         : status.st_size > MAX_SOURCE_SIZE               ? "It is larger than 8 MiB"
                         : !g_file_get_contents(path, &text, &size, NULL) ? "It cannot be read"
                                                                          : NULL;
  reply_text(request->reply, "state",
             obstacle ? "missing" : judge(request->viewer, path, text, size, &status));
  reply_take_text(request->reply, "text",
                  obstacle ? g_strdup(obstacle) : g_utf8_make_valid(text, (gssize)size));
}

// A running job's processes change with each generation of its index.
void answer_variable(struct request *request) {
  struct viewer *viewer = request->viewer;
  const struct trace *trace = request->index->trace;
  size_t rank = request_item(request, "rank", trace->rank_count);
  uint64_t address = request_number(request, "address", 0, UINT64_MAX);
  const struct trace_process *process = trace_find_process(trace, (uint32_t)rank);
  if (request->refusal || !process || !symbols_find_module(process, address))
    return;
  uint64_t key = viewer->keeper.generation << 32 | rank;
  if (key != viewer->symbols_key) {
    g_clear_pointer(&viewer->symbols, symbols_close);
    viewer->symbols = symbols_open(process);
    viewer->symbols_key = key;
  }
  struct variable variable;
  if (variables_find(viewer->symbols, address, &variable))
    reply_text(request->reply, "name", variable.path);
  variable_clear(&variable);
}
