// Counts the primes below a million with MPI and threads, and gets a different wrong answer each time.
//
// Every rank but 0 takes a share of the numbers, and its threads take chunks of that share from a queue.
// Two things vary from run to run: the threads race on `primes_found`, and rank 0 takes the results in the
// order of their arrival.
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

enum { LIMIT = 1000000, PRIMES_BELOW_LIMIT = 78498, CHUNK = 5000, THREADS = 3 };

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static int next_chunk, chunk_stride;
static int primes_found;

static bool is_prime(int number) {
  for (int divisor = 2; divisor * divisor <= number; divisor++)
    if (number % divisor == 0)
      return false;
  return number >= 2;
}

static int take_chunk(void) {
  pthread_mutex_lock(&queue_lock);
  int first = next_chunk;
  next_chunk += chunk_stride;
  pthread_mutex_unlock(&queue_lock);
  return first;
}

// The bug: what another thread adds between the read and the write is lost.
__attribute__((noinline)) static void count_chunk(int first) {
  int total = primes_found;
  for (int number = first; number < first + CHUNK; number++)
    total += is_prime(number);
  primes_found = total;
}

static void *count_chunks(void *unused) {
  for (int first = take_chunk(); first < LIMIT; first = take_chunk())
    count_chunk(first);
  return unused;
}

static void count_share(int share, int shares) {
  next_chunk = share * CHUNK;
  chunk_stride = shares * CHUNK;
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, count_chunks, NULL);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  MPI_Send(&primes_found, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

static void collect_shares(int shares) {
  int total = 0;
  for (int i = 0; i < shares; i++) {
    int count;
    MPI_Status status;
    MPI_Recv(&count, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
    printf("rank %d found %d, ", status.MPI_SOURCE, count);
    total += count;
  }
  printf("in all %d of %d primes\n", total, PRIMES_BELOW_LIMIT);
}

int main(int argc, char **argv) {
  int provided, rank, ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks < 2) {
    fputs("primes needs at least two ranks: mpirun -n 3 ./primes\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  if (rank == 0)
    collect_shares(ranks - 1);
  else
    count_share(rank - 1, ranks - 1);
  MPI_Finalize();
  return 0;
}
