// partrace export: writes a trace, or a part of it, in a viewer's format.
#include "viewer-export/export/export.h"
#include "driver/partrace/command.h"
#include "driver/partrace/filter.h"
#include "driver/partrace/finding_marks.h"
#include "driver/partrace/scratch.h"
#include "driver/partrace/spec_view.h"
#include "viewer-export/analysis/performance/critical_path.h"
#include "viewer-export/export/output.h"
#include "viewer-export/export/parts.h"
#include "viewer-export/model/crew.h"
#include "viewer-export/trace/contents.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

static const struct export_format *const formats[] = {
#define FORMAT(name, description) &name##_format,
#include "viewer-export/export/formats.def"
#undef FORMAT
};

static const char format_list[] = "Formats:"
#define FORMAT(name, description) "\n  " #name ": " description
#include "viewer-export/export/formats.def"
#undef FORMAT
    ;

static char *format_name;
static char *path;
static char *spec_path;
static struct filter_options filter;
static gboolean marks_path = true;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "The format; see below", "FORMAT"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The file to write; - for the standard output", "FILE"},
    {"spec", 0, 0, G_OPTION_ARG_FILENAME, &spec_path, "Show this spec file's topology, messages and loops",
     "FILE"},
    FILTER_OPTIONS(filter),
    {"min-duration", 0, 0, G_OPTION_ARG_FILENAME, &filter.min_duration, "Leave out what is shorter", "TIME"},
    {"critical-path", 0, 0, G_OPTION_ARG_NONE, &marks_path, "Mark the critical path, as by default", NULL},
    {"no-critical-path", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &marks_path,
     "Do not, which saves a reading of the trace", NULL},
    G_OPTION_ENTRY_NULL,
};

static const struct export_format *choose_format(void) {
  if (!format_name)
    command_fail(STATUS_USAGE, "export needs --format FORMAT\n%s", format_list);
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (strcmp(formats[i]->name, format_name) == 0)
      return formats[i];
  command_fail(STATUS_USAGE, "there is no format '%s'\n%s", format_name, format_list);
}

static void refuse_replacing_trace(const struct trace *trace) {
  g_autofree char *target = g_str_equal(path, "-") ? NULL : realpath(path, NULL);
  if (!target)
    return;
  g_autofree char *source = realpath(trace->path, NULL);
  g_autofree char *folder = g_build_filename(trace->folder, "/", NULL);
  g_auto(GStrv) inside =
      g_str_has_prefix(target, folder) ? g_strsplit(target + strlen(folder), "/", 2) : NULL;
  if (g_strcmp0(target, source) == 0 || (inside && contents_is_ours(inside[0])))
    command_fail(STATUS_USAGE, "-o %s would overwrite the trace itself", path);
}

static void end_by_signal(int number) {
  output_discard_all(); // NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp): it only unlinks
  signal(number, SIG_DFL);
  raise(number);
}

static void leave_no_partial_files(void) {
  static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
  for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
    if (signal(endings[i], end_by_signal) == SIG_IGN)
      signal(endings[i], SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

static void write_folder(const struct export_format *format, struct model *model, GError **error) {
  g_autofree char *existing = realpath(path, NULL);
  if (g_str_equal(path, "-"))
    command_fail(STATUS_USAGE, "an %s export is a folder, so it cannot go to the standard output",
                 format->name);
  if (existing && !format->may_replace_folder(existing))
    command_fail(STATUS_USAGE, "%s exists and is not just an earlier %s export; choose another name with -o",
                 path, format->name);
  g_autofree char *target = g_canonicalize_filename(existing ? existing : path, NULL);
  g_autofree char *parent = g_path_get_dirname(target);
  const char *scratch = scratch_create(parent);
  const char *draft = g_build_filename(scratch, "draft", NULL);
  g_autofree char *aside = g_build_filename(scratch, "old", NULL);
  const char *shown = path;
  command_show_path_as(draft, shown);
  if (!format->write(model, draft, error))
    return;
  if ((existing && rename(target, aside) != 0) || rename(draft, target) != 0) {
    int cause = errno;
    rename(aside, target);
    command_fail(STATUS_IO_ERROR, "cannot write %s: %s", path, g_strerror(cause));
  }
}

static int run(char **operands) {
  const struct export_format *format = choose_format();
  if (!path || !*path)
    command_fail(STATUS_USAGE, "export needs -o FILE");
  if (!g_str_has_suffix(path, format->required_suffix))
    command_fail(STATUS_USAGE, "the name of a %s file must end in %s", format->name, format->required_suffix);
  struct model *model = filter_open_model(&filter, operands[0]);
  refuse_replacing_trace(model->trace);
  leave_no_partial_files();
  GError *error = NULL;
  if (!crew_is_mpi_helper())
    spec_view_add(model, spec_path, &error);
  command_check(error);
  if (!crew_is_mpi_helper() && format->encode) {
    finding_marks_add(model);
    if (marks_path)
      critical_path_add_overlay(model, &error);
  }
  command_check(error);
  crew_enlist_mpi(&error);
  command_check(error);
  if (crew_is_mpi_helper()) {
    parts_help(model, format, &error);
    return 0;
  }
  if (format->may_replace_folder)
    write_folder(format, model, &error);
  else
    format->write(model, path, &error);
  command_check(error);
  filter_close_model(model);
  return 0;
}

const struct command export_command = {
    .name = "export",
    .operands = "--format FORMAT -o FILE [TRACE]",
    .summary = "Write a trace in the format of a viewer",
    .details = format_list,
    .options = options,
    .max_operands = 1,
    .run = run,
};
