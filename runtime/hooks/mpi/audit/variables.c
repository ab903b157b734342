// Compares a buffer with what the compiler and the heap know of the memory that its argument points to.
#include "runtime/abi.h"
#include "runtime/heap/heap.h"
#include "runtime/hooks/mpi/audit/rules.h"

#include <inttypes.h>

static const struct {
  const char *name;
  unsigned class;
  int64_t size;
} elements[] = {
    [PARTRACE_ELEMENT_INT16] = {"16-bit integers", CLASS_INTEGER, sizeof(int16_t)},
    [PARTRACE_ELEMENT_INT32] = {"32-bit integers", CLASS_INTEGER, sizeof(int32_t)},
    [PARTRACE_ELEMENT_INT64] = {"64-bit integers", CLASS_INTEGER, sizeof(int64_t)},
    [PARTRACE_ELEMENT_FLOAT] = {"floats", CLASS_FLOATING, sizeof(float)},
    [PARTRACE_ELEMENT_DOUBLE] = {"doubles", CLASS_FLOATING, sizeof(double)},
    [PARTRACE_ELEMENT_LONG_DOUBLE] = {"long doubles", CLASS_FLOATING, sizeof(long double)},
    [PARTRACE_ELEMENT_POINTER] = {"pointers", CLASS_INTEGER, sizeof(void *)},
};

// Null if nothing is known.
static const struct partrace_site *find_variable(const struct audit *audit, int index) {
  const struct partrace_site *call = audit->hook->site;
  for (int i = 1; call && call->kind == PARTRACE_SITE_CALL && i <= call->buffers; i++)
    if (call[i].size % PARTRACE_BUFFER_ARGUMENTS == index)
      return &call[i];
  return NULL;
}

int64_t variables_room(const struct audit *audit, int index) {
  const struct partrace_site *variable = find_variable(audit, index);
  return variable && variable->room >= 0 ? variable->room : heap_find_room(ARGUMENT(const void *, index));
}

// A complex number may be kept as two reals, and Fortran's truth values and wide characters as integers.
static bool holds(unsigned element, const struct object *basic) {
  int64_t size = elements[element].size;
  if (elements[element].class == CLASS_FLOATING)
    return basic->type.class == CLASS_COMPLEX
               ? basic->type.size == 2 * size
               : basic->type.class == CLASS_FLOATING && basic->type.size == size;
  return basic->type.class & (CLASS_INTEGER | CLASS_LOGICAL | CLASS_CHARACTER) && basic->type.size == size;
}

// Any memory may be moved as bytes, and many programs say MPI_CHAR for that.
void variables_check_type(struct audit *audit, struct buffer buffer) {
  const struct partrace_site *variable = find_variable(audit, buffer.index);
  unsigned element = variable ? variable->size / PARTRACE_BUFFER_ARGUMENTS : PARTRACE_ELEMENT_UNKNOWN;
  if (element == PARTRACE_ELEMENT_UNKNOWN || element >= sizeof elements / sizeof *elements ||
      buffer.type->type.is_scattered)
    return;
  const struct object *basic = types_find_basic(buffer.type);
  if (!basic || basic->type.class & (CLASS_BYTE | CLASS_MIXED) || holds(element, basic))
    return;
  bool is_raw = basic->type.size == 1 && !(buffer.count * buffer.type->type.size % elements[element].size);
  bool had_error = audit->has_error;
  audit_report(audit, (struct misuse){"type-mismatch", .is_error = !is_raw},
               "argument %d, the buffer, holds %s, but its datatype %s %s", buffer.index + 1,
               elements[element].name, buffer.type == basic ? "is" : "consists of", basic->name);
  // The call still takes part in all other checks.
  audit->has_error = had_error;
}
