// Dependences between sibling tasks. Those on one address queue up as for a fair read-write lock.
// mutexinoutset counts as inout, which is one of the orders that it allows.
#include "runtime/hooks/openmp/memory.h"
#include "runtime/hooks/openmp/task.h"

enum { KIND_IN = 1, KIND_OUT = 2, KIND_INOUTSET = 8, KIND_ALL_MEMORY = 128 };
enum { FIRST_BUCKET_BITS = 4 };

// Every task with dependences reads this address, and one that depends on all memory writes it.
#define ALL_MEMORY UINTPTR_MAX

struct dependence {
  struct task *task;
  struct line *line;
  struct dependence *earlier, *later;
  uint8_t kind;
  bool is_met;
};

// The unfinished tasks that name an address. Those whose dependence is met come first.
struct line {
  uintptr_t address;
  struct line *next_in_bucket;
  struct dependence *first, *last;
};

// Exists while it has lines.
struct dependence_table {
  size_t line_count;
  int bits;
  struct line *buckets[];
};

static struct line **find_link(struct dependence_table *table, uintptr_t address) {
  struct line **link = &table->buckets[address * 0x9e3779b97f4a7c15 >> (64 - table->bits)];
  while (*link && (*link)->address != address)
    link = &(*link)->next_in_bucket;
  return link;
}

static struct dependence_table *grow(struct dependence_table *old) {
  int bits = old ? old->bits + 2 : FIRST_BUCKET_BITS;
  struct dependence_table *table = private_allocate(sizeof *table + (sizeof(struct line *) << bits));
  table->bits = bits;
  for (size_t bucket = 0; old && bucket < (size_t)1 << old->bits; bucket++)
    for (struct line *line = NULL; (line = old->buckets[bucket]); table->line_count++) {
      old->buckets[bucket] = line->next_in_bucket;
      line->next_in_bucket = NULL;
      *find_link(table, line->address) = line;
    }
  private_free(old);
  return table;
}

static struct line *line_for(struct task *parent, uintptr_t address) {
  if (!parent->table || parent->table->line_count >> parent->table->bits)
    parent->table = grow(parent->table);
  struct line **link = find_link(parent->table, address);
  if (!*link) {
    *link = private_allocate(sizeof **link);
    (*link)->address = address;
    parent->table->line_count++;
  }
  return *link;
}

static void remove_line(struct task *parent, struct line *line) {
  *find_link(parent->table, line->address) = line->next_in_bucket;
  private_free(line);
  parent->table->line_count--;
}

static bool can_be_met(const struct dependence *dependence) {
  const struct dependence *earlier = dependence->earlier;
  return !earlier || (earlier->is_met && earlier->kind == dependence->kind && earlier->kind != KIND_OUT);
}

static void add(struct task *task, uintptr_t address, uint8_t kind) {
  struct line *line = line_for(task->parent, address);
  struct dependence *dependence = line->last;
  if (dependence && dependence->task == task) {
    task->blockers -= !dependence->is_met;
    dependence->kind = dependence->kind == kind ? kind : KIND_OUT;
  } else {
    dependence = &task->dependences[task->dependence_count++];
    *dependence = (struct dependence){.task = task, .line = line, .earlier = line->last, .kind = kind};
    *(line->last ? &line->last->later : &line->first) = dependence;
    line->last = dependence;
  }
  dependence->is_met = can_be_met(dependence);
  task->blockers += !dependence->is_met;
}

void dependences_add(struct task *task, struct dependence_clauses clauses) {
  if (!clauses.count)
    return;
  task->dependences = private_allocate(((size_t)clauses.count + 1) * sizeof *task->dependences);
  add(task, ALL_MEMORY, KIND_IN);
  for (int i = 0; i < clauses.count; i++) {
    uint8_t kind = clauses.items[i].kind;
    if (kind & KIND_ALL_MEMORY)
      add(task, ALL_MEMORY, KIND_OUT);
    else if (clauses.items[i].address)
      add(task, clauses.items[i].address, kind == KIND_IN || kind == KIND_INOUTSET ? kind : KIND_OUT);
  }
}

// Returns the new end of the list of ready tasks.
static struct task **meet_first(struct line *line, struct task **ready) {
  for (struct dependence *next = line->first; next && !next->is_met && can_be_met(next); next = next->later) {
    next->is_met = true;
    if (--next->task->blockers == 0 && !next->task->is_placeholder) {
      *ready = next->task;
      ready = &next->task->newer;
    }
  }
  return ready;
}

struct task *dependences_remove(struct task *task) {
  if (!task->dependences)
    return NULL;
  struct task *ready = NULL;
  struct task **end = &ready;
  for (size_t i = 0; i < task->dependence_count; i++) {
    const struct dependence *dependence = &task->dependences[i];
    struct line *line = dependence->line;
    *(dependence->earlier ? &dependence->earlier->later : &line->first) = dependence->later;
    *(dependence->later ? &dependence->later->earlier : &line->last) = dependence->earlier;
    if (line->first)
      end = meet_first(line, end);
    else
      remove_line(task->parent, line);
  }
  *end = NULL;
  private_free(task->dependences);
  if (!task->parent->table->line_count) {
    private_free(task->parent->table);
    task->parent->table = NULL;
  }
  return ready;
}

void dependences_log(struct step *step, struct dependence_clauses clauses) {
  for (int i = 0; step->is_logged && i < clauses.count; i++) {
    struct event_omp_dependence event = {.address = clauses.items[i].address, .kind = clauses.items[i].kind};
    step_begin(step);
    hook_detail(&step->hook, EVENT_omp_dependence, &event);
  }
}

void dependences_tell_races(struct race_task *task, struct dependence_clauses clauses) {
  if (clauses.count)
    races_add_dependence(task, ALL_MEMORY, RACE_DEPENDS_IN);
  for (int i = 0; i < clauses.count; i++) {
    uint8_t kind = clauses.items[i].kind;
    if (kind & KIND_ALL_MEMORY || clauses.items[i].address)
      races_add_dependence(task, kind & KIND_ALL_MEMORY ? ALL_MEMORY : clauses.items[i].address,
                           kind == KIND_IN         ? RACE_DEPENDS_IN
                           : kind == KIND_INOUTSET ? RACE_DEPENDS_IN_SET
                                                   : RACE_DEPENDS_OUT);
  }
}
