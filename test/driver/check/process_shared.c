// A wait that another process can end is no deadlock. The same wait in private memory is one.
// RUN: %pclang -O1 -g %s -o program
// RUN: for call in sem_wait pthread_cond_wait pthread_barrier_wait; do export CALL=$call; \
// RUN:   bash %S/Inputs/kill-in.sh ./program file $call && partrace check --only deadlock || exit; \
// RUN:   for place in heap stack static; do bash %S/Inputs/kill-in.sh ./program $place $call || exit; \
// RUN:     %status 66 partrace check --only deadlock > $place-$call || exit; done; done
// RUN: grep "for semaphore 0x[0-9a-f]*; no thread can post it" heap-sem_wait
// RUN: grep "for semaphore own.semaphore; no thread can post it" static-sem_wait
// RUN: grep "for condition own.condition, then lock own.mutex;" static-pthread_cond_wait
// RUN: grep "for barrier own.barrier;" static-pthread_barrier_wait
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct objects {
  pthread_mutex_t mutex;
  pthread_cond_t condition;
  pthread_barrier_t barrier;
  sem_t semaphore;
} own;

static struct objects *map_file(void) {
  int file = open("objects", O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (ftruncate(file, sizeof own) != 0)
    abort();
  return mmap(NULL, sizeof own, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static void initialise(struct objects *objects) {
  pthread_mutexattr_t mutex;
  pthread_mutexattr_init(&mutex);
  pthread_mutexattr_setpshared(&mutex, PTHREAD_PROCESS_SHARED);
  pthread_mutex_init(&objects->mutex, &mutex);
  pthread_condattr_t condition;
  pthread_condattr_init(&condition);
  pthread_condattr_setpshared(&condition, PTHREAD_PROCESS_SHARED);
  pthread_cond_init(&objects->condition, &condition);
  pthread_barrierattr_t barrier;
  pthread_barrierattr_init(&barrier);
  pthread_barrierattr_setpshared(&barrier, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&objects->barrier, &barrier, 2);
  sem_init(&objects->semaphore, 1, 0);
}

int main(int argc, char **argv) {
  const char *place = argv[argc - 1];
  const char *call = getenv("CALL");
  struct objects local;
  struct objects *objects = strcmp(place, "file") == 0    ? map_file()
                            : strcmp(place, "heap") == 0  ? malloc(sizeof own)
                            : strcmp(place, "stack") == 0 ? &local
                                                          : &own;
  initialise(objects);
  if (strcmp(call, "sem_wait") == 0)
    sem_wait(&objects->semaphore);
  if (strcmp(call, "pthread_barrier_wait") == 0)
    pthread_barrier_wait(&objects->barrier);
  pthread_mutex_lock(&objects->mutex);
  for (;;)
    pthread_cond_wait(&objects->condition, &objects->mutex);
}
