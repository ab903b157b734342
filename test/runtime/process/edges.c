// Uses that a recording must survive, though it may not be able to replay them.
// RUN: %pclang -O2 -D_GNU_SOURCE %s -o app
// RUN: ./app clone 2>errors | grep -x 'status 7' && grep 'warning: clone is not replayable' errors
// RUN: partrace replay 2>&1 | grep 'clone'
//
// A thread that is gone may still be sent a signal.
// RUN: ./app kill | grep -x 'errors 0 0' && partrace replay | grep -x 'errors 0 0'
//
// A timer that is still armed at exit runs no handler after the log has closed.
// RUN: ./app timer 2>errors >ticks && not grep warning errors && partrace replay | cmp - ticks
//
// Threads go on correctly after a handler has made their faulting accesses valid.
// RUN: ./app retry 2>errors | grep -x 'sum 6048, 64 faults' && grep 'recording stops here' errors
#include "../Inputs/team.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, THREADS = 4, PAGES = 64 };

static _Alignas(PAGE) volatile unsigned char pages[PAGES][PAGE];
static atomic_int faults, sum;

static int child_main(void *unused) { return unused ? 1 : 7; }

static void use_clone(void) {
  static _Alignas(16) char stack[1 << 16];
  int status = 0;
  waitpid(clone(child_main, stack + sizeof stack, SIGCHLD, NULL), &status, 0);
  printf("status %d\n", WEXITSTATUS(status));
}

static void *do_nothing(void *unused) { return unused; }

static void signal_ended_thread(void) {
  pthread_t thread = 0;
  pthread_create(&thread, NULL, do_nothing, NULL);
  pthread_join(thread, NULL);
  printf("errors %d %d\n", pthread_kill(thread, 0), pthread_kill(thread, SIGUSR1));
}

static void open_page(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  faults++;
  mprotect(__builtin_align_down(info->si_addr, PAGE), PAGE, PROT_READ | PROT_WRITE);
}

static void touch_pages(int me) {
  for (int page = me; page < PAGES; page += THREADS) {
    pages[page][1] = (unsigned char)(3 * page);
    sum += pages[page][1];
  }
}

static void retry_faults(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = open_page, .sa_flags = SA_SIGINFO}, NULL);
  mprotect((void *)pages, sizeof pages, PROT_NONE);
  run_team(THREADS, touch_pages);
  printf("sum %d, %d faults\n", sum, faults);
}

static void tick(int number) { faults += write(STDOUT_FILENO, ".", 1) == 1 && number == SIGALRM; }

static void leave_timer_armed(void) {
  (void)signal(SIGALRM, tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
  while (faults < 3) {
  }
}

int main(int argc, char **argv) {
  char kind = argv[argc - 1][0];
  (kind == 'c'   ? use_clone
   : kind == 'k' ? signal_ended_thread
   : kind == 't' ? leave_timer_armed
                 : retry_faults)();
}
