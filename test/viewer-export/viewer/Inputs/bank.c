// Two tellers pay in opposite directions, and deadlock in their last payments. For each line of its input,
// the main thread first does one audit in a thread of its own.
#include <partrace.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { PAYMENTS = 6 };

struct account {
  pthread_mutex_t lock;
  long balance;
};

static struct account accounts[2] = {{PTHREAD_MUTEX_INITIALIZER, 100}, {PTHREAD_MUTEX_INITIALIZER, 100}};
static pthread_mutex_t counter = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

__attribute__((noinline)) static void pay(struct account *from, struct account *to, int is_last) {
  pthread_mutex_lock(&from->lock);
  if (is_last)
    pthread_barrier_wait(&both_hold_one);
  pthread_mutex_lock(&to->lock); // SECOND LOCK
  from->balance -= 10;
  to->balance += 10;
  usleep(4000);
  pthread_mutex_unlock(&to->lock);
  pthread_mutex_unlock(&from->lock);
}

static void *serve(void *own) {
  struct account *from = own;
  struct account *to = &accounts[from == accounts];
  partrace_thread_name(from == accounts ? "east" : "west");
  for (int i = 0; i < PAYMENTS; i++) {
    pthread_mutex_lock(&counter);
    pay(from, to, 0);
    pthread_mutex_unlock(&counter);
    usleep(2000);
  }
  pthread_barrier_wait(&both_hold_one);
  pay(from, to, 1);
  return NULL;
}

__attribute__((noinline)) static void *audit(void *unused) {
  pthread_mutex_lock(&counter); // AUDIT
  printf("audited %ld\n", accounts[0].balance + accounts[1].balance);
  fflush(stdout);
  pthread_mutex_unlock(&counter);
  return unused;
}

int main(void) {
  pthread_t threads[2];
  for (char line[16]; fgets(line, sizeof line, stdin);) {
    pthread_create(threads, NULL, audit, NULL);
    pthread_join(threads[0], NULL);
  }
  pthread_barrier_init(&both_hold_one, NULL, 2);
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, serve, &accounts[i]);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
}
