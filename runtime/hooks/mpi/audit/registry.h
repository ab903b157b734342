// What is known of each handle that the program was given. An entry outlives its object, so that a stale
// handle is recognised. Nothing is said about a handle that has no entry: its creation may not have been
// seen.
#ifndef PARTRACE_HOOKS_MPI_AUDIT_REGISTRY_H
#define PARTRACE_HOOKS_MPI_AUDIT_REGISTRY_H

#include "runtime/hooks/mpi/handles.h"
#include "runtime/hooks/mpi/library.h"

enum object_kind {
  OBJECT_UNKNOWN,
  OBJECT_COMM,
  OBJECT_TYPE,
  OBJECT_GROUP,
  OBJECT_OP,
  OBJECT_WINDOW,
  OBJECT_INFO,
  OBJECT_FILE,
  OBJECT_REQUEST,
  OBJECT_KIND_COUNT
};

// The groups of basic types by which the standard says what each reduction takes.
enum type_class {
  CLASS_INTEGER = 1,
  CLASS_FLOATING = 2,
  CLASS_LOGICAL = 4,
  CLASS_COMPLEX = 8,
  CLASS_BYTE = 16,
  CLASS_PAIR = 32,
  CLASS_CHARACTER = 64,
  CLASS_MIXED = 128, // of several basic types
};

// A call, by the position of its first event.
struct origin {
  const struct partrace_site *site;
  uint64_t tick;
  uint32_t thread;
  enum call_id call;
};

struct object {
  struct handle_entry entry;
  enum object_kind kind;
  uint32_t references;  // 0 once it is freed
  const char *name;     // of a predefined one; else null
  struct origin origin; // of its creation or start, or of its end once it is freed
  struct loan *loans;   // of a request or window
  union {
    struct {
      uint64_t signature;
      int64_t size;
      int64_t extent;
      int64_t true_start;
      int64_t true_extent;
      unsigned class; // also of a derived type; 0 if it is not known
      enum { OVERLAP_UNKNOWN, OVERLAP_NONE, OVERLAP_SOME } overlap;
      bool is_scattered; // it has displacements in bytes, which may lead to other variables
      bool is_committed;
      bool is_defined; // the log has its signature
    } type;
    struct {
      unsigned classes; // that a predefined operation takes
    } op;
    struct {
      const void *block; // its memory, if that is a block of the heap
    } window;
    struct {
      uint64_t name;          // for remarks; 0 for a send or receive, whose operation has the number
      unsigned late_count;    // completions still to come that are for earlier uses of the handle
      int64_t buffered_bytes; // of a persistent buffered send
      uint64_t listed_at;     // the number of the last array of requests that had it
      bool is_receive;        // and was never cancelled or seen to be complete
      bool is_persistent;
      bool is_active;
      bool is_collective;
    } request;
  };
};

struct object_description {
  const char *noun;
  const void *null;
  const char *null_name;
};
extern const struct object_description object_descriptions[OBJECT_KIND_COUNT];

// Null if nothing is known.
struct object *registry_find(const void *handle);
// A blank entry with one reference, in place of any earlier one.
struct object *registry_add(const void *handle, enum object_kind kind, struct origin origin);
struct object *registry_add_predefined(const void *handle, enum object_kind kind, const char *name);
void registry_forget(const void *handle);

// Visits those that the program has made and not freed. No other thread may be in MPI.
void registry_visit(void (*visit)(void *context, const struct object *object), void *context);

// Guards the audit's tables. Threads may overlap here even if their level of support forbids it.
void registry_lock(void);
void registry_unlock(void);

#endif
