// A thread that spins in assembly cannot poll. It must not keep the line from the thread that it waits for.
// RUN: %pclang -O2 %s -o spin && ./spin | FileCheck %s
// CHECK: released
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static struct {
  int locked;
  atomic_int attempts;
} gate = {.locked = 1};

static void *pass_gate(void *result) {
  __asm__ volatile("1: lock incl %1; lock btsl $0, %0; jc 1b" : "+m"(gate.locked), "+m"(gate.attempts));
  return result;
}

int main(void) {
  pthread_t thread;
  void *result = NULL;
  pthread_create(&thread, NULL, pass_gate, "released");
  while (gate.attempts == 0) {
  }
  __atomic_store_n(&gate.locked, 0, __ATOMIC_RELEASE);
  pthread_join(thread, &result);
  puts(result);
}
