// Also decides where a call of one of the functions in entries.def goes.
#include "runtime/hooks/openmp/libomp.h"

#include "runtime/hooks/openmp/team.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define LIBOMP "libomp.so.5"
#define LIBGOMP "libgomp.so.1"

enum { RESUME = 0, PAUSE_HARD = 2 };

// As entries.S lays it out.
struct entry {
  void *_Atomic shortcut; // where every later call goes
  void *_Atomic real;
  void *handler;
  const char *name;
  uint64_t serves_any_thread;
};

enum owner { OWNER_UNDECIDED, OWNER_RECORDER, OWNER_LIBRARY };

static _Atomic(enum owner) owner;
static struct lock visit_lock;
static _Atomic bool is_library_in_use;
static RUNTIME_TLS bool is_inside_library;
static RUNTIME_TLS bool has_asked;
static RUNTIME_TLS struct entry *current_entry;

// Also finds a library that came with a plugin, and so is not in the global scope, or that --as-needed
// dropped.
static void *find_in(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_LAZY);
  void *address = handle ? dlsym(handle, name) : NULL;
  return address ? address : real_lookup(name);
}

void *libomp_find(const char *name) {
  has_asked = true;
  return find_in(LIBOMP, name);
}

static bool is_loaded(const char *library) { return dlopen(library, RTLD_LAZY | RTLD_NOLOAD); }

// True if only code from GCC uses OpenMP, so that libomp need not even be installed.
static bool has_only_libgomp(void) { return !is_loaded(LIBOMP) && is_loaded(LIBGOMP); }

// What the call would have reached without the recorder.
static void *next_definition(const char *name) {
  void *address = dlsym(RTLD_NEXT, name);
  return address ? address : find_in(name[0] != '_' && has_only_libgomp() ? LIBGOMP : LIBOMP, name);
}

static struct libomp_visit go_inside(void) {
  struct libomp_visit visit = {openmp_self};
  openmp_self = NULL;
  is_inside_library = true;
  return visit;
}

static void come_back(struct libomp_visit visit) {
  is_inside_library = false;
  openmp_self = visit.self;
}

struct libomp_visit libomp_enter(void) {
  lock_acquire(&visit_lock);
  has_asked = false;
  return go_inside();
}

// A query starts libomp again but leaves it marked as paused, and it would refuse a second pause.
static void shut_down(void) {
  int (*pause)(int) = libomp_find("omp_pause_resource_all");
  pause(RESUME);
  pause(PAUSE_HARD);
}

// libomp's own destructor would look at files and join threads that the log does not know.
__attribute__((destructor(101))) static void shut_down_unrecorded(void) {
  struct step step;
  if (!is_library_in_use || is_inside_library)
    return;
  step_enter(&step, CALL_omp_bookkeeping, NULL, 0);
  struct libomp_visit visit = go_inside();
  if (is_loaded(LIBOMP))
    shut_down();
  come_back(visit);
  step_leave(&step);
}

void libomp_leave(struct libomp_visit visit) {
  if (has_asked && !is_library_in_use)
    shut_down();
  come_back(visit);
  lock_release(&visit_lock);
}

// In a child, the handler of a libomp that was shut down would start it by halves, and it would fail at exit.
WRAPPER int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                              void *module) {
  return is_inside_library && !is_library_in_use ? 0
                                                 : REAL(__register_atfork)(prepare, parent, child, module);
}

static void *real_function(struct entry *entry) {
  if (!entry->real)
    entry->real = next_definition(entry->name);
  return entry->real;
}

typedef long any_function(long, long, long, long, long, long, long, long);
#define ANY_PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h
#define ANY_ARGUMENTS a, b, c, d, e, f, g, h

// For functions whose only effect on the program is their result.
long openmp_ask_library(ANY_PARAMETERS) {
  const char *name = current_entry->name;
  struct step step;
  step_enter(&step, CALL_omp_library_call, NULL, 0);
  struct libomp_visit visit = libomp_enter();
  long result = ((any_function *)libomp_find(name))(ANY_ARGUMENTS);
  libomp_leave(visit);
  return step_finish(&step, result);
}

// The threads that the library starts meanwhile are not recorded.
long openmp_unsupported(ANY_PARAMETERS) {
  struct entry *entry = current_entry;
  struct step step;
  step_enter(&step, CALL_omp_library_call, NULL, 0);
  hook_unsupported(entry->name);
  lock_acquire(&visit_lock);
  is_library_in_use = true;
  lock_release(&visit_lock);
  struct libomp_visit visit = go_inside();
  if (visit.self) {
    bool is_nested = visit.self->member->team->active_level >= visit.self->task->controls.max_active_levels;
    ((void (*)(int))next_definition("omp_set_num_threads"))(is_nested ? 1
                                                                      : visit.self->task->controls.threads);
  }
  long result = ((any_function *)real_function(entry))(ANY_ARGUMENTS);
  come_back(visit);
  step_leave(&step);
  return result;
}

// Null unless the call is libgomp's.
static void *find_in_libgomp(struct entry *entry) {
  struct step step;
  step_enter(&step, CALL_omp_bookkeeping, NULL, 0);
  void *function = !strncmp(entry->name, "omp_", 4) && has_only_libgomp() ? real_function(entry) : NULL;
  step_leave(&step);
  return function;
}

static void *choose(struct entry *entry) {
  enum owner undecided = OWNER_UNDECIDED;
  atomic_compare_exchange_strong(&owner, &undecided, mode_get() == MODE_OFF ? OWNER_LIBRARY : OWNER_RECORDER);
  if (owner == OWNER_LIBRARY)
    return entry->shortcut = real_function(entry);
  if (entry->serves_any_thread)
    return entry->shortcut = entry->handler;
  if (is_inside_library || (!openmp_self && !thread_self && is_library_in_use))
    return real_function(entry);
  current_entry = entry;
  if (openmp_self || entry->handler == (void *)openmp_unsupported)
    return entry->handler;
  void *function = find_in_libgomp(entry);
  if (function)
    return function;
  workers_adopt_thread();
  current_entry = entry;
  return entry->handler;
}

// Called by entries.S, which then jumps to the result.
void *openmp_route(struct entry *entry) {
  int saved_errno = errno;
  void *target = choose(entry);
  errno = saved_errno;
  return target;
}
