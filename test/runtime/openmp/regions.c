// Nested regions, leagues and threadprivate variables, in several threads of the program at once.
// RUN: %pclang -O0 -fopenmp %s -o program
// RUN: export OMP_NUM_THREADS=3,2 KMP_TEAMS_THREAD_LIMIT=4
// RUN: %replays --records 2 -- ./program 2>&1 | FileCheck %s --implicit-check-not=partrace:
// Nested regions race for the threads that are left.
// RUN: %pclang -O1 -fopenmp -fnoopenmp-use-tls %s -o limited
// RUN: OMP_THREAD_LIMIT=4 KMP_WARNINGS=0 %replays --records 1 -- ./limited | FileCheck %s
#include "Inputs/test.h"

#include <pthread.h>
#include <stdint.h>

static int own = 5;
#pragma omp threadprivate(own)

static void *nest(void *unused) {
  for (int round = 0; round < 5; round++) {
#pragma omp parallel
    {
      int outer = omp_get_thread_num();
#pragma omp parallel if (round != 2)
      {
        REQUIRE(omp_get_level() == 2 && omp_get_ancestor_thread_num(1) == outer);
        void *block = omp_alloc(100, omp_default_mem_alloc);
        mark((long)((uintptr_t)&block ^ (uintptr_t)block) / 16 + omp_get_num_threads());
        omp_free(block, omp_default_mem_alloc);
#pragma omp task
        mark(3);
      }
    }
  }
  return unused;
}

static void keep_threadprivate(void) {
#pragma omp parallel
  own += omp_get_thread_num();
#pragma omp parallel
  REQUIRE(own == 5 + omp_get_thread_num());
  own = 9;
#pragma omp parallel copyin(own)
  REQUIRE(own == 9);
}

__attribute__((destructor)) static void after_main(void) {
#pragma omp parallel
  mark(3);
  report("after main");
}

int main(void) {
  keep_threadprivate();
  pthread_t threads[2];
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, nest, NULL);
  nest(NULL);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);

  long sum = 0;
#pragma omp teams distribute parallel for num_teams(2) thread_limit(2) schedule(dynamic) reduction(+ : sum)
  for (int i = 0; i < 100; i++) {
    REQUIRE(omp_get_team_num() == i / 50);
    mark(sum += i);
  }
#pragma omp target teams distribute num_teams(2) dist_schedule(static, 3) reduction(+ : sum) map(sum)
  for (int i = 0; i < 100; i++)
    sum += i;
  // CHECK: sum 9900
  // CHECK: after main
  printf("sum %ld\n", sum);
}
