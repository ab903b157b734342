// The table of communicators, and how they are named. No message is exchanged for it: each member derives
// the id from the parent's id, the number of earlier births, and the members.
#include "runtime/hooks/mpi/communicator.h"

#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { WORLD_ID = 1, ID_BITS = 48 }; // an id is exact as a number in JSON

// Counts the births that only their own members know of, for each combination of members and tag.
struct namesakes {
  uint64_t key;
  uint64_t births;
  struct namesakes *next;
};

// Both groups of an intercommunicator, in an order that all members agree on.
struct members {
  int64_t *ranks;
  int count;
  int second_group;
};

static struct handles communicators;
static struct communicator unknown;
static struct communicator *world = &unknown;

static bool is_counted(const struct communicator *communicator) {
  return communicator != world && communicator != &unknown;
}

struct communicator *communicator_acquire(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD)
    return world;
  library_lock();
  struct communicator *communicator = handles_find(&communicators, comm);
  if (communicator)
    atomic_fetch_add_explicit(&communicator->references, 1, memory_order_relaxed);
  library_unlock();
  return communicator ? communicator : &unknown;
}

struct communicator *communicator_share(struct communicator *communicator) {
  if (is_counted(communicator))
    atomic_fetch_add_explicit(&communicator->references, 1, memory_order_relaxed);
  return communicator;
}

void communicator_release(struct communicator *communicator) {
  if (!is_counted(communicator) || atomic_fetch_sub(&communicator->references, 1) > 1)
    return;
  for (struct namesakes *first; (first = communicator->namesakes);) {
    communicator->namesakes = first->next;
    free(first);
  }
  free(communicator->peers);
  free(communicator);
}

int communicator_world_rank(const struct communicator *communicator, int peer) {
  return peer >= 0 && peer < communicator->peer_count ? communicator->peers[peer] : PEER_UNKNOWN;
}

static uint64_t combine(uint64_t first, uint64_t second) {
  uint64_t hash = XXH3_64bits((uint64_t[]){first, second}, 2 * sizeof(uint64_t));
  return hash >> (64 - ID_BITS) | 1ULL << (ID_BITS - 1);
}

uint64_t communicator_next_birth(struct communicator *parent) {
  return parent->id ? combine(parent->id, parent->births++) : 0;
}

static uint64_t next_namesake(struct communicator *parent, uint64_t key) {
  library_lock();
  struct namesakes *namesakes = parent->namesakes;
  while (namesakes && namesakes->key != key)
    namesakes = namesakes->next;
  if (!namesakes) {
    namesakes = library_allocate(sizeof *namesakes);
    *namesakes = (struct namesakes){.key = key, .next = parent->namesakes};
    parent->namesakes = namesakes;
  }
  uint64_t births = namesakes->births++;
  library_unlock();
  return combine(combine(parent->id, key), births);
}

int *communicator_translate(MPI_Group group, int *count) {
  PMPI_Group_size(group, count);
  int *own = library_allocate((*count + 1) * sizeof *own);
  int *ranks = library_allocate((*count + 1) * sizeof *ranks);
  for (int i = 0; i < *count; i++)
    own[i] = i;
  PMPI_Group_translate_ranks(group, *count, own, library.world, ranks);
  for (int i = 0; i < *count; i++)
    if (ranks[i] == MPI_UNDEFINED)
      ranks[i] = PEER_UNKNOWN;
  free(own);
  return ranks;
}

static int *world_ranks(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group *), int *count) {
  MPI_Group group;
  get_group(comm, &group);
  int *ranks = communicator_translate(group, count);
  PMPI_Group_free(&group);
  return ranks;
}

static void append_members(struct members *members, const int *ranks, int count) {
  members->second_group = members->count;
  for (int i = 0; i < count; i++)
    members->ranks[members->count++] = ranks[i];
}

// Fills in all but the id.
static struct communicator *describe(MPI_Comm comm, struct members *members) {
  struct communicator *communicator = library_allocate(sizeof *communicator);
  int is_inter;
  PMPI_Comm_test_inter(comm, &is_inter);
  PMPI_Comm_rank(comm, &communicator->rank);
  communicator->is_inter = is_inter;
  communicator->references = 1;
  communicator->peers =
      world_ranks(comm, is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group, &communicator->peer_count);
  int *local = world_ranks(comm, PMPI_Comm_group, &communicator->size);

  size_t most = (size_t)communicator->size + communicator->peer_count;
  *members = (struct members){.ranks = library_allocate(most * sizeof *members->ranks)};
  bool remote_first = is_inter && communicator->peers[0] < local[0];
  if (remote_first)
    append_members(members, communicator->peers, communicator->peer_count);
  append_members(members, local, communicator->size);
  if (is_inter && !remote_first)
    append_members(members, communicator->peers, communicator->peer_count);
  free(local);
  return communicator;
}

static uint64_t hash_members(const struct members *members) {
  return combine(XXH3_64bits(members->ranks, members->count * sizeof *members->ranks), members->second_group);
}

static void log_members(struct hook *hook, uint64_t id, const struct members *members) {
  for (int first = 0; first < members->count; first += LOG_MAX_LIST) {
    int count = members->count - first < LOG_MAX_LIST ? members->count - first : LOG_MAX_LIST;
    struct event_mpi_communicator event = {.communicator = id,
                                           .size = members->count,
                                           .first = first,
                                           .members = {members->ranks + first, count},
                                           .second_group = members->second_group};
    hook_detail(hook, EVENT_mpi_communicator, &event);
    if (event.communicator != id || event.size != (uint64_t)members->count) {
      char expected[64];
      char actual[64];
      snprintf(expected, sizeof expected, "a communicator of %d ranks", (int)event.size);
      snprintf(actual, sizeof actual, "another one of %d ranks", members->count);
      hook_diverge(hook, expected, actual,
                   "the ranks are placed on hosts in another way, or one of them has diverged");
    }
  }
}

static void add(struct hook *hook, MPI_Comm comm, struct communicator *communicator,
                struct members *members) {
  communicator_remove(comm);
  library_lock();
  handles_add(&communicators, &communicator->entry, comm);
  library_unlock();
  log_members(hook, communicator->id, members);
  free(members->ranks);
}

void communicator_add_predefined(struct hook *hook) {
  struct members members;
  world = describe(MPI_COMM_WORLD, &members);
  world->id = WORLD_ID;
  add(hook, MPI_COMM_WORLD, world, &members);
  struct communicator *self = describe(MPI_COMM_SELF, &members);
  self->id = hash_members(&members);
  add(hook, MPI_COMM_SELF, self, &members);
}

void communicator_add_child(struct hook *hook, MPI_Comm parent, MPI_Comm comm, MPI_Comm model) {
  struct communicator *ancestor = communicator_acquire(parent);
  uint64_t birth = communicator_next_birth(ancestor);
  communicator_release(ancestor);
  if (!birth || comm == MPI_COMM_NULL)
    return;
  struct members members;
  struct communicator *communicator = describe(model, &members);
  communicator->id = combine(birth, hash_members(&members));
  add(hook, comm, communicator, &members);
}

void communicator_add_tagged(struct hook *hook, MPI_Comm parent, MPI_Comm comm, int tag) {
  struct communicator *ancestor = communicator_acquire(parent);
  if (ancestor->id && comm != MPI_COMM_NULL) {
    struct members members;
    struct communicator *communicator = describe(comm, &members);
    // Threads may race for the numbers of namesakes.
    const struct event_mpi_communicator *recorded =
        library.multiple && hook_replaying() ? library_peek(hook, EVENT_mpi_communicator) : NULL;
    communicator->id =
        recorded ? recorded->communicator : next_namesake(ancestor, combine(hash_members(&members), tag));
    add(hook, comm, communicator, &members);
  }
  communicator_release(ancestor);
}

void communicator_remove(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF)
    return;
  library_lock();
  struct communicator *communicator = handles_find(&communicators, comm);
  if (communicator)
    handles_remove(&communicators, &communicator->entry);
  library_unlock();
  if (communicator)
    communicator_release(communicator);
}
