// A pool of workers under one mutex and condition. A job sorts part of an array, and queues its larger
// halves.
#include "kernel.h"

enum { KEYS = 1 << 20, SMALLEST_JOB = 1024, SORTS = 24 };

struct job {
  struct job *next;
  uint32_t *keys;
  long count;
};

static struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  struct job *waiting;
  long unfinished;
} queue = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0};

static uint32_t *all_keys;

static void submit(uint32_t *keys, long count) {
  struct job *job = allocate(1, sizeof *job);
  job->keys = keys;
  job->count = count;
  pthread_mutex_lock(&queue.lock);
  job->next = queue.waiting;
  queue.waiting = job;
  queue.unfinished++;
  pthread_cond_signal(&queue.changed);
  pthread_mutex_unlock(&queue.lock);
}

static struct job *take(int has_finished_one) {
  pthread_mutex_lock(&queue.lock);
  queue.unfinished -= has_finished_one;
  if (!queue.unfinished)
    pthread_cond_broadcast(&queue.changed);
  while (!queue.waiting && queue.unfinished)
    pthread_cond_wait(&queue.changed, &queue.lock);
  struct job *job = queue.waiting;
  if (job)
    queue.waiting = job->next;
  pthread_mutex_unlock(&queue.lock);
  return job;
}

static long partition(uint32_t *keys, long count) {
  uint32_t pivot = keys[(count - 1) / 2];
  for (long low = 0, high = count - 1;; low++, high--) {
    while (keys[low] < pivot)
      low++;
    while (keys[high] > pivot)
      high--;
    if (low >= high)
      return high + 1;
    uint32_t kept = keys[low];
    keys[low] = keys[high];
    keys[high] = kept;
  }
}

static void sort(uint32_t *keys, long count) {
  while (count > 1) {
    long split = partition(keys, count);
    if (count - split >= SMALLEST_JOB)
      submit(keys + split, count - split);
    else
      sort(keys + split, count - split);
    count = split;
  }
}

static void work(int me) {
  uint64_t seed = 1;
  for (long round = 0; round < scaled(SORTS); round++) {
    if (me == 0) {
      for (long i = 0; i < KEYS; i++)
        all_keys[i] = next_random(&seed);
      submit(all_keys, KEYS);
    }
    barrier();
    for (struct job *job = take(0); job; job = take(1)) {
      sort(job->keys, job->count);
      free(job);
    }
    barrier();
  }
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  all_keys = allocate(KEYS, sizeof *all_keys);
  run_team(work);
  printf("median %u\n", all_keys[KEYS / 2]);
}
