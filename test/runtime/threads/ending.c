// Threads start in a constructor, race to register keys and exit handlers, and die holding a robust mutex.
// One of them ends the process while the others run on.
// RUN: %pclang -O2 %s -o app && %replays --status 3 -- ./app | FileCheck %s
// CHECK: recovered 19 order
// CHECK-COUNT-20: handler
// CHECK: destructor order
// RUN: ./app shared 2>&1 | FileCheck %s --check-prefix=SHARED --implicit-check-not=semaphore
// SHARED: warning: a process-shared mutex is not replayable
#define _GNU_SOURCE
#include "../Inputs/team.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_mutex_t robust;
static volatile unsigned order, recovered;

static void *spin(void *unused) {
  for (;; usleep(100))
    for (int i = 0; i < 1000; i++)
      mix(&order, i);
  return unused;
}

__attribute__((constructor)) static void start_early(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, spin, NULL);
}

__attribute__((destructor)) static void end_late(void) { printf("destructor order %08x\n", order); }

static void handle_exit(int status, void *number) {
  printf("handler %d %d\n", status, (int)(intptr_t)number);
}

static void register_and_die(int number) {
  pthread_key_t key;
  pthread_key_create(&key, NULL);
  on_exit(handle_exit, (void *)(intptr_t)number);
  if (pthread_mutex_lock(&robust) == EOWNERDEAD)
    recovered += pthread_mutex_consistent(&robust) == 0;
  mix(&order, key * 100 + number);
}

static void *end_process(void *unused) {
  (void)unused;
  printf("recovered %u order %08x\n", recovered, order);
  exit(3);
}

int main(int count, char **arguments) {
  (void)arguments;
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutex_init(&robust, &attributes);
  if (count > 1) {
    sem_t on_stack;
    sem_init(&on_stack, 1, 0);
    return pthread_mutex_init(
        mmap(NULL, sizeof robust, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), &attributes);
  }
  run_team(20, register_and_die);
  pthread_t thread;
  pthread_create(&thread, NULL, end_process, NULL);
  spin(NULL);
}
