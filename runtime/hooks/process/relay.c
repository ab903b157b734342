// A relay shares the program's memory, since copying that is slow and unsafe for registered MPI buffers. It
// has no thread-local storage of its own, so it calls only the kernel.
#include "runtime/hooks/process/relay.h"

#include "runtime/hooks/process/spool.h"
#include "runtime/hooks/real.h"
#include "runtime/os/system.h"
#include "runtime/signals/actions.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { WAKE_SIGNAL = SIGUSR1, STACK_SIZE = 32 << 10, BOUNDED_WAIT = 2 * SECOND };

struct relay {
  _Alignas(16) char stack[STACK_SIZE];
  char buffer[SPOOL_PIECE_SIZE];
  struct channel channels[RELAY_MAX_CHANNELS]; // a closed one has no source
  size_t count;
  size_t index;
  int ready;   // gets a byte once the relay runs
  pid_t owner; // of the memory; 0 if the relay has a copy
  _Atomic pid_t pid;
};

// The last one that this process started in each slot.
static struct relay *_Atomic relays[SPOOL_SLOTS];

size_t relay_write(int descriptor, const char *data, size_t size) {
  size_t done = 0;
  while (done < size) {
    long count = OS_CALL(write, descriptor, data + done, size - done);
    if (count > 0)
      done += count;
    else if (count == -EAGAIN)
      OS_CALL(poll, (&(struct pollfd){descriptor, POLLOUT, 0}), 1, -1);
    else if (count != -EINTR)
      break;
  }
  return done;
}

static void close_channel(struct channel *channel) {
  OS_CALL(close, channel->source);
  OS_CALL(close, channel->destination);
  channel->source = channel->destination = -1;
}

static bool pass_piece(struct relay *relay, const struct channel *channel, size_t size) {
  spool_lock_for_relay();
  size_t written = relay_write(channel->destination, relay->buffer, size);
  if (written && !spool->slots[relay->index].is_abandoned)
    spool_append((struct piece){channel->stream, (uint32_t)written}, relay->buffer);
  spool_unlock();
  return written == size;
}

// Passes on all that the source holds now. Once nobody reads the destination, the helper gets its SIGPIPE.
static void drain(struct relay *relay, struct channel *channel) {
  long capacity = OS_CALL(fcntl, channel->source, F_GETPIPE_SZ);
  bool is_open = OS_CALL(poll, (&(struct pollfd){channel->destination, 0, 0}), 1, 0) <= 0;
  for (long left = capacity > 0 ? capacity : 2L * SPOOL_PIECE_SIZE; is_open && left >= 0;) {
    long size = OS_CALL(read, channel->source, relay->buffer, sizeof relay->buffer);
    if (size == -EAGAIN)
      return;
    is_open = size > 0 && pass_piece(relay, channel, (size_t)size);
    left -= size;
  }
  if (!is_open)
    close_channel(channel);
}

// False once every channel is closed.
static bool serve(struct relay *relay) {
  struct spool_slot *slot = &spool->slots[relay->index];
  uint32_t asked = slot->asked;
  bool is_open = false;
  for (struct channel *channel = relay->channels; channel != relay->channels + relay->count; channel++) {
    if (channel->source >= 0)
      drain(relay, channel);
    is_open |= channel->source >= 0;
  }
  if (!is_open)
    slot->state = SLOT_FREE;
  if (atomic_exchange(&slot->answered, asked) != asked || !is_open)
    OS_CALL(futex, &slot->answered, FUTEX_WAKE, INT_MAX);
  return is_open;
}

static unsigned next_needed(const struct relay *relay, unsigned first) {
  int needed[2 + 2 * RELAY_MAX_CHANNELS] = {relay->ready, spool_descriptor()};
  for (size_t i = 0; i < relay->count; i++) {
    needed[2 + 2 * i] = relay->channels[i].source;
    needed[3 + 2 * i] = relay->channels[i].destination;
  }
  unsigned next = UINT_MAX;
  for (size_t i = 0; i < 2 + 2 * relay->count; i++)
    if ((unsigned)needed[i] >= first && (unsigned)needed[i] < next)
      next = (unsigned)needed[i];
  return next;
}

static bool close_unneeded(const struct relay *relay) {
  for (unsigned first = 0, next = 0; next != UINT_MAX; first = next + 1)
    if ((next = next_needed(relay, first)) > first && OS_CALL(close_range, first, next - 1) != 0)
      return false;
  return true;
}

static void release_programs_memory(void) { OS_CALL(munmap, OS_HEAP_BASE, OS_RUNTIME_BASE - OS_HEAP_BASE); }

static int run(void *argument) {
  struct relay *relay = argument;
  if (!close_unneeded(relay))
    return 0;
  enum { REQUESTS, OWNER, CHANNELS };
  uint64_t wake = 1ULL << (WAKE_SIGNAL - 1);
  struct pollfd polled[CHANNELS + 2 * RELAY_MAX_CHANNELS] = {
      [REQUESTS] = {(int)OS_CALL(signalfd4, -1, &wake, sizeof wake, SFD_NONBLOCK), POLLIN, 0},
      [OWNER] = {(int)OS_CALL(pidfd_open, relay->owner), POLLIN, 0}};
  if (polled[REQUESTS].fd < 0)
    return 0;
  OS_CALL(setsid);
  OS_CALL(chdir, "/");
  OS_CALL(prctl, PR_SET_NAME, "partrace-relay");
  spool_hold_slot(relay->index);
  spool->slots[relay->index].state = SLOT_RUNNING;
  bool is_open = serve(relay);
  OS_CALL(write, relay->ready, "", 1);
  OS_CALL(close, relay->ready);
  if (!relay->owner)
    release_programs_memory();
  for (; is_open; is_open = serve(relay)) {
    for (size_t i = 0; i < relay->count; i++) {
      polled[CHANNELS + 2 * i] = (struct pollfd){relay->channels[i].source, POLLIN, 0};
      polled[CHANNELS + 2 * i + 1] = (struct pollfd){relay->channels[i].destination, 0, 0};
    }
    OS_CALL(poll, polled, CHANNELS + 2 * relay->count, -1);
    OS_CALL(read, polled[REQUESTS].fd, relay->buffer, sizeof(struct signalfd_siginfo));
    if (polled[OWNER].revents & POLLIN) {
      release_programs_memory();
      polled[OWNER].fd = -1;
    }
  }
  return 0;
}

// Its slot is no longer its own, so it has ended or is about to.
static void reap(struct relay *relay) {
  pid_t pid = relay ? atomic_exchange(&relay->pid, 0) : 0;
  while (pid > 0 && OS_CALL(wait4, pid, NULL, __WCLONE) == -EINTR) {
  }
}

static bool launch(struct relay *relay) {
  int ready[2] = {-1, -1};
  if (OS_CALL(pipe2, ready, O_CLOEXEC) != 0)
    return false;
  relay->ready = ready[1];
  unsigned long mask = actions_change_mask(SIG_BLOCK, ~0UL);
  relay->pid = REAL(clone)(run, relay->stack + STACK_SIZE, relay->owner ? CLONE_VM : 0, relay);
  OS_CALL(close, ready[1]);
  bool is_running = OS_CALL(read, ready[0], &(char){0}, 1) == 1;
  OS_CALL(close, ready[0]);
  actions_change_mask(SIG_SETMASK, mask);
  return is_running;
}

bool relay_start(const struct channel *channels, size_t count, bool will_exec) {
  size_t index = 0;
  while (!atomic_compare_exchange_strong(&spool->slots[index].state, &(uint32_t){SLOT_FREE}, SLOT_STARTING))
    if (++index == SPOOL_SLOTS)
      return false;
  reap(relays[index]);
  struct relay *relay = relays[index] = relays[index] ? relays[index] : os_map(sizeof *relay);
  if (relay) {
    for (relay->count = 0; relay->count < count; relay->count++)
      relay->channels[relay->count] = channels[relay->count];
    relay->index = index;
    relay->owner = will_exec ? 0 : (pid_t)OS_CALL(getpid);
    spool->slots[index].is_abandoned = false;
    if (launch(relay))
      return true;
  }
  spool->slots[index].state = SLOT_FREE;
  return false;
}

static void await_answer(size_t index, uint64_t deadline) {
  struct spool_slot *slot = &spool->slots[index];
  uint32_t request = ++slot->asked;
  for (uint32_t answered = 0;
       (int32_t)((answered = slot->answered) - request) < 0 && slot->state == SLOT_RUNNING;) {
    pid_t holder = spool_slot_holder(index);
    if (!holder && atomic_compare_exchange_strong(&slot->state, &(uint32_t){SLOT_RUNNING}, SLOT_FREE))
      spool_lose(LOSS_LIMIT);
    if (holder > 0 && OS_CALL(kill, holder, WAKE_SIGNAL) == -EPERM)
      deadline = 0;
    if (holder <= 0 || os_now() > deadline)
      return;
    OS_CALL(futex, &slot->answered, FUTEX_WAIT, answered, (&(struct timespec){.tv_nsec = SECOND / 10}));
  }
}

void relay_catch_up(bool is_bounded) {
  uint64_t deadline = is_bounded ? os_now() + BOUNDED_WAIT : UINT64_MAX;
  for (size_t index = 0; index < SPOOL_SLOTS; index++)
    if (spool->slots[index].state == SLOT_RUNNING && !spool->slots[index].is_abandoned)
      await_answer(index, deadline);
}
