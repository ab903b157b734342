// The start of the check, the life of threads, and memory that changes its meaning.
#include "runtime/races/races.h"

#include "runtime/hooks/real.h"
#include "runtime/order/position.h"
#include "runtime/races/accesses.h"
#include "runtime/races/history.h"
#include "runtime/races/objects.h"
#include "runtime/races/report.h"
#include "runtime/races/shadow.h"
#include "runtime/races/widening.h"
#include "runtime/races/witness.h"

#include <malloc.h>

// How much of a freed block remembers that, although nobody has used it yet. Replay does not order a free
// and an access, so either may come first.
enum { REMEMBERED_FREE = 64 * 1024 };
// A larger block is more likely an address range than a thread's own data.
enum { LARGEST_CLAIM = 1 << 30 };

bool races_are_checked;

void races_open(const char *session_folder, uint32_t rank) {
  if (!report_open(session_folder, rank))
    return;
  if (position_init_fences())
    report_failure("the membarrier system call fails");
  shadow_init();
  states_init();
  objects_init();
  history_init();
  observe_start();
  races_are_checked = true;
}

void races_close(void) {
  races_are_checked = false;
  repeats_in_use = NULL;
  checker_self = NULL;
}

void races_expect_worker(void) {
  if (checker_self)
    checker_self->expects_worker = true;
}

void races_on_create(const struct thread *lane) {
  struct checker *self = checker_self;
  struct checker *child = checker_of_lane(lane->lane);
  child->is_worker = self->expects_worker;
  self->expects_worker = false;
  if (!child->is_worker)
    observe_add_reason(1);
  witness_stack(self);
  witness_creation(self, &child->creation);
  checker_release(self, &child->birth);
}

// Its thread-local variables lie on its stack too.
void races_on_thread_start(struct thread *thread) {
  struct checker *self = checker_self = checker_of_lane(thread->lane);
  self->thread = thread->id;
  self->held_count = 0;
  self->has_known_thread = false;
  self->lowest_stack = UINTPTR_MAX;
  shadow_reset(thread->stack, thread->stack_size, 0);
  vector_clock_clear(&self->death);
  checker_push(self, (struct scope){.kind = RACE_IN_THREAD}, &self->birth);
}

// The last thread goes on to run the exit handlers.
void races_on_thread_end(bool is_last) {
  struct checker *self = checker_self;
  for (uint32_t lane = 0; is_last && lane < LOG_MAX_LANES; lane++)
    if (checkers[lane])
      checker_acquire(self, &checkers[lane]->death);
  if (is_last)
    return;
  checker_publish(self, &self->death);
  while (self->scope)
    checker_pop(self);
  repeats_in_use = NULL;
  checker_self = NULL;
}

void races_mute(bool is_muted) {
  if (!checker_self)
    return;
  checker_self->is_muted = is_muted;
  checker_advance(checker_self);
}

// Null unless the calling thread is running the program's code, or the runtime for it.
static struct checker *running_checker(void) {
  return observe_is_on && thread_self && !thread_self->is_parked ? checker_self : NULL;
}

// While nothing is watched, all that the shadow knows happens before all that is to come.
void races_forget(const void *memory, size_t size) {
  if (!observe_is_on)
    return;
  if (checker_self)
    widening_note_reuse(checker_self, (uintptr_t)memory, size);
  shadow_reset((uintptr_t)memory, size, 0);
}

void races_on_library_free(void *block) {
  if (observe_is_on && block)
    races_forget(block, REAL(malloc_usable_size)(block));
}

void races_on_allocate(const void *block, size_t size) {
  struct checker *self = running_checker();
  if (checker_self) {
    covered_remove(&checker_self->covered, (uintptr_t)block, size);
    repeats_forget(&checker_self->repeats);
  }
  if (report->wants_stacks)
    witness_allocation(block, size);
  else if (self && size <= LARGEST_CLAIM && self->scope->is_parallel &&
           (self->scope->kind != RACE_IN_TASK || history_has_thread_locals()))
    accesses_claim(self, (uintptr_t)block, size);
  else
    races_forget(block, size);
}

static struct run run_of_call(struct checker *self, uintptr_t address, size_t size, uint8_t flags) {
  uint64_t mark = __partrace_tls.mark;
  self->tick = mark < PARKED_TICK ? mark : position_of(thread_self);
  return (struct run){__partrace_tls.call_site, address, size, self->flags | flags, 1, 0};
}

void races_on_free(const void *block, size_t size, uintptr_t caller) {
  struct checker *self = running_checker();
  if (!self || witness_is_runtime(caller))
    return;
  struct run run = run_of_call(self, (uintptr_t)block, size, RACE_WRITES | RACE_FREES);
  run.size = size < REMEMBERED_FREE ? size : REMEMBERED_FREE;
  accesses_check(self, &run);
  if (size <= REMEMBERED_FREE)
    return;
  run.address += REMEMBERED_FREE;
  run.size = size - REMEMBERED_FREE;
  accesses_check_used(self, &run);
  if (size >= CHUNK_SPAN)
    shadow_reset(run.address, run.size, 0);
}

void races_touch(uintptr_t address, size_t size, bool is_write) {
  struct checker *self = checker_self;
  if (!self || !observe_is_on || !thread_self)
    return;
  struct run run = run_of_call(self, address, size, is_write ? RACE_WRITES : 0);
  accesses_check(self, &run);
}

void races_on_comparison(const char *first, const char *second, size_t limit, bool is_string) {
  size_t size = 0;
  for (bool goes_on = running_checker(); goes_on && size < limit; size++)
    goes_on = first[size] == second[size] && (first[size] || !is_string);
  races_touch((uintptr_t)first, size, false);
  races_touch((uintptr_t)second, size, false);
}

static uint32_t lend(uintptr_t address, size_t size, uint8_t flags, uint32_t token) {
  struct checker *self = checker_self;
  if (!self)
    return 0;
  observe_add_reason(1);
  // Memos know nothing of tokens.
  checker_advance(self);
  struct run run = run_of_call(self, address, size, RACE_IS_LOAN | flags);
  witness_stack(self);
  self->token = (uint16_t)token;
  accesses_check(self, &run);
  self->token = 0;
  return self->epoch;
}

void races_lend(uintptr_t address, size_t size, bool is_written, uint32_t token) {
  lend(address, size, is_written ? RACE_WRITES : 0, token);
}

uint32_t races_lend_to_rank(uintptr_t address, size_t size, bool is_written, uint32_t token) {
  return lend(address, size, RACE_IS_ATOMIC | (is_written ? RACE_WRITES : 0), token);
}

void races_take_back(uintptr_t address, size_t size, uint32_t token) {
  struct checker *self = checker_self;
  if (!self)
    return;
  self->token = (uint16_t)token;
  accesses_end_loan(self, address, size);
  self->token = 0;
  observe_add_reason(-1);
}

// The pass calls this twice before a simd loop whose iterations depend on each other; see pass/simd.h.
__attribute__((visibility("default"))) void __partrace_simd_access(int is_second, int is_write, int size,
                                                                   int distance) {
  struct checker *self = checker_self;
  if (!self || !distance || !thread_self || thread_self->is_parked)
    return;
  struct run run = run_of_call(self, 0, (size_t)size, is_write ? RACE_WRITES : 0);
  struct record record = {{.site = (uintptr_t)run.site, .flags = run.flags},
                          {{self->epoch, (uint16_t)self->strand->slot, 0}}};
  if (self->is_wanted)
    witness_run(&run);
  if (is_second && !report->wants_stacks)
    report_conflict(&(struct conflict){0, (uint64_t)distance, {self->simd_access, record}});
  self->simd_access = record;
}
