// A rank replays alone, with all that MPI gave it. The other tests cover messages, collectives and locks.
// RUN: %mpi-app
// RUN: PARTRACE_OPTIONS= %mpirun -n 2 ./app > recorded
// RUN: FileCheck %s < recorded
//
// Without a payload, the job must be able to run once.
// RUN: %status 65 partrace replay --rank 1 --launcher false 2>&1 | FileCheck %s --check-prefix=NO-JOB
// NO-JOB: the trace lacks what rank 1 received, and the full replay failed
// RUN: partrace pack --ranks 1 --no-replay -o bare
// RUN: %status 65 partrace replay --rank 1 bare 2>&1 | FileCheck %s --check-prefix=BARE --implicit-check-not=partrace:
// BARE: partrace: the trace lacks what rank 1 received, {{.*}} without the log of rank 0; run `partrace pack
// RUN: partrace replay --rank 1 | diff recorded -
// RUN: partrace replay --rank 1 --launcher false 2>&1 | diff recorded -
//
// RUN: partrace pack --ranks 1 -o packed
// RUN: partrace replay --rank 1 --launcher false packed 2>&1 | diff recorded -
// RUN: partrace replay --rank 1 --gdb packed -- -nx -batch -ex 'break delete_text' -ex continue -ex delete \
// RUN:   -ex continue 2>&1 | FileCheck %s --check-prefix=GDB
// GDB: Breakpoint 1, {{.*}}delete_text
// GDB: finalised
// GDB: exited normally
//
// RUN: touch other; %status 67 partrace replay --rank 1 2>&1 | FileCheck %s --check-prefix=OTHER; rm other
// OTHER: other data of the same size
// RUN: truncate -s 2000 partrace/latest/rank-1.payload
// RUN: %status 65 partrace replay --rank 1 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: cannot replay rank 1 alone beyond its MPI_{{.*}}: the payload ends there
#include "Inputs/test.h"

#include <time.h>

enum { CELLS = 64, SPARSE_SIZE = 8 << 20, FAR_INDEX = 700001 };

static void show(const char *part) {
  if (rank == 1)
    printf("%s %08x\n", part, hash);
}

// Rank 0 sends a varying amount.
static void receive_as(MPI_Datatype type, int *cells, void *buffer) {
  int bytes;
  MPI_Request request;
  MPI_Type_commit(&type);
  MPI_Type_size(type, &bytes);
  for (int i = 0; i < CELLS; i++)
    cells[i] = rank ? -1 : (int)clock() + i;
  if (rank == 0)
    MPI_Send(cells, (bytes / (int)sizeof(int)) - (cells[0] % 2), MPI_INT, 1, 0, MPI_COMM_WORLD);
  else
    MPI_Irecv(buffer, 1, type, 0, 0, MPI_COMM_WORLD, &request);
  MPI_Type_free(&type);
  if (rank == 1)
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int i = 0; i < CELLS; i++)
    mix(cells[i]);
}

static void use_datatypes(void) {
  static int cells[CELLS];
  const int sizes[] = {8, 8};
  const int lengths[] = {2, 3};
  const int places[] = {5, 1};
  const MPI_Aint offsets[] = {120, 8};
  MPI_Datatype types[8];
  MPI_Datatype spaced;
  MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
  MPI_Type_vector(3, 2, 5, spaced, &types[0]);
  MPI_Type_create_hvector(3, 2, 40, MPI_INT, &types[1]);
  MPI_Type_indexed(2, lengths, places, MPI_2INT, &types[2]);
  MPI_Type_create_hindexed(2, lengths, offsets, spaced, &types[3]);
  MPI_Type_create_indexed_block(2, 3, places, MPI_INT, &types[4]);
  MPI_Type_create_hindexed_block(2, 2, offsets, MPI_INT, &types[5]);
  MPI_Type_create_subarray(2, sizes, lengths, places, MPI_ORDER_FORTRAN, MPI_INT, &types[6]);
  MPI_Type_create_darray(2, 1, 2, sizes, (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE}, (int[]){2, 1},
                         (int[]){2, 1}, MPI_ORDER_C, MPI_INT, &types[7]);
  for (int i = 0; i < 8; i++)
    receive_as(types[i], cells, cells);
  MPI_Aint addresses[2];
  MPI_Get_address(&cells[30], &addresses[0]);
  MPI_Get_address(&cells[3], &addresses[1]);
  MPI_Type_create_struct(2, lengths, addresses, (MPI_Datatype[]){MPI_INT, spaced}, types);
  receive_as(types[0], cells, MPI_BOTTOM);

  char packed[CELLS];
  int position = 0;
  for (int i = 0; i < 2; i++)
    MPI_Pack(&cells[30 + i], 1, MPI_INT, packed, sizeof packed, &position, MPI_COMM_WORLD);
  MPI_Unpack(packed, position, &(int){0}, cells, 2, MPI_INT, MPI_COMM_WORLD);
  REQUIRE(position == 8 && memcmp(packed, &cells[30], 8) == 0 && memcmp(cells, packed, 8) == 0);
  // CHECK: datatypes
  show("datatypes");
}

static void ask_questions(void) {
  int sizes[2] = {0};
  int periods[2] = {1, 0};
  int place[2];
  int found;
  int *largest_tag;
  char text[MPI_MAX_OBJECT_NAME];
  MPI_Comm grid;
  MPI_Info info;
  MPI_Dims_create(size, 2, sizes);
  MPI_Cart_create(MPI_COMM_WORLD, 2, sizes, periods, 0, &grid);
  memset(sizes, 0, sizeof sizes);
  MPI_Cart_get(grid, 2, sizes, periods, place);
  REQUIRE(sizes[0] == 2 && sizes[1] == 1 && place[0] == rank && place[1] == 0);
  MPI_Comm_free(&grid);
  MPI_Comm_get_name(MPI_COMM_WORLD, text, &found);
  REQUIRE(grid == MPI_COMM_NULL && strcmp(text, "MPI_COMM_WORLD") == 0);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&largest_tag, &found);
  REQUIRE(found && *largest_tag >= 32767);
  MPI_Info_create(&info);
  MPI_Info_set(info, "key", "value");
  MPI_Info_get(info, "key", 3, text, &found);
  REQUIRE(found && strcmp(text, "val") == 0);
}

// The prototypes are MPI's.
// NOLINTBEGIN(readability-non-const-parameter)
static void add_and_mix(void *in, void *sum, int *count, MPI_Datatype *type) {
  REQUIRE(*count == 1 && *type == MPI_LONG);
  mix(*(long *)sum += *(long *)in);
}

static void mix_error(MPI_Comm *comm, int *code, ...) {
  int error_class;
  MPI_Error_class(*code, &error_class);
  REQUIRE(*comm == MPI_COMM_WORLD && error_class == MPI_ERR_RANK);
  mix(error_class);
}
// NOLINTEND(readability-non-const-parameter)

static int copy_text(MPI_Comm comm, int key, void *state, void *text, void *copy, int *flag) {
  (void)comm, (void)key, (void)state;
  *(char **)copy = strdup(text);
  *flag = 1;
  return MPI_SUCCESS;
}

static int delete_text(MPI_Comm comm, int key, void *text, void *state) {
  (void)comm, (void)key;
  int ranks;
  MPI_Allreduce(&(int){1}, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  REQUIRE(ranks == size && strcmp(text, state) == 0);
  free(text);
  mix(1);
  return MPI_SUCCESS;
}

static void get_called_back(void) {
  static long value;
  MPI_Op op;
  MPI_Op_create(add_and_mix, 1, &op);
  value = clock();
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, op, MPI_COMM_WORLD);
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(mix_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  REQUIRE(MPI_Send(NULL, 0, MPI_INT, size, 0, MPI_COMM_WORLD) == MPI_ERR_RANK);

  int key;
  int found;
  char *text;
  MPI_Comm copy;
  MPI_Comm_create_keyval(copy_text, delete_text, &key, "text");
  MPI_Comm_set_attr(MPI_COMM_SELF, key, strdup("text"));
  MPI_Comm_dup(MPI_COMM_SELF, &copy);
  MPI_Comm_get_attr(copy, key, (void *)&text, &found);
  REQUIRE(found && strcmp(text, "text") == 0);
  MPI_Comm_free(&copy);
  // CHECK-NEXT: callbacks
  show("callbacks");
}

static void use_windows(void) {
  static long cell;
  long value = clock();
  long fetched = 0;
  MPI_Win window;
  MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  // The put undoes the rank's own store.
  cell = 5;
  MPI_Win_fence(0, window);
  MPI_Put(&fetched, 1, MPI_LONG, 1 - rank, 0, 1, MPI_LONG, window);
  MPI_Win_fence(0, window);
  REQUIRE(cell == 0);
  cell = value;
  MPI_Win_fence(0, window);
  MPI_Get(&fetched, 1, MPI_LONG, 1 - rank, 0, 1, MPI_LONG, window);
  MPI_Win_fence(0, window);
  mix(fetched);
  MPI_Win_free(&window);

  static MPI_Aint addresses[2];
  long *own;
  MPI_Alloc_mem(SPARSE_SIZE, MPI_INFO_NULL, (void *)&own);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_attach(window, own, SPARSE_SIZE);
  MPI_Get_address(own + FAR_INDEX, &addresses[rank]);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, addresses, 1, MPI_AINT, MPI_COMM_WORLD);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, window);
  MPI_Put(&value, 1, MPI_LONG, 1 - rank, addresses[1 - rank], 1, MPI_LONG, window);
  MPI_Win_unlock(1 - rank, window);
  MPI_Barrier(MPI_COMM_WORLD);
  REQUIRE(own[FAR_INDEX] == fetched);
  MPI_Win_detach(window, own);
  MPI_Win_free(&window);
  MPI_Free_mem(own);

  long *first;
  MPI_Aint bytes;
  MPI_Comm node;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Win_allocate_shared(sizeof *own, 1, MPI_INFO_NULL, node, (void *)&own, &window);
  MPI_Win_shared_query(window, 0, &bytes, &(int){0}, (void *)&first);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  *own = value;
  MPI_Win_sync(window);
  MPI_Barrier(node);
  MPI_Win_sync(window);
  REQUIRE(own == first + rank && first[1 - rank] == fetched);
  MPI_Win_unlock_all(window);
  // This window outlives its memory.
  MPI_Win over;
  MPI_Win_create(own, sizeof *own, 1, MPI_INFO_NULL, node, &over);
  MPI_Win_free(&window);
  MPI_Win_free(&over);
  // CHECK-NEXT: windows
  show("windows");
}

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  static int input;
  input = file_exists("other");
  MPI_Allreduce(MPI_IN_PLACE, &input, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  use_datatypes();
  ask_questions();
  get_called_back();
  use_windows();
  MPI_Finalize();
  // CHECK-NEXT: finalised
  show("finalised");
}
