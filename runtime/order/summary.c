#include "runtime/order/summary.h"

#include "runtime/log/definitions.h"
#include "runtime/order/position.h"
#include "runtime/probes/regions.h"

enum { REQUEST_PROBES = 8 };

// Any thread may complete a request. One that does so during a summary may leave it listed once more.
struct request {
  _Atomic uint64_t number; // 0 while the entry is free
  uint32_t thread;
  uint64_t site;
  uint64_t call;

  enum event_kind kind;
  union {
    struct event_mpi_send send;
    struct event_mpi_post post;
  };
};

static struct request requests[SUMMARY_REQUESTS];

static struct request *replace_request(uint64_t number, uint64_t old_number, uint64_t new_number) {
  for (uint64_t probe = 0; probe < REQUEST_PROBES; probe++) {
    struct request *request =
        &requests[(number + probe * (SUMMARY_REQUESTS / REQUEST_PROBES + 1)) % SUMMARY_REQUESTS];
    uint64_t found = atomic_load_explicit(&request->number, memory_order_relaxed);
    if (found == old_number && atomic_compare_exchange_strong(&request->number, &found, new_number))
      return request;
  }
  return NULL;
}

static void forget_request(uint64_t number) { replace_request(number, number, 0); }

static void note_request(const struct thread *self, struct summary_call *call, enum event_kind kind,
                         const union event_fields *as) {
  uint64_t number = kind == EVENT_mpi_send ? as->mpi_send.request : as->mpi_post.request;
  struct request *request = replace_request(number, 0, number);
  if (!request)
    return;
  request->thread = self->id;
  request->site = call->begin.site;
  request->call = call->begin.call;

  request->kind = kind;
  if (kind == EVENT_mpi_post)
    request->post = as->mpi_post;
  else
    request->send = as->mpi_send;
}

static void note_operation(const struct thread *self, struct summary_call *call, enum event_kind kind,
                           const union event_fields *as) {
  enum call_role role = call_descriptions[call->begin.call].role;
  if (role != ROLE_mpi_send && role != ROLE_mpi_receive && role != ROLE_mpi_send_receive)
    note_request(self, call, kind, as);
  else if (kind == EVENT_mpi_post)
    call->post = as->mpi_post;
  else
    call->send = as->mpi_send;
}

static bool release(struct summary *summary, uint64_t object) {
  for (uint32_t i = summary->lock_count; i-- > 0;)
    if (summary->locks[i].object == object) {
      summary->locks[i] = summary->locks[--summary->lock_count];
      return true;
    }
  return false;
}

static void hold(struct summary *summary, struct summary_lock lock) {
  if (summary->lock_count < SUMMARY_LOCKS)
    summary->locks[summary->lock_count++] = lock;
}

static void note_return(struct summary *summary, struct summary_lock call, int64_t result) {
  enum call_role role = call_descriptions[call.call].role;
  if (result == 0 && (role == ROLE_lock || role == ROLE_read_lock || role == ROLE_write_lock))
    hold(summary, call);
  else if (result == 0 && (role == ROLE_unlock || role == ROLE_read_write_unlock))
    release(summary, call.object);
}

static void note_begin(struct thread *self, const struct event_begin *begin) {
  struct summary *summary = &self->summary;
  if (summary->call_count++ >= SUMMARY_CALLS)
    return;
  bool waits = call_descriptions[begin->call].role == ROLE_condition_wait;
  struct summary_call *call = &summary->calls[summary->call_count - 1];
  call->begin = *begin;
  call->timed_depth = self->timed_depth;
  call->has_released = waits && release(summary, begin->object);
  call->is_collective = false;
  call->condition = call->send.request = call->post.request = 0;
  call->begin.edges = (struct edges){0};
}

static void note_end(struct summary *summary, const struct summary_call *call, int64_t result) {

  if (call->has_released)
    hold(summary, (struct summary_lock){call->begin.site, CALL_pthread_mutex_lock, call->begin.object});
  else
    note_return(summary, (struct summary_lock){call->begin.site, call->begin.call, call->begin.object},
                result);
}

void summary_note(struct thread *self, enum event_kind kind, const void *fields) {
  const union event_fields *as = fields;
  struct summary *summary = &self->summary;
  struct summary_call *open =
      summary->call_count - 1 < SUMMARY_CALLS ? &summary->calls[summary->call_count - 1] : NULL;
  if (kind == EVENT_call) {
    note_return(summary, (struct summary_lock){as->call.site, as->call.call, as->call.object},
                as->call.result);
  } else if (kind == EVENT_begin) {
    note_begin(self, &as->begin);
  } else if (kind == EVENT_end) {
    summary->call_count -= summary->call_count != 0;
    if (open)
      note_end(summary, open, as->end.result);
  } else if (kind == EVENT_mpi_receive && open && open->post.request == as->mpi_receive.request) {
    open->post.request = 0;
  } else if (kind == EVENT_mpi_sent || kind == EVENT_mpi_receive) {
    forget_request(kind == EVENT_mpi_sent ? as->mpi_sent.request : as->mpi_receive.request);
  } else if (open && (kind == EVENT_mpi_send || kind == EVENT_mpi_post)) {
    note_operation(self, open, kind, as);
  } else if (open && kind == EVENT_condition) {
    open->condition = as->condition.address;
  } else if (open && kind == EVENT_mpi_collective) {
    open->is_collective = true;
    open->collective = as->mpi_collective;
  }
}

static void write_finished_calls(struct thread *self, uint64_t time) {
  const struct summary *summary = &self->summary;
  uint64_t tick = position_of(self);
  for (const struct summary_lock *lock = summary->locks; lock != summary->locks + summary->lock_count;
       lock++) {
    definitions_describe_call((enum call_id)lock->call);
    writer_add_to_summary(
        &self->writer, EVENT_call, time,
        &(struct event_call){.tick = tick, .site = lock->site, .call = lock->call, .object = lock->object});
  }
  for (const struct request *request = requests; request != requests + SUMMARY_REQUESTS; request++) {
    if (!request->number || request->thread != self->id)
      continue;
    writer_add_to_summary(&self->writer, EVENT_begin, time,
                          &(struct event_begin){.tick = tick, .site = request->site, .call = request->call});
    writer_add_to_summary(&self->writer, request->kind, time, &request->send);
    writer_add_to_summary(&self->writer, EVENT_end, time, &(struct event_end){.tick = tick});
  }
}

static void write_open_call(struct thread *self, const struct summary_call *call, uint64_t time) {
  struct writer *writer = &self->writer;
  if (call->has_released) {
    definitions_describe_call(CALL_pthread_mutex_lock);
    writer_add_to_summary(writer, EVENT_call, time,
                          &(struct event_call){.tick = call->begin.tick,
                                               .site = call->begin.site,
                                               .call = CALL_pthread_mutex_lock,
                                               .object = call->begin.object});
  }
  writer_add_to_summary(writer, EVENT_begin, time, &call->begin);
  if (call->condition)
    writer_add_to_summary(writer, EVENT_condition, time,
                          &(struct event_condition){.address = call->condition});
  if (call->is_collective)
    writer_add_to_summary(writer, EVENT_mpi_collective, time, &call->collective);
  if (call->send.request)
    writer_add_to_summary(writer, EVENT_mpi_send, time, &call->send);
  if (call->post.request)
    writer_add_to_summary(writer, EVENT_mpi_post, time, &call->post);
}

void summary_write(struct thread *self, uint64_t time) {
  const struct summary *summary = &self->summary;
  writer_add_to_summary(&self->writer, EVENT_resume, time,
                        &(struct event_resume){.tick = position_of(self),
                                               .lane = self->lane,
                                               .creator = self->creator,
                                               .tid = (uint64_t)self->tid});
  write_finished_calls(self, time);
  uint32_t call = 0;
  for (uint32_t depth = 0; depth <= self->timed_depth; depth++) {
    for (; call < summary->call_count && call < SUMMARY_CALLS && summary->calls[call].timed_depth <= depth;
         call++)
      write_open_call(self, &summary->calls[call], time);
    regions_add_to_summary(self, depth, time);
    if (depth < self->timed_depth)
      writer_add_to_summary(
          &self->writer, EVENT_enter, time,
          &(struct event_enter){.function = definitions_site_number(self->timed_calls[depth].function)});
  }
}
