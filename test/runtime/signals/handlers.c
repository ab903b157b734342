// Handlers run where they ran: in compiled code, in foreign code, and inside a blocked call.
// RUN: %pclang -O2 %s -o app && %replays -- ./app 2>errors | FileCheck %s
// RUN: not grep warning errors
// CHECK: woken by 10, default kept 1
#include "../Inputs/team.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static volatile unsigned shared, ticks, last_signal;
static sem_t posted;

static void on_timer(int number) {
  mix(&shared, number);
  ticks++;
}

static void on_user_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  last_signal = info->si_signo;
  sem_post(&posted);
}

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void work(int me) {
  while (ticks < 100) {
    int numbers[50];
    for (int i = 0; i < 50; i++)
      numbers[i] = (int)(shared * (i + 1) % 1000);
    qsort(numbers, 50, sizeof numbers[0], compare);
    mix(&shared, numbers[me]);
  }
}

static void *wake_later(void *sleeper) {
  usleep(3000);
  pthread_kill(*(pthread_t *)sleeper, SIGUSR1);
  return NULL;
}

int main(void) {
  int was_default = signal(SIGALRM, on_timer) == SIG_DFL && signal(SIGTERM, SIG_DFL) == SIG_DFL;
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
  run_team(3, work);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);

  sem_init(&posted, 0, 0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_user_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
            NULL);
  pthread_t self = pthread_self();
  pthread_t waker;
  pthread_create(&waker, NULL, wake_later, &self);
  while (sem_wait(&posted)) {
  }
  pthread_join(waker, NULL);
  pthread_kill(waker, 0); // a mistake that the C library forgives

  sigset_t blocked;
  sigset_t open;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &blocked, &open);
  kill(getpid(), SIGUSR1);
  for (last_signal = 0; !last_signal;)
    sigsuspend(&open);
  (void)raise(SIGALRM);
  printf("woken by %u, default kept %d, ticks %u hash %08x\n", last_signal, was_default, ticks, shared);
}
