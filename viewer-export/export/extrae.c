// A call's state and type follow from its role. Only the values of MPI calls go by name.
#include "viewer-export/export/extrae.h"

#define MPI_PREFIX "MPI_"

const struct extrae_state_description extrae_states[] = {
#define STATE(name, number, label, red, green, blue) {STATE_##name, label, {red, green, blue}},
#define TYPE(name, number, label)
#include "viewer-export/export/extrae.def"
    {0}};

const struct extrae_type_description extrae_types[] = {
#define STATE(name, number, label, red, green, blue)
#define TYPE(name, number, label) {TYPE_##name, label},
#include "viewer-export/export/extrae.def"
    {0}};

struct numbered {
  const char *name;
  uint32_t value;
};

static const struct numbered mpi_point_to_point_calls[] = {{"Send", 1},
                                                           {"Recv", 2},
                                                           {"Isend", 3},
                                                           {"Irecv", 4},
                                                           {"Wait", 5},
                                                           {"Waitall", 6},
                                                           {"Bsend", 33},
                                                           {"Ssend", 34},
                                                           {"Rsend", 35},
                                                           {"Ibsend", 36},
                                                           {"Issend", 37},
                                                           {"Irsend", 38},
                                                           {"Cancel", 40},
                                                           {"Sendrecv", 41},
                                                           {"Sendrecv_replace", 42},
                                                           {"Waitany", 59},
                                                           {"Waitsome", 60},
                                                           {"Probe", 61},
                                                           {"Iprobe", 62},
                                                           {"Bsend_init", 112},
                                                           {"Recv_init", 116},
                                                           {"Send_init", 117},
                                                           {"Rsend_init", 121},
                                                           {"Ssend_init", 122},
                                                           {"Mprobe", 190},
                                                           {"Improbe", 191},
                                                           {"Mrecv", 192},
                                                           {"Imrecv", 193},
                                                           {0}};

static const struct numbered mpi_collective_calls[] = {{"Bcast", 7},
                                                       {"Barrier", 8},
                                                       {"Reduce", 9},
                                                       {"Allreduce", 10},
                                                       {"Alltoall", 11},
                                                       {"Alltoallv", 12},
                                                       {"Gather", 13},
                                                       {"Gatherv", 14},
                                                       {"Scatter", 15},
                                                       {"Scatterv", 16},
                                                       {"Allgather", 17},
                                                       {"Allgatherv", 18},
                                                       {"Scan", 30},
                                                       {"Reduce_scatter", 80},
                                                       {"Ireduce", 154},
                                                       {"Iallreduce", 155},
                                                       {"Ibarrier", 156},
                                                       {"Ibcast", 157},
                                                       {"Ialltoall", 158},
                                                       {"Ialltoallv", 159},
                                                       {"Iallgather", 160},
                                                       {"Iallgatherv", 161},
                                                       {"Igather", 162},
                                                       {"Igatherv", 163},
                                                       {"Iscatter", 164},
                                                       {"Iscatterv", 165},
                                                       {"Ireduce_scatter", 166},
                                                       {"Iscan", 167},
                                                       {"Reduce_scatter_block", 168},
                                                       {"Ireduce_scatter_block", 169},
                                                       {"Alltoallw", 170},
                                                       {"Ialltoallw", 171},
                                                       {"Neighbor_allgather", 174},
                                                       {"Neighbor_allgatherv", 176},
                                                       {"Neighbor_alltoall", 178},
                                                       {"Neighbor_alltoallv", 180},
                                                       {"Neighbor_alltoallw", 182},
                                                       {"Exscan", 214},
                                                       {"Iexscan", 215},
                                                       {0}};

static const struct numbered mpi_other_calls[] = {{"Comm_rank", 19},
                                                  {"Comm_size", 20},
                                                  {"Comm_create", 21},
                                                  {"Comm_dup", 22},
                                                  {"Comm_split", 23},
                                                  {"Comm_group", 24},
                                                  {"Comm_free", 25},
                                                  {"Init", 31},
                                                  {"Init_thread", 31},
                                                  {"Finalize", 32},
                                                  {"Test", 39},
                                                  {"Cart_create", 43},
                                                  {"Cart_sub", 49},
                                                  {"Graph_create", 54},
                                                  {"Intercomm_create", 96},
                                                  {"Intercomm_merge", 97},
                                                  {"Abort", 100},
                                                  {"Wtime", 110},
                                                  {"Request_free", 115},
                                                  {"Start", 123},
                                                  {"Startall", 124},
                                                  {"Testall", 125},
                                                  {"Testany", 126},
                                                  {"Testsome", 128},
                                                  {"Comm_spawn", 151},
                                                  {"Request_get_status", 153},
                                                  {"Comm_split_type", 194},
                                                  {"Comm_dup_with_info", 211},
                                                  {"Comm_create_group", 213},
                                                  {0}};

static const struct numbered mpi_one_sided_calls[] = {{"Win_create", 63},
                                                      {"Win_free", 64},
                                                      {"Put", 65},
                                                      {"Get", 66},
                                                      {"Accumulate", 67},
                                                      {"Win_fence", 68},
                                                      {"Win_start", 69},
                                                      {"Win_complete", 70},
                                                      {"Win_post", 71},
                                                      {"Win_wait", 72},
                                                      {"Win_test", 73},
                                                      {"Win_lock", 74},
                                                      {"Win_unlock", 75},
                                                      {"Get_accumulate", 172},
                                                      {"Fetch_and_op", 184},
                                                      {"Compare_and_swap", 185},
                                                      {"Win_flush", 186},
                                                      {"Win_flush_all", 187},
                                                      {"Win_flush_local", 188},
                                                      {"Win_flush_local_all", 189},
                                                      {0}};

static const struct numbered mpi_io_calls[] = {{"File_open", 141},
                                               {"File_close", 142},
                                               {"File_read", 143},
                                               {"File_read_all", 144},
                                               {"File_write", 145},
                                               {"File_write_all", 146},
                                               {"File_read_at", 147},
                                               {"File_read_at_all", 148},
                                               {"File_write_at", 149},
                                               {"File_write_at_all", 150},
                                               {0}};

static const struct {
  enum extrae_type type;
  const struct numbered *calls;
} mpi_families[] = {
    {TYPE_mpi_point_to_point, mpi_point_to_point_calls},
    {TYPE_mpi_collective, mpi_collective_calls},
    {TYPE_mpi_other, mpi_other_calls},
    {TYPE_mpi_one_sided, mpi_one_sided_calls},
    {TYPE_mpi_io, mpi_io_calls},
};

// Roles that are left out count as running.
static const struct extrae_call by_role[ROLE_COUNT] = {
    [ROLE_output] = {STATE_io, .type = TYPE_other_call},
    [ROLE_sleep] = {STATE_blocked, .type = TYPE_other_call},
    [ROLE_thread_exit] = {STATE_fork_join, TYPE_pthread, 1, "pthread_exit"},
    [ROLE_thread_create] = {STATE_fork_join, TYPE_pthread, 2, "pthread_create"},
    [ROLE_thread_join] = {STATE_fork_join, TYPE_pthread, 3, "pthread_join"},
    [ROLE_thread_detach] = {STATE_fork_join, TYPE_pthread, 4, "pthread_detach"},
    [ROLE_write_lock] = {STATE_synchronization, TYPE_pthread, 5, "pthread_rwlock_*wrlock"},
    [ROLE_read_lock] = {STATE_synchronization, TYPE_pthread, 6, "pthread_rwlock_*rdlock"},
    [ROLE_read_write_unlock] = {STATE_synchronization, TYPE_pthread, 7, "pthread_rwlock_unlock"},
    [ROLE_lock] = {STATE_synchronization, TYPE_pthread, 8, "pthread_*lock"},
    [ROLE_unlock] = {STATE_synchronization, TYPE_pthread, 9, "pthread_*unlock"},
    [ROLE_condition_signal] = {STATE_synchronization, TYPE_pthread, 10, "pthread_cond_signal"},
    [ROLE_condition_broadcast] = {STATE_synchronization, TYPE_pthread, 11, "pthread_cond_broadcast"},
    [ROLE_condition_wait] = {STATE_synchronization, TYPE_pthread, 12, "pthread_cond_*wait"},
    [ROLE_barrier] = {STATE_synchronization, TYPE_pthread, 13, "pthread_barrier_wait"},
    [ROLE_once] = {STATE_synchronization, .type = TYPE_other_call},
    [ROLE_semaphore_wait] = {STATE_synchronization, .type = TYPE_other_call},
    [ROLE_semaphore_post] = {STATE_synchronization, .type = TYPE_other_call},
    [ROLE_mpi_send] = {STATE_send, .type = TYPE_mpi_point_to_point},
    [ROLE_mpi_immediate_send] = {STATE_immediate_send, .type = TYPE_mpi_point_to_point},
    [ROLE_mpi_receive] = {STATE_receive, .type = TYPE_mpi_point_to_point},
    [ROLE_mpi_immediate_receive] = {STATE_immediate_receive, .type = TYPE_mpi_point_to_point},
    [ROLE_mpi_send_receive] = {STATE_send_receive, .type = TYPE_mpi_point_to_point},
    [ROLE_mpi_probe] = {STATE_probe, .type = TYPE_mpi_point_to_point},
    [ROLE_mpi_wait] = {STATE_wait, .type = TYPE_mpi_point_to_point},
    [ROLE_mpi_collective] = {STATE_collective, .type = TYPE_mpi_collective},
    [ROLE_mpi_other] = {STATE_others, .type = TYPE_mpi_other},
    [ROLE_mpi_one_sided] = {STATE_memory_transfer, .type = TYPE_mpi_one_sided},
    [ROLE_mpi_file] = {STATE_io, .type = TYPE_mpi_io},
    [ROLE_omp_fork] = {STATE_fork_join, .type = TYPE_other_call},
    [ROLE_omp_idle] = {STATE_idle, .type = TYPE_other_call},
    [ROLE_omp_join] = {STATE_synchronization, TYPE_omp_barrier, .value = OMP_BEGIN},
    [ROLE_omp_barrier] = {STATE_synchronization, TYPE_omp_barrier, .value = OMP_BEGIN},
    [ROLE_omp_barrier_tasks] = {STATE_synchronization, TYPE_omp_barrier, .value = OMP_BEGIN},
    [ROLE_omp_chunk] = {STATE_fork_join, .type = TYPE_other_call},
    [ROLE_omp_iteration_wait] = {STATE_synchronization, .type = TYPE_other_call},
    [ROLE_omp_task_create] = {STATE_fork_join, .type = TYPE_other_call},
    [ROLE_omp_task_wait] = {STATE_synchronization, TYPE_omp_taskwait, .value = OMP_BEGIN},
    [ROLE_omp_group_end] = {STATE_synchronization, TYPE_omp_taskwait, .value = OMP_BEGIN},
};

const char *extrae_fixed_values(enum extrae_type type) {
  switch (type) {
  case TYPE_application:
  case TYPE_omp_barrier:
  case TYPE_omp_taskwait:
  case TYPE_omp_masked:
    return "0 End\n1 Begin\n";
  case TYPE_omp_parallel:
    return "0 End\n3 Region\n";
  case TYPE_omp_worksharing:
    return "0 End\n4 Loop\n5 Sections\n6 Single\n";
  case TYPE_omp_named_lock:
  case TYPE_omp_unnamed_lock:
    return "0 Unlocked\n3 Lock\n5 Unlock\n6 Locked\n";
  default:
    return NULL;
  }
}

// The locks of ordered regions and reductions have no name in the program.
static struct extrae_call describe_openmp_lock(const struct trace_call *call) {
  bool is_named = strstr(call->name, "_lock") || strstr(call->name, "_critical");
  return (struct extrae_call){STATE_synchronization, is_named ? TYPE_omp_named_lock : TYPE_omp_unnamed_lock,
                              call->role == ROLE_lock ? OMP_LOCK_REQUESTED : OMP_LOCK_RELEASING, call->name};
}

char *extrae_mpi_name(int64_t value) {
  for (size_t i = 0; i < G_N_ELEMENTS(mpi_families); i++)
    for (const struct numbered *known = mpi_families[i].calls; known->name; known++)
      if (known->value == value)
        return g_strconcat(MPI_PREFIX, known->name, NULL);
  return NULL;
}

struct extrae_call extrae_describe_call(const struct trace_call *call) {
  bool is_lock = call->role == ROLE_lock || call->role == ROLE_unlock;
  if (is_lock && g_str_has_prefix(call->name, "omp_"))
    return describe_openmp_lock(call);
  if (is_lock && g_str_has_suffix(call->name, "lockfile"))
    return (struct extrae_call){STATE_synchronization, TYPE_other_call, .label = call->name};
  struct extrae_call described = by_role[call->role];
  if (!described.type)
    described = (struct extrae_call){STATE_running, .type = TYPE_other_call};
  if (!described.label)
    described.label = call->name;
  // An imported state is a call that has the state's name.
  for (const struct extrae_state_description *state = extrae_states; state->label; state++)
    if (g_str_equal(state->label, call->name))
      return (struct extrae_call){state->number, TYPE_other_call, .label = call->name};
  if (!g_str_has_prefix(call->name, MPI_PREFIX))
    return described;
  for (size_t i = 0; i < G_N_ELEMENTS(mpi_families); i++)
    for (const struct numbered *known = mpi_families[i].calls; known->name; known++)
      if (strcmp(known->name, call->name + strlen(MPI_PREFIX)) == 0)
        return (struct extrae_call){described.state, mpi_families[i].type, known->value, call->name};
  return described;
}
