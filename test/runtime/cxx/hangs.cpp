// Hangs in the waits of C++ that are built on futexes, and their harmless look-alikes.
// RUN: %pclangxx -std=c++20 -O1 %s -o program
// DEFINE: %{check} = partrace check --no-replay
// DEFINE: %{hang} = bash %source/test/driver/check/Inputs/kill-in.sh ./program

// RUN: %{hang} future futex_wait pthread_mutex_lock
// RUN: %status 66 %{check} | FileCheck %s
// RUN: %{hang} latch futex_wait
// RUN: %status 66 %{check} | grep 'thread 0 waits in futex_wait for what cannot come'
// RUN: %{hang} timed futex_wait pthread_mutex_lock && %{check} --fail-on warning
// RUN: %{hang} slow futex_wait sleep && %{check} --fail-on warning
// RUN: %{hang} shared futex_wait && %{check} --fail-on warning

// CHECK: ERROR: deadlock: 2 threads wait for each other
// CHECK-DAG: thread 0 waits in futex_wait for a wake-up
// CHECK-DAG: thread 1 waits in pthread_mutex_lock
#include <future>
#include <latch>
#include <linux/futex.h>
#include <mutex>
#include <string>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

int main(int argc, char **argv) {
  const std::string name = argv[argc - 1];
  if (name == "latch")
    std::latch(2).arrive_and_wait();
  if (name == "shared")
    syscall(SYS_futex, mmap(nullptr, sizeof(int), PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0), FUTEX_WAIT,
            0, nullptr);
  std::mutex mutex;
  const std::lock_guard outer(mutex);
  std::promise<void> promise;
  const auto answer = promise.get_future();
  const std::jthread helper([&] {
    if (name == "slow")
      sleep(1000);
    const std::lock_guard inner(mutex);
    promise.set_value();
  });
  if (name == "timed")
    answer.wait_for(std::chrono::hours(1));
  answer.wait();
}
