// Arguments, the environment, stacks, mappings and libraries are where they were, although the replay's
// launcher gives another environment and MPI maps what it likes.
// RUN: %pclang --mpi -O2 %s -o app && echo 'int datum;' | %pclang -shared -fPIC -xc - -o plugin.so
// RUN: export KEPT=1 && %replays --records 1 --sort -- %mpirun -n 2 ./app word >recorded
// RUN: OMPI_PADDING=$(printf %%040000d 0) partrace replay replays-1/trace-1 | sort | diff - recorded
// RUN: FileCheck %s <recorded
// CHECK-COUNT-2: word KEPT=1 at
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv, char **environment) {
  char *variable = getenv("KEPT") - strlen("KEPT=");
  MPI_Init(&argc, &argv);
  void *pages = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void *datum = dlsym(dlopen("./plugin.so", RTLD_NOW), "datum");
  printf("%s %s at %p %p %p %p, %p %p %p %p in %d\n", argv[1], variable, (void *)argv, (void *)argv[1],
         (void *)environment, (void *)variable, (void *)&argc, pages, sbrk(0), datum, getpid());
  MPI_Finalize();
}
