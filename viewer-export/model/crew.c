#include "viewer-export/model/crew.h"

#include "viewer-export/model/crew_mpi.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_FORKS = 64, SOCKET_BUFFER = 4 << 20 };

static uint32_t count_workers(uint32_t most, uint32_t useful) {
  const char *wanted = g_getenv(CREW_SIZE_VARIABLE);
  cpu_set_t allowed;
  uint64_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : MAX_FORKS;
  count = wanted && *wanted ? g_ascii_strtoull(wanted, NULL, 10) : MIN(count, useful);
  return (uint32_t)MAX(MIN(MIN(count, most), MAX_FORKS), 1);
}

// A helper learns the crew's size from the leader, once all forks have been tried.
static void become_helper(struct crew *crew, int socket) {
  for (uint32_t i = 1; i < crew->size; i++)
    close(crew->sockets[i]);
  crew->self = crew->size;
  crew->sockets[0] = socket;
  g_autoptr(GByteArray) size = g_byte_array_new();
  if (!crew_receive(crew, 0, size))
    _exit(1);
  memcpy(&crew->size, size->data, sizeof crew->size);
}

struct crew crew_start(uint32_t most, uint32_t useful) {
  struct crew crew = {.size = 1};
  if (crew_mpi_start(&crew))
    return crew;
  uint32_t count = count_workers(most, useful);
  crew.sockets = g_new0(int, count);
  crew.helpers = g_new0(GPid, count);
  for (int ends[2]; crew.size < count && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
       crew.size++) {
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BUFFER}, sizeof(int));
    pid_t helper = fork();
    close(ends[helper != 0]);
    if (helper == 0) {
      become_helper(&crew, ends[1]);
      return crew;
    }
    if (helper < 0) {
      close(ends[0]);
      break;
    }
    crew.sockets[crew.size] = ends[0];
    crew.helpers[crew.size] = helper;
  }
  for (uint32_t i = 1; i < crew.size; i++)
    crew_send(&crew, i, &crew.size, sizeof crew.size);
  return crew;
}

void crew_finish(struct crew *crew) {
  if (crew->is_mpi)
    crew_mpi_finish();
  if (crew->self)
    _exit(0);
  for (uint32_t i = 1; !crew->is_mpi && i < crew->size; i++) {
    close(crew->sockets[i]);
    TEMP_FAILURE_RETRY(waitpid(crew->helpers[i], NULL, 0));
  }
  g_free(crew->sockets);
  g_free(crew->helpers);
}

static bool transfer(int socket, void *data, size_t size, bool is_sending) {
  for (ssize_t moved = 0; size; size -= (size_t)moved, data = (char *)data + moved) {
    moved =
        TEMP_FAILURE_RETRY(is_sending ? send(socket, data, size, MSG_NOSIGNAL) : read(socket, data, size));
    if (moved <= 0)
      return false;
  }
  return true;
}

bool crew_send(const struct crew *crew, uint32_t worker, const void *data, size_t size) {
  if (crew->is_mpi)
    return crew_mpi_send(worker, data, size);
  return transfer(crew->sockets[worker], &size, sizeof size, true) &&
         transfer(crew->sockets[worker], (void *)data, size, true);
}

bool crew_receive(const struct crew *crew, uint32_t worker, GByteArray *bytes) {
  if (crew->is_mpi)
    return crew_mpi_receive(worker, bytes);
  size_t size = 0;
  return transfer(crew->sockets[worker], &size, sizeof size, false) && size <= G_MAXUINT &&
         transfer(crew->sockets[worker], g_byte_array_set_size(bytes, (guint)size)->data, size, false);
}
