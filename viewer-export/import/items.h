// What the readers of all formats produce: processes, threads, and the items that happen on them.
#ifndef PARTRACE_IMPORT_ITEMS_H
#define PARTRACE_IMPORT_ITEMS_H

#include "viewer-export/trace/trace.h"

// Times are nanoseconds from any origin, and lie within this of it.
#define IMPORT_MAX_TIME (INT64_C(1) << 61)

enum { IMPORT_WORLD = 1, IMPORT_MAX_RANKS = 1 << 24 };

struct import_process {
  uint32_t rank; // must be right, and unique, when the reading ends
  const char *name;
  const char *host;
  uint32_t thread_count;
  struct import_thread *first_thread;
  uint64_t requests; // the last number given

  // For the writing.
  uint32_t unwritten_threads;
  GPtrArray *communicators; // of struct import_communicator *; null once they are in the log
  struct composer *composer;
};

struct import_thread {
  struct import_process *process;
  uint32_t number;
  uint32_t serial; // from 1
  const char *name;
  bool has_items;
};

struct import_communicator {
  uint64_t id;
  GPtrArray *members; // of struct import_process *
  uint32_t second_group;
  bool is_defined;       // else its members are those that took part in its collectives
  GHashTable *instances; // how many collectives each process has had
  GPtrArray *roots;      // of struct import_process *, by instance; for formats in which only the root knows
};

enum import_name_kind { NAME_CALL, NAME_LABEL, NAME_FUNCTION, NAME_SITE };

// Equal names are one object. A site's `text` is its function.
struct import_name {
  enum import_name_kind kind;
  enum call_role role;
  uint32_t line;
  const char *text;
  const char *category;
  const char *unit;
  const char *file;
  // What it is called in the log that used it last.
  const struct import_process *last_user;
  uint64_t number;
};

enum import_item_kind {
  ITEM_PRESENCE, // the thread exists
  ITEM_BEGIN,    // of a call, function or region, by the kind of its name
  ITEM_END,      // of the innermost of them that has its `scope`
  ITEM_MARK,
  ITEM_COUNTER,
  ITEM_LINK_START,
  ITEM_LINK_END,
  // These belong to a call, and get one if none is open.
  ITEM_SEND,
  ITEM_SENT,
  ITEM_POST,
  ITEM_RECEIVE,
  ITEM_POST_AND_RECEIVE,
  ITEM_COLLECTIVE,
  ITEM_SPAWN,
  // These say what the call that has just begun acts on.
  ITEM_ACQUIRE,
  ITEM_RELEASE,
  ITEM_JOIN,
};

struct import_item {
  enum import_item_kind kind;
  bool is_fallback; // a begin that counts only if no call is open once its nanosecond is over
  bool is_floating; // it may belong to any call that holds its nanosecond
  struct import_name *name;
  struct import_name *site;  // may be null
  struct import_name *track; // a begin's or end's, if it stands beside the thread
  union {
    struct {
      uint64_t scope;
      uint64_t object;
      int64_t result;
      bool is_estimate;
    } state;
    struct {
      const struct import_process *peer;
      uint64_t communicator;
      int64_t tag;
      uint64_t bytes;
      uint64_t request; // or a link's key
    } message;
    struct {
      struct import_communicator *communicator;
      const struct import_process *root;
      uint64_t sent_bytes;
      uint64_t received_bytes;
      uint64_t instance; // plus 1, if another member may know the root; else 0
    } collective;
    struct {
      double value;
      struct import_process
          *process; // null if it is the thread's own, or without a thread the first process's
    } counter;
    struct {
      int64_t value;
      bool has_value;
      const char *text; // may be null
    } mark;
    struct import_thread *const *other; // is created or joined; may be filled in until the reading ends
  };
};

// Where an item happens. Those of one thread and time are taken in `order`.
struct import_point {
  struct import_thread *thread; // null for a process's counter
  int64_t time;
  uint32_t order;
};

#endif
