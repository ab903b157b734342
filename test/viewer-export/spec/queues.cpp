// A queue's functions are events whether or not they were inlined, and a draft finds the queue by itself.
// RUN: rm -rf %t && mkdir %t && cd %t && %pclangxx -O1 -pthread %s -o app
// RUN: PARTRACE_OPTIONS=dir=good ./app && PARTRACE_OPTIONS=dir=bad ./app fault
// RUN: partrace sql good "SELECT name FROM calls WHERE kind = 'function'" > timed
// RUN: grep 'Queue<int>::pop' timed && not grep push timed
// DEFINE: %{check} = partrace check --no-replay --only topology,loop,user --fail-on warning
// RUN: echo 'events: {put: {function: Queue::push, as: send}, get: {function: Queue::pop, as: receive}}' > s
// RUN: echo 'topology: line' >> s && echo 'loops: {l: "(get(left) put(right)){4}"}' >> s
// RUN: %{check} --spec s good && %status 66 %{check} --spec s bad | FileCheck %s
// RUN: partrace spec good > draft && grep 'kind: line' draft && %{check} --spec draft good
// RUN: %status 66 %{check} --spec draft bad | grep 'thread 0 sends to thread 2, which is not its neighbour'

// A function that was inlined cannot stand in for an activity.
// RUN: echo 'model: {activities: {a: {function: Queue::pop}, b: {function: Queue::push}}, order: b a}' > m
// RUN: %status 68 partrace check --only model --spec m good
#include <pthread.h>

namespace {

template <class Item> class Queue {
public:
  __attribute__((always_inline)) void push(Item item) {
    pthread_mutex_lock(&lock);
    items[end++] = item;
    pthread_cond_signal(&filled);
    pthread_mutex_unlock(&lock);
  }

  __attribute__((noinline)) Item pop() {
    pthread_mutex_lock(&lock);
    while (first == end)
      pthread_cond_wait(&filled, &lock);
    const Item item = items[first++];
    pthread_mutex_unlock(&lock);
    return item;
  }

private:
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
  Item items[8] = {};
  int first = 0;
  int end = 0;
};

Queue<int> queues[2];
int count = 4;

void *relay(void * /*unused*/) {
  for (int i = 0; i < count; i++)
    queues[1].push(queues[0].pop());
  return nullptr;
}

void *drain(void * /*unused*/) {
  for (int i = 0; i < 4; i++)
    queues[1].pop();
  return nullptr;
}

} // namespace

int main(int argc, char ** /*unused*/) {
  count -= argc > 1 ? 1 : 0;
  pthread_t threads[2];
  pthread_create(&threads[0], nullptr, relay, nullptr);
  pthread_create(&threads[1], nullptr, drain, nullptr);
  // CHECK: thread 0 departs from loop 'l' in iteration 4: expected put(right), found put(thread 2)
  // CHECK: queues.cpp:[[@LINE+3]]
  // CHECK: push(int) was inlined
  for (int i = 0; i < 4; i++)
    queues[i < count ? 0 : 1].push(i);
  for (const pthread_t thread : threads)
    pthread_join(thread, nullptr);
  return 0;
}
