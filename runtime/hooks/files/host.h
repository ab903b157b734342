// What a job's ranks on one host share while they record: a mapped file in the trace, which the last one
// removes. A job of one rank shares anonymous memory with its forked children.
#ifndef PARTRACE_HOOKS_FILES_HOST_H
#define PARTRACE_HOOKS_FILES_HOST_H

#include "runtime/hooks/files/launcher.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { HOST_QUEUES = 256, HOST_BUCKETS = 1 << 14, HOST_BUCKET_SIZE = 10, HOST_FILES = 1 << 18 };

// Holds its owner's process id, so that it survives the owner's death.
typedef _Atomic int host_lock;

struct host_queue {
  host_lock lock;
  uint32_t last_rank;
  uint64_t tickets;
};

// Remembers the latest pieces in the store whose hashes fall here.
struct host_bucket {
  _Alignas(256) host_lock lock;
  uint32_t count;
  struct {
    uint64_t hash[2];
    uint64_t offset;
  } pieces[HOST_BUCKET_SIZE];
};

struct host {
  host_lock lock;
  _Atomic uint32_t users;
  uint32_t store;           // the rank that came first
  char directory[PATH_MAX]; // its working folder
  _Atomic uint64_t store_size;
  struct host_queue queues[HOST_QUEUES];
  struct launcher_backlog backlog; // guarded by the console's queue
  struct host_bucket buckets[HOST_BUCKETS];
  _Atomic uint64_t known_files[HOST_FILES];
};

extern __attribute__((visibility("hidden"))) struct host *host;

// Stops the recording on failure.
void host_join(uint32_t rank, uint32_t rank_count);
void host_leave(void);
bool host_is_shared(void);
// False too while a rank has yet to start, or once one has ended.
bool host_has_whole_job(void);
uint32_t host_own_rank(void);

void host_acquire(host_lock *lock);
void host_release(host_lock *lock);

// Maps a file that other processes map too, and makes it if need be. Null on failure.
void *host_map(const char *path, uint64_t size);

#endif
