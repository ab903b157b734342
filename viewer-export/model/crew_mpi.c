// libmpi is loaded only under mpirun, so that partrace starts on a machine that has none.
#include "viewer-export/model/crew_mpi.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY "libmpi.so.40"
#define FUNCTIONS(X) X(Init) X(Finalize) X(Bcast) X(Send) X(Recv) X(Probe) X(Get_count)

static struct {
#define DECLARE(name) __typeof__(MPI_##name) *name; // NOLINT(bugprone-macro-parentheses)
  FUNCTIONS(DECLARE)
  MPI_Comm world;
  MPI_Datatype byte;
} mpi;

static enum { ABSENT, ENLISTED, WORKING } stage;

static uint32_t read_variable(const char *name) {
  const char *value = g_getenv(CREW_SIZE_VARIABLE) ? NULL : g_getenv(name);
  return value ? (uint32_t)g_ascii_strtoull(value, NULL, 10) : 0;
}

static uint32_t world_rank(void) { return read_variable("OMPI_COMM_WORLD_RANK"); }
static uint32_t world_size(void) { return read_variable("OMPI_COMM_WORLD_SIZE"); }

bool crew_is_mpi_helper(void) { return world_rank() > 0; }

// The leader tells the helpers whether it has come to a shared reading, or to its exit.
static bool agree_to_work(bool has_work) {
  mpi.Bcast(&has_work, sizeof has_work, mpi.byte, 0, mpi.world);
  stage = WORKING;
  return has_work;
}

void crew_mpi_finish(void) {
  if (stage == ENLISTED)
    agree_to_work(false);
  if (stage == WORKING)
    mpi.Finalize();
  stage = ABSENT;
}

// A helper that fails just exits, and mpirun ends the others.
static void finish_at_exit(int status, void *unused G_GNUC_UNUSED) {
  if (!status || !crew_is_mpi_helper())
    crew_mpi_finish();
}

bool crew_enlist_mpi(GError **error) {
  if (world_size() < 2)
    return true;
  void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);
#define LOAD(name) &&(mpi.name = (__typeof__(mpi.name))dlsym(library, "MPI_" #name))
  if (!(library FUNCTIONS(LOAD) && (mpi.world = dlsym(library, "ompi_mpi_comm_world")) &&
        (mpi.byte = dlsym(library, "ompi_mpi_byte")))) {
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "cannot work under mpirun without Open MPI: %s",
                dlerror());
    return false;
  }
  mpi.Init(NULL, NULL);
  stage = ENLISTED;
  on_exit(finish_at_exit, NULL);
  return true;
}

bool crew_mpi_start(struct crew *crew) {
  if (stage != ENLISTED)
    return false;
  if (!agree_to_work(true)) {
    crew_mpi_finish();
    _exit(0);
  }
  *crew = (struct crew){world_size(), world_rank(), .is_mpi = true};
  return true;
}

bool crew_mpi_send(uint32_t worker, const void *data, size_t size) {
  return size <= INT_MAX && mpi.Send(data, (int)size, mpi.byte, (int)worker, 0, mpi.world) == MPI_SUCCESS;
}

bool crew_mpi_receive(uint32_t worker, GByteArray *bytes) {
  MPI_Status status;
  int size = 0;
  mpi.Probe((int)worker, 0, mpi.world, &status);
  mpi.Get_count(&status, mpi.byte, &size);
  g_byte_array_set_size(bytes, (guint)size);
  return mpi.Recv(bytes->data, size, mpi.byte, (int)worker, 0, mpi.world, &status) == MPI_SUCCESS;
}
