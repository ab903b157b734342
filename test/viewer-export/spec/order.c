// Plain `check` tests the order of the model that a trace carries, and --spec can give another.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: echo 'model: {activities: {load: {function: load}, solve: {function: solve}, save: {function: save}},' > head
// RUN: (cat head; echo ' order: load solve+ save}') > model.yaml
// RUN: (cat head; echo ' order: load solve+ & save}') > overlap.yaml
// RUN: pclang -fparallel-trace-model=model.yaml -O1 -pthread %s -o app
// RUN: ./app lsse && partrace check --no-replay
// RUN: ./app ltte && partrace check --no-replay
// RUN: ./app lsle && %status 66 partrace check --no-replay | FileCheck %s --check-prefix=AGAIN
// AGAIN: rank 0 departs from the model's order in iteration 2: expected solve or save, found load
// RUN: ./app ls && %status 66 partrace check --no-replay | FileCheck %s --check-prefix=EARLY
// EARLY: expected solve or save, found no further event
// RUN: ./app lo && %status 66 partrace check --no-replay | FileCheck %s --check-prefix=OVERLAP
// OVERLAP: expected the end of solve, found save
// RUN: partrace check --no-replay --spec overlap.yaml
#include <pthread.h>
#include <stdio.h>

static void load(void) { puts("load"); }

static void *save(void *argument) {
  puts("save");
  return argument;
}

static void run_in_thread(void *(*function)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, function, NULL);
  pthread_join(thread, NULL);
}

static void *solve(void *saves_meanwhile) {
  if (saves_meanwhile)
    run_in_thread(save);
  return NULL;
}

int main(int argc, char **argv) {
  for (char *step = argv[argc - 1]; *step; step++)
    if (*step == 'l')
      load();
    else if (*step == 'e')
      save(NULL);
    else if (*step == 't')
      run_in_thread(solve);
    else
      solve(*step == 'o' ? step : NULL);
  return 0;
}
