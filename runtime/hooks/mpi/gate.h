// Every MPI function starts at one gate, which knows its arguments only by their signature in the call table.
// Usually the gate just runs the call's body. It also stores what calls give the program (alone/capture.h),
// and for a rank that is replayed alone it gives that back in place of the body (alone/playback.h).
//
// A signature has a letter for each argument, up to the last one that matters:
//
//   .  an input                          v  a pointer of the program's that MPI keeps, or gives back later
//   i  int *    l  an 8-byte value *     a  void **, for such a pointer or one into a window
//   s  MPI_Status *                      k  an attribute's key; if it is predefined, `a` points into MPI
//   t  char *                            T  char *, with its length at the next argument
//   n  a length. The arrays that follow take a row of these in turn; the last one repeats
//   I, L, S  arrays of i, l, s           o  int *, the length of the arrays that follow
//   f, x, m  a poll's flag, index and message. These and `o` are all that a poll sets if it finds nothing
//   B  a buffer, before its count and datatype            E  one element, before its datatype
//   P, Q  a buffer for packing, before its size and its int or MPI_Aint position
//   p  a peer; with MPI_PROC_NULL the buffer stays as it is
//   r  a new request; the buffer is filled whenever that completes
//   w  a window or file; the buffer is filled by a later call that has it as `y`, with the same `p` or none
//   A  memory to attach, between its window and its size  D  memory to detach, after its window
//   u, e, c, d, g, h  callbacks: to reduce, handle an error, copy or delete an attribute, query a generalised
//                     request, and free or cancel one
//   !  the results cannot be stored
//
// Collectives describe their buffers themselves.
#ifndef PARTRACE_HOOKS_MPI_GATE_H
#define PARTRACE_HOOKS_MPI_GATE_H

#include "runtime/log/calls.h"

#include <stdbool.h>

// MPI functions take at most this many arguments, all of them integers or pointers, and the caller removes
// them from the stack. So one prototype serves all: it passes on what lies where further arguments would be.
enum { GATE_ARGUMENTS = 13 };

struct gate_call {
  enum call_id call;
  const char *signature;
  bool is_logged;
  long arguments[GATE_ARGUMENTS];
};

#endif
