// In a replay that looks for races: lends window memory to one-sided calls, as log/remote_plan.h says.
#include "runtime/hooks/mpi/audit/rules.h"
#include "runtime/log/remote_plan.h"
#include "runtime/os/system.h"
#include "runtime/races/races.h"
#include "runtime/replay/recording.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

// MPI may put a window elsewhere in each run.
struct window_base {
  struct handle_entry entry;
  uintptr_t base;
};

static struct remote_plan *plan;
static uint64_t done;
static struct handles bases;

void remote_start(void) {
  if (!loans_are_wanted())
    return;
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/" SESSION_REMOTE_PLAN_FILE, recording.session_folder, recording.rank);
  int descriptor = os_open(path, O_RDWR);
  if (descriptor < 0)
    return;
  plan = os_map_file(descriptor, 0, (size_t)OS_CALL(lseek, descriptor, 0, SEEK_END), true);
  OS_CALL(close, descriptor);
}

static bool is_planned(void) { return plan && thread_self->id == plan->thread; }

void remote_add_window(uint64_t window, uintptr_t base) {
  if (!is_planned())
    return;
  struct window_base *added = library_allocate(sizeof *added);
  added->base = base;
  handles_add(&bases, &added->entry, (void *)window);
}

static void take_step(struct remote_step *step) {
  const struct window_base *window = handles_find(&bases, (void *)step->window);
  // The tokens of the rank's own loans count up from 1.
  uint32_t token = ~step->access;
  if (window && step->starts)
    step->epoch = races_lend_to_rank(window->base + step->offset, step->size, step->is_write, token);
  else if (window)
    races_take_back(window->base + step->offset, step->size, token);
}

void remote_take_steps(bool may_start) {
  for (; is_planned() && done < plan->count && plan->steps[done].event < thread_self->event_count &&
         (may_start || !plan->steps[done].starts);
       done++)
    take_step(&plan->steps[done]);
}
