// Formats leave the order within a nanosecond open, so three things wait until it is over or something
// begins: ends, fallback states, and floating items. A begin waits for the next event, which may name its
// lock or thread. A state that outlives the one around it is cut in two.
#include "viewer-export/import/nesting.h"

#include "runtime/log/format.h"
#include "viewer-export/import/events.h"
#include "viewer-export/trace/composer.h"

struct frame {
  struct import_item begin;
  bool has_ended;
};

struct nesting {
  struct staging *staging;
  struct event_target now;
  GArray *frames;
  guint first_ended; // G_MAXUINT if none has
  GArray *floating;  // of struct import_item
  bool has_fallback;
  struct import_item fallback;
  bool is_top_unwritten;
  uint64_t top_time;
  const struct import_thread *joined;
};

static struct frame *frame_at(const struct nesting *nesting, guint depth) {
  return &g_array_index(nesting->frames, struct frame, depth);
}

static struct frame *find_top(const struct nesting *nesting) {
  return nesting->frames->len ? frame_at(nesting, nesting->frames->len - 1) : NULL;
}

static const struct import_name *find_open_call(const struct nesting *nesting) {
  for (guint depth = nesting->frames->len; depth--;)
    if (frame_at(nesting, depth)->begin.name->kind == NAME_CALL)
      return frame_at(nesting, depth)->begin.name;
  return NULL;
}

// Returns where the next event goes.
static struct event_target write_top(struct nesting *nesting) {
  if (nesting->is_top_unwritten)
    events_write_begin((struct event_target){nesting->now.process, nesting->now.thread, nesting->top_time},
                       &find_top(nesting)->begin, g_steal_pointer(&nesting->joined));
  nesting->is_top_unwritten = false;
  return nesting->now;
}

static void push(struct nesting *nesting, const struct import_item *begin) {
  if (nesting->frames->len == NESTING_MAX_DEPTH) {
    if (!*nesting->staging->error)
      g_set_error(nesting->staging->error, TRACE_ERROR, TRACE_ERROR_CORRUPT,
                  "%s: rank %u, thread %u, at %.9fs: states are nested more than %d deep",
                  nesting->staging->source, nesting->now.process->rank, (unsigned)nesting->now.thread,
                  (double)nesting->now.time / 1e9, NESTING_MAX_DEPTH);
    return;
  }
  write_top(nesting);
  g_array_append_vals(nesting->frames, &(struct frame){.begin = *begin}, 1);
  nesting->is_top_unwritten = true;
  nesting->top_time = nesting->now.time;
}

static void close_ended(struct nesting *nesting) {
  guint kept = nesting->first_ended;
  guint count = nesting->frames->len;
  if (kept == G_MAXUINT)
    return;
  for (guint depth = count; depth-- > kept;)
    events_write_end(write_top(nesting), &frame_at(nesting, depth)->begin);
  for (guint depth = kept; depth < count; depth++)
    if (!frame_at(nesting, depth)->has_ended) {
      events_write_begin(nesting->now, &frame_at(nesting, depth)->begin, NULL);
      *frame_at(nesting, kept++) = *frame_at(nesting, depth);
    }
  g_array_set_size(nesting->frames, kept);
  nesting->first_ended = G_MAXUINT;
}

static bool suits(const struct import_name *call, enum import_item_kind kind) {
  enum call_role role = call ? call->role : ROLE_other;
  switch (kind) {
  case ITEM_SEND:
    return role == ROLE_mpi_send || role == ROLE_mpi_immediate_send || role == ROLE_mpi_send_receive;
  case ITEM_POST:
    return role == ROLE_mpi_receive || role == ROLE_mpi_immediate_receive || role == ROLE_mpi_send_receive;
  case ITEM_SPAWN:
    return role == ROLE_thread_create;
  default:
    return role == ROLE_mpi_receive || role == ROLE_mpi_wait || role == ROLE_mpi_send_receive;
  }
}

static void write_own_call(struct nesting *nesting, const char *text, enum call_role role, uint64_t object,
                           const struct import_item *inside) {
  struct import_item call = {
      ITEM_BEGIN, .state.object = object,
      .name = staging_name(nesting->staging, (struct import_name){NAME_CALL, role, .text = text})};
  events_write_begin(write_top(nesting), &call, NULL);
  if (inside)
    events_write_point(nesting->now, inside);
  events_write_end(nesting->now, &call);
}

static void write_in_call(struct nesting *nesting, const struct import_item *item) {
  static const struct {
    const char *text;
    enum call_role role;
  } own_calls[] = {[ITEM_SEND] = {"send", ROLE_mpi_immediate_send},
                   [ITEM_SENT] = {"complete send", ROLE_mpi_wait},
                   [ITEM_POST] = {"post receive", ROLE_mpi_immediate_receive},
                   [ITEM_RECEIVE] = {"receive", ROLE_mpi_wait},
                   [ITEM_POST_AND_RECEIVE] = {"receive", ROLE_mpi_receive},
                   [ITEM_COLLECTIVE] = {"collective", ROLE_mpi_collective},
                   [ITEM_SPAWN] = {"create thread", ROLE_thread_create}};
  if (find_open_call(nesting))
    events_write_point(write_top(nesting), item);
  else
    write_own_call(nesting, own_calls[item->kind].text, own_calls[item->kind].role, 0, item);
}

// Takes them in order, which is that of their requests.
static void place_floating(struct nesting *nesting, bool is_last_chance) {
  GArray *floating = nesting->floating;
  const struct import_name *call = floating->len ? find_open_call(nesting) : NULL;
  guint kept = 0;
  for (guint i = 0; i < floating->len; i++) {
    struct import_item item = g_array_index(floating, struct import_item, i);
    if (is_last_chance || suits(call, item.kind))
      write_in_call(nesting, &item);
    else
      g_array_index(floating, struct import_item, kept++) = item;
  }
  g_array_set_size(floating, kept);
}

static void end_nanosecond(struct nesting *nesting) {
  if (!nesting->has_fallback)
    place_floating(nesting, true);
  close_ended(nesting);
  if (nesting->has_fallback && !find_open_call(nesting))
    push(nesting, &nesting->fallback);
  nesting->has_fallback = false;
  place_floating(nesting, true);
}

static void add_begin(struct nesting *nesting, const struct import_item *item) {
  enum { MAX_FLOATING = 4096 };
  if (item->track) {
    events_write_begin(write_top(nesting), item, NULL);
  } else if (item->is_fallback) {
    nesting->has_fallback = true;
    nesting->fallback = *item;
  } else {
    close_ended(nesting);
    push(nesting, item);
    place_floating(nesting, nesting->floating->len > MAX_FLOATING);
  }
}

static void add_end(struct nesting *nesting, const struct import_item *item) {
  if (item->track) {
    events_write_end(write_top(nesting), item);
    return;
  }
  if (nesting->has_fallback && nesting->fallback.state.scope == item->state.scope) {
    nesting->has_fallback = false;
    return;
  }
  for (guint depth = nesting->frames->len; depth--;) {
    struct frame *frame = frame_at(nesting, depth);
    if (!frame->has_ended && frame->begin.state.scope == item->state.scope) {
      frame->has_ended = true;
      nesting->first_ended = MIN(nesting->first_ended, depth);
      return;
    }
  }
}

// A condition wait gives up its lock and takes it again by itself.
static void add_lock(struct nesting *nesting, const struct import_item *item) {
  struct frame *top = find_top(nesting);
  enum call_role role = top && top->begin.name->kind == NAME_CALL ? top->begin.name->role : ROLE_other;
  bool is_acquired = item->kind == ITEM_ACQUIRE;
  bool is_its_call = role == ROLE_condition_wait ||
                     (is_acquired ? role == ROLE_lock || role == ROLE_read_lock || role == ROLE_write_lock
                                  : role == ROLE_unlock || role == ROLE_read_write_unlock);
  if (top && is_its_call && nesting->is_top_unwritten) {
    top->begin.state.object = item->state.object;
  } else if (role != ROLE_condition_wait) {
    close_ended(nesting);
    write_own_call(nesting, is_acquired ? "acquire lock" : "release lock",
                   is_acquired ? ROLE_lock : ROLE_unlock, item->state.object, NULL);
  }
}

void nesting_add(struct nesting *nesting, uint64_t time, const struct import_item *item) {
  if (time > nesting->now.time)
    end_nanosecond(nesting);
  nesting->now.time = time;
  switch (item->kind) {
  case ITEM_PRESENCE:
    break;
  case ITEM_BEGIN:
    add_begin(nesting, item);
    break;
  case ITEM_END:
    add_end(nesting, item);
    break;
  case ITEM_MARK:
  case ITEM_COUNTER:
  case ITEM_LINK_START:
  case ITEM_LINK_END:
    events_write_point(write_top(nesting), item);
    break;
  case ITEM_ACQUIRE:
  case ITEM_RELEASE:
    add_lock(nesting, item);
    break;
  case ITEM_JOIN:
    if (nesting->is_top_unwritten && find_top(nesting)->begin.name->role == ROLE_thread_join)
      nesting->joined = *item->other;
    break;
  default:
    if (item->is_floating && !suits(find_open_call(nesting), item->kind))
      g_array_append_vals(nesting->floating, item, 1);
    else
      write_in_call(nesting, item);
  }
}

struct nesting *nesting_start(struct staging *staging, struct import_thread *thread, uint64_t time) {
  struct nesting nesting = {staging,
                            {thread->process, thread->number, time},
                            g_array_new(false, false, sizeof(struct frame)),
                            G_MAXUINT,
                            .floating = g_array_new(false, false, sizeof(struct import_item))};
  struct composer *composer = thread->process->composer;
  if (*thread->name)
    COMPOSE(composer, COMPOSER_PROCESS, 0, thread_name, .thread = thread->number,
            .name = composer_text(thread->name));
  COMPOSE(composer, thread->number, time, thread_start, .lane = thread->number % LOG_MAX_LANES,
          .creator = thread->number ? 0 : -1);
  events_write_communicators(nesting.now);
  return g_memdup2(&nesting, sizeof nesting);
}

void nesting_finish(struct nesting *nesting) {
  end_nanosecond(nesting);
  struct event_target now = write_top(nesting);
  COMPOSE(now.process->composer, now.thread, now.time, thread_end, .is_last = false);
  composer_flush(now.process->composer, now.thread);
  g_array_unref(nesting->frames);
  g_array_unref(nesting->floating);
  g_free(nesting);
}
