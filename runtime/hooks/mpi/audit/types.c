// Datatypes, their signatures, and the reductions that they allow.
//
// A datatype's signature is the shortest unit that its creation shows it to repeat, so a vector of doubles
// has the signature of one double. Only a struct of different types makes a new one, whose id hashes its
// parts.
#include "runtime/hooks/mpi/alone/layout.h"
#include "runtime/hooks/mpi/audit/rules.h"
#include "runtime/log/definitions.h"

#include <stdlib.h>

struct predefined {
  const void *handle;
  const char *name;
  unsigned classes;
};

#define NAMED(handle, classes) {handle, #handle, classes}
#define INTEGERS(a, b)                                                                                       \
  {a, #a, CLASS_INTEGER}, { b, #b, CLASS_INTEGER }

// Their places are their signatures, from 1.
static const struct predefined basic_types[] = {
    NAMED(MPI_BYTE, CLASS_BYTE),
    NAMED(MPI_PACKED, CLASS_MIXED),
    NAMED(MPI_CHAR, CLASS_CHARACTER),
    NAMED(MPI_WCHAR, CLASS_CHARACTER),
    INTEGERS(MPI_SIGNED_CHAR, MPI_UNSIGNED_CHAR),
    INTEGERS(MPI_SHORT, MPI_UNSIGNED_SHORT),
    INTEGERS(MPI_INT, MPI_UNSIGNED),
    INTEGERS(MPI_LONG, MPI_UNSIGNED_LONG),
    INTEGERS(MPI_LONG_LONG, MPI_UNSIGNED_LONG_LONG),
    INTEGERS(MPI_INT8_T, MPI_UINT8_T),
    INTEGERS(MPI_INT16_T, MPI_UINT16_T),
    INTEGERS(MPI_INT32_T, MPI_UINT32_T),
    INTEGERS(MPI_INT64_T, MPI_UINT64_T),
    INTEGERS(MPI_AINT, MPI_OFFSET),
    INTEGERS(MPI_COUNT, MPI_INTEGER),
    NAMED(MPI_FLOAT, CLASS_FLOATING),
    NAMED(MPI_DOUBLE, CLASS_FLOATING),
    NAMED(MPI_LONG_DOUBLE, CLASS_FLOATING),
    NAMED(MPI_REAL, CLASS_FLOATING),
    NAMED(MPI_DOUBLE_PRECISION, CLASS_FLOATING),
    NAMED(MPI_C_BOOL, CLASS_LOGICAL),
    NAMED(MPI_CXX_BOOL, CLASS_LOGICAL),
    NAMED(MPI_LOGICAL, CLASS_LOGICAL),
    NAMED(MPI_C_FLOAT_COMPLEX, CLASS_COMPLEX),
    NAMED(MPI_C_DOUBLE_COMPLEX, CLASS_COMPLEX),
    NAMED(MPI_C_LONG_DOUBLE_COMPLEX, CLASS_COMPLEX),
    NAMED(MPI_CXX_FLOAT_COMPLEX, CLASS_COMPLEX),
    NAMED(MPI_CXX_DOUBLE_COMPLEX, CLASS_COMPLEX),
    NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX, CLASS_COMPLEX),
    NAMED(MPI_COMPLEX, CLASS_COMPLEX),
    NAMED(MPI_DOUBLE_COMPLEX, CLASS_COMPLEX),
};

#define PAIR(handle, first) {{handle, #handle, CLASS_PAIR}, first}

// Each is a value and an int.
static const struct {
  struct predefined pair;
  MPI_Datatype value;
} pair_types[] = {PAIR(MPI_2INT, MPI_INT),          PAIR(MPI_SHORT_INT, MPI_SHORT),
                  PAIR(MPI_LONG_INT, MPI_LONG),     PAIR(MPI_FLOAT_INT, MPI_FLOAT),
                  PAIR(MPI_DOUBLE_INT, MPI_DOUBLE), PAIR(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE)};

enum {
  ORDERED = CLASS_INTEGER | CLASS_FLOATING,
  TRUTHS = CLASS_INTEGER | CLASS_LOGICAL,
  BITS = CLASS_INTEGER | CLASS_BYTE,
  ONE_SIDED_ONLY = 0,
};

static const struct predefined operations[] = {
    NAMED(MPI_MAX, ORDERED),
    NAMED(MPI_MIN, ORDERED),
    NAMED(MPI_SUM, ORDERED | CLASS_COMPLEX),
    NAMED(MPI_PROD, ORDERED | CLASS_COMPLEX),
    NAMED(MPI_LAND, TRUTHS),
    NAMED(MPI_LOR, TRUTHS),
    NAMED(MPI_LXOR, TRUTHS),
    NAMED(MPI_BAND, BITS),
    NAMED(MPI_BOR, BITS),
    NAMED(MPI_BXOR, BITS),
    NAMED(MPI_MAXLOC, CLASS_PAIR),
    NAMED(MPI_MINLOC, CLASS_PAIR),
    NAMED(MPI_REPLACE, ONE_SIDED_ONLY),
    NAMED(MPI_NO_OP, ONE_SIDED_ONLY),
};

#define LENGTH(array) (sizeof(array) / sizeof *(array))

static void measure(struct object *object, MPI_Datatype type) {
  MPI_Count values[5];
  PMPI_Type_size_x(type, &values[0]);
  PMPI_Type_get_extent_x(type, &values[1], &values[2]);
  PMPI_Type_get_true_extent_x(type, &values[3], &values[4]);
  object->type.size = values[0];
  object->type.extent = values[2];
  object->type.true_start = values[3];
  object->type.true_extent = values[4];
}

static void add_predefined(const struct predefined *type, uint64_t signature) {
  struct object *object = registry_add_predefined(type->handle, OBJECT_TYPE, type->name);
  measure(object, (MPI_Datatype)type->handle);
  object->type.signature = signature;
  object->type.class = type->classes;
  object->type.is_committed = true;
}

void types_start(void) {
  for (size_t i = 0; i < LENGTH(basic_types); i++)
    add_predefined(&basic_types[i], i + 1);
  for (size_t i = 0; i < LENGTH(pair_types); i++)
    add_predefined(&pair_types[i].pair, 0);
  for (size_t i = 0; i < LENGTH(operations); i++)
    registry_add_predefined(operations[i].handle, OBJECT_OP, operations[i].name)->op.classes =
        operations[i].classes;
}

const struct object *types_find(MPI_Datatype type) {
  const struct object *object = registry_find(type);
  return object && object->kind == OBJECT_TYPE && object->references ? object : NULL;
}

const struct object *types_find_basic(const struct object *type) {
  uint64_t place = type->type.signature - 1;
  if (place >= LENGTH(basic_types))
    return NULL;
  return type->entry.handle == basic_types[place].handle
             ? type
             : types_find((MPI_Datatype)basic_types[place].handle);
}

static int compare_runs(const void *left, const void *right) {
  int64_t first = ((const struct run *)left)->offset;
  int64_t second = ((const struct run *)right)->offset;
  return (first > second) - (first < second);
}

// A program may make a large type for every message, so only small ones are taken apart.
bool types_overlaps(const struct object *type) {
  enum { LARGEST_EXAMINED = 256 };
  if (type->name || type->type.size > LARGEST_EXAMINED || type->type.overlap != OVERLAP_UNKNOWN)
    return type->type.overlap == OVERLAP_SOME;
  struct layout layout = {0};
  layout_add(&layout, 0, 1, (MPI_Datatype)type->entry.handle);
  qsort(layout.runs, layout.count, sizeof *layout.runs, compare_runs);
  bool overlaps = false;
  for (size_t i = 1; i < layout.count; i++)
    overlaps |= layout.runs[i - 1].offset + layout.runs[i - 1].size > layout.runs[i].offset;
  free(layout.runs);
  ((struct object *)type)->type.overlap = overlaps ? OVERLAP_SOME : OVERLAP_NONE;
  return overlaps;
}

uint64_t audit_signature(const void *type) {
  const struct object *object = types_find((MPI_Datatype)type);
  return object ? object->type.signature : 0;
}

static const struct object *define(struct audit *audit, MPI_Datatype type);

static bool is_new_signature(uint64_t signature) {
  static struct handles defined;
  registry_lock();
  bool is_new = !handles_find(&defined, (void *)signature);
  if (is_new)
    handles_add(&defined, library_allocate(sizeof(struct handle_entry)), (void *)signature);
  registry_unlock();
  return is_new;
}

// Returns the number of values in `parts`, which has room for LOG_MAX_LIST; -1 if a part is not known.
static int list_parts(struct audit *audit, int count, const int *lengths, const MPI_Datatype *types,
                      int64_t *parts, unsigned *classes) {
  int used = 0;
  for (int i = 0; i < count; i++) {
    const struct object *part = define(audit, types[i]);
    if (!lengths[i] || (part && !part->type.size))
      continue;
    if (!part || !part->type.signature || used == LOG_MAX_LIST)
      return -1;
    if (!used || parts[used - 2] != (int64_t)part->type.signature) {
      parts[used++] = (int64_t)part->type.signature;
      parts[used++] = 0;
    }
    parts[used - 1] += lengths[i] * part->type.size;
    *classes |= part->type.class;
  }
  return used;
}

static void combine(struct audit *audit, struct object *whole, int count, const int *lengths,
                    const MPI_Datatype *types) {
  int64_t *parts = library_allocate(2 * sizeof *parts * (count + 1));
  unsigned classes = 0;
  int used = list_parts(audit, count, lengths, types, parts, &classes);
  if (used == 2) {
    whole->type.signature = parts[0];
  } else if (used > 2) {
    uint64_t size = whole->type.size;
    whole->type.signature = hook_hash(parts, used * sizeof *parts) | (size % 0x7fff + 1) << 32;
    if (is_new_signature(whole->type.signature))
      audit_remark(audit, EVENT_mpi_signature,
                   &(struct event_mpi_signature){
                       .signature = whole->type.signature, .size = size, .parts = {parts, used}});
  }
  if (!whole->name && used > 0)
    whole->type.class = used == 2 ? classes : CLASS_MIXED;
  free(parts);
}

// Predefined types enter the log when they are first used.
static const struct object *define(struct audit *audit, MPI_Datatype type) {
  struct object *object = (struct object *)types_find(type);
  if (!object || !object->name || object->type.is_defined)
    return object;
  for (size_t i = 0; i < LENGTH(pair_types); i++)
    if (pair_types[i].pair.handle == type)
      combine(audit, object, 2, (int[]){1, 1}, (MPI_Datatype[]){pair_types[i].value, MPI_INT});
  if (object->type.class != CLASS_PAIR)
    audit_remark(audit, EVENT_mpi_signature,
                 &(struct event_mpi_signature){.signature = object->type.signature,
                                               .size = object->type.size,
                                               .name = text_of(object->name)});
  object->type.is_defined = true;
  return object;
}

bool types_check(struct audit *audit, int index, MPI_Datatype type) {
  const struct object *object = define(audit, type);
  if (!object)
    return arguments_check_handle(audit, index, type, OBJECT_TYPE);
  return object->type.is_committed ||
         audit_report(audit,
                      (struct misuse){"invalid-argument", true, "it is made", .origin = object->origin},
                      "argument %d, the datatype, has not been committed", index + 1);
}

// Null if the call has given a predefined type back.
static struct object *measure_created(struct audit *audit) {
  if (audit->created)
    measure(audit->created, (MPI_Datatype)audit->created->entry.handle);
  return audit->created;
}

static bool displaces_by_elements(enum call_id call) {
  return call == CALL_MPI_Type_dup || call == CALL_MPI_Type_contiguous || call == CALL_MPI_Type_vector ||
         call == CALL_MPI_Type_indexed || call == CALL_MPI_Type_create_indexed_block ||
         call == CALL_MPI_Type_create_subarray || call == CALL_MPI_Type_create_darray;
}

void types_derive(struct audit *audit) {
  const struct object *part = define(audit, ARGUMENT(MPI_Datatype, audit_find(audit, ANY_TYPE, 0)));
  struct object *whole = measure_created(audit);
  if (!whole)
    return;
  whole->type.signature = part ? part->type.signature : 0;
  whole->type.class = part ? part->type.class : 0;
  whole->type.is_scattered = !part || part->type.is_scattered || !displaces_by_elements(audit->call->call);
  // A duplicate is committed if the original is.
  whole->type.is_committed = audit->call->call == CALL_MPI_Type_dup && (!part || part->type.is_committed);
}

void types_derive_struct(struct audit *audit) {
  if (!measure_created(audit))
    return;
  audit->created->type.is_scattered = true;
  combine(audit, audit->created, ARGUMENT(int, 0), ARGUMENT(const int *, 1),
          ARGUMENT(const MPI_Datatype *, 3));
}

void types_check_struct(struct audit *audit) {
  for (int i = 0; !audit->has_error && i < ARGUMENT(int, 0); i++)
    arguments_check_handle(audit, 3, ARGUMENT(const MPI_Datatype *, 3)[i], OBJECT_TYPE);
}

void types_check_block_length(struct audit *audit) {
  if (!audit->has_error)
    arguments_check_count(audit, 1, ARGUMENT(int, 1));
}

void types_check_subarray(struct audit *audit) {
  for (int i = 0; !audit->has_error && i < ARGUMENT(int, 0); i++) {
    int size = ARGUMENT(const int *, 1)[i];
    int length = ARGUMENT(const int *, 2)[i];
    int start = ARGUMENT(const int *, 3)[i];
    if (length < 1 || start > size - length)
      INVALID("in dimension %d, a subarray of %d from %d does not fit an array of %d", i, length, start,
              size);
  }
  int order = ARGUMENT(int, 4);
  if (!audit->has_error && order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
    INVALID("argument 5, the order, is %d", order);
}

void types_check_commit(struct audit *audit) {
  if (!audit->has_error)
    arguments_check_handle(audit, 0, *ARGUMENT(MPI_Datatype *, 0), OBJECT_TYPE);
}

void types_commit(struct audit *audit) {
  struct object *object = (struct object *)types_find(*ARGUMENT(MPI_Datatype *, 0));
  if (object)
    object->type.is_committed = true;
}

void types_forget_contents(struct audit *audit) {
  int unused;
  int count = 0;
  PMPI_Type_get_envelope(ARGUMENT(MPI_Datatype, 0), &unused, &unused, &count, &unused);
  for (int i = 0; i < count && i < ARGUMENT(int, 3); i++)
    registry_forget(ARGUMENT(MPI_Datatype *, 6)[i]);
}

struct bytes types_name_operation(MPI_Op op) {
  const struct object *object = registry_find(op);
  return text_of(object && object->name ? object->name : "a user's operation");
}

bool types_check_operation(struct audit *audit, MPI_Op op, MPI_Datatype type, bool is_one_sided) {
  const struct object *operation = registry_find(op);
  const struct object *data = types_find(type);
  if (!operation || !data)
    return true;
  if (!operation->name)
    return !is_one_sided || INVALID("a one-sided call takes only predefined operations");
  if (!is_one_sided && operation->op.classes == ONE_SIDED_ONLY)
    return INVALID("%s is only for one-sided calls", operation->name);
  if (!is_one_sided && !data->name)
    return INVALID("%s takes only predefined datatypes", operation->name);
  if (data->type.class == CLASS_MIXED && !data->name)
    return INVALID("the datatype is made of more than one basic type");
  if (operation->op.classes == ONE_SIDED_ONLY || !data->type.class ||
      data->type.class & operation->op.classes)
    return true;
  // Every implementation treats characters as small integers.
  bool is_error = data->type.class != CLASS_CHARACTER || !(operation->op.classes & CLASS_INTEGER);
  audit_report(audit, (struct misuse){"invalid-argument", .is_error = is_error}, "%s is not defined for %s",
               operation->name, data->name ? data->name : "this datatype");
  return !is_error;
}

void types_check_local_reduction(struct audit *audit) {
  if (!audit->has_error)
    types_check_operation(audit, ARGUMENT(MPI_Op, 4), ARGUMENT(MPI_Datatype, 3), false);
}
