// A private copy of bytes that the program hands to the C library, taken with checks, so that what is hashed
// and what is written are the same in every run even if another thread changes the original.
// Take snapshots outside hook_enter and hook_leave.
#ifndef PARTRACE_HOOKS_LIBC_SNAPSHOT_H
#define PARTRACE_HOOKS_LIBC_SNAPSHOT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// The C library and the kernel touch larger buffers in place, unchecked.
enum { CHECKED_BUFFER_LIMIT = 1 << 20 };

// The `fortify_level` of a function that is no _FORTIFY_SOURCE form.
enum { NOT_FORTIFIED = 0 };

struct snapshot {
  const char *data;
  size_t size;
  char *allocation;
  char room[500]; // less than a sector, which direct I/O would want aligned
};

void snapshot_take(struct snapshot *snapshot, const void *data, size_t size);
// Formats as vsnprintf does, keeps at most `limit` bytes and a terminator, and returns the whole length.
// If that is negative, errno is set and the snapshot holds what came before the error.
int snapshot_format(struct snapshot *snapshot, size_t limit, int fortify_level, const char *format,
                    va_list arguments);
// Keeps errno.
void snapshot_free(struct snapshot *snapshot);

// The other way round. Returns the memory to fill in place of `destination`.
char *snapshot_reserve(struct snapshot *snapshot, void *destination, size_t size);
// Copies `size` bytes out, if that is positive, and frees the snapshot. Returns `size`.
ssize_t snapshot_give(struct snapshot *snapshot, void *destination, ssize_t size);

// Memory outside the program's heap, aligned for direct I/O if its size allows that. Releasing keeps errno.
void *snapshot_allocate(size_t size);
void snapshot_release(void *memory);

#endif
