// Worksharing and synchronisation, in teams on both sides of the size at which libomp's reductions change.
// RUN: %pclang -O1 -fopenmp %s -o program
// RUN: OMP_SCHEDULE=guided,2 %replays --records 2 -- ./program 2>&1 | FileCheck %s --implicit-check-not=partrace:
#include "Inputs/test.h"

enum { COUNT = 60 };

static int visits[COUNT];

static void require_one_visit_each(void) {
#pragma omp barrier
#pragma omp single
  for (int i = 0; i < COUNT; i++)
    REQUIRE(visits[i]-- == 1);
}

#define SCHEDULE(type, ...)                                                                                  \
  PRAGMA(omp for lastprivate(last) schedule(__VA_ARGS__))                                                    \
  for (type i = 3 * COUNT; i > 0; i -= 3) {                                                                  \
    visits[i / 3 - 1]++;                                                                                     \
    mark(last = (int)i);                                                                                     \
  }                                                                                                          \
  REQUIRE(last == 3);                                                                                        \
  require_one_visit_each();

static void schedules(void) {
  static int last;
  SCHEDULE(int, static)
  SCHEDULE(unsigned, static, 7)
  SCHEDULE(long, dynamic)
  SCHEDULE(unsigned long, nonmonotonic : dynamic, 4)
  SCHEDULE(unsigned, monotonic : dynamic, 1000)
  SCHEDULE(int, guided, 2)
  SCHEDULE(long, auto)
  SCHEDULE(int, runtime)
  // Threads may be many loops apart.
  for (int row = 0; row < COUNT; row += 6) {
#pragma omp for collapse(2) schedule(dynamic) nowait
    for (int i = 0; i < 2; i++)
      for (int j = 0; j < 3; j++)
        mark(visits[row + i * 3 + j]++);
#pragma omp single nowait
    mark(row);
  }
  require_one_visit_each();
}

#define ORDERED(...)                                                                                         \
  PRAGMA(omp for ordered schedule(__VA_ARGS__))                                                              \
  for (int i = 0; i < COUNT; i++) {                                                                          \
    mark(i);                                                                                                 \
    if (i % 3 == 0) {                                                                                        \
      PRAGMA(omp ordered)                                                                                    \
      REQUIRE(i == 3 * (turn++ % (COUNT / 3)));                                                              \
    }                                                                                                        \
  }

static void ordered(void) {
  static int turn;
  static long paths[8][8];
  ORDERED(static)
  ORDERED(static, 2)
  ORDERED(dynamic, 4)
#pragma omp for ordered(2) schedule(dynamic)
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++) {
      paths[i][j] = 0;
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
      paths[i][j] = i && j ? paths[i - 1][j] + paths[i][j - 1] : 1;
      mark(j);
#pragma omp ordered depend(source)
    }
  REQUIRE(paths[7][7] == 3432);
}

static void parts(void) {
  int chosen = -1;
#pragma omp sections
  {
    mark(1);
#pragma omp section
    mark(3);
  }
#pragma omp single copyprivate(chosen)
  chosen = omp_get_thread_num();
  REQUIRE(chosen >= 0);
  mark(chosen);
#pragma omp master
  REQUIRE(omp_get_thread_num() == 0);
#pragma omp masked filter(1)
  REQUIRE(omp_get_thread_num() == 1);
}

static omp_lock_t lock;
static omp_nest_lock_t nest_lock;
static int counts[4];
static double atomic_sum;

static void locks(void) {
  for (int i = 0; i < COUNT; i++) {
#pragma omp critical
    mark(counts[0]++);
#pragma omp critical(named) hint(omp_sync_hint_contended)
    mark(counts[1]++);
#pragma omp atomic
    atomic_sum += 1.0 / (i + 3);
#pragma omp flush
    if (!omp_test_lock(&lock))
      omp_set_lock(&lock);
    mark(counts[2]++);
    omp_unset_lock(&lock);
    if (!omp_test_nest_lock(&nest_lock))
      omp_set_nest_lock(&nest_lock);
    REQUIRE(omp_test_nest_lock(&nest_lock) == 2);
    omp_unset_nest_lock(&nest_lock);
    mark(counts[3]++);
    omp_unset_nest_lock(&nest_lock);
  }
}

// The result shows the order in which the parts were combined.
#pragma omp declare reduction(chain:unsigned : omp_out = omp_out * 31 + omp_in) initializer(omp_priv = 1)

static void run(int threads) {
  double sum = 0;
  unsigned chain = 0;
  int total = 0;
  omp_set_num_threads(threads);
#pragma omp parallel reduction(+ : total)
  {
    schedules();
    ordered();
    parts();
    locks();
#pragma omp for schedule(dynamic) reduction(+ : sum) reduction(chain : chain)
    for (int i = 1; i < 500; i++) {
      sum += 1.0 / i;
      mark(chain += i);
    }
    REQUIRE(sum > 6.79);
    total++;
  }
  printf("%d threads: %a %a %08x %08x\n", total, sum, atomic_sum, chain, trail);
}

int main(void) {
  omp_init_lock(&lock);
  omp_init_nest_lock(&nest_lock);
  // CHECK: 1 threads: 0x1.b29
  // CHECK: 2 threads: 0x1.b29
  // CHECK: 6 threads: 0x1.b29
  // CHECK: 3 threads: 0x1.b29
  run(1);
  run(2);
  run(6);
  run(3);
  omp_destroy_lock(&lock);
  omp_destroy_nest_lock(&nest_lock);
  // CHECK: 720 720 720 720 after 0x
  printf("%d %d %d %d after %a\n", counts[0], counts[1], counts[2], counts[3], omp_get_wtime());
}
