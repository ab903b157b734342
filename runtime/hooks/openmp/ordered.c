// Iterations that wait for earlier ones: ordered regions and doacross loops.
#include "runtime/hooks/openmp/memory.h"
#include "runtime/hooks/openmp/team.h"

#include <limits.h>
#include <string.h>

static bool is_my_turn(void *context) {
  const struct member *member = context;
  return member->team->ordered == member->loop.ordered_start + member->loop.iteration;
}

void openmp_ordered(void) {
  struct member *member = openmp_self->member;
  struct team *team = member->team;
  if (member->team_size == 1)
    return;
  struct step step;
  step_enter(&step, CALL_omp_ordered, &team->ordered, 0);
  bell_await(&step, &team->bell, is_my_turn, member);
  turnstile_enter(&step, &team->turnstile);
  turnstile_leave(&step, &team->turnstile, 0);
}

void openmp_end_ordered(void) {
  struct member *member = openmp_self->member;
  struct team *team = member->team;
  if (member->team_size == 1)
    return;
  struct step step;
  step_enter(&step, CALL_omp_end_ordered, &team->ordered, 0);
  turnstile_enter(&step, &team->turnstile);
  team->ordered++;
  turnstile_leave(&step, &team->turnstile, 0);
  bell_ring(&team->bell);
  member->loop.has_had_turn = true;
}

// An iteration that skipped its ordered region still has to pass the turn on.
void openmp_end_iteration(void) {
  struct loop *loop = &openmp_self->member->loop;
  if (!loop->has_had_turn) {
    RACES(mute(true));
    openmp_ordered();
    openmp_end_ordered();
    RACES(mute(false));
  }
  loop->has_had_turn = false;
  loop->iteration++;
}

// As the compiler gives it: iterations are numbered from 0, and `count` follows the last.
struct dimension {
  int64_t lower, count, stride;
};

// The first thread to reach a loop makes this, and the last to leave frees it, behind the team's turnstile.
struct doacross {
  struct doacross *next;
  uint64_t sequence;
  int left;
  _Atomic unsigned char *posted; // a bit for each iteration
  struct object_set *races;
  int depth;
  struct dimension dimensions[];
};

static struct doacross *make_doacross(int depth, const struct dimension *dimensions) {
  struct doacross *loop = private_allocate(sizeof *loop + (size_t)depth * sizeof *dimensions);
  loop->depth = depth;
  memcpy(loop->dimensions, dimensions, (size_t)depth * sizeof *dimensions);
  size_t iterations = 1;
  for (int i = 0; i < depth; i++)
    iterations *= dimensions[i].count > 0 ? (size_t)dimensions[i].count : 0;
  loop->posted = private_allocate(iterations / CHAR_BIT + 1);
  return loop;
}

void openmp_doacross_init(CONSTRUCT, int depth, const struct dimension *dimensions) {
  struct member *member = openmp_self->member;
  struct team *team = member->team;
  if (member->team_size == 1)
    return;
  struct step step;
  step_enter(&step, CALL_omp_bookkeeping, NULL, 0);
  turnstile_enter(&step, &team->turnstile);
  struct doacross **link = &team->doacrosses;
  while (*link && (*link)->sequence != member->doacross_count)
    link = &(*link)->next;
  if (!*link)
    *link = make_doacross(depth, dimensions);
  member->doacross = *link;
  RACES(begin_doacross(&member->doacross->races));
  member->doacross->sequence = member->doacross_count++;
  turnstile_leave(&step, &team->turnstile, 0);
}

void openmp_doacross_fini(void) {
  struct member *member = openmp_self->member;
  struct team *team = member->team;
  struct doacross *loop = member->doacross;
  if (!loop)
    return;
  member->doacross = NULL;
  struct step step;
  step_enter(&step, CALL_omp_bookkeeping, NULL, 0);
  turnstile_enter(&step, &team->turnstile);
  // Every thread has left the earlier loops too, so this one is the first of the list.
  if (++loop->left == member->team_size) {
    team->doacrosses = loop->next;
    RACES(end_doacross(loop->races));
    private_free((void *)loop->posted);
    private_free(loop);
  }
  turnstile_leave(&step, &team->turnstile, 0);
}

struct iteration {
  const struct doacross *loop;
  uint64_t number;
};

// False if there is nothing to order.
static bool find_iteration(const int64_t *indices, struct iteration *iteration) {
  const struct doacross *loop = openmp_self->member->doacross;
  *iteration = (struct iteration){.loop = loop};
  for (int i = 0; loop && i < loop->depth; i++) {
    if (indices[i] < 0 || indices[i] >= loop->dimensions[i].count)
      return false;
    iteration->number = iteration->number * (uint64_t)loop->dimensions[i].count + (uint64_t)indices[i];
  }
  return loop;
}

static bool is_posted(void *context) {
  const struct iteration *iteration = context;
  return iteration->loop->posted[iteration->number / CHAR_BIT] >> iteration->number % CHAR_BIT & 1;
}

void openmp_doacross_wait(CONSTRUCT, const int64_t *indices) {
  struct team *team = openmp_self->member->team;
  struct iteration iteration;
  if (!find_iteration(indices, &iteration))
    return;
  struct step step;
  step_enter(&step, CALL_omp_doacross_wait, iteration.loop, iteration.number);
  bell_await(&step, &team->bell, is_posted, &iteration);
  turnstile_enter(&step, &team->turnstile);
  RACES(await_iteration(iteration.loop->races, iteration.number));
  turnstile_leave(&step, &team->turnstile, 0);
}

void openmp_doacross_post(CONSTRUCT, const int64_t *indices) {
  struct team *team = openmp_self->member->team;
  struct iteration iteration;
  if (!find_iteration(indices, &iteration))
    return;
  struct step step;
  step_enter(&step, CALL_omp_doacross_post, iteration.loop, iteration.number);
  turnstile_enter(&step, &team->turnstile);
  RACES(post_iteration(iteration.loop->races, iteration.number));
  iteration.loop->posted[iteration.number / CHAR_BIT] |= (unsigned char)(1 << iteration.number % CHAR_BIT);
  turnstile_leave(&step, &team->turnstile, 0);
  bell_ring(&team->bell);
}
