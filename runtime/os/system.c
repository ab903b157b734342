#include "runtime/os/system.h"

#include "runtime/os/own_traffic.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

_Atomic uint64_t own_bytes_read, own_bytes_written;

static void *map_in_runtime_area(size_t size, int protection, int flags, int descriptor, size_t offset) {
  static _Atomic uintptr_t next = OS_RUNTIME_BASE;
  // The gap keeps an overrun from reaching a neighbour.
  uintptr_t hint = atomic_fetch_add(&next, (size / OS_PAGE_SIZE + 2) * OS_PAGE_SIZE);
  long address = OS_CALL(mmap, hint, size, protection, flags, descriptor, offset);
  if (address < 0)
    return NULL;
  OS_CALL(madvise, address, size, MADV_DONTDUMP);
  return (void *)address;
}

void *os_map(size_t size) {
  void *memory =
      map_in_runtime_area(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  // These mappings are used sparsely.
  if (memory && size >= (size_t)2 << 20)
    OS_CALL(madvise, memory, size, MADV_NOHUGEPAGE);
  return memory;
}

void *os_map_shared(size_t size) {
  return map_in_runtime_area(size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void *os_map_file(int descriptor, size_t offset, size_t size, bool is_writable) {
  return map_in_runtime_area(size, PROT_READ | (is_writable ? PROT_WRITE : 0), MAP_SHARED, descriptor,
                             offset);
}

bool os_map_at(uintptr_t address, size_t size) {
  long mapped = OS_CALL(mmap, address, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
  return mapped == (long)address;
}

void os_unmap(void *address, size_t size) { OS_CALL(munmap, address, size); }

// A signal that the C library keeps for itself, so no program asks a descriptor to send it.
enum { OWNER_MARK = 32 };

bool os_owns_descriptor(int descriptor) { return OS_CALL(fcntl, descriptor, F_GETSIG) == OWNER_MARK; }

int os_open(const char *path, int flags) {
  enum { HIGH_DESCRIPTOR = 900 };
  int descriptor = (int)OS_CALL(openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
  OS_CALL(fcntl, descriptor, F_SETSIG, OWNER_MARK);
  int moved = descriptor < 0 ? descriptor : (int)OS_CALL(fcntl, descriptor, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
  if (moved < 0)
    return descriptor;
  OS_CALL(close, descriptor);
  return moved;
}

static uint64_t soft_limit(int resource) {
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  OS_CALL(getrlimit, resource, &limit);
  return limit.rlim_cur;
}

bool os_file_may_reach(uint64_t size) { return size <= soft_limit(RLIMIT_FSIZE); }
bool os_may_reserve(uint64_t size) { return size <= soft_limit(RLIMIT_AS) / 4; }

int os_write_at(int descriptor, const void *data, size_t size, uint64_t offset) {
  if (!os_file_may_reach(offset + size))
    return -EFBIG;
  own_bytes_written += size;
  for (size_t done = 0; done < size;) {
    long written = OS_CALL(pwrite64, descriptor, (const char *)data + done, size - done, offset + done);
    if (written < 0 && written != -EINTR)
      return (int)written;
    done += written > 0 ? (size_t)written : 0;
  }
  return 0;
}

uint64_t os_now(void) {
  // The C library's own function, which reads the clock without entering the kernel.
  static int (*read_clock)(clockid_t, struct timespec *);
  if (!read_clock)
    read_clock = (int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime");
  struct timespec now;
  read_clock(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static struct timespec duration(uint64_t nanoseconds) {
  return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

void os_sleep(uint64_t nanoseconds) {
  struct timespec time = duration(nanoseconds);
  OS_CALL(nanosleep, &time);
}

void os_futex_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout) {
  struct timespec time = duration(timeout);
  OS_CALL(futex, word, FUTEX_WAIT_PRIVATE, expected, timeout ? &time : NULL);
}

void os_message(const char *format, ...) {
  char text[4096] = "partrace: ";
  size_t size = strlen(text);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text + size, sizeof text - size, format, arguments);
  va_end(arguments);
  size = strlen(text);
  text[size] = '\n';
  if (OS_CALL(write, STDERR_FILENO, text, size + 1) != -EBADF)
    return;
  // A thread with descriptors of its own borrows the program's.
  long process = OS_CALL(pidfd_open, OS_CALL(getpid), 0);
  long borrowed = OS_CALL(pidfd_getfd, process, STDERR_FILENO, 0);
  OS_CALL(write, borrowed, text, size + 1);
  OS_CALL(close, borrowed);
  OS_CALL(close, process);
}

const char *os_error_text(int negative_error) { return strerrordesc_np(-negative_error); }

void os_exit(int status) {
  for (;;)
    OS_CALL(exit_group, status);
}
