#include "viewer-export/viewer/server/standing.h"

#include "viewer-export/analysis/deadlocks.h"
#include "viewer-export/analysis/whereabouts.h"
#include "viewer-export/trace/symbols.h"
#include "viewer-export/viewer/server/reply.h"

static void write_name(GString *reply, const char *key, const struct trace_thread *thread) {
  reply_take_text(reply, key, g_strdup_printf("%u.%u", thread->process->rank, thread->number));
}

static void write_place(GString *reply, const struct whereabouts *place) {
  reply_open_object(reply, NULL);
  write_name(reply, "thread", place->thread);
  reply_boolean(reply, "hasCrashed", place->activity == ACTIVITY_CRASHED);
  reply_boolean(reply, "isPolling", place->activity == ACTIVITY_POLLING);
  reply_number(reply, "events", place->thread->event_count);
  reply_text(reply, "call", place->call);
  reply_text(reply, "detail", place->detail);
  reply_number(reply, "time", place->time);
  reply_number(reply, "event", place->event);
  reply_open_array(reply, "blockers");
  for (guint i = 0; i < place->blockers->len; i++) {
    const struct blocker *blocker = &g_array_index(place->blockers, struct blocker, i);
    reply_open_object(reply, NULL);
    reply_number(reply, "rank", blocker->rank);
    reply_integer(reply, "thread", blocker->thread);
    reply_close_object(reply);
  }
  reply_close_array(reply);
  reply_open_array(reply, "frames");
  for (guint i = 0; i < place->frames->len; i++) {
    const struct symbols_frame *frame = &g_array_index(place->frames, struct symbols_frame, i);
    reply_open_object(reply, NULL);
    reply_text(reply, "function", frame->function ? frame->function : "");
    reply_text(reply, "file", frame->file ? frame->file : "");
    reply_number(reply, "line", frame->line);
    reply_close_object(reply);
  }
  reply_close_array(reply);
  reply_close_object(reply);
}

char *standing_describe(const struct trace *trace, GError **error) {
  g_autoptr(GArray) places = whereabouts_find(trace, &(struct whereabouts_query){.names_ranks = true}, error);
  if (!places)
    return NULL;
  GString *reply = g_string_new(NULL);
  reply_open_object(reply, NULL);
  reply_open_array(reply, "threads");
  for (guint i = 0; i < places->len; i++)
    write_place(reply, &g_array_index(places, struct whereabouts, i));
  reply_close_array(reply);
  reply_open_array(reply, "cycles");
  g_autoptr(GPtrArray) cycles = deadlocks_find(places);
  for (guint i = 0; i < cycles->len; i++) {
    const GPtrArray *cycle = cycles->pdata[i];
    reply_open_array(reply, NULL);
    for (guint member = 0; member < cycle->len; member++)
      write_name(reply, NULL, cycle->pdata[member]);
    reply_close_array(reply);
  }
  reply_close_array(reply);
  reply_close_object(reply);
  return g_string_free(reply, false);
}
