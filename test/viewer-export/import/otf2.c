// An archive in Score-P's manner: a clock in ticks with an offset, ranks that are not in the order of their
// locations, a reversed communicator, requests, a critical section, a second thread and metrics.
// RUN: clang %s $(pkg-config --cflags --libs otf2) -o write && ./write
// RUN: partrace import archive/run.otf2 -o trace
// RUN: %S/Inputs/tables.sh trace | FileCheck %s --match-full-lines

// DEFINE: %{refuse} = %status 65 partrace import bad -o refused 2>> errors; rm -r bad; cp -r archive bad
// RUN: cp -r archive bad
// RUN: truncate -s 60 bad/run/10.evt && %{refuse}
// RUN: rm bad/run/20.evt && %{refuse}
// RUN: truncate -s 100 bad/run.def && %{refuse}
// RUN: echo text > bad/run.otf2 && %{refuse}
// RUN: FileCheck %s --check-prefix=BAD < errors
#include <otf2/otf2.h>

enum { MAIN, ISEND, IRECV, WAIT, BCAST, CRITICAL, CREATE, JOIN, REGIONS };
enum { EMPTY = REGIONS, FILE_NAME, HOST, ENERGY, JOULE, TEXTS };
enum { RANK_1 = 10, RANK_0 = 20, WORKER = 21, REVERSED = 0 };

#define AT(microseconds) (5000 + 2 * (microseconds))
#define EVENT(kind, time, ...) OTF2_EvtWriter_##kind(events, NULL, AT(time), __VA_ARGS__)
#define CALL(region, begin, end, inside) (EVENT(Enter, begin, region), inside, EVENT(Leave, end, region))
#define DEFINE(kind, ...) OTF2_GlobalDefWriter_Write##kind(definitions, __VA_ARGS__)

static OTF2_FlushType flush(void *context, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                            bool is_final) {
  (void)context, (void)type, (void)location, (void)caller, (void)is_final;
  return OTF2_FLUSH;
}

static void write_events(OTF2_Archive *archive) {
  OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, RANK_0);
  EVENT(Enter, 0, MAIN);
  CALL(ISEND, 10, 12, EVENT(MpiIsend, 11, 0, REVERSED, 3, 100, 7));
  CALL(WAIT, 20, 22, EVENT(MpiIsendComplete, 21, 7));
  CALL(BCAST, 50, 60, EVENT(MpiCollectiveEnd, 60, OTF2_COLLECTIVE_OP_BCAST, REVERSED, 0, 0, 8));
  CALL(CREATE, 70, 72, EVENT(ThreadCreate, 71, 1, 1));
  CALL(JOIN, 75, 95, EVENT(ThreadWait, 94, 1, 1));
  EVENT(Leave, 100, MAIN);

  events = OTF2_Archive_GetEvtWriter(archive, WORKER);
  EVENT(ThreadBegin, 73, 1, 1);
  CALL(CRITICAL, 80, 89,
       (EVENT(ThreadAcquireLock, 83, OTF2_PARADIGM_OPENMP, 0, 0),
        EVENT(ThreadReleaseLock, 88, OTF2_PARADIGM_OPENMP, 0, 0)));
  EVENT(ThreadEnd, 90, 1, 1);

  events = OTF2_Archive_GetEvtWriter(archive, RANK_1);
  CALL(IRECV, 5, 7, EVENT(MpiIrecvRequest, 6, 7));
  EVENT(Metric, 15, 0, 1, &(OTF2_Type){OTF2_TYPE_UINT64}, &(OTF2_MetricValue){.unsigned_int = 3});
  CALL(WAIT, 15, 30, EVENT(MpiIrecv, 29, 1, REVERSED, 3, 100, 7));
  CALL(BCAST, 40, 55, EVENT(MpiCollectiveEnd, 55, OTF2_COLLECTIVE_OP_BCAST, REVERSED, 0, 8, 0));
}

static void define(OTF2_GlobalDefWriter *definitions) {
  static const char *const texts[TEXTS] = {"main",      "MPI_Isend",      "MPI_Irecv",      "MPI_Wait",
                                           "MPI_Bcast", "!$omp critical", "pthread_create", "pthread_join",
                                           "",          "app.c",          "north",          "energy",
                                           "J"};
  DEFINE(ClockProperties, 2000000, AT(0), 200, OTF2_UNDEFINED_TIMESTAMP);
  for (int i = 0; i < TEXTS; i++)
    DEFINE(String, i, texts[i]);
  for (int i = 0; i < REGIONS; i++)
    DEFINE(Region, i, i, i, EMPTY, i == CRITICAL ? OTF2_REGION_ROLE_CRITICAL : OTF2_REGION_ROLE_FUNCTION,
           OTF2_PARADIGM_UNKNOWN, 0, FILE_NAME, i == MAIN ? 4 : 0, 0);
  DEFINE(SystemTreeNode, 0, HOST, EMPTY, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  for (int i = 0; i < 2; i++)
    DEFINE(LocationGroup, i, EMPTY, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, OTF2_UNDEFINED_LOCATION_GROUP);
  DEFINE(Location, RANK_1, EMPTY, OTF2_LOCATION_TYPE_CPU_THREAD, 10, 0);
  DEFINE(Location, RANK_0, EMPTY, OTF2_LOCATION_TYPE_CPU_THREAD, 17, 1);
  DEFINE(Location, WORKER, EMPTY, OTF2_LOCATION_TYPE_CPU_THREAD, 6, 1);
  DEFINE(Group, 0, EMPTY, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0, 2,
         (uint64_t[]){RANK_0, RANK_1});
  DEFINE(Group, 1, EMPTY, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, 2, (uint64_t[]){1, 0});
  DEFINE(Comm, REVERSED, EMPTY, 1, OTF2_UNDEFINED_COMM, 0);
  DEFINE(MetricMember, 0, ENERGY, EMPTY, 0, OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64,
         OTF2_BASE_DECIMAL, 3, JOULE);
  DEFINE(MetricClass, 0, 1, (uint32_t[]){0}, OTF2_METRIC_SYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
}

int main(void) {
  OTF2_Archive *archive = OTF2_Archive_Open("archive", "run", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                            OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  OTF2_FlushCallbacks flushing = {flush};
  OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive);
  OTF2_Archive_OpenEvtFiles(archive);
  write_events(archive);
  define(OTF2_Archive_GetGlobalDefWriter(archive));
  return OTF2_Archive_Close(archive);
}

// CHECK:      thread 0 0 thread 0 north
// CHECK-NEXT: thread 0 1 thread 1 north
// CHECK-NEXT: thread 1 0 thread 0 north
// CHECK-NEXT: call 0 0 main function 0 100 app.c:4
// CHECK-NEXT: call 0 0 MPI_Isend mpi_immediate_send 10 12
// CHECK-NEXT: call 0 0 MPI_Wait mpi_wait 20 22
// CHECK-NEXT: call 0 0 MPI_Bcast mpi_collective 50 60 1
// CHECK-NEXT: call 0 0 pthread_create thread_create 70 72
// CHECK-NEXT: call 0 0 pthread_join thread_join 75 95
// CHECK-NEXT: call 0 1 !$omp critical lock 80 83
// CHECK-NEXT: call 0 1 release lock unlock 88 88
// CHECK-NEXT: call 1 0 MPI_Irecv mpi_immediate_receive 5 7
// CHECK-NEXT: call 1 0 MPI_Wait mpi_wait 15 30
// CHECK-NEXT: call 1 0 MPI_Bcast mpi_collective 40 55 1
// CHECK-NEXT: message 0 1 3 100 MPI_Isend 11 5 MPI_Wait 29
// CHECK-NEXT: counter 1 0 energy 15 3000 J
// CHECK-NEXT: link creation 0 0 70 1 73
// CHECK-NEXT: link join 0 1 90 0 95
// CHECK-NEXT: lock 0 1 83 88
// CHECK-NOT:  {{.}}

// BAD:      partrace: bad/run/10.evt, event {{[0-9]+}}: {{.+}}
// BAD-NEXT: partrace: bad/run/20.evt: {{.*}}not exist
// BAD-NEXT: partrace: bad/run.def: after definition {{[0-9]+}} of {{[0-9]+}}: {{.+}}
// BAD-NEXT: partrace: bad/run.otf2: {{.+}}
