// The kernel, reached without the C library: no wrapper or cancellation point runs, and errno is untouched.
#ifndef PARTRACE_OS_SYSTEM_H
#define PARTRACE_OS_SYSTEM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

enum { OS_PAGE_SIZE = 4096, MICROSECOND = 1000, MILLISECOND = 1000 * 1000, SECOND = 1000 * 1000 * 1000 };

// Fixed parts of the address space. Their low 32 bits differ, since permission maps ignore the high ones.
#define OS_HEAP_BASE 0x080000000000ULL
#define OS_HEAP_END 0x100000000000ULL
#define OS_MAPPINGS_BASE 0x200080000000ULL
#define OS_STACKS_BASE 0x3000e0000000ULL
#define OS_SIGNAL_STACKS_BASE 0x470040000000ULL
#define OS_RUNTIME_BASE 0x480000000000ULL

static inline long os_syscall(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

// OS_CALL(name, arguments...) gives the result, or minus the error number.
#define OS_CALL(...) OS_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define OS_CALL_PADDED(name, a, b, c, d, e, f, ...)                                                          \
  os_syscall(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

// Zeroed memory for the runtime, away from the addresses that the program gets. Null on failure.
void *os_map(size_t size);
// The same, and shared with forked children.
void *os_map_shared(size_t size);
void *os_map_file(int descriptor, size_t offset, size_t size, bool is_writable);
// Zeroed memory at exactly this address, if that is free.
bool os_map_at(uintptr_t address, size_t size);
void os_unmap(void *address, size_t size);

// Opens a file close-on-exec, with a number that the program is unlikely to use.
int os_open(const char *path, int flags);
// Whether os_open gave this descriptor.
bool os_owns_descriptor(int descriptor);
// Returns 0, or minus the error number. Never raises SIGXFSZ.
int os_write_at(int descriptor, const void *data, size_t size, uint64_t offset);
bool os_file_may_reach(uint64_t size);
// Whether the runtime may take this much address space. It leaves three quarters of a limit to the program.
bool os_may_reserve(uint64_t size);

// Nanoseconds of CLOCK_MONOTONIC.
uint64_t os_now(void);
void os_sleep(uint64_t nanoseconds);
// Returns early if `word` is not `expected`, or is woken. A timeout of 0 waits for ever.
void os_futex_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout);

// Prints "partrace: MESSAGE\n" on stderr in one write.
__attribute__((format(printf, 1, 2))) void os_message(const char *format, ...);
const char *os_error_text(int negative_error);
_Noreturn void os_exit(int status);

#endif
