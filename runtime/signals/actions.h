// The actions that the program believes to be installed.
#ifndef PARTRACE_SIGNALS_ACTIONS_H
#define PARTRACE_SIGNALS_ACTIONS_H

#include <signal.h>
#include <stdbool.h>

// The runtime's reminder that a signal is still waiting; a program cannot use it.
#define REMINDER_SIGNAL (_NSIG - 2)

struct action {
  struct sigaction requested;
  // Installed from inside a wrapped call, as Open MPI's are. Such a handler runs at once, unrecorded.
  bool is_a_librarys;
};

// From now on `catcher` gets every signal that has a handler or would end the process.
void actions_init(void (*catcher)(int, siginfo_t *, void *));

struct action actions_get(int number);
// Gives the signal its default action in the program's eyes.
void actions_reset(int number);
// Gives it to the kernel as well, and raises the signal.
void actions_raise_by_default(int number);

bool actions_is_fault_signal(int number);
bool actions_ends_process_by_default(int number);

// Changes the thread's mask, given as the kernel's 64 bits, and returns the old one.
unsigned long actions_change_mask(int how, unsigned long mask);
static inline unsigned long actions_bit(int number) { return 1UL << (unsigned)(number - 1) % 64; }

#endif
