// Tasks of every kind, and cancellation.
// RUN: %pclangxx -O1 -fopenmp -fopenmp-version=51 %s -o program
// RUN: export OMP_CANCELLATION=true OMP_MAX_TASK_PRIORITY=9
// RUN: %replays --records 2 -- ./program 2>&1 | FileCheck %s --implicit-check-not=partrace:
#include "Inputs/test.h"

#include <pthread.h>

static long fibonacci(int n) {
  if (n < 2)
    return n;
  long a = 0, b = 0;
#pragma omp task shared(a) if (n > 4)
  {
#pragma omp taskyield
    a = fibonacci(n - 1);
  }
#pragma omp task shared(b) final(n < 5)
  {
    REQUIRE(omp_in_final() == (n < 5));
    b = fibonacci(n - 2);
  }
#pragma omp taskwait
  mark(n);
  return a + b;
}

static int live_objects;

struct Counted {
  Counted() { __atomic_add_fetch(&live_objects, 1, __ATOMIC_RELAXED); }
  Counted(const Counted &) : Counted() {}
  ~Counted() { __atomic_sub_fetch(&live_objects, 1, __ATOMIC_RELAXED); }
  int one = 1;
};

// No task waits for its children.
static void spread(int depth, int *leaves) {
  Counted counted;
  for (int i = 0; i < 3 && depth; i++) {
#pragma omp task firstprivate(counted) untied
    {
      mark(depth);
#pragma omp taskyield
      spread(depth - counted.one, leaves);
    }
  }
  mark(__atomic_add_fetch(leaves, !depth, __ATOMIC_RELAXED));
}

static void dependences() {
  int cells[40] = {}, value = 0, set = 0;
  omp_depend_t writes_value;
#pragma omp depobj(writes_value) depend(inout : value)
  for (int round = 0; round < 6; round++) {
#pragma omp task shared(value) depend(depobj : writes_value) depend(in : value)
    REQUIRE(value++ == round * 4);
    for (int i = 0; i < 40; i++) {
#pragma omp task shared(cells, value) depend(in : value) depend(inout : cells[i])
      {
        mark(i);
        REQUIRE(value == round * 4 + 1 && cells[i]++ == round);
      }
    }
    for (int i = 0; i < 3; i++) {
#pragma omp task shared(value) depend(mutexinoutset : value)
      mark(value++);
#pragma omp task shared(set) depend(inoutset : set)
      mark(__atomic_add_fetch(&set, 1, __ATOMIC_RELAXED));
    }
#pragma omp task shared(set) depend(in : set) if (round % 2)
    REQUIRE(set == round * 3 + 3);
  }
#pragma omp task shared(cells) depend(iterator(i = 0 : 40), in : cells[i])
  REQUIRE(cells[0] + cells[39] == 12);
#pragma omp task shared(value, set) depend(inout : omp_all_memory)
  value += set;
#pragma omp taskwait depend(in : value)
  REQUIRE(value == 42);
#pragma omp taskwait
#pragma omp depobj(writes_value) destroy
}

static int is_fulfilled;

static void *fulfil(void *event) {
  is_fulfilled = 1;
  omp_fulfill_event(*static_cast<omp_event_handle_t *>(event));
  return nullptr;
}

static void detached() {
  omp_event_handle_t event{};
  pthread_t thread;
#pragma omp task detach(event) depend(out : is_fulfilled)
  mark(3);
#pragma omp task depend(in : is_fulfilled)
  REQUIRE(is_fulfilled--);
  pthread_create(&thread, nullptr, fulfil, &event);
#pragma omp taskwait
  pthread_join(thread, nullptr);
}

static void reductions() {
  double sum = 0;
  long total = 0, last = 0;
  Counted counted;
#pragma omp taskgroup task_reduction(+ : sum)
  for (int i = 1; i < 100; i++) {
#pragma omp task in_reduction(+ : sum)
    {
      mark(i);
#pragma omp task in_reduction(+ : sum)
      sum += 1.0 / i;
    }
  }
#pragma omp taskloop reduction(+ : total) lastprivate(last) firstprivate(counted) num_tasks(300)
  for (long i = 1000; i > 0; i -= 2)
    mark(total += last = i * counted.one);
#pragma omp taskloop grainsize(7) nogroup priority(2)
  for (int i = 0; i < 50; i++)
    mark(i);
  printf("reductions %ld %ld %a\n", total, last, sum);
}

static void cancellation() {
  int ran = 0, total = 0;
#pragma omp parallel num_threads(3) reduction(task, + : total)
  {
#pragma omp task in_reduction(+ : total)
    total += 2;
  }
  REQUIRE(total == 6);
#pragma omp parallel num_threads(3)
  {
#pragma omp for schedule(dynamic)
    for (long i = 0; i < 1L << 40; i++) {
      mark(i);
#pragma omp cancel for if (i == 20)
#pragma omp cancellation point for
    }
#pragma omp single
#pragma omp taskgroup
    for (int i = 0; i < 1000; i++) {
#pragma omp task
      {
        mark(__atomic_add_fetch(&ran, 1, __ATOMIC_RELAXED));
#pragma omp cancel taskgroup
      }
    }
  }
  REQUIRE(ran <= 3);
#pragma omp parallel num_threads(3)
  for (long i = 0;; i++) {
    mark(i);
#pragma omp cancel parallel if (i == 30)
#pragma omp cancellation point parallel
  }
}

int main() {
  int leaves = 0;
#pragma omp parallel num_threads(4)
  {
#pragma omp single
    {
      // CHECK: fibonacci 377
      printf("fibonacci %ld\n", fibonacci(14));
#pragma omp taskgroup
      spread(4, &leaves);
      REQUIRE(leaves == 81);
      dependences();
      detached();
      // CHECK: reductions 250500 2 0x1.4b5a
      reductions();
    }
    spread(3, &leaves);
  }
  dependences();
  cancellation();
  // CHECK: 189 leaves, 0 objects
  printf("%d leaves, %d objects\n", leaves, live_objects);
  report("trail");
}
