#include "driver/partrace/filter.h"

#include "driver/partrace/command.h"
#include "viewer-export/model/crew.h"

struct model *filter_open_model(const struct filter_options *options, const char *path) {
  struct model_filter filter = {
      .from = options->from ? command_parse_time("--from", options->from) : 0,
      .to = options->to ? command_parse_time("--to", options->to) : UINT64_MAX,
      .min_duration = options->min_duration ? command_parse_time("--min-duration", options->min_duration) : 0,
  };
  if (filter.to <= filter.from)
    command_fail(STATUS_USAGE, "--to %s is not after the start, %s", options->to,
                 options->from ? options->from : "0s");
  struct trace *trace = command_open_trace(path);
  if (filter.from > trace->duration)
    command_fail(STATUS_USAGE, "--from %s is after the trace's end, at %.9fs", options->from,
                 (double)trace->duration / 1e9);
  filter.ranks = command_parse_ranks(trace, "--ranks", options->ranks);
  if (!crew_is_mpi_helper())
    command_warn_if_partial(trace);
  return model_open(trace, &filter);
}

void filter_close_model(struct model *model) {
  // A model that was read twice has each warning twice.
  for (guint i = 0, first = 0; i < model->warnings->len; i++)
    if (g_ptr_array_find_with_equal_func(model->warnings, model->warnings->pdata[i], g_str_equal, &first) &&
        first == i)
      command_warn("%s", (const char *)model->warnings->pdata[i]);
  struct trace *trace = (struct trace *)model->trace;
  struct selection *ranks = (struct selection *)model->filter.ranks;
  model_close(model);
  g_clear_pointer(&ranks, selection_free);
  trace_close(trace);
}
