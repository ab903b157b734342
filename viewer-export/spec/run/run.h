// A trace, seen in the terms of a spec file: its named events, their peers, and its topology.
#ifndef PARTRACE_SPEC_RUN_RUN_H
#define PARTRACE_SPEC_RUN_RUN_H

#include "viewer-export/findings/findings.h"
#include "viewer-export/spec/specification.h"
#include "viewer-export/spec/topology/topology.h"

// In place of a rank or a position: there is no peer, as with MPI_PROC_NULL; nothing tells who it is; or it
// is not in the topology.
enum { PARTY_NOBODY = -1, PARTY_UNKNOWN = -2, PARTY_OUTSIDER = -3 };

struct party {
  int32_t rank;
  int32_t thread; // -1 if it is not known
};

// One side of what an event sent or received.
struct contact {
  struct party party;
  bool is_chosen_by_run; // as by a wildcard, so it is known only on arrival
  uint64_t arrival;
};

struct occurrence {
  const struct model_thread *thread;
  const struct trace_site *site;
  uint64_t index; // of its event; a counter has none
  uint64_t begin;
  uint64_t end;
  struct contact to;
  struct contact from;
  guint event;  // among the named ones
  bool is_call; // a wrapped one
  bool is_function;
  bool is_exchange; // it can send and receive, like MPI_Sendrecv
  bool is_unfinished;
  bool has_index;
  // Of a declared send or receive that is not made of messages.
  bool needs_pair;
  const struct occurrence *pair;
  const char *channel;
  uint64_t moment; // when it takes effect
  int64_t tag;     // these two are -1 if unknown
  int64_t bytes;
};

struct run {
  const struct specification *specification;
  const struct trace *trace;
  struct model *model; // of the whole trace
  struct tables *tables;
  bool is_over_threads;
  GArray *occurrences;      // of struct occurrence, by their beginnings
  uint64_t *counts;         // of each named event
  GArray *population;       // of struct member
  struct mpi_topology *mpi; // may be null
  struct topology *topology;
  const char *inlined; // one of the functions whose calls were inferred; null if there is none
  // Private.
  GHashTable *sites;
  GStringChunk *texts;
};

// Null on failure. The specification must last.
struct run *run_open(const struct specification *specification, const struct trace *trace, GError **error);
// Only for run_collect and run_query: it has no occurrences and no topology.
struct run *run_open_bare(const struct specification *specification, const struct trace *trace,
                          GError **error);
void run_close(struct run *run);

bool run_query(const struct run *run, const char *query, const struct spec_node *author, row_taker *take,
               void *context, GError **error);
// These read a row's rank and thread, or its file and line, from two columns. The thread may be null.
const struct model_thread *run_read_thread(const struct run *run, sqlite3_stmt *row, int column);
const struct trace_site *run_read_site(const struct run *run, sqlite3_stmt *row, int column);

// Adds the inlined functions that events name to the table `calls`, as far as their wrapped calls show them.
bool run_add_inlined(struct run *run, GError **error);
// Appends the event's occurrences, unsorted.
bool run_collect(const struct run *run, const struct named_event *event, guint number, GArray *occurrences,
                 GError **error);
void occurrences_sort(GArray *occurrences);
// Finds the peers that an event's own row does not tell, and adds declared messages to the table `messages`.
bool run_find_peers(struct run *run, GError **error);
bool run_pair_declared(struct run *run, GError **error);

static inline struct occurrence *run_occurrence(const struct run *run, guint index) {
  return &g_array_index(run->occurrences, struct occurrence, index);
}

static inline struct party party_of(const struct model_thread *thread) {
  return (struct party){(int32_t)thread->rank, (int32_t)thread->recorded->number};
}

static inline struct party member_party(const struct member *member) {
  return (struct party){(int32_t)member->rank, (int32_t)member->thread};
}

// Where it sent to if it is a send, and so on.
const struct contact *occurrence_contact(const struct occurrence *occurrence, enum direction direction);
// Its position in the topology, or one of PARTY_*.
int run_position(const struct run *run, struct party party);
// Like "rank 2" or "thread 3". The caller frees it.
char *run_name(const struct run *run, struct party party);
// For a finding.
struct finding_event occurrence_event(const struct occurrence *occurrence, uint64_t time);
// False if the process did more than its log tells.
bool run_is_whole(const struct trace_process *process);
// The name of a function among the watched occurrences that stopped being timed, or null. Null watches all.
const char *run_find_untimed(const struct run *run, const GArray *occurrences, const bool *watches);

// The largest Cartesian or graph communicator, and of those the first; null if there is none.
struct mpi_topology *mpi_topology_read(const struct trace *trace, GError **error);
void mpi_topology_free(struct mpi_topology *mpi);

#endif
