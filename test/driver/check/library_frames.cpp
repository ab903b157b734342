// A stack names the library function that the program calls, and not what that inlines. JSON has all frames.
// RUN: %pclangxx -O1 -g %s -o program
// RUN: bash %S/Inputs/kill-in.sh ./program twice pthread_mutex_lock
// RUN: %status 66 partrace check --only deadlock | FileCheck %s
// RUN: partrace stacks --json | grep __gthread_mutex_lock
#include <mutex>

static std::mutex guard;

// CHECK: thread 0 waits in pthread_mutex_lock for lock guard, held by thread 0
// CHECK-NEXT: #0 {{.*}}lock_guard{{.*}} (inlined)
// CHECK-NEXT: #1 main at {{.*}}library_frames.cpp:[[@LINE+3]]
int main() {
  std::lock_guard first(guard);
  std::lock_guard second(guard);
}
