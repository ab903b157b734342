// Threads are cancelled where they were: in each kind of wait, in output, at pthread_testcancel, after a
// disabled stretch, and asynchronously. Cleanup handlers and key destructors then run as they did.
// RUN: %pclang -O2 %s -o app && %replays -- ./app | FileCheck %s
// RUN: %pclang -O0 -fexceptions %s -o app && %replays --records 1 -- ./app | FileCheck %s
// CHECK: cancelled 60 cleaned 60 destroyed 60 held 8 order
// RUN: ./app unrecorded 2>&1 | FileCheck %s --check-prefix=UNRECORDED
// UNRECORDED: warning: cancellation inside a call that is not recorded
#include "../Inputs/team.h"

#include <errno.h>
#include <mqueue.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

enum kind {
  SLEEP,
  CONDITION,
  TIMED,
  SEMAPHORE,
  JOIN,
  TEST,
  DISABLED,
  WRITE,
  PRINT,
  SIGWAIT,
  READ,
  POLL,
  GETS,
  SPIN,
  LOCK,
  KINDS
};

static pthread_mutex_t mutex, taken = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_key_t key;
static sem_t tokens, started;
static volatile unsigned order;
static _Atomic unsigned cleaned, destroyed, held;

static void clean(void *kind) {
  mix(&order, (uintptr_t)kind);
  held += pthread_mutex_unlock(&mutex) == 0;
  cleaned++;
}

static void destroy(void *value) {
  mix(&order, (uintptr_t)value);
  destroyed++;
}

static void *wait_for_main(void *unused) {
  pthread_mutex_lock(&taken);
  pthread_mutex_unlock(&taken);
  return unused;
}

static pthread_t bystander;
static int silent_pipe[2];
static FILE *silent_stream;

static void step(enum kind kind) {
  struct timespec deadline = after(CLOCK_REALTIME, 50000);
  sigset_t signals;
  sigemptyset(&signals);
  switch (kind) {
  case SLEEP:
    usleep(100);
    break;
  case CONDITION:
    pthread_cond_wait(&condition, &mutex);
    break;
  case TIMED:
    pthread_cond_timedwait(&condition, &mutex, &deadline);
    break;
  case SEMAPHORE:
    sem_post(&tokens);
    sem_wait(&tokens);
    break;
  case JOIN:
    pthread_join(bystander, NULL);
    break;
  case DISABLED:
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    usleep(100);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    // fall through
  case TEST:
    dawdle(100);
    pthread_testcancel();
    break;
  case WRITE:
    dawdle(20000);
    mix(&order, write(STDOUT_FILENO, "w", 1));
    break;
  case PRINT:
    dawdle(20000);
    printf("%u\n", order % 10);
    fflush(stdout);
    break;
  case SIGWAIT:
    sigaddset(&signals, SIGUSR1);
    sigwait(&signals, &(int){0});
    break;
  case READ:
    mix(&order, read(silent_pipe[0], &(char){0}, 1));
    break;
  case POLL:
    poll(&(struct pollfd){silent_pipe[0], POLLIN, 0}, 1, 1);
    break;
  case GETS:
    mix(&order, !fgets((char[8]){0}, 8, silent_stream));
    break;
  default:
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    if (kind == LOCK)
      pthread_mutex_lock(&taken);
    for (;;)
      order++;
  }
}

static void *victim(void *number) {
  enum kind kind = (uintptr_t)number;
  pthread_setspecific(key, &kind);
  if (kind == CONDITION || kind == TIMED)
    pthread_mutex_lock(&mutex);
  pthread_cleanup_push(clean, number);
  for (sem_post(&started);; mix(&order, kind))
    step(kind);
  pthread_cleanup_pop(0);
}

static void *cancel_unrecorded(void *unused) {
  pthread_cancel(pthread_self());
  mq_send(-1, "", 0, 0);
  return unused;
}

int main(int count, char **arguments) {
  (void)arguments;
  if (count > 1)
    return pthread_create(&bystander, NULL, cancel_unrecorded, NULL) || pthread_join(bystander, NULL);
  pthread_mutexattr_t checking;
  pthread_mutexattr_init(&checking);
  pthread_mutexattr_settype(&checking, PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutex_init(&mutex, &checking);
  pthread_key_create(&key, destroy);
  if (pipe(silent_pipe))
    return 1;
  silent_stream = fdopen(silent_pipe[0], "r");
  sem_init(&tokens, 0, 0);
  sem_init(&started, 0, 0);
  pthread_mutex_lock(&taken);
  pthread_create(&bystander, NULL, wait_for_main, NULL);
  unsigned cancelled = 0;
  for (int round = 0; round < 4; round++) {
    pthread_t victims[KINDS];
    for (uintptr_t kind = 0; kind < KINDS; kind++)
      pthread_create(&victims[kind], NULL, victim, (void *)kind);
    for (int kind = 0; kind < KINDS; kind++)
      sem_wait(&started);
    pthread_cond_broadcast(&condition);
    for (int kind = KINDS - 1; kind >= 0; kind--)
      pthread_cancel(victims[kind]);
    for (int kind = 0; kind < KINDS; kind++) {
      void *result = NULL;
      pthread_join(victims[kind], &result);
      // The C library forgives a handle that was joined just now.
      cancelled += result == PTHREAD_CANCELED && pthread_cancel(victims[kind]) == 0 &&
                   pthread_join(victims[kind], NULL) == ESRCH;
    }
  }
  printf("\ncancelled %u cleaned %u destroyed %u held %u order %08x\n", cancelled, cleaned, destroyed, held,
         order);
}
