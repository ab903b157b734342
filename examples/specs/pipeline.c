// Four threads pass numbers along through queues. With an argument, the second lets one skip the third.
#include <partrace.h>
#include <pthread.h>
#include <stdio.h>

enum { STAGES = 4, ITEMS = 6, SKIPPING_ITEM = 4 };

static struct queue {
  pthread_mutex_t lock;
  pthread_cond_t has_items;
  int items[ITEMS];
  int head;
  int tail;
} inputs[STAGES];

static int is_faulty;

static void queue_push(struct queue *queue, int item) {
  pthread_mutex_lock(&queue->lock);
  queue->items[queue->tail++] = item;
  pthread_cond_signal(&queue->has_items);
  pthread_mutex_unlock(&queue->lock);
}

__attribute__((noinline)) static int queue_pop(struct queue *queue) {
  pthread_mutex_lock(&queue->lock);
  while (queue->head == queue->tail)
    pthread_cond_wait(&queue->has_items, &queue->lock);
  int item = queue->items[queue->head++];
  pthread_mutex_unlock(&queue->lock);
  return item;
}

// A timed function is known by its definition, but a region by the line where it begins.
#define PUT(queue, item) (partrace_begin("put"), queue_push(queue, item), partrace_end())

static void *run_stage(void *argument) {
  struct queue *input = argument;
  long stage = input - inputs;
  for (int count = 1; count <= ITEMS - (is_faulty && stage == 2); count++) {
    int item = stage == 0 ? count : queue_pop(input);
    if (is_faulty && stage == 1 && item == SKIPPING_ITEM)
      PUT(input + 2, item); // fault
    else if (stage < STAGES - 1)
      PUT(input + 1, item);
    else
      printf("%d\n", item);
  }
  return NULL;
}

int main(int argc, char **argv) {
  is_faulty = argc > 1 && *argv[1];
  pthread_t threads[STAGES];
  for (int stage = 0; stage < STAGES; stage++) {
    pthread_mutex_init(&inputs[stage].lock, NULL);
    pthread_cond_init(&inputs[stage].has_items, NULL);
  }
  for (int stage = 0; stage < STAGES; stage++)
    pthread_create(&threads[stage], NULL, run_stage, &inputs[stage]);
  for (int stage = 0; stage < STAGES; stage++)
    pthread_join(threads[stage], NULL);
  return 0;
}
