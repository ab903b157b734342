// Timers of each kind, and what their handlers may do: jump, interrupt a call, or use an alternate stack.
// RUN: %pclang -O2 -D_FORTIFY_SOURCE=2 %s -o app && %replays -- ./app 2>errors | FileCheck %s
// RUN: not grep warning errors
// CHECK: jumped
// CHECK: interrupted 1 1, restarted 1
// CHECK: had a stack 0, on it 1, reported 1
// CHECK: broken pipe 1, handled 1
// CHECK: notified with 7
// RUN: %replays --status 143 -- ./app terminate
#include "../Inputs/team.h"

#include <errno.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static volatile unsigned shared, count, is_on_stack, is_reported, given;
static sigjmp_buf timeout;
static sem_t posted;
static char alternate[64 * 1024];

static void handle(int number, void (*handler)(int), int flags) {
  count = 0;
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static void tick_every(long microseconds) {
  setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static void jump(int number) { siglongjmp(timeout, number); }
static void note(int number) { count += number != 0; }

static void post_third(int number) {
  if (++count == 3 && number)
    sem_post(&posted);
}

static void look_at_stack(int number) {
  stack_t stack;
  sigaltstack(NULL, &stack);
  is_reported = stack.ss_sp == alternate && stack.ss_flags == SS_ONSTACK;
  is_on_stack = (uintptr_t)&number - (uintptr_t)alternate < sizeof alternate;
  mix(&shared, (uintptr_t)&number);
  count++;
}

static void notified(union sigval value) {
  given = value.sival_int;
  mix(&shared, count++);
}

static void jump_out_of_loop_and_call(void) {
  handle(SIGALRM, jump, 0);
  if (!sigsetjmp(timeout, 1))
    for (ualarm(500, 0);;)
      mix(&shared, 1);
  if (!sigsetjmp(timeout, 1))
    for (ualarm(500, 0);;)
      sem_wait(&posted);
  printf("jumped %08x\n", shared);
}

static void interrupt_calls(void) {
  handle(SIGALRM, note, 0);
  tick_every(2000);
  int has_slept_briefly = sleep(100) > 0;
  int is_interrupted = sem_wait(&posted) == -1 && errno == EINTR;
  handle(SIGALRM, post_third, SA_RESTART);
  int is_restarted = sem_wait(&posted) == 0;
  tick_every(0);
  printf("interrupted %d %d, restarted %d\n", has_slept_briefly, is_interrupted, is_restarted);
}

static void run_timer(struct sigevent event) {
  timer_t timer;
  struct itimerspec left;
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &(struct itimerspec){{0, 2000000}, {0, 100000}}, NULL);
  while (count < 5)
    mix(&shared, 2);
  timer_gettime(timer, &left);
  mix(&shared, left.it_value.tv_nsec + timer_getoverrun(timer));
  timer_delete(timer);
}

static void use_alternate_stack(void) {
  stack_t old;
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, &old);
  handle(SIGRTMIN, look_at_stack, SA_ONSTACK);
  run_timer((struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN});
  printf("had a stack %d, on it %u, reported %u\n", old.ss_flags != SS_DISABLE, is_on_stack, is_reported);
}

static void break_pipe(void) {
  int ends[2];
  handle(SIGPIPE, note, 0);
  int is_broken = pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "", 1) == -1 && errno == EPIPE;
  printf("broken pipe %d, handled %u\n", is_broken, count);
}

int main(int argc, char **argv) {
  sem_init(&posted, 0, 0);
  jump_out_of_loop_and_call();
  if (argc > 1 && argv[1][0] == 't' && fflush(stdout) == 0)
    (void)raise(SIGTERM);
  interrupt_calls();
  use_alternate_stack();
  break_pipe();
  count = 0;
  run_timer((struct sigevent){
      .sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified, .sigev_value.sival_int = 7});
  printf("notified with %u, %08x\n", given, shared);
}
