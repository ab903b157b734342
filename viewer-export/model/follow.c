#include "viewer-export/model/follow.h"

#include "viewer-export/model/mail.h"
#include "viewer-export/model/progress.h"
#include "viewer-export/model/share.h"

enum { ROUND_SIZE = 1 << 17, FIRST_SPAN = 1000 * 1000 };

struct follower {
  const struct model *model;
  const struct model_sink *sink;
  struct share *share;
  GArray *sent;
  GArray *mail;
  uint64_t events;
};

struct follower *follow_start(struct model *model, const struct model_sink *sink) {
  struct follower *follower = g_new(struct follower, 1);
  *follower = (struct follower){model, sink, .sent = g_array_new(false, false, sizeof(struct mail)),
                                .mail = g_array_new(false, false, sizeof(struct mail))};
  follower->share = share_open(model, sink, 0, model->processes->len, &follower->sent);
  return follower;
}

// A round is told that nothing has been read yet, so that a receive waits for a send that is yet to be seen.
bool follow_read(struct follower *follower, GError **error) {
  uint64_t total = 0;
  for (guint i = 0; i < follower->model->processes->len; i++)
    total += ((const struct trace_process *)follower->model->processes->pdata[i])->event_count;
  share_resume(follower->share, error);
  struct round round = {.size = ROUND_SIZE};
  for (uint64_t span = FIRST_SPAN; !*error;) {
    struct tally tally = share_read(follower->share, &round, follower->mail, error);
    GArray *delivered = g_array_set_size(follower->mail, 0);
    follower->mail = follower->sent;
    follower->sent = delivered;
    if (tally.next_time == UINT64_MAX && !follower->mail->len)
      break;
    span = tally.events > ROUND_SIZE ? span / 2 + 1 : MIN(span * 2, follower->model->trace->duration + 1);
    round.last = (struct tally){tally.events, .waiting = tally.waiting};
    round.horizon = tally.next_time + MIN(span, UINT64_MAX - tally.next_time);
    progress_show(follower->sink->work ? follower->sink->work : "reading", follower->events += tally.events,
                  total);
  }
  progress_end();
  return !*error;
}

void follow_peek(const struct follower *follower) { share_peek(follower->share); }

void follow_finish(struct follower *follower) {
  g_autoptr(GString) warnings = g_string_new(NULL);
  share_close(follower->share, NULL, warnings);
  g_array_unref(follower->sent);
  g_array_unref(follower->mail);
  g_free(follower);
}
