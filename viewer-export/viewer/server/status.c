#include "viewer-export/viewer/server/status.h"

#include "viewer-export/viewer/server/events.h"

#include <inttypes.h>

static void write_replay(const struct request *request) {
  static const char *const phases[] = {[VIEWER_REPLAY_MOVING] = "moving",
                                       [VIEWER_REPLAY_PAUSED] = "paused",
                                       [VIEWER_REPLAY_DEBUGGED] = "debugged",
                                       [VIEWER_REPLAY_ENDED] = "ended",
                                       [VIEWER_REPLAY_FAILED] = "failed"};
  struct viewer *viewer = request->viewer;
  const struct index *index = request->index;
  GString *reply = request->reply;
  struct viewer_replay_status status = viewer->options.replay->observe(viewer->options.replay->context);
  if (!viewer->positions)
    viewer->positions = g_new0(struct event_clock, index->threads->len);
  reply_open_object(reply, "replay");
  reply_text(reply, "phase", phases[status.phase]);
  reply_text(reply, "output", status.output);
  reply_open_array(reply, "threads");
  for (guint i = 0; i < index->threads->len; i++) {
    uint64_t events = status.threads[i].events;
    reply_open_object(reply, NULL);
    reply_number(reply, "events", events);
    reply_number(reply, "pid", status.threads[i].pid);
    reply_number(reply, "attachId", status.threads[i].attach_id);
    reply_number(
        reply, "time",
        events ? events_find_time(&viewer->positions[i], index_thread_at(index, i)->recorded, events - 1)
               : 0);
    reply_close_object(reply);
  }
  reply_close_array(reply);
  reply_close_object(reply);
}

void answer_status(struct request *request) {
  struct keeper *keeper = &request->viewer->keeper;
  keeper->is_watched = true;
  reply_boolean(request->reply, "isReady", request->index);
  reply_text(request->reply, "work", keeper->work);
  reply_real(request->reply, "progress", keeper->progress);
  reply_number(request->reply, "generation", keeper->generation);
  reply_text(request->reply, "trouble", keeper->trouble);
  if (request->index && request->viewer->options.replay)
    write_replay(request);
}

void answer_steer(struct request *request) {
  static const char *const orders[] = {
      [VIEWER_RUN] = "run", [VIEWER_PAUSE] = "pause", [VIEWER_GO_TO] = "goto", [VIEWER_STEP] = "step"};
  const struct viewer_replay *replay = request->viewer->options.replay;
  if (!replay) {
    request_refuse(request, MHD_HTTP_CONFLICT, "there is no replay; start the viewer with --replay");
    return;
  }
  enum viewer_order order = (enum viewer_order)request_choice(request, "order", orders, G_N_ELEMENTS(orders));
  bool names_event = order == VIEWER_GO_TO || order == VIEWER_STEP;
  struct named_event event = names_event ? events_parse(request) : (struct named_event){0};
  if (request->refusal)
    return;
  const struct trace_thread *thread =
      names_event ? index_thread_at(request->index, event.thread)->recorded : NULL;
  if (thread && event.index >= trace_count_replayable(thread))
    request_refuse(request, MHD_HTTP_CONFLICT,
                   "the log reached max_size, so only the first %" PRIu64 " events of that thread replay",
                   trace_count_replayable(thread));
  else if (replay->observe(replay->context).phase == VIEWER_REPLAY_DEBUGGED)
    request_refuse(request, MHD_HTTP_CONFLICT, "gdb steers the replay; detach it first");
  else
    replay->order(replay->context, order, thread, event.index);
}

void status_clear(struct viewer *viewer) {
  for (guint i = 0; viewer->positions && i < viewer->keeper.index->threads->len; i++)
    events_clear_clock(&viewer->positions[i]);
  g_free(viewer->positions);
}
