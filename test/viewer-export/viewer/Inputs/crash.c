// Two threads race on a count, and then the program reads through a null pointer.
#include <pthread.h>
#include <stdio.h>

static volatile int visits;
static int *volatile nowhere;

static void *visit(void *unused) {
  visits++; // RACE
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, visit, NULL);
  visit(NULL);
  pthread_join(thread, NULL);
  puts("about to crash");
  return *nowhere; // CRASH
}
