// A double free still aborts, and an impossible request still fails.
// RUN: %pclang -O0 %s -o app && %status 134 ./app 2>&1 | FileCheck %s
// RUN: %status 134 partrace replay 2>&1 | FileCheck %s
// CHECK: refused 1
// CHECK: double free
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  void *huge = malloc(SIZE_MAX / 2);
  (void)fprintf(stderr, "refused %d\n", !huge && errno == ENOMEM);
  free(huge);
  void *block = malloc(24);
  free(block);
  free(block); // NOLINT(clang-analyzer-unix.Malloc)
}
