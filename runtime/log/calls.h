// Types derived from calls.def and roles.def. The numbers vary between releases; traces carry the names.
#ifndef PARTRACE_LOG_CALLS_H
#define PARTRACE_LOG_CALLS_H

#include <stdbool.h>

enum call_id {
#define CALL(name, ...) CALL_##name,
#include "runtime/log/calls.def"
#undef CALL
  CALL_COUNT
};

enum call_role {
#define ROLE(name, description) ROLE_##name,
#include "runtime/log/roles.def"
#undef ROLE
  ROLE_COUNT
};

// The argument of a futex_wait that only a thread of its own process can end; otherwise 0.
enum { FUTEX_WITHOUT_TIMEOUT = 1 };

enum call_support { SUPPORT_REPLAYED, SUPPORT_TRACED, SUPPORT_UNSUPPORTED };

struct call_description {
  const char *name;
  enum call_support support;
  enum call_role role;
  bool is_cancelled_first;
};

extern const struct call_description call_descriptions[CALL_COUNT];
extern const char *const role_names[ROLE_COUNT];

#endif
