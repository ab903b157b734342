// Deadlocks among threads, those that struck and those that did not, and their harmless look-alikes.
// RUN: %pclang -O1 -fopenmp %s -o program
// DEFINE: %{check} = partrace check --no-replay
// DEFINE: %{hang} = bash %S/Inputs/kill-in.sh ./program

// RUN: ./program inverted
// RUN: %{check} | FileCheck %s --check-prefix=ORDER
// RUN: %status 66 %{check} --fail-on warning > /dev/null
// RUN: ./program three && %{check} | grep 'lock-order: 3 threads take 3 locks'
// RUN: for case in guarded trying reading alone renewed assigned; do ./program $case && %{check} --fail-on warning || exit; done

// RUN: %{hang} locks pthread_join pthread_mutex_lock
// RUN: %status 66 %{check} | tee report | FileCheck %s --check-prefix=LOCKS
// RUN: $(sed -n 's/ --gdb//; s/  To see it: //p' report) | grep 'in pthread_mutex_lock, from .*threads.c'
// RUN: %{hang} condition pthread_cond_wait pthread_mutex_lock
// RUN: %status 66 %{check} | FileCheck %s --check-prefix=CONDITION
// RUN: %{hang} abandoned pthread_mutex_lock
// RUN: %status 66 %{check} | grep 'held by thread 1 .*, which has ended'
// RUN: %{hang} barrier pthread_barrier_wait
// RUN: %status 66 %{check} | grep 'waits in pthread_barrier_wait .*no further thread can come'
// RUN: %{hang} openmp omp_barrier omp_set_lock
// RUN: %status 66 %{check} | grep 'waits in omp_set_lock'
// RUN: %{hang} slow pthread_mutex_lock sleep && %{check} --fail-on warning
// RUN: %{hang} timed pthread_cond_timedwait pthread_mutex_lock && %{check} --fail-on warning
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t locks[4] = {PTHREAD_MUTEX_INITIALIZER};
static pthread_rwlock_t shared[2] = {PTHREAD_RWLOCK_INITIALIZER};
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static const char *name;

static int is(const char *wanted) { return strcmp(name, wanted) == 0; }

static void *nest(void *argument) {
  long outer = (long)argument;
  long inner = (outer + 1) % (is("three") ? 3 : 2);
  if (is("reading")) {
    pthread_rwlock_rdlock(&shared[outer]);
    pthread_rwlock_rdlock(&shared[inner]);
    pthread_rwlock_unlock(&shared[inner]);
    pthread_rwlock_unlock(&shared[outer]);
    return NULL;
  }
  if (is("guarded"))
    pthread_mutex_lock(&locks[3]);
  pthread_mutex_lock(&locks[outer]);
  if (is("locks"))
    pthread_barrier_wait(&barrier);
  if (!is("trying") || pthread_mutex_trylock(&locks[inner]) != 0)
    pthread_mutex_lock(&locks[inner]);
  // ORDER: WARNING: lock-order: 2 threads take 2 locks in a cycle
  // ORDER: takes the lock locks{{(\+40)?}}
  // ORDER: nest at {{.*}}threads.c:[[@LINE-3]]
  // ORDER-NEXT: | pthread_mutex_lock(&locks[inner]);
  // ORDER: 0 errors and 1 warning, from the checks that could run
  // LOCKS: ERROR: deadlock: 2 threads wait for each other: thread 1 -> thread 2 -> thread 1
  // LOCKS: thread 1 waits in pthread_mutex_lock for lock locks+40, held by thread 2
  // LOCKS-NEXT: threads.c:[[@LINE-8]]
  // LOCKS: thread 0 also waits in pthread_join
  // LOCKS: 1 error and 0 warnings
  pthread_mutex_unlock(&locks[inner]);
  pthread_mutex_unlock(&locks[outer]);
  if (is("guarded"))
    pthread_mutex_unlock(&locks[3]);
  return NULL;
}

static void *keep_lock(void *unused) {
  pthread_mutex_lock(&locks[0]);
  if (is("slow")) {
    pthread_barrier_wait(&barrier);
    sleep(1000);
  }
  return unused;
}

// CONDITION: 2 threads wait for each other
// CONDITION-DAG: thread 0 waits in pthread_cond_wait for condition
// CONDITION-DAG: thread 1 waits in pthread_mutex_lock
static void hang(void) {
  pthread_t threads[2];
  if (is("locks")) {
    for (long i = 0; i < 2; i++)
      pthread_create(&threads[i], NULL, nest, (void *)i);
    pthread_join(threads[0], NULL);
  } else if (is("condition") || is("timed")) {
    pthread_mutex_lock(&locks[0]);
    pthread_mutex_lock(&locks[1]);
    pthread_create(&threads[0], NULL, keep_lock, NULL);
    while (is("timed"))
      pthread_cond_timedwait(&condition, &locks[1], &(struct timespec){time(NULL) + 1000});
    for (;;)
      pthread_cond_wait(&condition, &locks[1]);
  } else if (is("abandoned") || is("slow")) {
    pthread_create(&threads[0], NULL, keep_lock, NULL);
    (void)(is("slow") ? pthread_barrier_wait(&barrier) : pthread_join(threads[0], NULL));
    pthread_mutex_lock(&locks[0]);
  } else if (is("barrier")) {
    pthread_barrier_wait(&barrier);
  }
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
  {
    omp_set_lock(&lock);
#pragma omp barrier
  }
}

int main(int argc, char **argv) {
  name = argv[argc - 1];
  pthread_barrier_init(&barrier, NULL, 2);
  if (!strstr("inverted three guarded trying reading alone renewed assigned", name))
    hang();
  for (long i = 0; i < (is("three") ? 3 : 2); i++) {
    pthread_t thread;
    if (is("renewed"))
      pthread_mutex_init(&locks[0], NULL);
    if (is("assigned") && pthread_mutex_destroy(&locks[1]) == 0)
      locks[1] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (is("alone"))
      nest((void *)i);
    else if (pthread_create(&thread, NULL, nest, (void *)i) == 0)
      pthread_join(thread, NULL);
  }
}
