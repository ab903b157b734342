// Functions are timed, also when a jump leaves them, until they prove short and frequent.
// RUN: %pclang -O1 %s -o app && ./app && partrace dump > events
// RUN: test "$(grep -c ' enter ' events)" = "$(grep -c ' leave' events)"
// RUN: test "$(grep -c ' enter .*jumps' events)" = 3
// RUN: test "$(grep -c ' enter .*frequent' events)" -lt 100000
// RUN: partrace info | FileCheck %s
// CHECK: frequent
#include <setjmp.h>

static jmp_buf back;
static volatile int sink;

__attribute__((noinline)) static void frequent(void) { sink++; }

__attribute__((noinline)) static void jumps(void) { longjmp(back, 1); }

int main(void) {
  for (volatile int i = 0; i < 3; i++)
    if (!setjmp(back))
      jumps();
  for (int i = 0; i < 1000000; i++)
    frequent();
}
