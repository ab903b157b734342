#include "viewer-export/model/mail.h"

// A send whose request was freed never completes, so it holds up only this many.
enum { MAX_HELD_SENDS = 1024 };

static struct mail *send_at(const struct outbox *outbox, guint place) {
  return &g_array_index(outbox->sends, struct mail, place);
}

static void dispatch(struct outbox *outbox, guint most_held, GArray *sent) {
  guint count = outbox->sends->len;
  guint end = outbox->first;
  while (end < count && (send_at(outbox, end)->send.completed.thread || count - end > most_held))
    end++;
  if (end == outbox->first)
    return;
  g_array_append_vals(sent, send_at(outbox, outbox->first), end - outbox->first);
  outbox->first = end;
  if (end >= count - end) {
    g_array_remove_range(outbox->sends, 0, end);
    outbox->first = 0;
  }
}

void outbox_add(struct outbox *outbox, const struct mail *send, GArray *sent) {
  if (!outbox->sends)
    outbox->sends = g_array_new(false, false, sizeof *send);
  g_array_append_vals(outbox->sends, send, 1);
  dispatch(outbox, MAX_HELD_SENDS, sent);
}

// Requests rise, except where threads overtake each other.
static struct mail *find_send(const struct outbox *outbox, uint64_t request) {
  guint low = outbox->first;
  for (guint high = outbox->sends->len - 1; low < high;) {
    guint middle = low + (high - low) / 2;
    if (send_at(outbox, middle)->send.request < request)
      low = middle + 1;
    else
      high = middle;
  }
  for (guint i = 0; i < outbox->sends->len - outbox->first; i++, low++) {
    if (low == outbox->sends->len)
      low = outbox->first;
    struct mail *mail = send_at(outbox, low);
    if (mail->send.request == request && !mail->send.completed.thread)
      return mail;
  }
  return NULL;
}

void outbox_complete(struct outbox *outbox, uint64_t request, struct model_point point, GArray *sent) {
  struct mail *mail = outbox->sends && outbox->sends->len ? find_send(outbox, request) : NULL;
  if (!mail)
    return;
  mail->send.completed = point;
  dispatch(outbox, MAX_HELD_SENDS, sent);
}

void outbox_finish(struct outbox *outbox, GArray *sent) {
  if (outbox->sends)
    dispatch(outbox, 0, sent);
  g_clear_pointer(&outbox->sends, g_array_unref);
}

// NOLINTBEGIN(performance-no-int-to-ptr): a sealed point holds numbers from 1, with 0 for null
static void seal_point(struct model_point *point) {
  if (!point->thread)
    return;
  point->thread = GSIZE_TO_POINTER((size_t)point->thread->index + 1);
  point->site = GSIZE_TO_POINTER(point->site->id);
  point->call = point->call ? GSIZE_TO_POINTER(MIN(point->call->number, UINT64_MAX - 1) + 1) : NULL;
}
// NOLINTEND(performance-no-int-to-ptr)

static void unseal_point(struct model_point *point, const struct model *model) {
  if (!point->thread)
    return;
  point->thread = &model->threads[GPOINTER_TO_SIZE(point->thread) - 1];
  point->site = model->trace->sites->pdata[GPOINTER_TO_SIZE(point->site)];
  if (point->call)
    point->call = trace_find_call(point->thread->recorded->process, GPOINTER_TO_SIZE(point->call) - 1);
}

void mail_seal(struct mail *mail) {
  seal_point(&mail->point);
  if (mail->kind == MAIL_SEND)
    seal_point(&mail->send.completed);
}

void mail_unseal(struct mail *mail, const struct model *model) {
  unseal_point(&mail->point, model);
  if (mail->kind == MAIL_SEND)
    unseal_point(&mail->send.completed, model);
}

static int64_t rank_at(const GPtrArray *processes, int64_t place) {
  return ((const struct trace_process *)processes->pdata[place])->rank;
}

int64_t mail_find_home(const struct model *model, int64_t rank) {
  const GPtrArray *processes = model->processes;
  if (processes->len == model->trace->rank_count)
    return rank >= 0 && rank < processes->len ? rank : -1;
  int64_t low = 0;
  for (int64_t high = processes->len; low < high;) {
    int64_t middle = low + (high - low) / 2;
    if (rank_at(processes, middle) < rank)
      low = middle + 1;
    else
      high = middle;
  }
  return low < processes->len && rank_at(processes, low) == rank ? low : -1;
}
