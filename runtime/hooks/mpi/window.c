// Creating windows and their twins.
#include "runtime/hooks/mpi/window.h"

#include "runtime/hooks/mpi/alone/exposure.h"
#include "runtime/os/system.h"
#include "runtime/process/process.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <unistd.h>

enum { TRIES_BEFORE_QUEUEING = 32, SHORT_QUEUE = 16, NAP_NANOSECONDS = 20000 };

// Windows are created and freed even when nothing is recorded, so this does not rely on the library's lock.
static struct lock windows_lock;
static struct handles windows;

static _Atomic uint64_t *mapped_counter(const struct window *window, int target, enum counter counter) {
  return &window->mapped[(target * COUNTER_COUNT) + counter];
}

uint64_t window_add(const struct window *window, int target, enum counter counter, uint64_t amount) {
  if (window->mapped)
    return atomic_fetch_add(mapped_counter(window, target, counter), amount);
  uint64_t before;
  PMPI_Fetch_and_op(&amount, &before, MPI_UINT64_T, target, counter, MPI_SUM, window->counters);
  PMPI_Win_flush(target, window->counters);
  return before;
}

uint64_t window_log_ticket(struct hook *hook, uint64_t ticket) {
  struct event_mpi_ticket event = {.ticket = ticket};
  hook_detail(hook, EVENT_mpi_ticket, &event);
  return event.ticket;
}

// MPI may yield during an access, and then waiters that only yield would all run before it ends.
static void nap(void) {
  library_pause();
  os_sleep(NAP_NANOSECONDS);
}

void window_await(const struct window *window, int target, enum counter counter, uint64_t value, int shift) {
  for (uint64_t now; (now = window_add(window, target, counter, 0) >> shift) < value >> shift;)
    if ((value >> shift) - now > SHORT_QUEUE)
      nap();
    else
      library_pause();
}

// With more origins than processors, a queue makes every access wait for one that is not running. So an
// origin first tries for a ticket that is served at once, and queues only so as not to starve.
static uint64_t take_ticket(const struct window *window, int target) {
  for (int i = 0; window->mapped && i < TRIES_BEFORE_QUEUEING; i++) {
    uint64_t served = *mapped_counter(window, target, COUNTER_SERVED);
    if (atomic_compare_exchange_strong(mapped_counter(window, target, COUNTER_TICKETS), &served, served + 1))
      return served;
    nap();
  }
  return window_add(window, target, COUNTER_TICKETS, 1);
}

// A ticket is logged only once it is served, so that a killed rank leaves no gap in the sequence.
void window_take_turn(struct hook *hook, struct window *window, int target) {
  uint64_t ticket = hook_replaying() ? window_log_ticket(hook, 0) : take_ticket(window, target);
  window_await(window, target, COUNTER_SERVED, ticket, 0);
  if (!hook_replaying())
    window_log_ticket(hook, ticket);
}

void window_pass_turn(struct window *window, int target) { window_add(window, target, COUNTER_SERVED, 1); }

static struct window *find(MPI_Win handle) {
  lock_acquire(&windows_lock);
  struct window *window = handles_find(&windows, handle);
  lock_release(&windows_lock);
  return window;
}

struct window *window_find(MPI_Win handle, int target) {
  struct window *window = find(handle);
  return window && window->id && target >= 0 && target < window->communicator->size ? window : NULL;
}

// All members must make the twin, whether they record or not. With several programs in the job, some may
// lack these wrappers. Those that have them made their logs before MPI_Init ended. Each member sees all logs,
// or none does.
static bool are_all_wrapped(struct hook *hook, MPI_Comm comm) {
  const char *programs = getenv("OMPI_NUM_APP_CTX");
  bool are_wrapped = !programs || strcmp(programs, "1") == 0;
  if (!are_wrapped && *process_trace_folder() && !hook_replaying()) {
    struct communicator *members = communicator_acquire(comm);
    are_wrapped = members->id;
    for (int i = 0; are_wrapped && i < members->peer_count; i++) {
      char path[PATH_MAX];
      (void)snprintf(path, sizeof path, "%s/" TRACE_LOG_FILE, process_trace_folder(), members->peers[i]);
      are_wrapped = OS_CALL(access, path, F_OK) == 0;
    }
    communicator_release(members);
  }
  if (hook)
    hook_data(hook, &are_wrapped, sizeof are_wrapped);
  return are_wrapped;
}

// These parts of Open MPI take a lock at the target within MPI_Accumulate. The others queue it.
static bool accumulates_at_once(MPI_Win handle) {
  char name[MPI_MAX_OBJECT_NAME] = "";
  PMPI_Win_get_name(handle, name, &(int){0});
  return !*name || strncmp(name, "rdma ", strlen("rdma ")) == 0;
}

// Returns this rank's counters, or null unless all members are on one machine and MPI lets them share memory.
static uint64_t *allocate_mapped_twin(MPI_Comm comm, struct window *window) {
  MPI_Comm machine;
  if (PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine) != MPI_SUCCESS)
    return NULL;
  PMPI_Comm_set_errhandler(machine, MPI_ERRORS_RETURN);
  int members;
  int neighbours;
  PMPI_Comm_size(comm, &members);
  PMPI_Comm_size(machine, &neighbours);
  uint64_t *own = NULL;
  if (neighbours == members &&
      PMPI_Win_allocate_shared(COUNTER_COUNT * sizeof *own, sizeof *own, MPI_INFO_NULL, machine, &own,
                               &window->counters) == MPI_SUCCESS)
    PMPI_Win_shared_query(window->counters, 0, &(MPI_Aint){0}, &(int){0}, (void *)&window->mapped);
  PMPI_Comm_free(&machine);
  return window->mapped ? own : NULL;
}

static struct window *add_window(MPI_Comm comm, MPI_Win handle) {
  struct window *window = library_allocate(sizeof *window);
  uint64_t *counters = allocate_mapped_twin(comm, window);
  if (!counters && PMPI_Win_allocate(COUNTER_COUNT * sizeof *counters, sizeof *counters, MPI_INFO_NULL, comm,
                                     &counters, &window->counters) != MPI_SUCCESS) {
    free(window);
    return NULL;
  }
  memset(counters, 0, COUNTER_COUNT * sizeof *counters);
  PMPI_Win_lock_all(MPI_MODE_NOCHECK, window->counters);
  PMPI_Win_sync(window->counters);
  PMPI_Barrier(comm);
  lock_acquire(&windows_lock);
  handles_add(&windows, &window->entry, handle);
  lock_release(&windows_lock);
  return window;
}

// `hook` is null if the call passes through.
static int finish_creation(struct hook *hook, MPI_Comm comm, const MPI_Win *handle, enum call_id call,
                           int result) {
  if (result == MPI_SUCCESS)
    exposure_add_window(*handle, call);
  struct window *window =
      result == MPI_SUCCESS && are_all_wrapped(hook, comm) ? add_window(comm, *handle) : NULL;
  if (!hook)
    return result;
  if (window) {
    window->communicator = communicator_acquire(comm);
    window->id = communicator_next_birth(window->communicator);
    window->accumulates_at_once = accumulates_at_once(*handle);
    hook_data(hook, &window->accumulates_at_once, sizeof(bool));
    window->epochs = library_allocate(window->communicator->size + 1);
  }
  if (result == MPI_SUCCESS && !(window && window->id))
    hook_unsupported("one-sided communication with a program that records elsewhere or not at all");
  return library_end(hook, result);
}

#define CREATOR(name, parameters, arguments)                                                                 \
  int body_##name(UNWRAP parameters, MPI_Win *handle) {                                                      \
    struct hook hook;                                                                                        \
    bool hooked = library_begin(&hook, CALL_##name, 0);                                                      \
    return finish_creation(hooked ? &hook : NULL, comm, handle, CALL_##name,                                 \
                           P##name(UNWRAP arguments, handle));                                               \
  }

CREATOR(MPI_Win_create, (void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm),
        (base, size, unit, info, comm))
CREATOR(MPI_Win_create_dynamic, (MPI_Info info, MPI_Comm comm), (info, comm))
CREATOR(MPI_Win_allocate, (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base),
        (size, unit, info, comm, base))
CREATOR(MPI_Win_allocate_shared, (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base),
        (size, unit, info, comm, base))

int body_MPI_Win_free(MPI_Win *handle) {
  struct hook hook;
  bool hooked = library_begin(&hook, CALL_MPI_Win_free, 0);
  struct window *window = handle ? find(*handle) : NULL;
  MPI_Win freed = handle ? *handle : MPI_WIN_NULL;
  exposure_begin_closing(freed);
  int result = PMPI_Win_free(handle);
  if (result == MPI_SUCCESS)
    exposure_close_window(freed);
  if (window && result == MPI_SUCCESS) {
    lock_acquire(&windows_lock);
    handles_remove(&windows, &window->entry);
    lock_release(&windows_lock);
    PMPI_Win_unlock_all(window->counters);
    PMPI_Win_free(&window->counters);
    if (window->communicator)
      communicator_release(window->communicator);
    free((void *)window->epochs);
    free(window);
  }
  return hooked ? library_end(&hook, result) : result;
}
