// Usage: skew-trace TRACE NEW_TRACE HOST:OFFSET:DRIFT:WANDER...
//
// Copies a trace of one host as if its ranks had run on hosts with bad clocks, one argument for each rank.
// The wall clock is OFFSET nanoseconds ahead at the job's start. The clock gains DRIFT parts per million, and
// besides swings once by WANDER nanoseconds either way during the run.
#include "runtime/log/format.h"
#include "viewer-export/trace/composer.h"

#include <math.h>
#include <stdio.h>

struct skew {
  char host[32];
  double offset;
  double drift;
  double wander;
};

static uint64_t distort(const struct skew *skew, const struct trace_event *event) {
  double time = (double)event->time;
  double swing = skew->wander * sin(2 * G_PI * time / (double)event->process->trace->duration);
  return g_str_hash(skew->host) * 1000ULL + event->time +
         (uint64_t)llround(time * skew->drift * 1e-6 + swing);
}

static void copy_stream(const struct trace_process *process, const struct trace_thread *thread,
                        const struct skew *skew, const char *folder, struct composer **composer,
                        GError **error) {
  struct trace_cursor *cursor = trace_cursor_open(process, thread);
  for (const struct trace_event *event; !*error && (event = trace_cursor_next(cursor, error));) {
    uint64_t time = distort(skew, event);
    if (event->kind == EVENT_process) {
      struct event_process start = event->as.process;
      start.host = composer_text(skew->host);
      start.wall_time = process->trace->wall_time + (uint64_t)llround(skew->offset) + time -
                        g_str_hash(skew->host) * 1000ULL;
      *composer = composer_open(folder, &start, time, error);
    } else if (*composer) {
      composer_add(*composer, thread ? (int64_t)thread->number : COMPOSER_PROCESS, time, event->kind,
                   &event->as);
    }
  }
  trace_cursor_close(cursor);
}

static void copy_process(const struct trace_process *process, const char *argument, const char *folder,
                         GError **error) {
  g_auto(GStrv) words = g_strsplit(argument, ":", 0);
  g_assert(g_strv_length(words) == 4);
  struct skew skew = {"", g_ascii_strtod(words[1], NULL), g_ascii_strtod(words[2], NULL),
                      g_ascii_strtod(words[3], NULL)};
  g_strlcpy(skew.host, words[0], sizeof skew.host);
  struct composer *composer = NULL;
  copy_stream(process, NULL, &skew, folder, &composer, error);
  for (guint i = 0; i < process->threads->len; i++)
    copy_stream(process, process->threads->pdata[i], &skew, folder, &composer, error);
  if (composer)
    composer_close(composer);
}

int main(int argc, char **argv) {
  GError *error = NULL;
  struct trace *trace = argc > 3 ? trace_open(argv[1], &error) : NULL;
  if (!error && (!trace || trace->processes->len != (guint)argc - 3)) {
    fputs("usage: skew-trace TRACE NEW_TRACE HOST:OFFSET:DRIFT:WANDER...\n", stderr);
    return STATUS_USAGE;
  }
  if (trace && g_mkdir_with_parents(argv[2], 0777) == 0)
    composer_start_job(argv[2], &error);
  for (int i = 3; trace && i < argc && !error; i++)
    copy_process(trace->processes->pdata[i - 3], argv[i], argv[2], &error);
  if (error)
    fprintf(stderr, "skew-trace: %s\n", error->message);
  return error != NULL;
}
