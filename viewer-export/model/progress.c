#include "viewer-export/model/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum { FIRST_DELAY = G_USEC_PER_SEC / 2, INTERVAL = G_USEC_PER_SEC / 5 };

static _Thread_local struct {
  void (*listener)(void *context, const char *work, uint64_t done, uint64_t total);
  void *context;
  gint64 due; // 0 before the work starts
  bool is_shown;
} progress;

void progress_redirect(void (*listener)(void *context, const char *work, uint64_t done, uint64_t total),
                       void *context) {
  progress.listener = listener;
  progress.context = context;
}

void progress_show(const char *work, uint64_t done, uint64_t total) {
  if (progress.listener) {
    progress.listener(progress.context, work, MIN(done, total), total);
    return;
  }
  gint64 now = g_get_monotonic_time();
  if (!progress.due)
    progress.due = now + FIRST_DELAY;
  if (now < progress.due)
    return;
  progress.due = now + INTERVAL;
  // This also fails for what is no terminal. A job in the background leaves the line to others.
  if (tcgetpgrp(STDERR_FILENO) != getpgrp())
    return;
  progress.is_shown = true;
  fprintf(stderr, CLEAR_LINE "partrace: %s: %.0f%%", work,
          100 * (double)MIN(done, total) / (double)MAX(total, 1));
}

void progress_end(void) {
  if (progress.is_shown)
    fputs(CLEAR_LINE, stderr);
  progress.is_shown = false;
  progress.due = 0;
}
