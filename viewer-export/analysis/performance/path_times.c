// Divides the critical path's time among functions and lines.
#include "viewer-export/analysis/performance/courier.h"
#include "viewer-export/analysis/performance/critical_path.h"

// A segment, and the thread's time on the path before it.
struct stretch {
  uint64_t begin;
  uint64_t end;
  uint64_t earlier;
};

struct thread_path {
  GArray *stretches; // null if the path never comes here
  struct thread_profile profile;
  uint64_t charged; // the time up to which lines have been charged
};

struct line_sums {
  struct tally_key key; // the site; the part and the call
  uint64_t time;
};

struct measuring {
  struct courier courier;
  const struct model *model;
  struct thread_path *threads;
  struct tally lines;
  // The leader's.
  struct profile *profile;
  struct tally all_lines;
};

static uint64_t path_time_before(const GArray *stretches, uint64_t time) {
  const struct stretch *all = (void *)stretches->data;
  guint low = 0;
  for (guint high = stretches->len; high - low > 1;) {
    guint middle = low + (high - low) / 2;
    *(all[middle].begin <= time ? &low : &high) = middle;
  }
  return all[low].earlier + CLAMP(time, all[low].begin, all[low].end) - all[low].begin;
}

static uint64_t path_time(const struct thread_path *thread, uint64_t begin, uint64_t end) {
  return begin < end ? path_time_before(thread->stretches, end) - path_time_before(thread->stretches, begin)
                     : 0;
}

static enum call_id call_of(const struct model_state *state) {
  return state->kind == MODEL_CALL && state->call.function->role != ROLE_internal ? state->call.function->id
                                                                                  : CALL_COUNT;
}

// For time in `state` that ends where `next` begins; that is null at the state's end.
static struct tally_key choose_line(const struct model_state *state, const struct model_state *next) {
  enum path_part part = state->kind == MODEL_CALL ? PATH_IN_CALL : PATH_IN_BODY;
  if (profile_is_recorders(state))
    return (struct tally_key){0, (uint64_t)PATH_IN_RECORDER << 32 | CALL_COUNT};
  // A timed function's site is its definition, and says nothing about its caller.
  if (part == PATH_IN_BODY && next && next->kind != MODEL_FUNCTION && next->site->id) {
    part = PATH_BEFORE_CALL;
    state = next;
  } else if (state->kind == MODEL_LIFE) {
    part = PATH_OUTSIDE;
  }
  return (struct tally_key){place_of(state->site)->id, (uint64_t)part << 32 | call_of(state)};
}

// What lies between the last end and this one belongs to this state and to those that were opened on the way.
static void charge_lines(struct measuring *measuring, struct thread_path *thread,
                         const struct model_state *last) {
  const struct model_state *next = NULL;
  uint64_t end = last->end;
  for (const struct model_state *state = last; state && end > thread->charged; state = state->parent) {
    uint64_t begin = state->parent ? MIN(MAX(state->begin, thread->charged), end) : thread->charged;
    uint64_t time = path_time(thread, begin, end);
    if (time) {
      struct tally_key key = choose_line(state, next);
      ((struct line_sums *)tally_obtain(&measuring->lines, key.first, key.second))->time += time;
    }
    end = begin;
    next = state;
  }
  thread->charged = last->end;
}

static void take_state(void *context, const struct model_state *state) {
  struct measuring *measuring = context;
  struct thread_path *thread = &measuring->threads[state->thread->index];
  if (!thread->stretches || !profile_takes(state))
    return;
  charge_lines(measuring, thread, state);
  bool is_life = state->kind == MODEL_LIFE;
  uint64_t time = path_time(thread, is_life ? 0 : state->begin, is_life ? UINT64_MAX : state->end);
  if (time)
    thread_profile_add(&thread->profile, state, time, &measuring->model->filter);
  if (is_life) {
    g_autoptr(GByteArray) packed = g_byte_array_new();
    thread_profile_pack(&thread->profile, packed);
    courier_send(&measuring->courier,
                 (struct parcel){PARCEL_PROFILE, state->thread->index, packed->data, packed->len});
  }
}

static void finish(void *context) {
  struct measuring *measuring = context;
  courier_send(&measuring->courier, (struct parcel){PARCEL_LINES, 0, measuring->lines.entries,
                                                    measuring->lines.count * sizeof(struct line_sums)});
  tally_clear(&measuring->lines);
}

static void take_parcel(void *context, const struct parcel *parcel) {
  struct measuring *measuring = context;
  if (parcel->kind == PARCEL_PROFILE) {
    profile_add_thread(measuring->profile, parcel->thread, parcel->contents);
    return;
  }
  const struct line_sums *lines = parcel->contents;
  for (size_t i = 0; i < parcel->size / sizeof *lines; i++)
    ((struct line_sums *)tally_obtain(&measuring->all_lines, lines[i].key.first, lines[i].key.second))
        ->time += lines[i].time;
}

static void add_stretch(struct thread_path *thread, const struct path_segment *segment) {
  if (!thread->stretches)
    thread->stretches = g_array_new(false, false, sizeof(struct stretch));
  struct stretch stretch = {segment->begin, segment->end, 0};
  if (thread->stretches->len) {
    const struct stretch *last =
        &g_array_index(thread->stretches, struct stretch, thread->stretches->len - 1);
    stretch.earlier = last->earlier + last->end - last->begin;
  }
  g_array_append_val(thread->stretches, stretch);
}

static int compare_lines(const void *first, const void *second) {
  const struct line_sums *a = first;
  const struct line_sums *b = second;
  return tally_descending(a->time, b->time)
             ?: tally_ascending(a->key.first, b->key.first) ?: tally_ascending(a->key.second, b->key.second);
}

static GArray *list_lines(const struct trace *trace, struct tally *sums) {
  GArray *lines = g_array_new(false, false, sizeof(struct path_line));
  if (sums->count)
    qsort(sums->entries, sums->count, sizeof(struct line_sums), compare_lines);
  for (uint32_t i = 0; i < sums->count; i++) {
    const struct line_sums *sum = tally_at(sums, i);
    uint32_t call = (uint32_t)sum->key.second;
    struct path_line line = {trace->sites->pdata[sum->key.first], sum->key.second >> 32,
                             call < CALL_COUNT ? call_descriptions[call].name : NULL, sum->time};
    g_array_append_val(lines, line);
  }
  return lines;
}

bool critical_path_measure(struct critical_path *path, struct model *model, GError **error) {
  struct measuring measuring = {{finish, .take = take_parcel},
                                model,
                                g_new0(struct thread_path, model->thread_count + 1),
                                TALLY_OF(struct line_sums),
                                profile_new(model->trace),
                                TALLY_OF(struct line_sums)};
  for (guint i = 0; i < path->segments->len; i++) {
    const struct path_segment *segment = &g_array_index(path->segments, struct path_segment, i);
    add_stretch(&measuring.threads[segment->thread], segment);
  }
  courier_read(&measuring.courier, model,
               (struct model_sink){.state = take_state, .work = "measuring the critical path"}, error);
  path->functions = profile_list_flat(measuring.profile);
  path->lines = list_lines(model->trace, &measuring.all_lines);

  for (size_t i = 0; i < model->thread_count; i++) {
    g_clear_pointer(&measuring.threads[i].stretches, g_array_unref);
    thread_profile_clear(&measuring.threads[i].profile);
  }
  g_free(measuring.threads);
  tally_clear(&measuring.all_lines);
  profile_free(measuring.profile);
  return !*error;
}
