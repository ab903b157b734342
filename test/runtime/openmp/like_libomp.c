// What does not depend on the schedule is the same as under libomp, and a replay on one core repeats it.
// RUN: %pclang -O1 -fopenmp -fopenmp-version=51 %s -o program -lm
// RUN: compare() { env "$@" PARTRACE_OPTIONS=record=0 ./program > plain && env "$@" ./program > recorded && \
// RUN:   diff plain recorded && taskset -c 0 partrace replay | diff recorded -; }
// RUN: compare OMP_SCHEDULE=static
// RUN: compare OMP_NUM_THREADS=3,2 OMP_SCHEDULE=static,4 OMP_STACKSIZE=20M OMP_WAIT_POLICY=passive
// RUN: FileCheck %s < recorded
// RUN: compare OMP_NUM_THREADS=2 OMP_SCHEDULE=static,1 OMP_PLACES=threads OMP_PROC_BIND=close OMP_THREAD_LIMIT=7
#include "Inputs/test.h"

#include <fenv.h>

enum { MOST = 23 };

static int owners[MOST];

static void print_owners(int count) {
  for (int i = 0; i < count; i++)
    printf("%d", owners[i]);
  puts("");
}

#define SHARE(...)                                                                                           \
  PRAGMA(omp parallel for __VA_ARGS__)                                                                       \
  for (int i = 0; i < count; i++)                                                                            \
    owners[i] = omp_get_thread_num();                                                                        \
  print_owners(count);

#define SPLIT(...)                                                                                           \
  PRAGMA(omp taskloop firstprivate(place) __VA_ARGS__)                                                       \
  for (int i = 0; i < count; i++)                                                                            \
    owners[i] = place++;                                                                                     \
  print_owners(count);

static void print_state(void) {
  omp_sched_t schedule;
  int chunk = 0;
  char text[100];
  omp_get_schedule(&schedule, &chunk);
  omp_capture_affinity(text, sizeof text, "[%0.3n|%4N|%.2{nesting_level}]");
  printf("%s max %d, limit %d, levels %d of %d, size %d, schedule %x %d, bind %d, place %d of %d, %d cores\n",
         text, omp_get_max_threads(), omp_get_thread_limit(), omp_get_active_level(),
         omp_get_max_active_levels(), omp_get_team_size(1), schedule, chunk, omp_get_proc_bind(),
         omp_get_place_num(), omp_get_partition_num_places(), omp_get_num_procs());
}

static void print_pool(void) {
  omp_alloctrait_t traits[] = {
      {omp_atk_alignment, 256}, {omp_atk_pool_size, 4000}, {omp_atk_fallback, omp_atv_null_fb}};
  omp_allocator_handle_t pool = omp_init_allocator(omp_default_mem_space, 3, traits);
  char *first = omp_calloc(30, 100, pool);
  printf("pool %d %d %p\n", (int)((size_t)first % 256), first[2999], omp_alloc(3000, pool));
  omp_free(first, pool);
  omp_destroy_allocator(pool);
}

// Large teams combine in a fixed order.
#pragma omp declare reduction(chain:unsigned : omp_out = omp_out * 31 + omp_in) initializer(omp_priv = 1)

static void print_reduction(int threads) {
  double sum = 0;
  unsigned chain = 0;
  omp_set_num_threads(threads);
#pragma omp parallel for reduction(+ : sum) reduction(chain : chain)
  for (int i = 1; i < 1000; i++) {
    sum += 1.0 / i;
    chain += i;
  }
  printf("reduction %a %x\n", sum, chain);
}

// Workers that already exist take the leader's modes, and the leader's own changes end with the region.
static void print_rounding(int threads) {
  fesetround(FE_UPWARD);
#pragma omp parallel num_threads(threads)
  {
    owners[omp_get_thread_num()] = fegetround() == FE_UPWARD;
    fesetround(FE_DOWNWARD);
  }
  print_owners(threads);
  printf("rounding %d\n", fegetround());
  fesetround(FE_TONEAREST);
}

int main(void) {
  print_state();
  for (int count = 2, place = 0; count <= MOST; count += 7) {
    SHARE(schedule(static))
    SHARE(schedule(static, 3))
    SHARE(schedule(runtime))

    SHARE(schedule(static) ordered)
    SPLIT(grainsize(4))
    SPLIT(num_tasks(5))
  }
  // CHECK: 00000000111111112222222
  // CHECK: [001|3   | 1] max 2, limit 2147483647, levels 1 of
#pragma omp parallel for ordered schedule(static, 1)
  for (int i = 0; i < 2; i++) {
#pragma omp ordered
    {
      print_state();
      omp_set_schedule(omp_sched_dynamic, i * 5);
      omp_set_num_threads(2 + i);
#pragma omp task if (0)
#pragma omp parallel if (i)
#pragma omp master
      print_state();
    }
  }
  print_state();
  print_pool();
  print_reduction(5);
  print_reduction(11);
  print_rounding(3);
  print_rounding(1);
  kmp_set_blocktime(0);
  omp_set_schedule((omp_sched_t)77, 1);
  print_state();
  printf("%d devices\n", omp_get_num_devices());
}
