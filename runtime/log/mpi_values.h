// Values of the fields in events_mpi.def.
#ifndef PARTRACE_LOG_MPI_VALUES_H
#define PARTRACE_LOG_MPI_VALUES_H

enum thread_level { LEVEL_SINGLE, LEVEL_FUNNELED, LEVEL_SERIALIZED, LEVEL_MULTIPLE };

enum send_mode { SEND_STANDARD, SEND_BUFFERED, SEND_READY, SEND_SYNCHRONOUS };

enum assertion {
  ASSERT_NO_CHECK = 1,
  ASSERT_NO_PRECEDE = 2,
  ASSERT_NO_PUT = 4,
  ASSERT_NO_STORE = 8,
  ASSERT_NO_SUCCEED = 16,
};

// The items of a triple in the lists of `mpi_meeting`.
enum { SHARE_PEER, SHARE_SIGNATURE, SHARE_BYTES, SHARE_ITEMS };

#endif
