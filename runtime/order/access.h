// Lets the runtime touch the program's memory as compiled code does, so that races on it replay.
// Use these outside hook_enter and hook_leave; inside, and on unrecorded threads, they check nothing.
//
//   struct access access = access_begin();
//   for (each piece) { access_piece(&access, ranges, count); touch the ranges; }
//   access_end(&access);
//
// Each piece ticks, so cut pieces by offset and program values, never by alignment. A piece voids the
// checks of the one before. Other threads wait while a piece runs: it must be short and must not block.
#ifndef PARTRACE_ORDER_ACCESS_H
#define PARTRACE_ORDER_ACCESS_H

#include "runtime/abi.h"

#include <stddef.h>

struct access {
  uint64_t tick;
  const struct partrace_site *site;
};

struct access access_begin(void);
// A range may reach into unmapped memory. The limits are those of a group in abi.h.
void access_piece(struct access *access, const struct partrace_range *ranges, size_t count);
void access_end(const struct access *access);

// Whole copies of any size, from the program's memory to the runtime's and back.
void access_copy_in(void *private_destination, const void *source, size_t size);
void access_copy_out(void *destination, const void *private_source, size_t size);

#endif
