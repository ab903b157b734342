// Loops, sections, single and masked. Static schedules give each thread the iterations that libomp would.
#include "runtime/hooks/openmp/team.h"

// libomp's `enum sched_type`, and a flag of `struct location`.
enum {
  KIND_STATIC_CHUNKED = 33,
  KIND_STATIC = 34,
  KIND_DYNAMIC = 35,
  KIND_RUNTIME = 37,
  KIND_STATIC_SIMD = 45,
  KIND_RUNTIME_SIMD = 47,
  KIND_FIRST_ORDERED = 65,
  KIND_DISTRIBUTE_CHUNKED = 91,
  KIND_DISTRIBUTE = 92,
  KIND_WITHOUT_MODIFIERS = 0xffff,
  LOCATION_IS_SECTIONS = 0x400,
};

enum { NO_MORE_CHUNKS = -1 };

struct chunk {
  uint64_t first;
  uint64_t count;
};

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint64_t divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }
static uint64_t value_at(const struct loop *loop, uint64_t index) {
  return loop->lower + index * (uint64_t)loop->stride;
}

// Bounds of every type are widened, and then wrap around as unsigned numbers.
static struct loop describe_loop(uint64_t lower, uint64_t upper, int64_t stride, bool is_empty,
                                 int64_t chunk) {
  uint64_t last = stride > 0 ? (upper - lower) / (uint64_t)stride : (lower - upper) / -(uint64_t)stride;
  return (struct loop){.lower = lower,
                       .stride = stride,
                       .count = is_empty ? 0 : last + 1,
                       .chunk = chunk > 0 ? (uint64_t)chunk : 1};
}

static struct chunk even_share(uint64_t count, uint64_t number, uint64_t size) {
  uint64_t extra = count % size;
  return (struct chunk){number * (count / size) + smaller(number, extra), count / size + (number < extra)};
}

// The first chunk; the compiler's code finds the others by adding `step`.
struct static_share {
  uint64_t lower, upper, step;
  bool is_last;
};

static struct static_share share_statically(const struct location *location, int kind, struct loop loop) {
  const struct member *member = openmp_self->member;
  kind &= KIND_WITHOUT_MODIFIERS;
  bool distributes = kind == KIND_DISTRIBUTE || kind == KIND_DISTRIBUTE_CHUNKED;
  uint64_t number = (uint64_t)(distributes ? member->team->contention->team_number : member->number);
  uint64_t size = (uint64_t)(distributes ? member->team->contention->team_count : member->team_size);
  bool is_sections = location && location->flags & LOCATION_IS_SECTIONS;
  step_note(distributes ? CALL_omp_distribute : is_sections ? CALL_omp_sections : CALL_omp_for, loop.count);
  RACES(begin_work(is_sections ? RACE_IN_SECTION : RACE_IN_ITERATION, distributes));

  const uint64_t count = loop.count;
  if (!count)
    return (struct static_share){0};
  struct chunk chunk = even_share(count, number, size);
  uint64_t step = count;
  bool is_last = chunk.count && chunk.first + chunk.count == count;
  if (kind != KIND_STATIC && kind != KIND_DISTRIBUTE) {
    uint64_t length =
        kind == KIND_STATIC_SIMD ? divide_up(divide_up(count, size), loop.chunk) * loop.chunk : loop.chunk;
    length = length && length < count ? length : count;
    uint64_t chunks = divide_up(count, length);
    chunk = number < chunks ? (struct chunk){number * length, length} : (struct chunk){count, 0};
    step = length * smaller(size, chunks);
    is_last = number == (chunks - 1) % size;
  }
  return (struct static_share){value_at(&loop, chunk.first), value_at(&loop, chunk.first + chunk.count - 1),
                               step * (uint64_t)loop.stride, is_last};
}

static enum schedule choose_schedule(int kind, struct loop *loop) {
  const struct controls *controls = &openmp_self->task->controls;
  if (kind == KIND_STATIC)
    loop->chunk = 0;
  if (kind == KIND_STATIC || kind == KIND_STATIC_CHUNKED || kind == KIND_STATIC_SIMD)
    return SCHEDULE_STATIC;
  if (kind != KIND_RUNTIME && kind != KIND_RUNTIME_SIMD)
    return kind == KIND_DYNAMIC ? SCHEDULE_DYNAMIC : SCHEDULE_GUIDED;
  enum schedule schedule = controls->schedule & ~SCHEDULE_MONOTONIC;
  loop->chunk = controls->chunk > 0 ? (uint64_t)controls->chunk : schedule != SCHEDULE_STATIC;
  return schedule == SCHEDULE_STATIC || schedule == SCHEDULE_GUIDED ? schedule
         : schedule == SCHEDULE_AUTO                                ? SCHEDULE_GUIDED
                                                                    : SCHEDULE_DYNAMIC;
}

static void begin_dispatch(int kind, struct loop loop) {
  struct member *member = openmp_self->member;
  step_note(CALL_omp_for, loop.count);
  kind &= KIND_WITHOUT_MODIFIERS;
  if (kind >= KIND_FIRST_ORDERED) {
    kind -= KIND_FIRST_ORDERED - KIND_STATIC_CHUNKED;
    loop.ordered_start = member->progress.ordered;
    member->progress.ordered += loop.count;
  }
  loop.schedule = choose_schedule(kind, &loop);
  if (member->team_size == 1) {
    loop.schedule = SCHEDULE_STATIC;
    loop.chunk = 0;
  }
  loop.chunk = smaller(loop.chunk, loop.count);
  loop.next = loop.chunk * (uint64_t)member->number;
  loop.start = member->progress.claimed;
  if (loop.schedule != SCHEDULE_STATIC)
    member->progress.claimed += loop.count;
  member->loop = loop;
}

static struct chunk chunk_from(const struct member *member, uint64_t first) {
  const struct loop *loop = &member->loop;
  uint64_t left = first < loop->count ? loop->count - first : 0;
  uint64_t guided = loop->schedule == SCHEDULE_GUIDED ? left / (2 * (uint64_t)member->team_size) : 0;
  return (struct chunk){first, smaller(guided > loop->chunk ? guided : loop->chunk, left)};
}

static struct chunk next_static_chunk(struct member *member) {
  struct loop *loop = &member->loop;
  uint64_t size = (uint64_t)member->team_size;
  struct chunk chunk = loop->chunk || loop->next ? chunk_from(member, loop->next)
                                                 : even_share(loop->count, (uint64_t)member->number, size);
  loop->next = loop->chunk ? loop->next + loop->chunk * size : loop->count;
  return chunk;
}

static struct chunk claim_chunk(const struct member *member) {
  _Atomic uint64_t *claimed = &member->team->claimed;
  for (uint64_t seen = *claimed;;) {
    struct chunk chunk = chunk_from(member, seen - member->loop.start);
    if (!chunk.count || atomic_compare_exchange_weak(claimed, &seen, seen + chunk.count))
      return chunk;
  }
}

static struct chunk next_chunk(struct member *member) {
  struct chunk chunk = {0};
  if (member->loop.schedule == SCHEDULE_STATIC) {
    chunk = next_static_chunk(member);
    if (!chunk.count)
      step_note(CALL_omp_work_end, 0);
  } else {
    struct step step;
    step_enter(&step, CALL_omp_chunk, NULL, 0);
    if (!step_is_replayed(&step))
      chunk = claim_chunk(member);
    chunk =
        chunk_from(member, (uint64_t)step_finish(&step, chunk.count ? (int64_t)chunk.first : NO_MORE_CHUNKS));
    if (chunk.count)
      RACES(begin_work(RACE_IN_CHUNK, false));
    else
      RACES(end_work());
  }
  member->loop.iteration = chunk.first;
  return chunk;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `signed_type` are types
#define LOOP_STARTS(suffix, type, signed_type)                                                               \
  static struct loop describe_##suffix(type lower, type upper, signed_type stride, signed_type chunk) {      \
    return describe_loop((uint64_t)lower, (uint64_t)upper, stride,                                           \
                         stride > 0 ? upper < lower : lower < upper, chunk);                                 \
  }                                                                                                          \
  void openmp_for_static_init_##suffix(CONSTRUCT, int kind, int *is_last, type *lower, type *upper,          \
                                       signed_type *step, signed_type stride, signed_type chunk) {           \
    struct loop loop = describe_##suffix(*lower, *upper, stride, chunk);                                     \
    struct static_share share = share_statically(location, kind, loop);                                      \
    *is_last = share.is_last;                                                                                \
    *step = loop.count ? (signed_type)share.step : stride;                                                   \
    if (loop.count) {                                                                                        \
      *lower = (type)share.lower;                                                                            \
      *upper = (type)share.upper;                                                                            \
    }                                                                                                        \
  }                                                                                                          \
  void openmp_dispatch_init_##suffix(CONSTRUCT, int kind, type lower, type upper, signed_type stride,        \
                                     signed_type chunk) {                                                    \
    begin_dispatch(kind, describe_##suffix(lower, upper, stride, chunk));                                    \
  }

#define NEXT_CHUNK(suffix, type)                                                                             \
  int openmp_dispatch_next_##suffix(CONSTRUCT, int *is_last, type *lower, type *upper, type *stride) {       \
    const struct loop *loop = &openmp_self->member->loop;                                                    \
    struct chunk chunk = next_chunk(openmp_self->member);                                                    \
    if (!chunk.count)                                                                                        \
      return false;                                                                                          \
    *is_last = chunk.first + chunk.count == loop->count;                                                     \
    *lower = (type)value_at(loop, chunk.first);                                                              \
    *upper = (type)value_at(loop, chunk.first + chunk.count - 1);                                            \
    *stride = (type)loop->stride;                                                                            \
    return true;                                                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

LOOP_STARTS(4, int32_t, int32_t)
LOOP_STARTS(4u, uint32_t, int32_t)
LOOP_STARTS(8, int64_t, int64_t)
LOOP_STARTS(8u, uint64_t, int64_t)
NEXT_CHUNK(4, uint32_t)
NEXT_CHUNK(8, uint64_t)

void openmp_end_work(void) {
  RACES(end_work());
  step_note(CALL_omp_work_end, 0);
}

int openmp_single(void) {
  struct member *member = openmp_self->member;
  struct step step;
  step_enter(&step, CALL_omp_single, NULL, 0);
  uint64_t earlier = member->progress.singles++;
  bool is_first = !step_is_replayed(&step) && member->team->singles == earlier &&
                  atomic_compare_exchange_strong(&member->team->singles, &earlier, earlier + 1);
  if (step_finish(&step, !is_first))
    return false;
  RACES(begin_work(RACE_IN_SINGLE, false));
  return true;
}

void openmp_copyprivate(CONSTRUCT, UNUSED size_t size, void *data, void (*copy)(void *to, void *from),
                        int is_source) {
  struct team *team = openmp_self->member->team;
  const struct partrace_site *site = __partrace_tls.call_site;
  if (is_source)
    team->copy_source = data;
  barrier_wait(CALL_omp_barrier);
  if (!is_source)
    copy(data, team->copy_source);
  __partrace_tls.call_site = site;
  barrier_wait(CALL_omp_barrier);
}

int openmp_masked(CONSTRUCT, int number) {
  if (openmp_self->member->number != number)
    return false;
  step_note(CALL_omp_masked, 0);
  return true;
}

int openmp_master(CONSTRUCT) { return openmp_masked(location, thread, 0); }
