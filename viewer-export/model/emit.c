// The filter: which items reach the sink, and with what times.
#include "viewer-export/model/emit.h"

void emit_link(struct emitter *emitter, struct model_link *link) {
  const struct model_filter *filter = &emitter->model->filter;
  bool is_early = link->to.time < link->from.time;
  if (is_early && !emitter->sink->takes_early_links)
    link->to.time = link->from.time;
  if (link->from.time < filter->from || link->to.time > filter->to)
    return;
  if (link->kind == MODEL_HAND_OVER && link->to.time + 1 - link->to.since < filter->min_duration)
    return;
  emitter->early_links += is_early && link->kind == MODEL_MESSAGE;
  link->from.since = MAX(link->from.since, filter->from);
  link->to.since = MAX(link->to.since, filter->from);
  link->id = emitter->links++ * (emitter->model->processes->len + 1) + emitter->place + 1;
  if (emitter->sink->link)
    emitter->sink->link(emitter->sink->context, link);
}

void emit_instant(const struct emitter *emitter, struct model_instant instant) {
  const struct model_filter *filter = &emitter->model->filter;
  if (instant.time >= filter->from && instant.time <= filter->to && emitter->sink->instant)
    emitter->sink->instant(emitter->sink->context, &instant);
}

void emit_notice(const struct emitter *emitter, struct model_notice notice, const char *format, ...) {
  const struct model_filter *filter = &emitter->model->filter;
  if (notice.time > filter->to || !emitter->sink->notice)
    return;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  notice.text = text;
  notice.time = MAX(notice.time, filter->from);
  if (!notice.site)
    notice.site = trace_find_site(notice.process, 0);
  emitter->sink->notice(emitter->sink->context, &notice);
}

void emit_counter(const struct emitter *emitter, struct model_counter counter, uint64_t end) {
  const struct model_filter *filter = &emitter->model->filter;
  counter.time = MAX(counter.time, filter->from);
  if (counter.time < end && counter.time <= filter->to && emitter->sink->counter)
    emitter->sink->counter(emitter->sink->context, &counter);
}

void emit_shortfall(struct emitter *emitter, uint64_t time, const char *format, ...) {
  if (time > emitter->model->filter.to)
    return;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  emit_notice(emitter, (struct model_notice){MODEL_INCOMPLETE, emitter->process, .time = time}, "%s", text);
  if (!emitter->warnings)
    emitter->warnings = g_string_new(NULL);
  g_string_append_printf(emitter->warnings, "rank %u: %s\n", emitter->process->rank, text);
}
