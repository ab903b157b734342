// Inputs that bypass the recorder: the code is not instrumented and does not call the C library.
#include <sys/syscall.h>
#include <time.h>
#include <x86intrin.h>

static long system_call(long number, const void *first) {
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(0L) : "rcx", "r11", "memory");
  return number;
}

void jitter(void) {
  struct timespec pause = {0, (long)(__rdtsc() / 64 % 256 * 1000)};
  system_call(SYS_nanosleep, &pause);
}

int file_exists(const char *path) { return system_call(SYS_access, path) == 0; }
