#include "viewer-export/checks/threads.h"

#include "viewer-export/analysis/objects.h"
#include "viewer-export/checks/lock_order.h"
#include "viewer-export/checks/thread_levels.h"

#include <errno.h>

// A condition variable, semaphore, barrier or futex.
struct queue {
  uint64_t address;
  guint waiters;
  guint wakeups;   // that no waiter has used yet
  guint last_size; // of a barrier's last round
};

struct follower {
  struct thread_end end;
  struct queue *queue; // that its open call waits in
  bool has_released;   // its condition wait has let go of the mutex
};

struct reading {
  struct process_end *end;
  struct lock_order *order;
  struct thread_levels *levels;
  GHashTable *queues;     // by address
  GHashTable *identities; // of the locks that have been taken, by address
  uint64_t lock_count;
};

bool threads_gives_up(const struct trace_call *function) {
  const char *name = function->name;
  return strstr(name, "try") || strstr(name, "test") || strstr(name, "timed") || strstr(name, "_clock");
}

bool threads_awaits_futex(const struct seen_call *call) {
  return call->place.function->role == ROLE_sleep && call->argument == FUTEX_WITHOUT_TIMEOUT &&
         strcmp(call->place.function->name, call_descriptions[CALL_futex_wait].name) == 0;
}

static bool wakes_futex(const struct trace_call *function) {
  return function->role == ROLE_other && strcmp(function->name, call_descriptions[CALL_futex_wake].name) == 0;
}

static void *start_thread(void *context, const struct trace_thread *thread) {
  struct follower *follower = g_new0(struct follower, 1);
  follower->end.holds = g_array_new(false, false, sizeof(struct hold));
  g_hash_table_insert(((struct reading *)context)->end->threads, (gpointer)thread, follower);
  return follower;
}

static void free_follower(void *follower) {
  g_array_unref(((struct follower *)follower)->end.holds);
  g_free(follower);
}

static bool drop(GArray *holds, uint64_t lock) {
  const struct hold *hold = holds_find(holds, lock);
  if (hold)
    g_array_remove_index(holds, (guint)(hold - (struct hold *)holds->data));
  return hold;
}

// One thread may unlock for another.
static bool release(const struct reading *reading, const struct follower *follower, uint64_t lock) {
  if (drop(follower->end.holds, lock))
    return true;
  GHashTableIter all;
  g_hash_table_iter_init(&all, reading->end->threads);
  for (void *other; g_hash_table_iter_next(&all, NULL, &other);)
    if (drop(((struct follower *)other)->end.holds, lock))
      return true;
  return false;
}

static uint64_t identify(struct reading *reading, uint64_t lock) {
  void *identity = g_hash_table_lookup(reading->identities, GSIZE_TO_POINTER(lock));
  if (!identity)
    g_hash_table_insert(reading->identities, GSIZE_TO_POINTER(lock),
                        identity = GSIZE_TO_POINTER(++reading->lock_count));
  return GPOINTER_TO_SIZE(identity);
}

static void acquire(struct reading *reading, const struct seen_thread *thread, const struct seen_call *call) {
  const struct trace_call *function = call->place.function;
  GArray *holds = ((struct follower *)thread->data)->end.holds;
  struct hold hold = {call->object, call->place, function->role == ROLE_read_lock,
                      identify(reading, call->object)};
  if (holds->len && !holds_find(holds, hold.lock) &&
      (function->role == ROLE_condition_wait || !threads_gives_up(function)))
    lock_order_add(reading->order, thread, holds, &hold);
  g_array_append_val(holds, hold);
}

static void join_queue(const struct reading *reading, struct follower *follower, uint64_t address) {
  follower->queue = g_hash_table_lookup(reading->queues, GSIZE_TO_POINTER(address));
  if (!follower->queue)
    g_hash_table_insert(reading->queues, GSIZE_TO_POINTER(address),
                        follower->queue = g_new0(struct queue, 1));
  follower->queue->address = address;
  follower->queue->waiters++;
}

static void leave_queue(struct queue *queue, bool is_barrier, int64_t result) {
  if (is_barrier && !queue->wakeups)
    queue->wakeups = queue->last_size = queue->waiters;
  queue->waiters--;
  queue->wakeups -= queue->wakeups && (is_barrier || !result);
  queue->wakeups = MIN(queue->wakeups, queue->waiters);
}

static void wake(const struct reading *reading, uint64_t address, bool wakes_all) {
  struct queue *queue = g_hash_table_lookup(reading->queues, GSIZE_TO_POINTER(address));
  if (queue)
    queue->wakeups = wakes_all ? queue->waiters : MIN(queue->waiters, queue->wakeups + 1);
}

static bool begin(void *context, struct seen_thread *thread, struct seen_call *call) {
  const struct reading *reading = context;
  struct follower *follower = thread->data;
  enum call_role role = call->place.function->role;
  if (role == ROLE_unlock || role == ROLE_read_write_unlock)
    release(reading, follower, call->object);
  else if (role == ROLE_condition_wait)
    follower->has_released = release(reading, follower, call->object);
  else if (role == ROLE_semaphore_wait || role == ROLE_barrier || threads_awaits_futex(call))
    join_queue(reading, follower, call->object);
  else if (role == ROLE_condition_signal || role == ROLE_condition_broadcast || role == ROLE_semaphore_post)
    wake(reading, call->object, role == ROLE_condition_broadcast);
  else if (wakes_futex(call->place.function))
    wake(reading, call->object, true);
  thread_levels_begin(reading->levels, call, follower->end.holds);
  return true;
}

static void end(void *context, struct seen_thread *thread, struct seen_call *call, int64_t result) {
  struct reading *reading = context;
  struct follower *follower = thread->data;
  enum call_role role = call->place.function->role;
  if ((calls_takes_lock(role) && (!result || result == EOWNERDEAD)) ||
      (role == ROLE_condition_wait && follower->has_released))
    acquire(reading, thread, call);
  // A futex that has changed before the wait fails, although it has used a wake-up.
  if (follower->queue && threads_awaits_futex(call))
    leave_queue(g_steal_pointer(&follower->queue), false, 0);
  if (follower->queue && (role == ROLE_condition_wait || role == ROLE_semaphore_wait || role == ROLE_barrier))
    leave_queue(g_steal_pointer(&follower->queue), role == ROLE_barrier, result);
  thread_levels_end(reading->levels, call, result);
}

static void detail(void *context, struct seen_thread *thread, struct seen_call *call,
                   const struct trace_event *event) {
  const struct reading *reading = context;
  struct follower *follower = thread->data;
  if (event->kind == EVENT_condition && call)
    join_queue(reading, follower, event->as.condition.address);
  else if (event->kind == EVENT_new_lock)
    g_hash_table_remove(reading->identities, GSIZE_TO_POINTER(event->as.new_lock.address));
  else if (event->kind == EVENT_thread_end)
    follower->end.has_ended = !event->as.thread_end.is_last;
  else if (event->kind == EVENT_resume)
    g_array_set_size(follower->end.holds, 0);
  else if (event->kind == EVENT_fork ||
           (event->kind == EVENT_spawn && !trace_find_thread(event->process, event->as.spawn.thread)))
    reading->end->has_hidden_threads = true;
  else
    thread_levels_detail(reading->levels, event);
}

static void finish_thread(void *context, struct seen_thread *thread) {
  (void)context;
  struct follower *follower = thread->data;
  const struct queue *queue = follower->queue;
  if (thread->calls->len)
    follower->end.call = g_array_index(thread->calls, struct seen_call, thread->calls->len - 1);
  // The log says of a futex whether another process can wake it.
  follower->end.may_be_woken = !queue || queue->wakeups ||
                               (queue->last_size && queue->waiters >= queue->last_size) ||
                               !(threads_awaits_futex(&follower->end.call) ||
                                 objects_is_private(thread->thread->process, queue->address));
}

struct process_end *threads_check(const struct trace_process *process, struct findings *findings,
                                  GError **error) {
  static const struct call_listener listener = {start_thread, begin, end, detail, finish_thread};
  struct process_end *result = g_new0(struct process_end, 1);
  result->threads = g_hash_table_new_full(NULL, NULL, NULL, free_follower);
  g_autoptr(GHashTable) queues = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) identities = g_hash_table_new(NULL, NULL);
  struct reading reading = {result, lock_order_new(), thread_levels_new(findings), queues, identities, 0};
  if (!calls_read(process, &listener, &reading, error))
    g_clear_pointer(&result, threads_free);
  lock_order_finish(reading.order, findings);
  thread_levels_free(reading.levels);
  return result;
}

void threads_free(struct process_end *end) {
  if (!end)
    return;
  g_hash_table_unref(end->threads);
  g_free(end);
}
