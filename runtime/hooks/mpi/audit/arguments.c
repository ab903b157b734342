// Checks each argument by its kind.
#include "runtime/hooks/mpi/audit/rules.h"
#include "runtime/hooks/mpi/window.h"

#include <inttypes.h>
#include <limits.h>

static int largest_tag = INT_MAX;

void arguments_start(void) {
  int *bound = NULL;
  int is_known = false;
  PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&bound, &is_known);
  if (is_known)
    largest_tag = *bound;
  registry_add_predefined(MPI_COMM_WORLD, OBJECT_COMM, "MPI_COMM_WORLD");
  registry_add_predefined(MPI_COMM_SELF, OBJECT_COMM, "MPI_COMM_SELF");
  registry_add_predefined(MPI_GROUP_EMPTY, OBJECT_GROUP, "MPI_GROUP_EMPTY");
  registry_add_predefined(MPI_INFO_ENV, OBJECT_INFO, "MPI_INFO_ENV");
}

bool arguments_check_handle(struct audit *audit, int index, const void *handle, enum object_kind kind) {
  const struct object_description *wanted = &object_descriptions[kind];
  if (handle == wanted->null)
    return INVALID("argument %d, the %s, is %s", index + 1, wanted->noun, wanted->null_name);
  if ((uintptr_t)handle < LIBRARY_LOWEST_ADDRESS)
    return INVALID("argument %d, the %s, is %d, which is no handle", index + 1, wanted->noun,
                   (int)(uintptr_t)handle);
  const struct object *object = registry_find(handle);
  if (object && !object->references)
    return audit_report(audit,
                        (struct misuse){"invalid-argument", true, "it is freed", .origin = object->origin},
                        "argument %d, the %s, has been freed", index + 1, wanted->noun);
  if (object && object->kind != kind)
    return INVALID("argument %d is no %s, but a handle of another kind", index + 1, wanted->noun);
  return true;
}

bool arguments_check_count(struct audit *audit, int index, int64_t count) {
  return count >= 0 || INVALID("argument %d has the negative count or size %" PRId64, index + 1, count);
}

bool arguments_check_array(struct audit *audit, int index, int64_t length) {
  return length <= 0 || ARGUMENT(void *, index) || INVALID("argument %d is a null pointer", index + 1);
}

bool arguments_check_items(struct audit *audit, int index, int64_t length, size_t item_size) {
  int64_t room = length > 1 ? variables_room(audit, index) : -1;
  if (room >= 0 && room < length * (int64_t)item_size)
    return INVALID("argument %d should have %" PRId64 " items, but has room for %zu", index + 1, length,
                   (size_t)room / item_size);
  return arguments_check_array(audit, index, length);
}

bool arguments_check_rank(struct audit *audit, int index, int rank, int size) {
  return (rank >= 0 && rank < size) ||
         INVALID("argument %d has the rank %d, outside a group of %d", index + 1, rank, size);
}

static int array_length(const struct audit *audit, int index) {
  while (audit->rule->arguments[index] != COUNT)
    index--;
  return ARGUMENT(int, index);
}

static bool check_counts(struct audit *audit, int index) {
  int length = array_length(audit, index);
  bool is_valid = arguments_check_items(audit, index, length, sizeof(int));
  for (int i = 0; is_valid && i < length; i++)
    is_valid = arguments_check_count(audit, index, ARGUMENT(const int *, index)[i]);
  return is_valid;
}

static bool check_requests(struct audit *audit, int index, int length) {
  static _Atomic uint64_t last_array;
  uint64_t array = length > 1 ? ++last_array : 0;
  if (!arguments_check_items(audit, index, length, sizeof(MPI_Request)))
    return false;
  for (int i = 0; i < length; i++) {
    MPI_Request handle = ARGUMENT(MPI_Request *, index)[i];
    if (handle == MPI_REQUEST_NULL)
      continue;
    struct object *request = array ? registry_find(handle) : NULL;
    if (!request || !request->references || request->kind != OBJECT_REQUEST) {
      if (!arguments_check_handle(audit, index, handle, OBJECT_REQUEST))
        return false;
    } else if (request->request.listed_at == array && request->request.is_active) {
      return INVALID("argument %d has one request twice", index + 1);
    } else {
      request->request.listed_at = array;
    }
  }
  return true;
}

static bool check_peer(struct audit *audit, int index, enum argument kind) {
  const struct communicator *communicator = audit->communicator;
  int rank = ARGUMENT(int, index);
  if (!communicator || !communicator->id || (rank >= 0 && rank < communicator->peer_count))
    return true;
  if (kind == ROOT ? communicator->is_inter && (rank == MPI_ROOT || rank == MPI_PROC_NULL)
                   : rank == MPI_PROC_NULL || (kind == SOURCE && rank == MPI_ANY_SOURCE))
    return true;
  static const char *const nouns[] = {
      [DESTINATION] = "destination", [SOURCE] = "source", [TARGET] = "target", [ROOT] = "root"};
  return INVALID("argument %d, the %s, is %d, but the %s has ranks 0 to %d", index + 1, nouns[kind], rank,
                 kind == TARGET ? "window" : "communicator", communicator->peer_count - 1);
}

static bool check_tag(struct audit *audit, int index, enum argument kind) {
  int tag = ARGUMENT(int, index);
  return (tag >= 0 && tag <= largest_tag) || (kind == RECEIVE_TAG && tag == MPI_ANY_TAG) ||
         INVALID("argument %d, the tag, is %d%s, outside 0 to %d", index + 1, tag,
                 tag == MPI_ANY_TAG ? " (MPI_ANY_TAG)" : "", largest_tag);
}

static bool check_topology(struct audit *audit, int index, enum argument kind) {
  static const struct {
    int topology;
    const char *name;
  } wanted[] = {[CART] = {MPI_CART, "Cartesian "},
                [GRAPH] = {MPI_GRAPH, "graph "},
                [DIST_GRAPH] = {MPI_DIST_GRAPH, "distributed graph "},
                [TOPOLOGY] = {0, ""}};
  int topology = MPI_UNDEFINED;
  PMPI_Topo_test(audit->comm, &topology);
  return (kind == TOPOLOGY ? topology != MPI_UNDEFINED : topology == wanted[kind].topology) ||
         INVALID("argument %d, the communicator, has no %stopology", index + 1, wanted[kind].name);
}

static void use_communicator(struct audit *audit, MPI_Comm comm) {
  if (audit->communicator)
    communicator_release(audit->communicator);
  audit->comm = comm;
  audit->communicator = communicator_acquire(comm);
}

static bool check_communicator(struct audit *audit, int index, enum argument kind) {
  MPI_Comm comm = ARGUMENT(MPI_Comm, index);
  if (comm != MPI_COMM_WORLD && !arguments_check_handle(audit, index, comm, OBJECT_COMM))
    return false;
  use_communicator(audit, comm);
  if (kind == COMM || !audit->communicator->id)
    return true;
  if (audit->communicator->is_inter != (kind == INTERCOMM))
    return INVALID("argument %d must be an %scommunicator", index + 1, kind == INTERCOMM ? "inter" : "intra");
  return kind < CART || check_topology(audit, index, kind);
}

static void use_window(struct audit *audit, MPI_Win handle) {
  audit->window = handle;
  const struct window *window = window_find(handle, 0);
  if (window) {
    audit->communicator = communicator_share(window->communicator);
    audit->hook->object = (void *)window->id;
  }
}

static bool check_freed(struct audit *audit, int index, enum object_kind kind) {
  if (!arguments_check_array(audit, index, 1))
    return false;
  const void *handle = *ARGUMENT(const void **, index);
  if (!arguments_check_handle(audit, index, handle, kind))
    return false;
  audit->freed = registry_find(handle);
  if (kind == OBJECT_WINDOW)
    use_window(audit, (MPI_Win)handle);
  // Calls that make a group may give the empty one.
  return !audit->freed || !audit->freed->name || handle == MPI_GROUP_EMPTY ||
         INVALID("%s is predefined, and cannot be freed", audit->freed->name);
}

// With MPI_PROC_NULL, no buffer is used.
static bool check_buffer(struct audit *audit, int index, enum argument kind) {
  int peer = index + 3;
  while (peer < audit->rule->argument_count && audit->rule->arguments[peer] != TARGET &&
         audit->rule->arguments[peer] != (kind == READ ? DESTINATION : SOURCE))
    peer++;
  return (peer < audit->rule->argument_count && ARGUMENT(int, peer) == MPI_PROC_NULL) ||
         buffers_check(audit, buffers_at(audit, index, kind == WRITTEN));
}

static bool check(struct audit *audit, int index, enum argument kind) {
  const void *handle = ARGUMENT(const void *, index);
  switch (kind) {
  case ANY:
  case EVEN:
  case VARIED:
  case TYPED:
    return true;
  case COUNT:
    return arguments_check_count(audit, index, ARGUMENT(int, index));
  case SIZE:
    return arguments_check_count(audit, index, ARGUMENT(int64_t, index));
  case ARRAY:
    return arguments_check_array(audit, index, array_length(audit, index));
  case COUNTS:
    return check_counts(audit, index);
  case READ:
  case WRITTEN:
    return check_buffer(audit, index, kind);
  case DESTINATION ... ROOT:
    return check_peer(audit, index, kind);
  case TAG:
  case RECEIVE_TAG:
    return check_tag(audit, index, kind);
  case COMM ... TOPOLOGY:
    return check_communicator(audit, index, kind);
  case TYPE:
    return types_check(audit, index, (MPI_Datatype)handle);
  case ANY_TYPE:
    return arguments_check_handle(audit, index, handle, OBJECT_TYPE);
  case GROUP:
    return arguments_check_handle(audit, index, handle, OBJECT_GROUP);
  case OP:
    return arguments_check_handle(audit, index, handle, OBJECT_OP);
  case WINDOW:
    use_window(audit, (MPI_Win)handle);
    return arguments_check_handle(audit, index, handle, OBJECT_WINDOW);
  case INFO:
  case HINTS:
    return (kind == HINTS && handle == MPI_INFO_NULL) ||
           arguments_check_handle(audit, index, handle, OBJECT_INFO);
  case FILE_HANDLE:
    return arguments_check_handle(audit, index, handle, OBJECT_FILE);
  case REQUEST:
  case REQUESTS:
    return check_requests(audit, index, kind == REQUEST ? 1 : array_length(audit, index));
  default:
    return kind >= FREED ? check_freed(audit, index, kind - FREED) : arguments_check_array(audit, index, 1);
  }
}

// A wrong collective call still counts as one, so its communicator is looked up in any case.
static void find_communicator(struct audit *audit) {
  for (int i = 0; i < audit->rule->argument_count && !audit->communicator; i++)
    if (audit->rule->arguments[i] >= COMM && audit->rule->arguments[i] <= TOPOLOGY)
      use_communicator(audit, ARGUMENT(MPI_Comm, i));
}

void arguments_check(struct audit *audit) {
  for (int i = audit->rule->argument_count; i-- > 0;) {
    if (!check(audit, i, audit->rule->arguments[i])) {
      find_communicator(audit);
      return;
    }
  }
}
