// A C++ lock is named by its variable, and is held since the program's line, not a header's.
// RUN: for level in 0 2; do %pclangxx -std=c++17 -g -O$level %s -o hang && { ./hang & job=$!; } \
// RUN:   && %eventually "partrace stacks | FileCheck %s" && kill $job && { wait $job || true; } || exit; done
#include <mutex>
#include <thread>

static struct {
  int balance;
  std::mutex guard;
} accounts[2];

int main() {
  // CHECK: lock accounts[1].guard, held by thread 0 since {{.*}}stacks_cxx.cpp:[[@LINE+1]]
  std::lock_guard held(accounts[1].guard);
  std::thread([] { std::lock_guard wanted(accounts[1].guard); }).join();
}
