#include "viewer-export/model/meetings.h"

struct meeting {
  uint64_t key; // a communicator, or a link's key
  uint64_t instance;
  bool is_link;
  GList in_order;
  GArray *members;   // of struct model_member; null for a link
  struct mail first; // to arrive
};

struct meetings {
  struct emitter *emitter;
  GHashTable *open; // a set of struct meeting
  GQueue in_order;  // oldest first
  struct meeting *recent;
  size_t waiting;
  bool has_dropped;
};

static uint64_t mix(uint64_t key) { return (key * 0x9e3779b97f4a7c15U) >> 32; }

uint32_t meetings_find_home(const struct model *model, uint64_t key, uint64_t instance) {
  return (uint32_t)((mix(key) + instance) % model->processes->len);
}

static guint hash_meeting(const void *key) {
  const struct meeting *meeting = key;
  return (guint)mix(meeting->key ^ meeting->instance << 20);
}

static gboolean is_same_meeting(const void *first, const void *second) {
  const struct meeting *a = first;
  const struct meeting *b = second;
  return a->key == b->key && a->instance == b->instance && a->is_link == b->is_link;
}

struct meetings *meetings_new(struct emitter *emitter) {
  struct meetings *meetings = g_new(struct meetings, 1);
  *meetings =
      (struct meetings){emitter, .open = g_hash_table_new_full(hash_meeting, is_same_meeting, g_free, NULL)};
  return meetings;
}

static int compare_members(const void *left, const void *right) {
  uint32_t a = ((const struct model_member *)left)->point.thread->index;
  uint32_t b = ((const struct model_member *)right)->point.thread->index;
  return (a > b) - (a < b);
}

static void close_meeting(struct meetings *meetings, struct meeting *meeting) {
  meetings->waiting -= meeting->members ? meeting->members->len : 1;
  if (meeting->members) {
    const struct model_sink *sink = meetings->emitter->sink;
    g_array_sort(meeting->members, compare_members);
    sink->collective(sink->context, &(struct model_collective){
                                        meeting->key, meeting->instance, (void *)meeting->members->data,
                                        meeting->members->len, meeting->first.member.has_two_groups});
    g_array_unref(meeting->members);
  }
  meetings->recent = NULL;
  g_queue_unlink(&meetings->in_order, &meeting->in_order);
  g_hash_table_remove(meetings->open, meeting);
}

static void join_ends(const struct meetings *meetings, const struct mail *start, const struct mail *end) {
  emit_link(meetings->emitter,
            &(struct model_link){MODEL_NAMED_LINK, start->point, end->point, start->link.key, start->link.tag,
                                 start->link.bytes,
                                 .label = meetings->emitter->model->trace->labels->pdata[start->link.label]});
}

static void limit_waiting(struct meetings *meetings, uint64_t time) {
  size_t homes = meetings->emitter->model->processes->len;
  if (meetings->waiting <= MEETINGS_MAX_WAITING / homes + 2 * homes)
    return;
  if (!meetings->has_dropped)
    emit_shortfall(meetings->emitter, time,
                   "too many collective calls and named arrows waited for their other parts, so the oldest "
                   "are left incomplete");
  meetings->has_dropped = true;
  close_meeting(meetings, g_queue_peek_head(&meetings->in_order));
}

static struct meeting *find_meeting(const struct meetings *meetings, const struct meeting *wanted) {
  return meetings->recent && is_same_meeting(meetings->recent, wanted)
             ? meetings->recent
             : g_hash_table_lookup(meetings->open, wanted);
}

void meetings_deliver(struct meetings *meetings, const struct mail *mail) {
  struct meeting wanted;
  wanted.is_link = mail->kind != MAIL_MEMBER;
  wanted.key = wanted.is_link ? mail->link.key : mail->member.collective.communicator;
  wanted.instance = wanted.is_link ? 0 : mail->member.instance;
  struct meeting *meeting = find_meeting(meetings, &wanted);
  if (meeting && wanted.is_link) {
    bool is_start = mail->kind == MAIL_LINK_START;
    if (mail->kind == meeting->first.kind)
      return;
    join_ends(meetings, is_start ? mail : &meeting->first, is_start ? &meeting->first : mail);
    close_meeting(meetings, meeting);
    return;
  }
  if (!meeting) {
    meeting = g_new(struct meeting, 1);
    *meeting =
        (struct meeting){wanted.key,
                         wanted.instance,
                         wanted.is_link,
                         {.data = meeting},
                         wanted.is_link ? NULL : g_array_new(false, false, sizeof(struct model_member)),
                         *mail};
    g_hash_table_add(meetings->open, meeting);
    g_queue_push_tail_link(&meetings->in_order, &meeting->in_order);
  }
  meetings->recent = meeting;
  meetings->waiting++;
  if (meeting->members) {
    struct model_member member = {mail->point, mail->member.thread, mail->member.site, mail->member.call,
                                  mail->member.collective};
    if (g_array_append_val(meeting->members, member)->len >= mail->member.expected)
      close_meeting(meetings, meeting);
  }
  limit_waiting(meetings, mail->point.time);
}

void meetings_finish(struct meetings *meetings) {
  while (meetings->in_order.length)
    close_meeting(meetings, g_queue_peek_head(&meetings->in_order));
  g_hash_table_unref(meetings->open);
  g_free(meetings);
}
