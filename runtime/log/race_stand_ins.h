// Addresses that no program can map, in races of log/race_report.h. Each stands for MPI calls that need an
// order: all calls under MPI_THREAD_SERIALIZED, and the collective ones on one communicator or window.
#ifndef PARTRACE_LOG_RACE_STAND_INS_H
#define PARTRACE_LOG_RACE_STAND_INS_H

enum { RACE_MPI_CALLS = 0x800, RACE_MPI_COLLECTIVES = 0x840, RACE_MPI_END = 0x1000 };

#endif
