#include "runtime/hooks/files/host.h"

#include "runtime/log/format.h"
#include "runtime/log/writer.h"
#include "runtime/os/patience.h"
#include "runtime/os/system.h"
#include "runtime/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>

struct host *host;
static char shared_path[PATH_MAX];
static uint32_t own_rank;
static uint32_t job_size;
static long joined_pid; // a forked child is no user of its own

bool host_is_shared(void) { return *shared_path; }
bool host_has_whole_job(void) { return host->users == job_size; }
uint32_t host_own_rank(void) { return own_rank; }

void host_acquire(host_lock *lock) {
  for (struct patience patience = {0};; patience_wait(&patience)) {
    int owner = *lock;
    bool is_free = !owner || (!patience_is_spinning(&patience) && OS_CALL(kill, owner, 0) == -ESRCH);
    if (is_free && atomic_compare_exchange_strong(lock, &owner, (int)OS_CALL(getpid)))
      return;
  }
}

void host_release(host_lock *lock) { atomic_store_explicit(lock, 0, memory_order_release); }

void *host_map(const char *path, uint64_t size) {
  int descriptor = os_file_may_reach(size) ? os_open(path, O_RDWR | O_CREAT) : -EFBIG;
  if (descriptor < 0)
    return NULL;
  // With its blocks reserved, a full disk cannot become a fault.
  long error = OS_CALL(fallocate, descriptor, 0, 0, size);
  if (error == -EOPNOTSUPP)
    error = OS_CALL(ftruncate, descriptor, size);
  void *memory = error ? NULL : os_map_file(descriptor, 0, size, true);
  OS_CALL(close, descriptor);
  return memory;
}

static struct host *map_shared(void) {
  struct utsname system;
  OS_CALL(uname, &system);
  int length = snprintf(shared_path, PATH_MAX, "%s/" TRACE_INPUT_FOLDER, process_trace_folder());
  OS_CALL(mkdir, shared_path, 0700);
  (void)snprintf(shared_path + length, PATH_MAX - length, "/%s.shared", system.nodename);
  return host_map(shared_path, sizeof *host);
}

void host_join(uint32_t rank, uint32_t rank_count) {
  own_rank = rank;
  job_size = rank_count;
  joined_pid = OS_CALL(getpid);
  host = rank_count > 1 ? map_shared() : os_map_shared(sizeof *host);
  if (!host) {
    writer_stop("there is no room to keep what the program reads");
    return;
  }
  host_acquire(&host->lock);
  if (!*host->directory) {
    host->store = rank;
    if (OS_CALL(getcwd, host->directory, PATH_MAX) < 0)
      *host->directory = '?';
  }
  host->users++;
  host_release(&host->lock);
}

void host_leave(void) {
  if (!host || !host_is_shared() || OS_CALL(getpid) != joined_pid)
    return;
  host_acquire(&host->lock);
  if (--host->users == 0)
    OS_CALL(unlink, shared_path);
  host_release(&host->lock);
}
