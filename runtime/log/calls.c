#include "runtime/log/calls.h"

enum { CANCELLED_FIRST = true };

const struct call_description call_descriptions[CALL_COUNT] = {
#define CALL(name, support, role, ...) {#name, SUPPORT_##support, ROLE_##role, __VA_ARGS__ + 0},
#include "runtime/log/calls.def"
#undef CALL
};

const char *const role_names[ROLE_COUNT] = {
#define ROLE(name, description) #name,
#include "runtime/log/roles.def"
#undef ROLE
};
