// A real recording of threads: every hand-over, creation and join has its arrow, and all have their lines.
// REQUIRES: perfetto
// RUN: %pclang -O1 -pthread %s -o app
// RUN: env SECRET_VARIABLE=hunter2 ./app secret-argument > expected
// RUN: partrace export --format chrome -o out.json
// RUN: partrace export --format paraver -o out.prv
// RUN: not grep -e hunter2 -e SECRET -e secret-argument out.json out.prv out.pcf out.row
// RUN: %tools/perfetto-sql.js out.json - < %S/Inputs/threads-chrome.sql > chrome
// RUN: %tools/paraver_sql.py out.prv - < %S/Inputs/threads-paraver.sql > paraver
// RUN: cat expected chrome paraver | FileCheck %s --match-full-lines
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>

enum { WORKERS = 3, ROUNDS = 200 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t done;
static void *last_holder;
static int hand_overs;
static volatile int may_start; // no lock orders it, so reading it is a transfer

static void *work(void *self) {
  while (!may_start)
    sched_yield();
  for (int round = 0; round < ROUNDS; round++) {
    pthread_mutex_lock(&mutex);
    hand_overs += last_holder && last_holder != self;
    last_holder = self;
    pthread_mutex_unlock(&mutex);
    sched_yield();
  }
  sem_post(&done);
  return NULL;
}

int main(void) {
  pthread_t workers[WORKERS];
  sem_init(&done, 0, 0);
  for (int i = 0; i < WORKERS; i++)
    pthread_create(&workers[i], NULL, work, &workers[i]);
  may_start = 1;
  for (int i = 0; i < WORKERS; i++)
    sem_wait(&done);
  for (int i = 0; i < WORKERS; i++)
    pthread_join(workers[i], NULL);
  printf("%d hand-overs\n", hand_overs);
}

// CHECK:      [[#HAND_OVERS:]] hand-overs

// CHECK-NEXT: "pthread_create"|42|3
// CHECK-NEXT: "pthread_join"|47|3
// CHECK-NEXT: "pthread_mutex_lock"|28|600
// CHECK-NEXT: "pthread_mutex_unlock"|31|600
// CHECK-NEXT: "sem_post"|34|3
// CHECK-NEXT: "sem_wait"|45|3
// CHECK-NEXT: "work"|24|3
// CHECK-NEXT: "creation"|42|42|3
// CHECK-NEXT: "hand-over"|31|28|[[#HAND_OVERS]]
// CHECK-NEXT: "hand-over"|34|45|3
// CHECK-NEXT: "join"|47|47|3
// CHECK-NEXT: "holds"|28|600
// CHECK-NEXT: "overlapping holds"|0
// CHECK-NEXT: "transfers from the main thread"|1

// CHECK-NEXT: 2|42 ({{.*}}threads.c)|3
// CHECK-NEXT: 3|47 ({{.*}}threads.c)|3
// CHECK-NEXT: 8|28 ({{.*}}threads.c)|600
// CHECK-NEXT: 9|31 ({{.*}}threads.c)|600
// CHECK-NEXT: 77000101|[[#HAND_OVERS + 3]]
// CHECK-NEXT: 77000102|3
// CHECK-NEXT: 77000103|3
// CHECK-NEXT: work|3
