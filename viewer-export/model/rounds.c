// After each round, a helper hands the leader a report, its mail for others and its sink's output, and gets
// the next round and its own mail. Shares are consecutive, so taking them in turn gives the order of one
// worker.
#include "viewer-export/model/rounds.h"

#include "viewer-export/model/crew.h"
#include "viewer-export/model/mail.h"
#include "viewer-export/model/progress.h"
#include "viewer-export/model/share.h"

#include <inttypes.h>

enum { ROUND_SIZE = 1 << 15, MAX_ROUND_SIZE = 1 << 19, LEAST_PER_PROCESS = 512, LEAST_PER_WORKER = 1 << 18 };
// Taking in one helper's output costs the leader about this part of what the helper does.
#define LEADER_BURDEN 0.125

// Followed by text: the error's message, or after the last round the warnings.
struct report {
  struct tally tally;
  uint64_t trace_events; // shows whether the workers see the same trace
  uint64_t early_links;
  bool has_failed;
  bool is_trace_error;
};

struct order {
  struct round round;
  enum { ORDER_READ, ORDER_CLOSE, ORDER_ABANDON } action;
};

struct worker {
  struct model *model;
  const struct model_sink *sink;
  struct crew crew;
  uint64_t events;
  uint32_t *firsts; // by worker, and one more: where its share starts
  GArray *sent;
  GArray *mail;       // for the next round
  GByteArray **boxes; // by worker: sealed mail to it
  GByteArray *received;
  GError **error;
};

static void *pack_context(const struct model_sink *sink) {
  return sink->pack_context ? sink->pack_context : sink->context;
}

static uint64_t events_at(const struct model *model, uint32_t place) {
  return ((const struct trace_process *)model->processes->pdata[place])->event_count;
}

static void share_out(struct worker *worker) {
  uint32_t helpers = worker->crew.size - 1;
  uint32_t count = worker->model->processes->len;
  double own = MAX(1 - LEADER_BURDEN * helpers, 0);
  double before = 0;
  worker->firsts = g_new0(uint32_t, worker->crew.size + 1);
  for (uint32_t place = 0, next = 1; next <= helpers; next++) {
    double goal = (double)worker->events * (own + next - 1) / (own + helpers);
    for (; place < count && before + (double)events_at(worker->model, place) / 2 < goal; place++)
      before += (double)events_at(worker->model, place);
    worker->firsts[next] = place;
  }
  worker->firsts[worker->crew.size] = count;
}

static uint32_t find_owner(const struct worker *worker, uint32_t place) {
  uint32_t owner = 0;
  for (uint32_t high = worker->crew.size; high - owner > 1;) {
    uint32_t middle = (owner + high) / 2;
    *(worker->firsts[middle] <= place ? &owner : &high) = middle;
  }
  return owner;
}

// Moves the round's mail to the boxes, but for the worker's own, which stays in `sent`.
static void sort_out_mail(struct worker *worker) {
  struct mail *all = (void *)worker->sent->data;
  guint kept = 0;
  for (guint i = 0; worker->crew.size > 1 && i < worker->sent->len; i++) {
    uint32_t owner = find_owner(worker, all[i].home);
    if (owner == worker->crew.self) {
      all[kept++] = all[i];
      continue;
    }
    mail_seal(&all[i]);
    g_byte_array_append(worker->boxes[owner], (void *)&all[i], sizeof all[i]);
  }
  if (worker->crew.size > 1)
    g_array_set_size(worker->sent, kept);
}

// Mail is delivered by sender, so the worker's own goes between that of lower and higher workers.
static void collect_mail(struct worker *worker, GByteArray *sealed) {
  struct mail *all = (void *)sealed->data;
  guint count = sealed->len / sizeof *all;
  guint lower = 0;
  for (guint i = 0; i < count; i++) {
    mail_unseal(&all[i], worker->model);
    lower += mail_find_home(worker->model, all[i].point.thread->rank) < worker->firsts[worker->crew.self];
  }
  g_array_set_size(worker->mail, 0);
  if (!count) {
    GArray *empty = worker->mail;
    worker->mail = worker->sent;
    worker->sent = empty;
    return;
  }
  g_array_append_vals(worker->mail, all, lower);
  g_array_append_vals(worker->mail, worker->sent->data, worker->sent->len);
  if (count > lower)
    g_array_append_vals(worker->mail, all + lower, count - lower);
  g_array_set_size(worker->sent, 0);
  g_byte_array_set_size(sealed, 0);
}

static struct report do_round(struct worker *worker, struct share *share, const struct order *order,
                              GString *text) {
  struct report report = {.tally.next_time = UINT64_MAX, .trace_events = worker->events};
  if (order->action == ORDER_READ)
    report.tally = share_read(share, &order->round, worker->mail, worker->error);
  else
    report.early_links = share_close(share, order->action == ORDER_CLOSE ? worker->mail : NULL, text);
  sort_out_mail(worker);
  return report;
}

static bool hand_in(struct worker *worker, struct report report, bool is_last, const char *warnings) {
  GByteArray *bytes = g_byte_array_set_size(worker->received, 0);
  worker->sink->pack(pack_context(worker->sink), bytes, is_last);
  const GError *error = *worker->error;
  report.has_failed = error;
  report.is_trace_error = error && error->domain == TRACE_ERROR;
  g_autoptr(GString) head = g_string_new_len((const char *)&report, sizeof report);
  g_string_append(head, error ? error->message : warnings);
  bool is_heard = crew_send(&worker->crew, 0, head->str, head->len + 1);
  for (uint32_t i = 0; i < worker->crew.size && is_heard; i++) {
    if (worker->boxes[i]->len)
      is_heard = crew_send(&worker->crew, 0, &i, sizeof i) &&
                 crew_send(&worker->crew, 0, worker->boxes[i]->data, worker->boxes[i]->len);
    g_byte_array_set_size(worker->boxes[i], 0);
  }
  return is_heard && crew_send(&worker->crew, 0, NULL, 0) &&
         crew_send(&worker->crew, 0, bytes->data, bytes->len);
}

static void help(struct worker *worker, struct share *share) {
  if (worker->sink->become_helper)
    worker->sink->become_helper(pack_context(worker->sink));
  g_autoptr(GString) warnings = g_string_new(NULL);
  struct order order = {0};
  while (order.action == ORDER_READ && crew_receive(&worker->crew, 0, worker->received)) {
    memcpy(&order, worker->received->data, sizeof order);
    if (order.action == ORDER_ABANDON || !crew_receive(&worker->crew, 0, worker->received))
      return;
    collect_mail(worker, worker->received);
    struct report report = do_round(worker, share, &order, warnings);
    if (!hand_in(worker, report, order.action == ORDER_CLOSE, warnings->str))
      return;
  }
}

static void fail(const struct worker *worker, bool is_trace_error, const char *message) {
  if (!*worker->error)
    g_set_error_literal(worker->error, is_trace_error ? TRACE_ERROR : G_FILE_ERROR,
                        is_trace_error ? TRACE_ERROR_CORRUPT : G_FILE_ERROR_FAILED, message);
}

static bool take_in(struct worker *worker, uint32_t helper, struct report *sum, GString *warnings,
                    GByteArray *output) {
  GByteArray *bytes = worker->received;
  struct report report;
  if (!crew_receive(&worker->crew, helper, bytes))
    return false;
  memcpy(&report, bytes->data, sizeof report);
  const char *text = (const char *)bytes->data + sizeof report;
  if (report.has_failed)
    fail(worker, report.is_trace_error, text);
  else if (report.trace_events != worker->events)
    fail(worker, true, "the ranks of partrace do not see the same trace; it must be finished, and shared");
  g_string_append(warnings, text);
  sum->tally.events += report.tally.events;
  sum->tally.next_time = MIN(sum->tally.next_time, report.tally.next_time);
  sum->tally.waiting += report.tally.waiting;
  sum->early_links += report.early_links;
  for (uint32_t addressee; crew_receive(&worker->crew, helper, bytes);) {
    if (!bytes->len)
      return crew_receive(&worker->crew, helper, output);
    memcpy(&addressee, bytes->data, sizeof addressee);
    if (!crew_receive(&worker->crew, helper, bytes))
      break;
    g_byte_array_append(worker->boxes[addressee], bytes->data, bytes->len);
  }
  return false;
}

static void give_order(struct worker *worker, const struct order *order) {
  for (uint32_t i = 1; i < worker->crew.size; i++) {
    if (crew_send(&worker->crew, i, order, sizeof *order) && order->action != ORDER_ABANDON)
      crew_send(&worker->crew, i, worker->boxes[i]->data, worker->boxes[i]->len);
    g_byte_array_set_size(worker->boxes[i], 0);
  }
  if (order->action != ORDER_ABANDON)
    collect_mail(worker, worker->boxes[0]);
}

// The span of time that a round covers follows the density of events.
static void plan(const struct worker *worker, struct order *order, struct tally tally, double *span) {
  double change = (double)order->round.size / (double)MAX(tally.events, 1);
  *span = CLAMP(*span * CLAMP(change, 0.25, 4), 1, (double)worker->model->trace->duration + 1);
  order->round.last = tally;
  order->round.horizon = tally.next_time + MIN((uint64_t)*span, UINT64_MAX - tally.next_time);
  order->action = *worker->error ? ORDER_ABANDON : tally.next_time == UINT64_MAX ? ORDER_CLOSE : ORDER_READ;
}

static void add_warnings(struct model *model, const char *lines, uint64_t early_links) {
  for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
    g_ptr_array_add(model->warnings, g_strndup(lines, (size_t)(end - lines)));
  if (early_links)
    g_ptr_array_add(model->warnings,
                    g_strdup_printf("the hosts' clocks disagree: %" PRIu64 " messages seem to arrive before "
                                    "they were sent, so their arrows end at the time of sending",
                                    early_links));
}

static void lead(struct worker *worker, struct share *share) {
  const struct model *model = worker->model;
  g_autoptr(GString) warnings = g_string_new(NULL);
  g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
  while (outputs->len < worker->crew.size)
    g_ptr_array_add(outputs, g_byte_array_new());
  struct order order = {
      .round.size = CLAMP((uint64_t)LEAST_PER_PROCESS * model->processes->len, ROUND_SIZE, MAX_ROUND_SIZE)};
  double span = (double)model->trace->duration * (double)order.round.size / (double)MAX(worker->events, 1);
  plan(worker, &order, (struct tally){.events = order.round.size}, &span);
  give_order(worker, &order);
  for (uint64_t done = 0;;) {
    bool is_last = order.action != ORDER_READ;
    struct report sum = do_round(worker, share, &order, warnings);
    for (uint32_t i = 1; i < worker->crew.size && order.action != ORDER_ABANDON; i++)
      if (!take_in(worker, i, &sum, warnings, outputs->pdata[i]))
        fail(worker, false, "a worker process has died, perhaps for lack of memory");
    if (!is_last) {
      plan(worker, &order, sum.tally, &span);
      give_order(worker, &order);
    }
    for (uint32_t i = 1; i < worker->crew.size && !*worker->error; i++) {
      const GByteArray *output = outputs->pdata[i];
      worker->sink->unpack(pack_context(worker->sink), output->data, output->len, is_last);
    }
    if (is_last) {
      add_warnings(worker->model, *worker->error ? "" : warnings->str, sum.early_links);
      return;
    }
    progress_show(worker->sink->work ? worker->sink->work : "reading", done += sum.tally.events,
                  worker->events);
  }
}

void rounds_read(struct model *model, const struct model_sink *sink, GError **error) {
  struct worker worker = {model, sink, .crew.size = 1, .error = error};
  for (guint i = 0; i < model->processes->len; i++)
    worker.events += events_at(model, i);
  if (sink->pack)
    worker.crew = crew_start(model->processes->len, (uint32_t)MIN(worker.events / LEAST_PER_WORKER, INT_MAX));
  share_out(&worker);
  worker.sent = g_array_new(false, false, sizeof(struct mail));
  worker.mail = g_array_new(false, false, sizeof(struct mail));
  worker.received = g_byte_array_new();
  g_autoptr(GPtrArray) boxes = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
  while (boxes->len < worker.crew.size)
    g_ptr_array_add(boxes, g_byte_array_new());
  worker.boxes = (GByteArray **)boxes->pdata;

  const uint32_t *own = &worker.firsts[worker.crew.self];
  (worker.crew.self ? help : lead)(&worker, share_open(model, sink, own[0], own[1], &worker.sent));

  crew_finish(&worker.crew);
  progress_end();
  g_byte_array_unref(worker.received);
  g_array_unref(worker.mail);
  g_array_unref(worker.sent);
  g_free(worker.firsts);
}
