// partrace export: writes a trace, or a part of it, in a viewer's format.
#include "viewer-export/export/export.h"
#include "driver/partrace/command.h"
#include "driver/partrace/scratch.h"
#include "viewer-export/export/output.h"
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
static char *from;
static char *to;
static char *ranks;
static char *min_duration;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "The format; see below", "FORMAT"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The file to write; - for the standard output", "FILE"},
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &from, "Start at this time, like 1.5s or 20us", "TIME"},
    {"to", 0, 0, G_OPTION_ARG_FILENAME, &to, "End at this time", "TIME"},
    {"ranks", 0, 0, G_OPTION_ARG_FILENAME, &ranks, "Only these ranks, like 0,4-7", "RANKS"},
    {"min-duration", 0, 0, G_OPTION_ARG_FILENAME, &min_duration, "Leave out what is shorter", "TIME"},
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

static struct model_filter parse_times(void) {
  struct model_filter filter = {
      .from = from ? command_parse_time("--from", from) : 0,
      .to = to ? command_parse_time("--to", to) : UINT64_MAX,
      .min_duration = min_duration ? command_parse_time("--min-duration", min_duration) : 0,
  };
  if (to && filter.to <= filter.from)
    command_fail(STATUS_USAGE, "--to %s is not after the start, %s", to, from ? from : "0s");
  return filter;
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
  g_autofree char *old = g_build_filename(scratch, "old", NULL);
  command_show_path_as(draft, path);
  if (!format->write(model, draft, error))
    return;
  if ((existing && rename(target, old) != 0) || rename(draft, target) != 0) {
    int cause = errno;
    rename(old, target);
    command_fail(STATUS_IO_ERROR, "cannot write %s: %s", path, g_strerror(cause));
  }
}

static int run(char **operands) {
  const struct export_format *format = choose_format();
  if (!path || !*path)
    command_fail(STATUS_USAGE, "export needs -o FILE");
  if (!g_str_has_suffix(path, format->required_suffix))
    command_fail(STATUS_USAGE, "the name of a %s file must end in %s", format->name, format->required_suffix);
  struct model_filter filter = parse_times();
  struct trace *trace = command_open_trace(operands[0]);
  refuse_replacing_trace(trace);
  if (filter.from > trace->duration)
    command_fail(STATUS_USAGE, "--from %s is after the trace's end, at %.9fs", from,
                 (double)trace->duration / 1e9);
  struct selection *selection = command_parse_ranks(trace, "--ranks", ranks);
  filter.ranks = selection;
  command_warn_if_partial(trace);

  leave_no_partial_files();
  struct model *model = model_open(trace, &filter);
  GError *error = NULL;
  if (format->may_replace_folder)
    write_folder(format, model, &error);
  else
    format->write(model, path, &error);
  command_check(error);
  for (guint i = 0; i < model->warnings->len; i++)
    command_warn("%s", (const char *)model->warnings->pdata[i]);
  model_close(model);
  g_clear_pointer(&selection, selection_free);
  trace_close(trace);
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
