// Usage: generate-trace ranks|threads COUNT EVENTS FOLDER [HOSTS]
//
// Writes a trace of about EVENTS events that looks like a recording. In each step of 100 us, everyone
// computes for an uneven time. Ranks then exchange halos in a ring, and reduce in every fourth step. Threads
// instead take one of 16 locks and meet at a barrier. The ranks are dealt to HOSTS hosts, whose clocks agree.
#include "runtime/abi.h"
#include "runtime/log/format.h"
#include "viewer-export/trace/composer.h"

#include <stdio.h>

enum { STEP = 100000, START = 1000000, KERNELS = 4, HALO_BYTES = 4096, LATENCY = 900, WORLD = 1, LOCKS = 16 };
enum { MEETING = 97000, REDUCE_EVERY = 4, EVENTS_IN_RANK_STEP = 31, EVENTS_IN_THREAD_STEP = 17 };

#define PLACES(X) X(main, 80) X(worker, 60) X(step, 40) X(compute, 20) X(relax, 10) X(smooth, 15)
#define CALLS(X)                                                                                             \
  X(MPI_Init, mpi_other, main, 81)                                                                           \
  X(MPI_Irecv, mpi_immediate_receive, step, 43)                                                              \
  X(MPI_Isend, mpi_immediate_send, step, 45)                                                                 \
  X(MPI_Waitall, mpi_wait, step, 47)                                                                         \
  X(MPI_Allreduce, mpi_collective, step, 49)                                                                 \
  X(MPI_Finalize, mpi_other, main, 88)                                                                       \
  X(pthread_mutex_lock, lock, step, 52)                                                                      \
  X(pthread_mutex_unlock, unlock, step, 54)                                                                  \
  X(pthread_barrier_wait, barrier, step, 55)                                                                 \
  X(pthread_create, thread_create, main, 83)                                                                 \
  X(pthread_join, thread_join, main, 86)

struct callee {
  uint64_t call;
  uint64_t site;
};

#define DECLARE_PLACE(name, line) uint64_t name;
#define DECLARE_CALL(name, role, caller, line) struct callee name;
static struct {
  PLACES(DECLARE_PLACE) CALLS(DECLARE_CALL)
} known;

static struct composer *log_of_rank;
static uint64_t count, steps, now, tick;
static int64_t thread;

#define ADD(name, ...) COMPOSE(log_of_rank, thread, now, name, __VA_ARGS__)

static uint64_t noise(uint64_t who, uint64_t step, uint64_t limit) {
  uint64_t mixed = (who << 32 ^ step) * 0x9e3779b97f4a7c15U;
  return ((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U >> 32) % limit;
}

static uint64_t start_of(uint64_t step) { return START + count * 100 + step * STEP; }
static uint64_t computed_at(uint64_t who, uint64_t step) {
  return start_of(step) + 40000 + who % 8 * 2000 + noise(who, step, 20000);
}

static void begin(struct callee callee, uint64_t object, uint64_t argument) {
  now += 20;
  ADD(begin, ++tick, callee.site, callee.call, object, .argument = argument);
}

static void end(uint64_t time) {
  now = MAX(now + 20, time);
  ADD(end, .tick = ++tick);
}

static void enter(uint64_t function) {
  now += 10;
  ADD(enter, .function = function);
}

static void leave(uint64_t time) {
  now = MAX(now + 10, time);
  ADD(leave, 0);
}

static void start_step(uint64_t who, uint64_t step) {
  now = start_of(step);
  uint64_t share = (computed_at(who, step) - now) / (KERNELS + 1);
  enter(known.step);
  enter(known.compute);
  for (int i = 0; i < KERNELS; i++) {
    enter(i % 2 ? known.smooth : known.relax);
    leave(now + share + noise(who, step + i, 500));
  }
  leave(computed_at(who, step));
}

static void step_of_rank(uint64_t rank, uint64_t step) {
  const int64_t peers[] = {(int64_t)((rank + count - 1) % count), (int64_t)((rank + 1) % count)};
  uint64_t request = step * 4 + 1;
  start_step(rank, step);
  for (int i = 0; i < 2; i++) {
    begin(known.MPI_Irecv, 0, 0);
    ADD(mpi_post, WORLD, peers[i], i, HALO_BYTES, .request = request + i);
    end(0);
  }
  for (int i = 0; i < 2; i++) {
    begin(known.MPI_Isend, 0, 0);
    ADD(mpi_send, WORLD, peers[i], 1 - i, HALO_BYTES, .request = request + 2 + i);
    end(0);
  }
  begin(known.MPI_Waitall, 0, 0);
  now = MAX(now, MAX(computed_at(peers[0], step), computed_at(peers[1], step))) + LATENCY;
  for (int i = 0; i < 2; i++) {
    ADD(mpi_receive, request + i, peers[i], i, HALO_BYTES, .source = peers[i]);
    ADD(mpi_sent, .request = request + 2 + i);
  }
  end(0);
  if (step % REDUCE_EVERY == 0) {
    begin(known.MPI_Allreduce, 0, 0);
    ADD(mpi_collective, WORLD, -1, sizeof(double), .received_bytes = sizeof(double));
    end(start_of(step) + 78000 + noise(rank, step, 1000));
  }
  leave(0);
}

static void run_rank(uint64_t rank) {
  g_autofree int64_t *members = g_new(int64_t, count);
  for (uint64_t i = 0; i < count; i++)
    members[i] = (int64_t)i;
  begin(known.MPI_Init, 0, 0);
  for (uint64_t i = 0; i < count; i += LOG_MAX_LIST)
    ADD(mpi_communicator, WORLD, count, i, .members = {members + i, MIN(count - i, LOG_MAX_LIST)});
  end(START);
  for (uint64_t step = 0; step < steps; step++)
    step_of_rank(rank, step);
  begin(known.MPI_Finalize, 0, 0);
  end(start_of(steps));
}

// The threads of one lock take it in turn, after the slowest has computed.
static void step_of_thread(uint64_t step) {
  uint64_t lock = 0x601000 + thread % LOCKS * 64;
  uint64_t turn = MAX(20000 / (count / LOCKS + 1), 60);
  start_step(thread, step);
  begin(known.pthread_mutex_lock, lock, 0);
  end(start_of(step) + 75000 + thread / LOCKS * turn);
  now += turn / 2;
  ADD(call, ++tick, known.pthread_mutex_unlock.site, known.pthread_mutex_unlock.call, .object = lock);
  begin(known.pthread_barrier_wait, 0x602000, 0);
  end(start_of(step) + MEETING + noise(thread, step, 1000));
  leave(0);
}

static void run_threads(void) {
  for (thread = 1; thread < (int64_t)count; thread++) {
    now = START + thread * 100;
    ADD(thread_start, tick = 0, thread % LOG_MAX_LANES, 0, thread - 1, .tid = 1000 + thread);
    enter(known.worker);
    for (uint64_t step = 0; step < steps; step++)
      step_of_thread(step);
    leave(0);
    ADD(thread_end, .tick = ++tick);
    composer_flush(log_of_rank, thread);
  }
  thread = 0;
  tick = 0;
  for (uint64_t child = 1; child < count; child++) {
    now = START + child * 100 - 60;
    begin(known.pthread_create, 0, 0);
    ADD(spawn, child, .lane = child % LOG_MAX_LANES);
    end(0);
  }
  for (uint64_t step = 0; step < steps; step++)
    step_of_thread(step);
  for (uint64_t child = 1; child < count; child++) {
    begin(known.pthread_join, 0, child);
    end(start_of(steps));
  }
}

static void write_process(const char *folder, uint64_t rank, uint64_t ranks, uint64_t hosts, GError **error) {
  g_autofree char *host = g_strdup_printf("node%u", (unsigned)(rank * hosts / ranks));
  struct event_process process = {rank, ranks, .pid = 1000 + rank, .host = composer_text(host),
                                  .wall_time = 1700000000000000000};
  log_of_rank = composer_open(folder, &process, now = 0, error);
  COMPOSE(log_of_rank, COMPOSER_PROCESS, now, argument, .text = composer_text("generated"));
#define DEFINE_PLACE(name, line)                                                                             \
  known.name = composer_site(log_of_rank, "generated.c", line, #name, PARTRACE_SITE_FUNCTION);
#define DEFINE_CALL(name, role, caller, line)                                                                \
  known.name.call = composer_call(log_of_rank, #name, ROLE_##role);                                          \
  known.name.site = composer_site(log_of_rank, "generated.c", line, #caller, PARTRACE_SITE_CALL);
  PLACES(DEFINE_PLACE)
  CALLS(DEFINE_CALL)
  ADD(thread_start, tick = 0, .creator = -1, .tid = process.pid);
  enter(known.main);
  if (ranks == count)
    run_rank(rank);
  else
    run_threads();
  leave(0);
  ADD(thread_end, ++tick, .is_last = 1);
  COMPOSE(log_of_rank, COMPOSER_PROCESS, now, process_end, .how = ENDING_EXIT);
  composer_close(log_of_rank);
}

int main(int argc, char **argv) {
  bool has_ranks = argc > 1 && g_str_equal(argv[1], "ranks");
  count = argc >= 5 ? g_ascii_strtoull(argv[2], NULL, 10) : 0;
  if (count < 2 || (!has_ranks && !g_str_equal(argv[1], "threads"))) {
    fputs("usage: generate-trace ranks|threads COUNT EVENTS FOLDER [HOSTS]\n", stderr);
    return STATUS_USAGE;
  }
  double in_step = has_ranks ? EVENTS_IN_RANK_STEP - 1 + 3.0 / REDUCE_EVERY : EVENTS_IN_THREAD_STEP;
  steps = (uint64_t)(g_ascii_strtod(argv[3], NULL) / (double)count / in_step) + 1;
  uint64_t ranks = has_ranks ? count : 1;
  uint64_t hosts = argc > 5 ? g_ascii_strtoull(argv[5], NULL, 10) : 1;
  GError *error = NULL;
  g_mkdir_with_parents(argv[4], 0777);
  composer_start_job(argv[4], &error);
  for (uint64_t rank = 0; rank < ranks && !error; rank++)
    write_process(argv[4], rank, ranks, hosts, &error);
  if (error)
    fprintf(stderr, "generate-trace: %s\n", error->message);
  return error != NULL;
}
