// threadprivate variables under -fnoopenmp-use-tls. Otherwise they are ordinary thread-local ones.
#include "runtime/hooks/openmp/memory.h"
#include "runtime/hooks/openmp/team.h"

#include <stdlib.h>
#include <string.h>

struct variable {
  struct variable *next;
  void *original;
  void *initial_bytes; // taken at the first use, before any thread can have changed them
  void *(*construct)(void *copy);
  void (*destroy)(void *copy);
};

struct private_copy {
  struct private_copy *next;
  const struct variable *variable;
  void *address;
};

static struct lock variables_lock;
static struct variable *variables;

static struct variable *find_variable(void *original, size_t size) {
  lock_acquire(&variables_lock);
  struct variable *variable = variables;
  while (variable && variable->original != original)
    variable = variable->next;
  if (!variable) {
    variable = private_allocate(sizeof *variable);
    *variable = (struct variable){.next = variables, .original = original};
    variables = variable;
  }
  if (size && !variable->initial_bytes)
    variable->initial_bytes = memcpy(private_allocate(size), original, size);
  lock_release(&variables_lock);
  return variable;
}

void openmp_threadprivate_register(UNUSED const struct location *location, void *original,
                                   void *(*construct)(void *), UNUSED void *copy_construct,
                                   void (*destroy)(void *)) {
  struct variable *variable = find_variable(original, 0);
  variable->construct = construct;
  variable->destroy = destroy;
}

void *openmp_threadprivate(CONSTRUCT, void *original, size_t size) {
  struct openmp_thread *self = openmp_self;
  RACES(reveal_thread());
  for (const struct private_copy *copy = self->private_copies; copy; copy = copy->next)
    if (copy->variable->original == original)
      return copy->address;
  const struct variable *variable = find_variable(original, size);
  struct private_copy *copy = private_allocate(sizeof *copy);
  *copy = (struct private_copy){self->private_copies, variable,
                                self->is_worker ? visible_allocate(size) : original};
  self->private_copies = copy;
  if (self->is_worker && variable->construct)
    variable->construct(copy->address);
  else if (self->is_worker)
    memcpy(copy->address, variable->initial_bytes, size);
  return copy->address;
}

void threadprivate_destroy(void) {
  for (struct private_copy *copy = NULL; (copy = openmp_self->private_copies); private_free(copy)) {
    openmp_self->private_copies = copy->next;
    if (!openmp_self->is_worker)
      continue;
    if (copy->variable->destroy)
      copy->variable->destroy(copy->address);
    free(copy->address);
  }
}
