// The fixed part of every generated program; see racy.h.
#include "racy.h"

enum { CALLS_PER_ROUND = 12, MAX_GENERATION = 2 };

struct shared shared;
pthread_mutex_t mutexes[LOCKS];
pthread_rwlock_t rwlocks[LOCKS];
pthread_spinlock_t spinlocks[LOCKS];
sem_t semaphores[LOCKS], tokens;
pthread_cond_t conditions[LOCKS];
int futexes[LOCKS];

static pthread_barrier_t barrier;
static sem_t ring[MAX_THREADS];
static pthread_once_t onces[ONCES];
static size_t *mailboxes[SLOTS];
static _Thread_local struct worker *current;

// Taken after every other lock.
static pthread_mutex_t census_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t census_changed = PTHREAD_COND_INITIALIZER;
static unsigned arrivals, detached_threads;
static uint64_t detached_hash;

static void require(bool condition, const char *what) {
  if (!condition) {
    perror(what);
    abort();
  }
}

void see_bytes(struct worker *self, const void *bytes, size_t size) {
  uint64_t sum = 0;
  for (size_t i = 0; i < size; i++)
    sum = sum * 131 + ((const u8 *)bytes)[i];
  see(self, sum);
}

const struct timespec *soon(clockid_t clock) {
  static _Thread_local struct timespec deadline;
  clock_gettime(clock, &deadline);
  long nanoseconds = deadline.tv_nsec + 100000;
  deadline.tv_sec += nanoseconds / 1000000000;
  deadline.tv_nsec = nanoseconds % 1000000000;
  return &deadline;
}

void recurse(struct worker *self, routine *leaf, unsigned depth, bool escape) {
  leaf(self);
  if (depth)
    recurse(self, leaf, depth - 1, escape);
  else if (escape)
    longjmp(*self->escape, 1 + (int)pick(self, 2));
  leaf(self);
}

void recurse_and_escape(struct worker *self, routine *leaf, unsigned depth) {
  jmp_buf here, *outer = self->escape;
  self->escape = &here;
  switch (setjmp(here)) {
  case 0:
    recurse(self, leaf, depth, true);
    abort();
  case 1:
    see(self, shared.arena[0]++);
    break;
  default:
    see(self, shared.arena[64]++);
  }
  self->escape = outer;
}

static int compare(const void *left, const void *right) {
  see(current, shared.arena[128]++);
  return *(const u8 *)left - *(const u8 *)right;
}

void sort_with_callback(struct worker *self) {
  u8 keys[8];
  memcpy(keys, shared.arena, sizeof keys);
  qsort(keys, sizeof keys, 1, compare);
  see_bytes(self, keys, sizeof keys);
}

static void initialize_once(void) { see(current, shared.arena[192]++); }

void run_once(struct worker *self) { pthread_once(&onces[pick(self, ONCES)], initialize_once); }

// Weak, since a plain build of a C program has none.
__attribute__((weak)) int __cxa_guard_acquire(u64 *guard);
__attribute__((weak)) void __cxa_guard_release(u64 *guard);
__attribute__((weak)) void __cxa_guard_abort(u64 *guard);

void initialize_static(struct worker *self) {
  static u64 guards[ONCES];
  u64 *guard = &guards[pick(self, ONCES)];
  if (!__cxa_guard_acquire || __atomic_load_n((u8 *)guard, __ATOMIC_ACQUIRE) || !__cxa_guard_acquire(guard))
    return;
  see(self, shared.arena[192]++);
  sched_yield();
  (pick(self, 8) ? __cxa_guard_abort : __cxa_guard_release)(guard);
}

int futex_lock(struct worker *self, int *word) {
  while (__atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE))
    see(self, syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 1, NULL));
  return 0;
}

void futex_unlock(int *word) {
  __atomic_store_n(word, 0, __ATOMIC_RELEASE);
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

void trade_block(struct worker *self, size_t size, bool hash_address) {
  size += sizeof size;
  size_t *block = pick(self, 2) ? malloc(size) : calloc(size, 1);
  require(block, "malloc");
  memset(block, (int)self->hash, size);
  *block = size;
  if (hash_address)
    see(self, (uintptr_t)block);
  block = __atomic_exchange_n(&mailboxes[pick(self, SLOTS)], block, __ATOMIC_ACQ_REL);
  if (!block)
    return;
  size_t *grown = pick(self, 2) ? realloc(block, *block * 2) : block;
  require(grown, "realloc");
  see_bytes(self, grown, *grown < 256 ? *grown : 256);
  free(grown);
}

struct child {
  struct worker worker;
  routine *body;
  enum ending ending;
  int pipe[2];
  volatile bool done;
};

static void clean_up(void *self) { see(self, shared.arena[0]++); }

static void await_cancellation(struct worker *self, bool is_asynchronous) {
  pthread_cleanup_push(clean_up, self);
  pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
  if (is_asynchronous)
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (;; see(self, ((volatile u8 *)shared.arena)[64]++)) {
    if (is_asynchronous)
      continue;
    if (pick(self, 2))
      pthread_testcancel();
    else if (pick(self, 2))
      usleep(20);
    else
      sem_timedwait(&tokens, soon(CLOCK_REALTIME));
  }
  pthread_cleanup_pop(0);
}

static void *run_child(void *argument) {
  struct child *child = argument;
  current = &child->worker;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
  child->body(current);
  child->done = true;
  if (child->ending >= CANCEL)
    await_cancellation(current, child->ending == CANCEL_AT_ONCE);
  if (child->ending == POLL_AND_JOIN)
    close(child->pipe[1]);
  if (child->ending == EXIT_AND_JOIN)
    pthread_exit(current);
  if (child->ending != DETACH)
    return current;
  pthread_mutex_lock(&census_lock);
  detached_hash = detached_hash * 31 + current->hash;
  detached_threads--;
  pthread_cond_broadcast(&census_changed);
  pthread_mutex_unlock(&census_lock);
  free(child);
  return NULL;
}

static struct worker *join(struct worker *self, pthread_t thread, struct child *child) {
  void *result;
  for (int tries = 0; tries < 3; tries++) {
    if (child->ending == TRY_JOIN && succeeds(self, pthread_tryjoin_np(thread, &result)))
      return result;
    if (child->ending == TIMED_JOIN &&
        succeeds(self, pthread_timedjoin_np(thread, &result, soon(CLOCK_REALTIME))))
      return result;
  }
  while (child->ending == SPIN_AND_JOIN && !child->done) {
    see(self, 1);
    sched_yield();
  }
  if (child->ending == POLL_AND_JOIN) {
    // Blocks until the child has made progress, in a way that no thread library knows of.
    poll(&(struct pollfd){.fd = child->pipe[0]}, 1, -1);
    close(child->pipe[0]);
  }
  if (child->ending >= CANCEL) {
    while (pick(self, 8) && !child->done)
      usleep(20);
    pthread_cancel(thread);
  }
  pthread_join(thread, &result);
  return result == PTHREAD_CANCELED ? &child->worker : result;
}

void spawn(struct worker *self, routine *body, routine *meanwhile, enum ending ending) {
  if (self->generation == MAX_GENERATION)
    return;
  struct child *child = malloc(sizeof *child);
  require(child, "malloc");
  *child = (struct child){
      .worker = {.hash = self->hash + 1, .calls_left = 4, .generation = self->generation + 1},
      .body = body,
      .ending = ending,
  };
  require(ending != POLL_AND_JOIN || pipe(child->pipe) == 0, "pipe");
  pthread_mutex_lock(&census_lock);
  detached_threads += ending == DETACH;
  pthread_mutex_unlock(&census_lock);
  pthread_t thread;
  require(pthread_create(&thread, NULL, run_child, child) == 0, "pthread_create");
  meanwhile(self);
  if (ending == DETACH) {
    pthread_detach(thread);
    return;
  }
  see(self, join(self, thread, child)->hash);
  free(child);
}

void meet_at_barrier(struct worker *self, unsigned round) {
  if (round % 2)
    see(self, pthread_barrier_wait(&barrier));
}

void meet_at_condition(struct worker *self, unsigned round) {
  pthread_mutex_lock(&census_lock);
  see(self, arrivals++);
  pthread_cond_broadcast(&census_changed);
  while (arrivals < (round + 1) * program.threads)
    see(self, pthread_cond_wait(&census_changed, &census_lock));
  pthread_mutex_unlock(&census_lock);
}

// Lets each thread run one round ahead of its neighbour.
void meet_in_ring(struct worker *self, unsigned round) {
  sem_post(&ring[(self->index + 1) % program.threads]);
  if (round)
    sem_wait(&ring[self->index]);
}

static void *run_rounds(void *worker) {
  current = worker;
  for (unsigned round = 0; round < program.rounds; round++) {
    current->calls_left = CALLS_PER_ROUND;
    program.round[current->index](current);
    if (program.meet)
      program.meet(current, round);
  }
  return NULL;
}

static void initialize(void) {
  pthread_mutexattr_t recursive;
  pthread_mutexattr_init(&recursive);
  pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
  for (int i = 0; i < LOCKS; i++) {
    pthread_mutex_init(&mutexes[i], i % 2 ? &recursive : NULL);
    pthread_rwlock_init(&rwlocks[i], NULL);
    pthread_spin_init(&spinlocks[i], PTHREAD_PROCESS_PRIVATE);
    pthread_cond_init(&conditions[i], NULL);
    sem_init(&semaphores[i], 0, 1 + i % 2);
  }
  for (int i = 0; i < MAX_THREADS; i++)
    sem_init(&ring[i], 0, 0);
  for (int i = 0; i < SLOTS; i++)
    shared.leaves[i] = program.leaves[i];
  sem_init(&tokens, 0, 0);
  pthread_barrier_init(&barrier, NULL, program.threads);
}

int main(void) {
  initialize();
  pthread_t threads[MAX_THREADS];
  struct worker workers[MAX_THREADS], summary = {0};
  for (unsigned i = 0; i < program.threads; i++) {
    workers[i] = (struct worker){.hash = i, .index = i};
    require(pthread_create(&threads[i], NULL, run_rounds, &workers[i]) == 0, "pthread_create");
  }
  for (unsigned i = 0; i < program.threads; i++) {
    pthread_join(threads[i], NULL);
    printf("thread %u saw %016lx\n", i, workers[i].hash);
  }
  pthread_mutex_lock(&census_lock);
  while (detached_threads)
    pthread_cond_wait(&census_changed, &census_lock);
  see(&summary, detached_hash);
  pthread_mutex_unlock(&census_lock);
  // The function pointers are left out, so that runs differ through their races and not their addresses.
  see_bytes(&summary, &shared, offsetof(struct shared, leaves));
  printf("memory holds %016lx\n", summary.hash);
  return 0;
}
