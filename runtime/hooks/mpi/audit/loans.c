// In a replay that looks for races: which memory MPI owns, and until when.
#include "runtime/hooks/mpi/alone/layout.h"
#include "runtime/hooks/mpi/audit/rules.h"
#include "runtime/races/races.h"

#include <stdlib.h>

struct piece {
  uintptr_t address;
  size_t size;
  bool is_written;
};

// The buffers of one call.
struct loan {
  struct piece *pieces;
  size_t count;
  size_t capacity;
  uint32_t token;
  bool is_out;
  unsigned holders; // its request, its window, or both; the first to complete it ends it
  int target;
  struct loan *next; // of the same window
};

bool loans_are_wanted(void) { return races_are_checked; }

void loans_add(struct audit *audit, struct buffer buffer) {
  static _Atomic uint32_t last_token;
  if (!audit->loan) {
    audit->loan = library_allocate(sizeof *audit->loan);
    audit->loan->token = ++last_token;
  }
  struct loan *loan = audit->loan;
  struct layout layout = {0};
  layout_add(&layout, buffer.offset, buffer.count, (MPI_Datatype)buffer.type->entry.handle);
  for (const struct run *run = layout.runs; run != layout.runs + layout.count; run++) {
    if (loan->count == loan->capacity)
      loan->pieces = library_grow(loan->pieces, &loan->capacity, sizeof *loan->pieces);
    loan->pieces[loan->count++] =
        (struct piece){ARGUMENT(uintptr_t, buffer.index) + run->offset, run->size, buffer.is_written};
  }
  free(layout.runs);
}

static void set_out(struct loan *loan, bool is_out) {
  for (size_t i = 0; i < loan->count && loan->is_out != is_out; i++) {
    const struct piece *piece = &loan->pieces[i];
    if (is_out)
      races_lend(piece->address, piece->size, piece->is_written, loan->token);
    else
      races_take_back(piece->address, piece->size, loan->token);
  }
  loan->is_out = is_out;
}

static void drop(struct loan *loan) {
  if (loan->holders-- > 1)
    return;
  free(loan->pieces);
  free(loan);
}

void loans_settle(struct audit *audit) {
  struct loan *loan = audit->loan;
  struct object *request = audit->created && audit->created->kind == OBJECT_REQUEST ? audit->created : NULL;
  bool has_request = audit->rule->arguments[audit->rule->argument_count - 1] == NEW + OBJECT_REQUEST;
  struct object *window = audit->window && has_request == !!request ? registry_find(audit->window) : NULL;
  if (audit->result != MPI_SUCCESS || (!request && !window)) {
    for (size_t i = 0; audit->result == MPI_SUCCESS && i < loan->count; i++)
      races_touch(loan->pieces[i].address, loan->pieces[i].size, loan->pieces[i].is_written);
    drop(loan);
    return;
  }
  loan->holders = !!request + !!window;
  set_out(loan, !request || request->request.is_active);
  if (request)
    request->loans = loan;
  if (window) {
    loan->target = ARGUMENT(int, audit_find(audit, TARGET, 0));
    registry_lock();
    loan->next = window->loans;
    window->loans = loan;
    registry_unlock();
  }
}

void loans_renew(struct object *request) { set_out(request->loans, true); }

void loans_end(struct object *request, bool is_freed) {
  registry_lock();
  set_out(request->loans, false);
  if (is_freed) {
    drop(request->loans);
    request->loans = NULL;
  }
  registry_unlock();
}

void loans_end_at(struct object *window, int target) {
  registry_lock();
  for (struct loan **link = &window->loans, *loan; (loan = *link);) {
    if (target != MPI_ANY_SOURCE && loan->target != target) {
      link = &loan->next;
      continue;
    }
    *link = loan->next;
    set_out(loan, false);
    drop(loan);
  }
  registry_unlock();
}
