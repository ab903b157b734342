// Checks the buffers of collective operations, and lists what each rank sends to and expects from each peer.
// An argument that MPI ignores on a rank may be garbage there, so it is not looked at.
#include "runtime/hooks/mpi/audit/rules.h"
#include "runtime/log/definitions.h"
#include "runtime/log/mpi_values.h"

#include <stdlib.h>

enum { MAX_LISTED_PEERS = 256, MAX_COMPARED_BLOCKS = 16 };

// What goes one way.
struct shares {
  int64_t *items; // triples; `one` until there are several
  size_t count;
  int64_t one[SHARE_ITEMS];
  struct buffer first; // the first block that is not empty, or all of them if they are even
};

struct exchange {
  struct audit *audit;
  struct event_mpi_meeting meeting;
  struct shares out;
  struct shares in;
  int sides[2]; // the places of the buffers among the arguments
  int peers;
  bool is_root;
  bool is_leaf; // it exchanges data with the root, which it may be itself
};

// False if there is nothing more to check.
static bool begin(struct exchange *exchange, struct audit *audit) {
  *exchange = (struct exchange){audit, .meeting.root = PEER_NONE};
  const struct communicator *communicator = audit->communicator;
  if (audit->has_error || !communicator->id)
    return false;
  exchange->sides[1] = audit->rule->arguments[0] == EVEN ? 3 : 4;
  exchange->peers = communicator->peer_count;
  int place = audit_find(audit, ROOT, 0);
  if (place < 0)
    return true;
  int root = ARGUMENT(int, place);
  exchange->is_root = root == (communicator->is_inter ? MPI_ROOT : communicator->rank);
  exchange->is_leaf = root >= 0;
  int own = 0;
  if (root == MPI_ROOT)
    PMPI_Comm_rank(MPI_COMM_WORLD, &own);
  exchange->meeting.root = root == MPI_ROOT ? own : communicator_world_rank(communicator, root);
  return true;
}

static void finish(struct exchange *exchange) {
  struct audit *audit = exchange->audit;
  if (!audit->has_error && exchange->out.first.index != exchange->in.first.index)
    buffers_check_apart(audit, exchange->out.first, exchange->in.first);
  size_t sent = audit->has_error ? 0 : exchange->out.count;
  size_t count = audit->has_error ? 0 : sent + exchange->in.count;
  int64_t few[2 * SHARE_ITEMS];
  int64_t *shares = count * sizeof *few > sizeof few ? library_allocate(count * sizeof *few) : few;
  for (size_t i = 0; i < count; i++)
    shares[i] = i < sent ? exchange->out.items[i] : exchange->in.items[i - sent];
  struct event_mpi_meeting meeting = exchange->meeting;
  meeting.shares = (struct list){shares, count};
  meeting.sent_count = sent;
  meetings_log(audit, meeting);
  if (shares != few)
    free(shares);
  if (exchange->out.items != exchange->out.one)
    free(exchange->out.items);
  if (exchange->in.items != exchange->in.one)
    free(exchange->in.items);
}

static void add_share(struct shares *shares, int64_t peer, const struct object *type, int64_t count) {
  if (!type && count)
    return;
  shares->items = shares->items ? shares->items : shares->one;
  int64_t *share = &shares->items[shares->count];
  share[SHARE_PEER] = peer;
  share[SHARE_SIGNATURE] = count ? (int64_t)type->type.signature : 0;
  share[SHARE_BYTES] = count ? count * type->type.size : 0;
  shares->count += SHARE_ITEMS;
}

// False if there are too many to list.
static bool make_room(struct exchange *exchange, struct shares *shares, int count) {
  exchange->meeting.is_partial |= count > MAX_LISTED_PEERS;
  if (count > 1 && count <= MAX_LISTED_PEERS)
    shares->items = library_allocate(count * sizeof shares->one);
  return count <= MAX_LISTED_PEERS;
}

static bool is_in_place(const struct exchange *exchange, int side) {
  const struct audit *audit = exchange->audit;
  return ARGUMENT(void *, exchange->sides[side]) == MPI_IN_PLACE && !audit->communicator->is_inter;
}

// Block `place` of the buffer in argument `index`. Its type is null if that is wrong or not known.
static struct buffer block_of(struct audit *audit, int index, int place, bool is_written) {
  enum argument kind = audit->rule->arguments[index];
  int count = kind == EVEN ? ARGUMENT(int, index + 1) : ARGUMENT(const int *, index + 1)[place];
  int type_index = index + (kind == EVEN ? 2 : 3);
  struct buffer block = {index, .count = count, .is_written = is_written};
  if (kind == TYPED && !count)
    return block;
  MPI_Datatype type =
      kind == TYPED ? ARGUMENT(MPI_Datatype *, type_index)[place] : ARGUMENT(MPI_Datatype, type_index);
  if (!arguments_check_count(audit, index + 1, count) || !types_check(audit, type_index, type) ||
      !(block.type = types_find(type)))
    return block;
  if (kind == EVEN)
    block.offset = (int64_t)place * count * block.type->type.extent;
  else if (kind == TYPED && audit->rule->before == collectives_neighbours)
    block.offset = ARGUMENT(const MPI_Aint *, index + 2)[place];
  else
    block.offset = ARGUMENT(const int *, index + 2)[place] * (kind == TYPED ? 1 : block.type->type.extent);
  return block;
}

// A nonblocking call owns its counts, displacements and datatypes too. Each has at least the size of an int.
static bool check_list(struct audit *audit, int index, int count) {
  if (!arguments_check_items(audit, index, count, sizeof(int)))
    return false;
  if (loans_are_wanted() && count > 0)
    loans_add(audit, (struct buffer){index, 0, count, types_find(MPI_INT), false});
  return true;
}

// Blocks that ascend need only be compared with the one before.
static void check_apart(struct audit *audit, struct buffer last, struct buffer block, int place,
                        bool *ascends) {
  buffers_check_apart(audit, last, block);
  *ascends &= !last.count || last.offset < block.offset;
  for (int i = 0; !*ascends && place < MAX_COMPARED_BLOCKS && i < place && !audit->has_error; i++)
    buffers_check_apart(audit, block_of(audit, block.index, i, true), block);
}

// Checks a buffer of `count` blocks. `peers` are their ranks in the communicator; null stands for all in
// turn.
static void add_blocks(struct exchange *exchange, struct shares *shares, int side, int count,
                       const int *peers) {
  struct audit *audit = exchange->audit;
  int index = exchange->sides[side];
  enum argument kind = audit->rule->arguments[index];
  bool is_written = shares == &exchange->in;
  if (kind == EVEN && !peers) {
    struct buffer all = block_of(audit, index, 0, is_written);
    add_share(shares, PEER_NONE, all.type, all.count);
    all.count *= count;
    if (!audit->has_error && buffers_check(audit, all))
      shares->first = all;
    return;
  }
  for (int i = index + 1; kind != EVEN && i <= index + (kind == TYPED ? 3 : 2); i++)
    if (!check_list(audit, i, count))
      return;
  bool is_listed = make_room(exchange, shares, count);
  struct buffer last = {0};
  bool ascends = true;
  for (int i = 0; i < count && !audit->has_error; i++) {
    if (peers && peers[i] == MPI_PROC_NULL)
      continue;
    bool sends_one_block =
        !is_written && peers && strstr(call_descriptions[audit->call->call].name, "gather");
    struct buffer block = block_of(audit, index, sends_one_block ? 0 : i, is_written);
    if (is_listed)
      add_share(shares, communicator_world_rank(audit->communicator, peers ? peers[i] : i), block.type,
                block.count);
    if (audit->has_error || !block.count || !buffers_check(audit, block))
      continue;
    if (is_written)
      check_apart(audit, last, block, peers ? 0 : i, &ascends);
    shares->first = last.count ? shares->first : block;
    last = block;
  }
}

void collectives_broadcast(struct audit *audit) {
  struct exchange exchange;
  if (begin(&exchange, audit) && (exchange.is_root || exchange.is_leaf))
    add_blocks(&exchange, exchange.is_root ? &exchange.out : &exchange.in, 0, 1, NULL);
  finish(&exchange);
}

void collectives_gather(struct audit *audit) {
  struct exchange exchange;
  if (begin(&exchange, audit) && exchange.is_root)
    add_blocks(&exchange, &exchange.in, 1, exchange.peers, NULL);
  if (!audit->has_error && exchange.is_leaf && !(exchange.is_root && is_in_place(&exchange, 0)))
    add_blocks(&exchange, &exchange.out, 0, 1, NULL);
  finish(&exchange);
}

void collectives_scatter(struct audit *audit) {
  struct exchange exchange;
  if (begin(&exchange, audit) && exchange.is_root)
    add_blocks(&exchange, &exchange.out, 0, exchange.peers, NULL);
  if (!audit->has_error && exchange.is_leaf && !(exchange.is_root && is_in_place(&exchange, 1)))
    add_blocks(&exchange, &exchange.in, 1, 1, NULL);
  finish(&exchange);
}

static void agree_on_place(struct exchange *exchange) {
  if (is_in_place(exchange, 0))
    exchange->meeting.terms = text_of("MPI_IN_PLACE");
}

void collectives_gather_all(struct audit *audit) {
  struct exchange exchange;
  if (begin(&exchange, audit)) {
    agree_on_place(&exchange);
    add_blocks(&exchange, &exchange.in, 1, exchange.peers, NULL);
  }
  if (exchange.peers && !audit->has_error && is_in_place(&exchange, 0)) {
    struct buffer own = block_of(audit, exchange.sides[1], audit->communicator->rank, false);
    add_share(&exchange.out, PEER_NONE, own.type, own.count);
  } else if (exchange.peers && !audit->has_error) {
    add_blocks(&exchange, &exchange.out, 0, 1, NULL);
  }
  finish(&exchange);
}

void collectives_all_to_all(struct audit *audit) {
  struct exchange exchange;
  if (begin(&exchange, audit)) {
    agree_on_place(&exchange);
    add_blocks(&exchange, &exchange.in, 1, exchange.peers, NULL);
  }
  if (exchange.peers && !audit->has_error && !is_in_place(&exchange, 0)) {
    add_blocks(&exchange, &exchange.out, 0, exchange.peers, NULL);
  } else if (exchange.in.count && is_in_place(&exchange, 0)) {
    exchange.out.count = exchange.in.count;
    exchange.out.items = memcpy(library_allocate(exchange.in.count * sizeof(int64_t)), exchange.in.items,
                                exchange.in.count * sizeof(int64_t));
  }
  finish(&exchange);
}

// The sources, then the destinations, for the caller to free.
static int *list_neighbours(MPI_Comm comm, int own, int *sources, int *destinations) {
  int topology;
  int unused;
  PMPI_Topo_test(comm, &topology);
  if (topology == MPI_DIST_GRAPH)
    PMPI_Dist_graph_neighbors_count(comm, sources, destinations, &unused);
  else if (topology == MPI_GRAPH)
    PMPI_Graph_neighbors_count(comm, own, sources);
  else if (PMPI_Cartdim_get(comm, sources) == MPI_SUCCESS)
    *sources *= 2;
  *destinations = topology == MPI_DIST_GRAPH ? *destinations : *sources;
  int *ranks = library_allocate((*sources + *destinations + 1) * sizeof *ranks);
  if (topology == MPI_DIST_GRAPH) {
    PMPI_Dist_graph_neighbors(comm, *sources, ranks, MPI_UNWEIGHTED, *destinations, ranks + *sources,
                              MPI_UNWEIGHTED);
    return ranks;
  }
  if (topology == MPI_GRAPH)
    PMPI_Graph_neighbors(comm, own, *sources, ranks);
  for (int i = 0; topology == MPI_CART && i < *sources; i += 2)
    PMPI_Cart_shift(comm, i / 2, 1, &ranks[i], &ranks[i + 1]);
  memcpy(ranks + *sources, ranks, *sources * sizeof *ranks);
  return ranks;
}

void collectives_neighbours(struct audit *audit) {
  struct exchange exchange;
  if (begin(&exchange, audit)) {
    int sources = 0;
    int destinations = 0;
    int *ranks = list_neighbours(audit->comm, audit->communicator->rank, &sources, &destinations);
    add_blocks(&exchange, &exchange.in, 1, sources, ranks);
    add_blocks(&exchange, &exchange.out, 0, destinations, ranks + sources);
    free(ranks);
  }
  finish(&exchange);
}

// The arguments of a reduction are its two buffers, the count, the datatype and the operation.
static bool begin_reduction(struct exchange *exchange, struct audit *audit) {
  if (!begin(exchange, audit) ||
      !types_check_operation(audit, ARGUMENT(MPI_Op, 4), ARGUMENT(MPI_Datatype, 3), false))
    return false;
  exchange->meeting.operation = types_name_operation(ARGUMENT(MPI_Op, 4));
  return true;
}

static void check_operands(struct exchange *exchange, int64_t out_count, int64_t in_count,
                           bool may_be_in_place) {
  struct audit *audit = exchange->audit;
  const struct object *type = types_find(ARGUMENT(MPI_Datatype, 3));
  bool uses_one = may_be_in_place && is_in_place(exchange, 0);
  exchange->out.first = (struct buffer){0, 0, uses_one ? 0 : out_count, type, false};
  exchange->in.first =
      (struct buffer){1, 0, uses_one && in_count < out_count ? out_count : in_count, type, true};
  if (buffers_check(audit, exchange->out.first))
    buffers_check(audit, exchange->in.first);
}

void collectives_reduce(struct audit *audit) {
  struct exchange exchange;
  if (begin_reduction(&exchange, audit)) {
    enum call_id call = audit->call->call;
    bool has_root = audit_find(audit, ROOT, 0) >= 0;
    bool sends = !has_root || exchange.is_leaf;
    bool receives = !has_root || exchange.is_root;
    bool gets_nothing = (call == CALL_MPI_Exscan || call == CALL_MPI_Iexscan) && !audit->communicator->rank;
    int count = ARGUMENT(int, 2);
    check_operands(&exchange, sends ? count : 0, receives && !gets_nothing ? count : 0, receives);
    if (call == CALL_MPI_Allreduce || call == CALL_MPI_Iallreduce)
      agree_on_place(&exchange);
    if (sends)
      add_share(&exchange.out, PEER_NONE, exchange.in.first.type, count);
    if (receives)
      add_share(&exchange.in, PEER_NONE, exchange.in.first.type, count);
  }
  finish(&exchange);
}

void collectives_reduce_scatter(struct audit *audit) {
  struct exchange exchange;
  if (begin_reduction(&exchange, audit)) {
    const struct communicator *communicator = audit->communicator;
    const struct object *type = types_find(ARGUMENT(MPI_Datatype, 3));
    const int *counts = audit->rule->arguments[2] == COUNT ? NULL : ARGUMENT(const int *, 2);
    int own = counts ? counts[communicator->rank] : ARGUMENT(int, 2);
    bool is_listed = counts && !communicator->is_inter && make_room(&exchange, &exchange.out, exchange.peers);
    int64_t total = counts ? 0 : (int64_t)own * communicator->size;
    for (int i = 0; counts && i < communicator->size && arguments_check_count(audit, 2, counts[i]); i++) {
      total += counts[i];
      if (is_listed)
        add_share(&exchange.out, communicator_world_rank(communicator, i), type, counts[i]);
    }
    if (!audit->has_error)
      check_operands(&exchange, total, own, true);
    // The groups of an intercommunicator agree only on the total.
    if (!counts || communicator->is_inter)
      add_share(&exchange.out, PEER_NONE, type, communicator->is_inter ? total : own);
    add_share(&exchange.in, PEER_NONE, type, communicator->is_inter ? total : own);
  }
  finish(&exchange);
}
