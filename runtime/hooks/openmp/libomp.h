// The real OpenMP library. It runs the whole program if that is not recorded from its first use of OpenMP on.
// Otherwise it answers questions about the environment, and runs what cannot be replayed.
#ifndef PARTRACE_HOOKS_OPENMP_LIBOMP_H
#define PARTRACE_HOOKS_OPENMP_LIBOMP_H

// Ends the process if there is no such function.
void *libomp_find(const char *name);

// Brackets questions to libomp, inside a step. Afterwards libomp is shut down again if nobody else uses it,
// so that it does nothing when a thread or the process ends.
struct libomp_visit {
  struct openmp_thread *self;
};
struct libomp_visit libomp_enter(void);
void libomp_leave(struct libomp_visit visit);

#endif
