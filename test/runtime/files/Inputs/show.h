// Prints what calls give, so that a replay can be compared with its recording, and that with a plain run.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHOW(call) show(#call, (long)(call))
#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static inline void show(const char *call, long result) {
  printf("%s = %ld%s%s\n", call, result, result == -1 ? " " : "", result == -1 ? strerrorname_np(errno) : "");
}

static inline unsigned checksum(const void *data, size_t size) {
  unsigned sum = 0;
  for (size_t i = 0; i < size; i++)
    sum = sum * 31 + ((const unsigned char *)data)[i];
  return sum;
}
