// `partrace stacks` on threads that hang, while they run and after the process is killed or terminated.
//
// RUN: %pclang -O1 %s -o hang
// RUN: ./hang & job=$!
// RUN: %eventually "partrace stacks | FileCheck %s -DSINCE=for -DSEEN=ago"
// RUN: partrace stacks --json | %holds 'j["running"]' \
// RUN:   '[(p["threads"], p["activity"]) for p in j["groups"][0]["places"]][-2:] == [("4-6", "in_call"), ("7", "computing")]' \
// RUN:   'all(m["age_ns"] > 0 for p in j["groups"][0]["places"] for m in p["members"])'
//
// A slot whose size is ahead of its events, as over NFS, is read up to its last whole event.
// RUN: kill -STOP $job && partrace dump > whole 2> /dev/null
// RUN: printf '\x40' | dd of=partrace/latest/rank-0.live bs=1 seek=$((128 * 1024 + 9)) conv=notrunc
// RUN: partrace dump | cmp - whole
// RUN: kill -KILL $job && { wait $job || true; }
//
// RUN: for end in 'KILL since into' 'TERM for before'; do set -- $end; ./hang & job=$!; \
// RUN:   %eventually "partrace stacks | FileCheck %s -DSINCE=for -DSEEN=ago" && kill -$1 $job; wait $job; \
// RUN:   partrace stacks | FileCheck %s -DSINCE=$2 -DSEEN=$3 || exit; done
#include <pthread.h>

static pthread_mutex_t locks[3] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                   PTHREAD_MUTEX_INITIALIZER};
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both_hold;

// CHECK: {{^}}rank 0
// CHECK-NEXT: thread 0: in pthread_join [[SINCE]]
// CHECK-NEXT: the end of thread 2
// CHECK-NEXT: #0 main at
//
// CHECK-NEXT: threads 2-3: in pthread_mutex_lock [[SINCE]]
// CHECK-NEXT: thread 2: lock locks, held by thread 3 since {{.*}}stacks_threads.c:[[@LINE+5]]{{$}}
// CHECK-NEXT: thread 3: lock locks+40, held by thread 2 since {{.*}}stacks_threads.c:[[@LINE+4]]{{$}}
// CHECK-NEXT: #0 take_both at {{.*}}stacks_threads.c:[[@LINE+5]]:3{{$}}
// CHECK-NEXT: #1 deadlock, defined at {{.*}}stacks_threads.c:[[@LINE+7]]{{$}}
__attribute__((noinline)) static void take_both(long first) {
  pthread_mutex_lock(&locks[first]);
  pthread_barrier_wait(&both_hold);
  pthread_mutex_lock(&locks[!first]);
}

static void *deadlock(void *first) {
  take_both(first != NULL);
  return NULL;
}

// CHECK-NEXT: threads 4-6: in pthread_cond_wait [[SINCE]]
// CHECK-NEXT: {{^ *}}condition never, then lock locks+80
// CHECK-NEXT: #0 idle at {{.*}}stacks_threads.c:[[@LINE+4]]:5{{$}}
static void *idle(void *unused) {
  pthread_mutex_lock(&locks[2]);
  for (;;)
    pthread_cond_wait(&never, &locks[2]);
  return unused;
}

// A function that has returned is not shown, nor is a thread that has ended.
// CHECK-NEXT: thread 7: computing, or in a call that is not recorded; last seen {{.*}}s [[SEEN]]
// CHECK-NEXT: #0 spin, defined at
// CHECK-NOT: #1
__attribute__((noinline)) static void *visit(void *unused) {
  pthread_mutex_lock(&locks[2]);
  pthread_mutex_unlock(&locks[2]);
  return unused;
}

static void *spin(void *unused) {
  visit(unused);
  for (;;)
    __builtin_ia32_pause();
}

int main(void) {
  void *(*const jobs[])(void *) = {visit, deadlock, deadlock, idle, idle, idle, spin};
  pthread_t threads[sizeof jobs / sizeof jobs[0]];
  pthread_barrier_init(&both_hold, NULL, 2);
  for (unsigned i = 0; i < sizeof jobs / sizeof jobs[0]; i++)
    pthread_create(&threads[i], NULL, jobs[i], i == 1 ? locks : NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
}
