// A lock is known only while it is held or one of its releases is remembered.
#include "viewer-export/model/locks.h"

struct lock {
  uint64_t object;
  GQueue holds;
  GQueue releases; // oldest first: a semaphore's posts, or the last exclusive and then the last shared one
};

struct hold {
  GList in_lock;
  GList in_holder;
  struct lock *lock;
  const struct model_thread *thread;
  const struct trace_site *site;
  uint64_t begin;
  uint64_t event;
  uint64_t recursion;
  uint32_t slot;
  bool is_shared;
};

struct release {
  GList in_lock;
  GList in_all;
  struct lock *lock;
  struct model_point point;
  bool is_shared;
  bool was_followed; // by a reader
};

struct holder {
  GQueue holds;
  GArray *free_slots; // of uint32_t; null until the first is freed
};

struct locks {
  struct emitter *emitter;
  GHashTable *known;      // a set of struct lock
  struct holder *holders; // by thread position
  GQueue releases;        // oldest first
  bool has_forgotten;
};

static guint hash_lock(const void *key) {
  const struct lock *lock = key;
  return (guint)((lock->object * 0x9e3779b97f4a7c15U) >> 32);
}

static gboolean is_same_lock(const void *first, const void *second) {
  const struct lock *a = first;
  const struct lock *b = second;
  return a->object == b->object;
}

static struct lock *find_lock(const struct locks *locks, uint64_t object) {
  return g_hash_table_lookup(locks->known, &(struct lock){.object = object});
}

static struct lock *obtain_lock(struct locks *locks, uint64_t object) {
  struct lock *lock = find_lock(locks, object);
  if (!lock) {
    lock = g_new(struct lock, 1);
    *lock = (struct lock){.object = object};
    g_hash_table_add(locks->known, lock);
  }
  return lock;
}

static void drop_if_idle(struct locks *locks, struct lock *lock) {
  if (!lock->holds.length && !lock->releases.length)
    g_hash_table_remove(locks->known, lock);
}

static void forget_release(struct locks *locks, struct release *release) {
  g_queue_unlink(&release->lock->releases, &release->in_lock);
  g_queue_unlink(&locks->releases, &release->in_all);
  g_free(release);
}

static void remember_release(struct locks *locks, struct lock *lock, bool is_shared,
                             struct model_point point) {
  struct release *release = g_new(struct release, 1);
  *release = (struct release){{.data = release}, {.data = release}, lock, point, .is_shared = is_shared};
  g_queue_push_tail_link(&lock->releases, &release->in_lock);
  g_queue_push_tail_link(&locks->releases, &release->in_all);
  guint most = MAX(LOCKS_MAX_RELEASES / locks->emitter->model->processes->len, LOCKS_LEAST_RELEASES);
  if (locks->releases.length <= most)
    return;

  if (!locks->has_forgotten)
    emit_shortfall(locks->emitter, point.time,
                   "only the last %u released locks and semaphore posts can start an arrow", most);
  locks->has_forgotten = true;
  struct release *oldest = g_queue_peek_head(&locks->releases);
  struct lock *oldest_lock = oldest->lock;
  forget_release(locks, oldest);
  drop_if_idle(locks, oldest_lock);
}

static void hand_over(const struct locks *locks, const struct release *release, struct model_point to) {
  if (release->point.thread != to.thread)
    emit_link(locks->emitter,
              &(struct model_link){MODEL_HAND_OVER, release->point, to, .object = release->lock->object});
}

static struct hold *find_hold(const struct lock *lock, const struct model_thread *thread) {
  for (const GList *item = lock->holds.head; item; item = item->next)
    if (((struct hold *)item->data)->thread == thread)
      return item->data;
  return NULL;
}

static void begin_hold(struct locks *locks, struct lock *lock, bool is_shared, struct model_point point) {
  struct holder *holder = &locks->holders[point.thread->position];
  uint32_t slot = holder->holds.length;
  if (holder->free_slots && holder->free_slots->len) {
    slot = g_array_index(holder->free_slots, uint32_t, holder->free_slots->len - 1);
    g_array_set_size(holder->free_slots, holder->free_slots->len - 1);
  }
  struct hold *hold = g_new(struct hold, 1);
  *hold = (struct hold){{.data = hold}, {.data = hold}, lock,         point.thread,          point.site,
                        point.time + 1, point.event,    .slot = slot, .is_shared = is_shared};
  g_queue_push_tail_link(&lock->holds, &hold->in_lock);
  g_queue_push_tail_link(&holder->holds, &hold->in_holder);
}

static void emit_hold(const struct locks *locks, const struct hold *hold, uint64_t time, bool is_unfinished) {
  emit_state(locks->emitter,
             &(struct model_state){MODEL_HOLD, is_unfinished, .thread = hold->thread, .site = hold->site,
                                   .event = hold->event, .begin = hold->begin,
                                   .end = MAX(time, hold->begin + 1),
                                   .hold = {hold->lock->object, hold->is_shared, hold->slot}});
}

static void end_hold(struct locks *locks, struct hold *hold, uint64_t time, bool is_unfinished) {
  emit_hold(locks, hold, time, is_unfinished);
  struct holder *holder = &locks->holders[hold->thread->position];
  if (!holder->free_slots)
    holder->free_slots = g_array_new(false, false, sizeof(uint32_t));
  g_array_append_val(holder->free_slots, hold->slot);
  g_queue_unlink(&holder->holds, &hold->in_holder);
  g_queue_unlink(&hold->lock->holds, &hold->in_lock);
  g_free(hold);
}

// Readers do not hand over to each other. A writer's release reaches the first reader, and all that waited.
static void admit_reader(const struct locks *locks, struct lock *lock, struct model_point point) {
  struct release *release = g_queue_peek_head(&lock->releases);
  if (!release || release->is_shared)
    return;
  if (!release->was_followed || point.since < release->point.time)
    hand_over(locks, release, point);
  release->was_followed = true;
}

static void admit_writer(struct locks *locks, struct lock *lock, struct model_point point) {
  if (lock->releases.length)
    hand_over(locks, g_queue_peek_tail(&lock->releases), point);
  while (lock->releases.length)
    forget_release(locks, g_queue_peek_head(&lock->releases));
}

void locks_acquire(struct locks *locks, uint64_t object, bool is_shared, struct model_point point) {
  struct lock *lock = obtain_lock(locks, object);
  struct hold *hold = find_hold(lock, point.thread);
  if (hold) {
    hold->recursion++;
    return;
  }
  if (is_shared)
    admit_reader(locks, lock, point);
  else
    admit_writer(locks, lock, point);
  begin_hold(locks, lock, is_shared, point);
}

bool locks_is_held_by(const struct locks *locks, uint64_t object, const struct model_thread *thread) {
  const struct lock *lock = find_lock(locks, object);
  return lock && find_hold(lock, thread);
}

void locks_release(struct locks *locks, uint64_t object, struct model_point point) {
  struct lock *lock = obtain_lock(locks, object);
  struct hold *hold = find_hold(lock, point.thread);
  if (!hold)
    hold = g_queue_peek_head(&lock->holds);
  if (hold && hold->recursion) {
    hold->recursion--;
    return;
  }
  bool is_shared = hold && hold->is_shared;
  if (hold)
    end_hold(locks, hold, point.since, false);
  struct release *last = g_queue_peek_tail(&lock->releases);
  if (last && last->is_shared == is_shared)
    forget_release(locks, last);
  remember_release(locks, lock, is_shared, point);
}

void locks_abandon(struct locks *locks, const struct model_thread *thread, uint64_t time) {
  struct holder *holder = &locks->holders[thread->position];
  while (holder->holds.length) {
    struct hold *hold = g_queue_peek_head(&holder->holds);
    struct lock *lock = hold->lock;
    end_hold(locks, hold, time, true);
    drop_if_idle(locks, lock);
  }
  g_clear_pointer(&holder->free_slots, g_array_unref);
}

void locks_peek(const struct locks *locks, const struct model_thread *thread, uint64_t time) {
  for (const GList *item = locks->holders[thread->position].holds.head; item; item = item->next)
    emit_hold(locks, item->data, time, true);
}

void locks_post(struct locks *locks, uint64_t semaphore, struct model_point point) {
  remember_release(locks, obtain_lock(locks, semaphore), false, point);
}

void locks_take(struct locks *locks, uint64_t semaphore, struct model_point point) {
  struct lock *lock = find_lock(locks, semaphore);
  struct release *post = lock ? g_queue_peek_head(&lock->releases) : NULL;
  if (!post)
    return;
  hand_over(locks, post, point);
  forget_release(locks, post);
  drop_if_idle(locks, lock);
}

struct locks *locks_new(struct emitter *emitter) {
  struct locks *locks = g_new0(struct locks, 1);
  locks->emitter = emitter;
  locks->known = g_hash_table_new_full(hash_lock, is_same_lock, g_free, NULL);
  locks->holders = g_new0(struct holder, emitter->process->threads->len);
  return locks;
}

void locks_free(struct locks *locks) {
  while (locks->releases.length)
    forget_release(locks, g_queue_peek_head(&locks->releases));
  g_hash_table_unref(locks->known);
  g_free(locks->holders);
  g_free(locks);
}
