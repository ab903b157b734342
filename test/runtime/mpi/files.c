// MPI-IO replays on what the recording read, in the recorded order at a shared pointer, and changes no file.
// RUN: %mpi-app
// RUN: printf abcdefgh > input
// RUN: %replays --records 1 -- %mpirun -n 2 ./app 2>&1 | FileCheck %s --implicit-check-not=partrace
// CHECK: read
// CHECK-NEXT: shared
// RUN: mv output recorded; echo kept > output; echo kept > scrap; rm input
// RUN: partrace replay --output-dir written replays-1/trace-1 | diff replays-1/record-1.out -
// RUN: find written -name output | xargs cmp recorded
// RUN: %alone replays-1
// RUN: grep -x kept output && grep -x kept scrap
#include "Inputs/test.h"

enum { ROUNDS = 20 };

static void read_input(void) {
  static short data[3];
  MPI_File file;
  MPI_Request request;
  REQUIRE(MPI_File_open(MPI_COMM_WORLD, "input", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  MPI_File_iread_at(file, 2L * rank, data, 1, MPI_SHORT, &request);
  for (int done = 0; !done; mix(done))
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_File_read_at_all(file, 4 + (2L * rank), data + 1, 1, MPI_SHORT, MPI_STATUS_IGNORE);
  MPI_File_read_at_all_begin(file, 0, data + 2, 1, MPI_SHORT);
  MPI_File_read_at_all_end(file, data + 2, MPI_STATUS_IGNORE);
  REQUIRE(memcmp(data, rank ? "cdghab" : "abefab", 6) == 0);
  MPI_File_close(&file);
  report("read");
}

static void share_pointer(void) {
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "output", MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
  for (int i = 0; i < ROUNDS; i++) {
    jitter();
    MPI_File_write_shared(file, &(int){(rank * 100) + i}, 1, MPI_INT, MPI_STATUS_IGNORE);
  }
  MPI_File_sync(file);
  MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
  for (int i = 0, value = 0; i < ROUNDS; i++) {
    jitter();
    MPI_File_read_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    mix(value);
  }
  MPI_File_close(&file);
  report("shared");
}

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  read_input();
  share_pointer();
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "scrap", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
  MPI_File_close(&file);
  REQUIRE(rank > 0 || MPI_File_delete("scrap", MPI_INFO_NULL) == MPI_SUCCESS);
  MPI_Finalize();
}
