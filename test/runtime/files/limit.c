// Past max_input a trace has only checksums, and replay refuses a file that has changed.
// RUN: %pclang -O1 %s -o program
// RUN: seq 100000 > big; seq 1000 > small; cp big original
// RUN: PARTRACE_OPTIONS='max_input=100K dir=trace' ./program > recorded
// RUN: cmp trace/inputs/data-0 small
// RUN: rm small scratch
// RUN: partrace replay trace | cmp - recorded
// RUN: sed -i s/99999/12345/ big
// RUN: %status 65 partrace replay trace 2>&1 | FileCheck %s --check-prefix=CHANGED
// CHANGED: cannot replay: {{.*}}/big has changed since the recording{{.*}}max_input
// CHANGED-NOT: DIVERGED
// RUN: rm big
// RUN: %status 65 partrace replay trace 2>&1 | FileCheck %s --check-prefix=GONE
// GONE: /big can no longer be read
// RUN: cp original big; echo damage > trace/inputs/data-0
// RUN: %status 65 partrace replay trace 2>&1 | FileCheck %s --check-prefix=DAMAGED
// DAMAGED: inputs/data-0 is missing or damaged
// RUN: PARTRACE_OPTIONS=max_input=lots %status 64 ./program
#define _GNU_SOURCE
#include "Inputs/show.h"

static char buffer[1 << 20];

static size_t read_file(const char *path) {
  size_t size = fread(buffer, 1, sizeof buffer, fopen(path, "r"));
  SHOW(checksum(buffer, size));
  return size;
}

int main(void) {
  read_file("small");
  size_t size = read_file("big");
  // Replay reads this one from its own copy.
  FILE *scratch = fopen("scratch", "w");
  fwrite(buffer + 1, 1, size - 1, scratch);
  fclose(scratch);
  read_file("scratch");
}
