// Reads of MPI-IO. Replay reads the file again, and notices if it gives other data.
#include "runtime/hooks/mpi/operation.h"

#define READ(name, parameters, arguments, last_type, check)                                                  \
  WRAPPER int name(UNWRAP parameters, void *buffer, int count, MPI_Datatype type, last_type *last) {         \
    struct hook hook;                                                                                        \
    if (!library_begin(&hook, CALL_##name, (unsigned)count))                                                 \
      return P##name(UNWRAP arguments, buffer, count, type, last);                                           \
    int result = P##name(UNWRAP arguments, buffer, count, type, last);                                       \
    if (result == MPI_SUCCESS) {                                                                             \
      struct payload payload = payload_of(buffer, count, type);                                              \
      check;                                                                                                 \
    }                                                                                                        \
    return library_end(&hook, result);                                                                       \
  }

#define BLOCKING(name, parameters, arguments)                                                                \
  READ(name, parameters, arguments, MPI_Status, payload_log_result(&hook, &payload))

#define READS(blocking, immediate, parameters, arguments)                                                    \
  BLOCKING(blocking, parameters, arguments)                                                                  \
  READ(immediate, parameters, arguments, MPI_Request, operation_track_result(&payload, last))

READS(MPI_File_read, MPI_File_iread, (MPI_File file), (file))
READS(MPI_File_read_all, MPI_File_iread_all, (MPI_File file), (file))
READS(MPI_File_read_at, MPI_File_iread_at, (MPI_File file, MPI_Offset offset), (file, offset))
READS(MPI_File_read_at_all, MPI_File_iread_at_all, (MPI_File file, MPI_Offset offset), (file, offset))
BLOCKING(MPI_File_read_ordered, (MPI_File file), (file))
