// A memory file: a mapped header, then the pieces. A lock on its first byte guards them, and one on each
// further byte shows that a slot's relay is alive.
#include "runtime/hooks/process/spool.h"

#include "runtime/os/lock.h"
#include "runtime/os/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

enum { HEADER_SIZE = OS_PAGE_SIZE, MAX_SIZE = 256 << 20, LOCK_WAIT = 2 * SECOND };
_Static_assert(sizeof(struct spool) <= HEADER_SIZE, "the header has one page");

struct spool *_Atomic spool;
static int descriptor = -1;

static void create(void) {
  char path[48];
  long created = OS_CALL(memfd_create, "partrace-spool", MFD_CLOEXEC);
  (void)snprintf(path, sizeof path, "/proc/thread-self/fd/%ld", created);
  descriptor = os_open(path, O_RDWR);
  OS_CALL(close, created);
  if (os_write_at(descriptor, "", 1, HEADER_SIZE - 1) == 0)
    spool = os_map_file(descriptor, 0, HEADER_SIZE, true);
  if (!spool)
    OS_CALL(close, descriptor);
}

void spool_open(void) {
  static struct lock lock;
  if (spool)
    return;
  lock_acquire(&lock);
  if (!spool)
    create();
  lock_release(&lock);
}

int spool_descriptor(void) { return descriptor; }

void spool_lose(enum loss loss) {
  atomic_compare_exchange_strong(&spool->loss, &(uint32_t){LOSS_NONE}, loss);
}

static bool set_lock(int command, short type, off_t byte) {
  return OS_CALL(fcntl, descriptor, command,
                 (&(struct flock){.l_type = type, .l_start = byte, .l_len = 1})) == 0;
}

void spool_lock_for_relay(void) {
  if (atomic_exchange(&spool->is_lock_wanted, false))
    os_sleep(MILLISECOND);
  set_lock(F_SETLKW, F_WRLCK, 0);
}

bool spool_lock_for_program(void) {
  for (uint64_t start = os_now(); !set_lock(F_SETLK, F_WRLCK, 0); os_sleep(100ULL * MICROSECOND)) {
    spool->is_lock_wanted = true;
    if (os_now() - start > LOCK_WAIT)
      return false;
  }
  return true;
}

void spool_unlock(void) { set_lock(F_SETLK, F_UNLCK, 0); }

void spool_append(struct piece piece, const char *data) {
  uint64_t end = HEADER_SIZE + spool->size;
  if (spool->size + piece.size > MAX_SIZE || os_write_at(descriptor, &piece, sizeof piece, end) ||
      os_write_at(descriptor, data, piece.size, end + sizeof piece))
    spool_lose(LOSS_LIMIT);
  else
    spool->size += sizeof piece + piece.size;
}

bool spool_read(uint64_t *offset, struct piece *piece, char data[SPOOL_PIECE_SIZE]) {
  uint64_t start = HEADER_SIZE + *offset;
  if (*offset >= spool->size || OS_CALL(pread64, descriptor, piece, sizeof *piece, start) != sizeof *piece)
    return false;
  *offset += sizeof *piece + piece->size;
  return OS_CALL(pread64, descriptor, data, piece->size, start + sizeof *piece) == piece->size;
}

void spool_clear(void) {
  if (atomic_exchange(&spool->size, 0))
    OS_CALL(ftruncate, descriptor, HEADER_SIZE);
}

void spool_hold_slot(size_t index) { set_lock(F_SETLKW, F_WRLCK, (off_t)index + 1); }

pid_t spool_slot_holder(size_t index) {
  struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)index + 1, .l_len = 1};
  return OS_CALL(fcntl, descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}
