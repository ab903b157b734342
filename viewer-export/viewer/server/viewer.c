#include "viewer-export/trace/symbols.h"
#include "viewer-export/viewer/server/http.h"
#include "viewer-export/viewer/server/status.h"
#include "viewer-export/viewer/server/tools.h"

#include <signal.h>

enum { IDLE_MILLISECONDS = 100 };

static volatile sig_atomic_t is_stopping;

static void note_signal(int number) {
  (void)number;
  is_stopping = true;
}

static bool serve_briefly(void *viewer) {
  http_serve(viewer, 0);
  return !is_stopping;
}

struct viewer *viewer_start(struct trace *trace, const struct viewer_options *options, GError **error) {
  struct viewer *viewer = g_new(struct viewer, 1);
  *viewer = (struct viewer){.options = *options};
  if (!http_start(viewer, error)) {
    g_free(viewer);
    return NULL;
  }
  viewer->keeper = (struct keeper){trace, &viewer->options, serve_briefly, .context = viewer};
  tools_start(viewer);
  // A second signal ends the viewer at once, should it be in a long analysis.
  static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
    if (endings[i] != SIGHUP || signal(SIGHUP, SIG_DFL) != SIG_IGN)
      sigaction(endings[i],
                &(struct sigaction){.sa_handler = note_signal, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)},
                NULL);
    else
      (void)signal(SIGHUP, SIG_IGN);
  (void)signal(SIGXFSZ, SIG_IGN);
  return viewer;
}

const char *viewer_url(const struct viewer *viewer) { return viewer->url; }

const char *viewer_ticket_url(const struct viewer *viewer) { return viewer->ticket_url; }

bool viewer_run(struct viewer *viewer, GError **error) {
  bool is_sound = keeper_open(&viewer->keeper, error);
  while (is_sound && !is_stopping) {
    http_serve(viewer, IDLE_MILLISECONDS);
    is_sound = keeper_follow(&viewer->keeper, error);
  }
  if (is_stopping)
    g_clear_error(error);
  return is_sound || is_stopping;
}

void viewer_free(struct viewer *viewer) {
  http_stop(viewer);
  tools_stop(viewer);
  status_clear(viewer);
  g_clear_pointer(&viewer->symbols, symbols_close);
  keeper_close(&viewer->keeper);
  g_clear_pointer(&viewer->source_sums, g_hash_table_unref);
  g_free(viewer);
}
