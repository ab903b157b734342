// The collective calls that move no data of the program's: barriers, and those that make communicators.
#include "runtime/hooks/mpi/audit/rules.h"

#include <stdio.h>

struct terms {
  char text[128];
  size_t size;
};

void meetings_log(struct audit *audit, struct event_mpi_meeting meeting) {
  if (!audit->communicator || !audit->communicator->id)
    return;
  if (audit->rule->arguments[audit->rule->argument_count - 1] == NEW + OBJECT_REQUEST)
    requests_name(audit);
  meeting.scope = meeting.scope ? meeting.scope : audit->communicator->id;
  audit->meeting_scope = meeting.scope;
  meeting.request = audit->request_name;
  audit_remark(audit, EVENT_mpi_meeting, &meeting);
}

void meetings_plain(struct audit *audit) {
  meetings_log(audit, (struct event_mpi_meeting){.root = PEER_NONE});
}

static bool can_check(const struct audit *audit) { return !audit->has_error && audit->communicator->id; }

// What does not fit is left out.
static void add_term(struct terms *terms, const char *lead, int value) {
  size_t room = sizeof terms->text - terms->size;
  size_t size = (size_t)snprintf(terms->text + terms->size, room, "%s%d", lead, value);
  terms->size += size < room ? size : 0;
}

static void log_terms(struct audit *audit, const struct terms *terms) {
  meetings_log(audit, (struct event_mpi_meeting){.root = PEER_NONE, .terms = {terms->text, terms->size}});
}

void meetings_split(struct audit *audit) {
  int value = ARGUMENT(int, 1);
  bool has_color = audit->call->call == CALL_MPI_Comm_split;
  if (can_check(audit) && value != MPI_UNDEFINED &&
      (value < 0 || (!has_color && value > OMPI_COMM_TYPE_CLUSTER)))
    INVALID("argument 2, the %s, is %d", has_color ? "color" : "type of split", value);
  meetings_plain(audit);
}

void meetings_create(struct audit *audit) {
  groups_check_subset(audit);
  meetings_plain(audit);
}

void meetings_cart(struct audit *audit) {
  struct terms terms = {0};
  int64_t nodes = 1;
  for (int i = 0; can_check(audit) && i < ARGUMENT(int, 1); i++) {
    int size = ARGUMENT(const int *, 2)[i];
    if (size < 1)
      INVALID("dimension %d has the size %d", i, size);
    else if ((nodes *= size) > audit->communicator->size)
      INVALID("the grid has more nodes than the communicator's %d ranks", audit->communicator->size);
    add_term(&terms, i ? " by " : "a grid of ", size);
  }
  for (int i = 0; can_check(audit) && i < ARGUMENT(int, 1); i++)
    add_term(&terms, i ? "," : " with the periods ", ARGUMENT(const int *, 3)[i] != 0);
  log_terms(audit, &terms);
}

void meetings_cart_sub(struct audit *audit) {
  struct terms terms = {0};
  int count = 0;
  if (can_check(audit))
    PMPI_Cartdim_get(audit->comm, &count);
  for (int i = 0; i < count && arguments_check_array(audit, 1, count); i++)
    add_term(&terms, i ? "," : "the remaining dimensions ", ARGUMENT(const int *, 1)[i] != 0);
  log_terms(audit, &terms);
}

static void check_ranks(struct audit *audit, int index, int64_t count, int size) {
  if (!can_check(audit) || !arguments_check_array(audit, index, count))
    return;
  for (int64_t i = 0; i < count && !audit->has_error; i++)
    arguments_check_rank(audit, index, ARGUMENT(const int *, index)[i], size);
}

void meetings_graph(struct audit *audit) {
  struct terms terms = {0};
  int nodes = ARGUMENT(int, 1);
  if (can_check(audit) && nodes > audit->communicator->size)
    INVALID("the graph has %d nodes, but the communicator has %d ranks", nodes, audit->communicator->size);
  int edges = can_check(audit) && nodes ? ARGUMENT(const int *, 2)[nodes - 1] : 0;
  check_ranks(audit, 3, edges, nodes);
  add_term(&terms, "a graph with nodes: ", nodes);
  add_term(&terms, ", edges: ", edges);
  log_terms(audit, &terms);
}

void meetings_dist_graph(struct audit *audit) {
  int size = audit->communicator->size;
  check_ranks(audit, 2, ARGUMENT(int, 1), size);
  if (audit->call->call == CALL_MPI_Dist_graph_create_adjacent) {
    check_ranks(audit, 5, ARGUMENT(int, 4), size);
  } else {
    int64_t edges = 0;
    for (int i = 0; can_check(audit) && i < ARGUMENT(int, 1); i++)
      edges += ARGUMENT(const int *, 3)[i];
    check_ranks(audit, 4, edges, size);
  }
  meetings_plain(audit);
}

// The other arguments matter only at the leader.
static void check_bridge(struct audit *audit) {
  if (!arguments_check_handle(audit, 2, ARGUMENT(MPI_Comm, 2), OBJECT_COMM))
    return;
  struct communicator *bridge = communicator_acquire(ARGUMENT(MPI_Comm, 2));
  if (bridge->id)
    arguments_check_rank(audit, 3, ARGUMENT(int, 3), bridge->peer_count);
  communicator_release(bridge);
  if (ARGUMENT(int, 4) < 0)
    INVALID("argument 5, the tag, is %d", ARGUMENT(int, 4));
}

void meetings_intercomm(struct audit *audit) {
  int leader = ARGUMENT(int, 1);
  if (can_check(audit) && arguments_check_rank(audit, 1, leader, audit->communicator->size) &&
      leader == audit->communicator->rank)
    check_bridge(audit);
  meetings_log(audit,
               (struct event_mpi_meeting){.root = communicator_world_rank(audit->communicator, leader)});
}
