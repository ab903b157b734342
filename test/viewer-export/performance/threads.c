// Two threads keep each other waiting in turn, so the critical path changes sides each time.
// RUN: %pclang -g -O2 %s -o app && ./app
// RUN: %python %S/Inputs/marked.py %s before_unlock before_barrier before_signal before_post before_end
// RUN: partrace report --only locks | FileCheck %s
// CHECK: Lock contention
// CHECK: 2 1 guards[1].lock 0.1 partner at {{.*}}threads.c:{{[0-9]+}} main at
#include "Inputs/late.h"

#include <pthread.h>
#include <semaphore.h>

static struct {
  int uses;
  pthread_mutex_t lock;
} guards[2];
static pthread_cond_t changed;
static pthread_barrier_t barrier;
static sem_t units;
static int is_ready;
static volatile int stage;

DEFINE_LATE(before_unlock)
DEFINE_LATE(before_barrier)
DEFINE_LATE(before_signal)
DEFINE_LATE(before_post)
DEFINE_LATE(before_end)

static void *partner(void *unused) { // causes 5
  off_path();
  announce(&stage, 1);
  pthread_mutex_lock(&guards[1].lock); // waits 1: lock
  pthread_mutex_unlock(&guards[1].lock);
  before_barrier(&stage, 2);
  pthread_barrier_wait(&barrier); // causes 2

  pthread_mutex_lock(&guards[0].lock);
  announce(&stage, 3);
  while (!is_ready)
    pthread_cond_wait(&changed, &guards[0].lock); // waits 3: condition
  pthread_mutex_unlock(&guards[0].lock);
  before_post(&stage, 4);
  sem_post(&units); // causes 4
  before_end(&stage, 5);
  return unused;
}

int main(void) {
  pthread_t other;
  pthread_barrier_init(&barrier, NULL, 2);
  sem_init(&units, 0, 0);
  pthread_mutex_lock(&guards[1].lock); // causes 1
  pthread_create(&other, NULL, partner, NULL);
  before_unlock(&stage, 1);
  pthread_mutex_unlock(&guards[1].lock);
  announce(&stage, 2);
  pthread_barrier_wait(&barrier); // waits 2: barrier

  before_signal(&stage, 3);
  pthread_mutex_lock(&guards[0].lock);
  is_ready = 1;
  pthread_cond_signal(&changed); // causes 3
  pthread_mutex_unlock(&guards[0].lock);
  announce(&stage, 4);
  sem_wait(&units); // waits 4: semaphore
  announce(&stage, 5);
  pthread_join(other, NULL); // waits 5: join
}
