// What a valid datatype is made of.
#ifndef PARTRACE_HOOKS_MPI_DATATYPE_H
#define PARTRACE_HOOKS_MPI_DATATYPE_H

#include <mpi.h>
#include <stdbool.h>

// As MPI_Type_get_contents gives it. Without `types` there are no arrays at all.
struct datatype {
  int combiner;
  int *integers;
  MPI_Aint *addresses;
  MPI_Datatype *types;
  int type_count;
};

struct datatype datatype_open(MPI_Datatype type);
void datatype_close(struct datatype *parts);

bool datatype_is_predefined(MPI_Datatype type);
// These take a list that ends with null. The second looks at each predefined type that `type` is made of.
bool datatype_is_listed(MPI_Datatype type, const MPI_Datatype *list);
bool datatype_contains(MPI_Datatype type, const MPI_Datatype *list);

#endif
