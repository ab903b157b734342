// The contract between compiled code and the runtime; docs/internals.md explains the scheme.
// Both the pass (C++) and the runtime (C) include this file.
//
// Compiled code keeps a tick count in a register. With `tls` for `struct partrace_tls`:
//
//   resume    function entry, return from a call, landing pad
//               tick = tls.mark + 1;  tls.resumed = tick;  if (tick >= tls.limit) POLL
//   loop      header of every cycle
//               tick += 1;                                 if (tick >= tls.limit) POLL
//   suspend   before a call, a return or a rethrow
//               tls.call_site = site (calls that may leave the module);  tls.mark = tick
//   check     directly before an access, with nothing that can park in between
//               if (!(%gs:[(uint32_t)address >> 6] & permission)) MISS
//   update    directly after the load of a place that is then written: one check for writing, whose slow path
//   is
//               MISS for reading;  the load again;  MISS for writing
//   enter     after the entry's resume     if (!function.untimed) ENTER
//   leave     before a return              if (frame >= tls.timed_frame) LEAVE
//   unwind    landing pad, after setjmp    if (frame - 1 >= tls.timed_frame) LEAVE with frame - 1
//
// `frame` is the address of the function's return address. Comparisons are unsigned. A thread starts with
// zeroed state, so its first resume polls, and that poll sets %gs.
//
// A light function, one under -fparallel-trace=sync or on an ignorelist, stays suspended like foreign code.
// It stores call sites, and resumes only around a checked access and, for an instant, in loops that may run
// long. It counts as running during ENTER and LEAVE.
//
// The capitalised slow paths keep every register but the flags, and are entered like this:
//
//   lea -128(%rsp), %rsp      step over the red zone
//   push OPERAND              MISS: the address; ENTER, LEAVE: the frame; POLL: anything
//   push TICK                 ENTER, LEAVE: anything, and it comes back unchanged
//   call __partrace_miss      or __partrace_poll, __partrace_enter, __partrace_leave
//   nopl SITE(%rip)           7 bytes; POLL and LEAVE ignore the site
//   nopl RESUME(%rip)         7 bytes; where the function goes on, which unwinders take as the caller
//   nopl SIZE(%rax)           MISS only, 4 bytes; the runtime may erase the SIZE bytes before RESUME
//   pop TICK                  MISS and POLL may advance it
//   lea 136(%rsp), %rsp
//   jmp RESUME
//
// Every `__partrace_*` symbol that compiled code names is hidden, and defined in the same executable or
// shared library: by the runtime in the first, by runtime/shim in the second.
#ifndef PARTRACE_ABI_H
#define PARTRACE_ABI_H

#include <stdint.h>

// Each object file refers to this symbol, so that one from another ABI fails to link.
#define PARTRACE_ABI_SYMBOL __partrace_abi_v1
// And to this one, whose name is the linker's error message if the runtime is missing.
#define PARTRACE_LINK_SYMBOL __partrace_link_with_pclang_fparallel_trace

// Holds nothing but `struct partrace_site` arrays, read-only and aligned to 4 bytes.
#define PARTRACE_SITE_SECTION "partrace_sites"

// An object that leaves plain accesses unchecked says so in an empty ELF note of this name.
#define PARTRACE_NOTE_NAME "partrace"
enum partrace_note {
  PARTRACE_NOTE_SYNC = 2,
  PARTRACE_NOTE_IGNORED = 4,
  PARTRACE_NOTE_ONLY_LINKED = 8 // never written: it stands for a module without sites
};

enum {
  PARTRACE_LINE_SHIFT = 6,
  PARTRACE_LINE_SIZE = 1 << PARTRACE_LINE_SHIFT,
  PARTRACE_MAP_LINES = 1 << (32 - PARTRACE_LINE_SHIFT),
  // A test of several lines may read beyond the last, where a map denies everything.
  PARTRACE_MAP_SIZE = PARTRACE_MAP_LINES + 4096,
  // Limits of __partrace_check_group.
  PARTRACE_GROUP_RANGES = 128,
  PARTRACE_GROUP_RANGE_SIZE = 32 * 1024,
  // The rows of all of a strip's areas. Each is a range, and a miss adds one.
  PARTRACE_STRIP_ROWS = PARTRACE_GROUP_RANGES - 1,
  // The lines that one word of a map stands for.
  PARTRACE_SHORT_ROW_LINES = 8,
};

// Bits of a map's byte. A span bit says that the next line has the permission too. An access that may
// straddle two lines tests the span bit; MISS then does the exact test first.
enum partrace_permission {
  PARTRACE_MAY_READ = 1,
  PARTRACE_MAY_WRITE = 2,
  PARTRACE_MAY_READ_SPAN = 4,
  PARTRACE_MAY_WRITE_SPAN = 8,
  // The inline check of a plain access also accepts its bit shifted by this. Only an analysis sets those, for
  // lines of which it needs to see nothing but atomic accesses.
  PARTRACE_PLAIN_SHIFT = 4,
};

enum partrace_site_kind {
  PARTRACE_SITE_READ,
  PARTRACE_SITE_WRITE,
  PARTRACE_SITE_ATOMIC_READ,
  PARTRACE_SITE_ATOMIC_WRITE,
  PARTRACE_SITE_GROUP,
  PARTRACE_SITE_CALL,
  PARTRACE_SITE_FUNCTION,
  PARTRACE_SITE_INLINED_CALL,
  PARTRACE_SITE_AREA,
  PARTRACE_SITE_BUFFER,
};

// The `size` of a CALL site that takes an OpenMP lock, if only checked plain accesses come before its
// release.
enum { PARTRACE_PLAIN_SECTION = 1 };

// BUFFER sites follow the CALL site of an MPI function, and say what its arguments point to. The `size` of
// each is its element times PARTRACE_BUFFER_ARGUMENTS, plus the argument's index.
enum { PARTRACE_BUFFER_ARGUMENTS = 16 };
enum partrace_element {
  PARTRACE_ELEMENT_UNKNOWN,
  PARTRACE_ELEMENT_INT16,
  PARTRACE_ELEMENT_INT32,
  PARTRACE_ELEMENT_INT64,
  PARTRACE_ELEMENT_FLOAT,
  PARTRACE_ELEMENT_DOUBLE,
  PARTRACE_ELEMENT_LONG_DOUBLE,
  PARTRACE_ELEMENT_POINTER,
};

// How an access synchronises. A fence is checked as an atomic read of PARTRACE_FENCE_ADDRESS.
enum partrace_order {
  PARTRACE_ORDER_ATOMIC = 1,
  PARTRACE_ORDER_ACQUIRES = 2,
  PARTRACE_ORDER_RELEASES = 4,
  PARTRACE_ORDER_UPDATES = 8, // it reads and writes
  PARTRACE_ORDER_FENCE = 16,
};
#define PARTRACE_FENCE_ADDRESS 0x7fffffc0

// The operand of the POLL at the header of an OpenMP loop with a static schedule, where an iteration or a
// chunk begins.
#define PARTRACE_NEXT_ITERATION (-1)

// A reference is the distance in bytes from the field to its target; 0 stands for none.
struct partrace_site {
  int32_t file;       // reference to the path: absolute, or as -ffile-prefix-map made it
  int32_t function;   // reference to the demangled name of the innermost, maybe inlined, function
  int32_t inlined_at; // reference to the site of the call that was inlined
  union {
    int32_t timing;  // FUNCTION: reference to its `struct partrace_timing`
    int32_t members; // READ, WRITE: so many sites follow, if the check stands for accesses that differ
    int32_t offset;  // of a member
    int32_t period;  // AREA
    int32_t buffers; // CALL: so many BUFFER sites follow
    int32_t room;    // BUFFER: its variable ends within so many bytes; -1 if that is not known
    int32_t order;   // ATOMIC_READ, ATOMIC_WRITE, and a GROUP that is no strip: of `enum partrace_order`
  };
  uint32_t line;
  uint16_t column;
  uint8_t kind : 7;
  uint8_t is_inexact : 1; // the source may touch fewer bytes, or none: a masked vector or a speculative load
  uint8_t size;           // bytes accessed, at most PARTRACE_LINE_SIZE
};

// Zeroed, writable, one for each function. Compiled code reads only `untimed`.
struct partrace_timing {
  uint8_t untimed;
  uint8_t is_chosen; // by name, so it is timed however short it is
  uint8_t is_short;  // and frequent, so it is timed only if it is chosen
  uint32_t window_calls;
  uint64_t site_number; // 0 until its first timed call, and again when the choice of functions changes
  uint64_t window_start;
  uint64_t window_time;
};

// Code for executables reaches `__partrace_tls` as local-exec TLS. Code that may go into a shared library
// adds the 64-bit variable `__partrace_tls_offset`, constant once constructors run, to %fs.
struct partrace_tls {
  uint64_t limit;
  uint64_t mark;
  uint64_t resumed;
  const struct partrace_site *call_site;
  uint64_t timed_frame;
  const struct partrace_strip *strip; // null, except during a POLL or MISS inside a strip
  uint8_t map_is_open;                // a strip needs no check
  uint8_t is_alone; // a loop without calls may run in a copy that has the same ticks and no checks
};

// After rdtsc, rdrand, cpuid and their kin, the ordinary call
//
//   __partrace_processor_input(mnemonic, results, size);
//
// logs the instruction's results, or overwrites them with the recorded ones.

// For accesses that need several lines at once: gathers, libatomic, the operands of inline assembly.
//
//   tick = __partrace_check_group(tick, site, ranges, count);
//
// is an ordinary C call with no suspend or resume. It ticks, and returns holding every range.
struct partrace_range {
  const void *address;
  uint32_t size; // 0 skips the range
  uint32_t is_write;
};

// A counted loop without calls, or a nest of them, may run in strips of iterations. Its program values alone
// decide whether it does, and how long the strips are. A strip begins with `loop` and then
//
//   if (!tls.map_is_open) tick = __partrace_check_strip(tick, strip);
//
// which is a `preserve_most` call that returns holding every area. Compiled code may skip it if each area
// lies in lines that one word of the map allows. Accesses to the areas have no check, and a counted loop in
// which no check is left has no tick. A POLL or MISS inside the strip finds it in `tls.strip`, and holds the
// areas again when it returns.
//
// An area has only accesses that are certain to be made, unless a call that does not return ends the loop,
// and the sites tell them to the byte. The strip's GROUP site, whose `size` counts the areas, is followed by
// an AREA site for each, and that by `size` READ and WRITE sites, its members. A member's first access in a
// row is `offset` bytes from the row's start. All members repeat every `period` bytes, unless that is 0,
// until one of them ends with the row.
struct partrace_area {
  struct partrace_range first_row;
  uint64_t rows;
  int64_t stride; // from one row to the next; unset if there is only one
};

#ifndef __cplusplus
struct partrace_strip {
  const struct partrace_site *site;
  struct partrace_area areas[];
};
#endif

#endif
