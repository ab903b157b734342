// The processor's counters, random numbers and identity come back in replay, as built-ins and as assembly.
// RUN: %pclang -O2 %s -o app && %replays --records 1 -- ./app | FileCheck %s
// RUN: partrace dump replays-1/trace-1 | FileCheck %s --check-prefix=DUMP
// RUN: %pclang -O0 -shared -Dmain=run %s -o librun.so
// RUN: echo 'int run(void); int main(void) { return run(); }' | %pclang -x c - -L. -lrun -Wl,-rpath,$PWD -o app
// RUN: %replays --records 1 -- ./app | FileCheck %s
// CHECK: time {{[1-9][0-9]+}}
// CHECK: apic
// DUMP-DAG: rdtsc
// DUMP-DAG: rdtscp
// DUMP-DAG: cpuid
#include <cpuid.h>
#include <stdio.h>
#include <x86intrin.h>

static unsigned long long in_memory;

static void read_counters(void) {
  unsigned core = 0, low = 0, high = 0;
  printf("time %llu %llu\n", __rdtsc(), __builtin_readcyclecounter());
  unsigned long long time = __rdtscp(&core);
  printf("%llu on %u\n", time, core);
  __asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high));
  printf("%u %u\n", high, low);
  __asm__ volatile(".byte 0x0f, 0x31" : "=a"(low), "=d"(high));
  printf("%u %u\n", high, low);
  __asm__ volatile("RDTSCP\n\tmov %%rax, %0" : "=m"(in_memory), "=c"(core) : : "rax", "rdx");
  printf("%llu on %u\n", in_memory, core);
}

__attribute__((target("rdrnd"))) static void read_random(void) {
  unsigned long long wide = 0;
  unsigned short narrow = 0;
  unsigned char is_valid = 0;
  int successes = _rdrand64_step(&wide) + _rdrand16_step(&narrow);
  printf("%d %llu %u\n", successes, wide, narrow);
  __asm__ volatile("1: rdrand %0; jnc 1b" : "=r"(wide), "=@ccc"(is_valid));
  printf("%u %llu\n", is_valid, wide);
}

__attribute__((target("rdseed"))) static void read_seed(void) {
  unsigned seed = 0;
  int is_valid = _rdseed32_step(&seed);
  printf("%d %u\n", is_valid, seed);
}

__attribute__((target("rdpid"))) static void read_core(void) { printf("%u\n", _rdpid_u32()); }

int main(void) {
  unsigned a = 0, b = 0, c = 0, d = 0;
  read_counters();
  __cpuid(1, a, b, c, d);
  printf("apic %u\n", b >> 24);
  if (c & bit_RDRND)
    read_random();
  __cpuid_count(7, 0, a, b, c, d);
  if (b & bit_RDSEED)
    read_seed();
  if (c & bit_RDPID)
    read_core();
  return 0;
}
