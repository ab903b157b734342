#include "runtime/hooks/mpi/datatype.h"

#include "runtime/hooks/mpi/library.h"

#include <stdlib.h>

struct envelope {
  int integers;
  int addresses;
  int types;
  int combiner;
};

static struct envelope envelope_of(MPI_Datatype type) {
  struct envelope envelope;
  PMPI_Type_get_envelope(type, &envelope.integers, &envelope.addresses, &envelope.types, &envelope.combiner);
  return envelope;
}

struct datatype datatype_open(MPI_Datatype type) {
  struct envelope envelope = envelope_of(type);
  struct datatype parts = {.combiner = envelope.combiner, .type_count = envelope.types};
  if (envelope.types == 0)
    return parts;
  parts.integers = library_allocate((envelope.integers + 1) * sizeof *parts.integers);
  parts.addresses = library_allocate((envelope.addresses + 1) * sizeof *parts.addresses);
  parts.types = (MPI_Datatype *)library_allocate(envelope.types * sizeof(MPI_Datatype));
  PMPI_Type_get_contents(type, envelope.integers, envelope.addresses, envelope.types, parts.integers,
                         parts.addresses, parts.types);
  return parts;
}

void datatype_close(struct datatype *parts) {
  for (int i = 0; i < parts->type_count; i++)
    if (envelope_of(parts->types[i]).types > 0)
      PMPI_Type_free(&parts->types[i]);
  free(parts->integers);
  free(parts->addresses);
  free((void *)parts->types);
}

bool datatype_is_predefined(MPI_Datatype type) { return envelope_of(type).combiner == MPI_COMBINER_NAMED; }

bool datatype_is_listed(MPI_Datatype type, const MPI_Datatype *list) {
  while (*list && *list != type)
    list++;
  return *list;
}

bool datatype_contains(MPI_Datatype type, const MPI_Datatype *list) {
  struct datatype parts = datatype_open(type);
  bool contains = datatype_is_listed(type, list);
  for (int i = 0; i < parts.type_count && !contains; i++)
    contains = datatype_contains(parts.types[i], list);
  datatype_close(&parts);
  return contains;
}
