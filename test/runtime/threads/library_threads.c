// A signal for the process waits for a recorded thread, and does not go to one that MPI has started.
// RUN: %pclang --mpi -O1 %s -o program
// RUN: %mpirun -n 1 ./program > recorded 2>&1
// RUN: FileCheck %s --implicit-check-not warning < recorded
// RUN: partrace replay | cmp - recorded
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t has_come;

static void note(int signal) { has_come = signal; }

int main(void) {
  MPI_Init(NULL, NULL);
  sigset_t alarms;
  sigemptyset(&alarms);
  sigaddset(&alarms, SIGALRM);
  (void)signal(SIGALRM, note);
  sigprocmask(SIG_BLOCK, &alarms, NULL);
  kill(getpid(), SIGALRM);
  usleep(20000);
  // CHECK: blocked: 0, in process
  printf("blocked: %d, in process %d\n", has_come, getpid());
  sigprocmask(SIG_UNBLOCK, &alarms, NULL);
  usleep(1);
  // CHECK: unblocked: 14
  printf("unblocked: %d\n", has_come);
  MPI_Finalize();
}
