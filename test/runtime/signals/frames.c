// A handler's variables are where they were, wherever the signal finds its thread and on whichever stack.
// RUN: %pclang -O2 %s -o program
// RUN: %replays -- ./program | FileCheck %s
// CHECK-COUNT-3: running 0x{{.*}}, blocked 0x{{.*}}, raised 0x{{.*}}, fault 0x
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

static void *volatile seen;
static sigjmp_buf after_fault;

static void on_signal(int number) {
  seen = __builtin_frame_address(0);
  if (number == SIGSEGV)
    siglongjmp(after_fault, 1);
}

static void *interrupted(int is_blocking) {
  seen = NULL;
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  while (!seen)
    if (is_blocking)
      pause();
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  return seen;
}

static void show_frames(size_t alternate_size) {
  static char alternate[64 * 1024];
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = alternate_size ? SA_ONSTACK : 0};
  if (alternate_size)
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = alternate_size}, NULL);
  sigaction(SIGALRM, &action, NULL);
  sigaction(SIGSEGV, &action, NULL);
  printf("running %p, ", interrupted(0));
  printf("blocked %p, ", interrupted(1));
  raise(SIGALRM);
  printf("raised %p, ", seen);
  if (!sigsetjmp(after_fault, 1))
    *(volatile int *)8 = 0;
  printf("fault %p\n", seen);
}

int main(void) {
  show_frames(0);
  show_frames(16 * 1024);
  show_frames(64 * 1024);
}
