// Threads, futures and every way in which the C++ library lets threads wait for each other.
// RUN: %pclangxx -std=c++20 -O1 %s -o app && %replays -- ./app | FileCheck %s
#include <atomic>
#include <barrier>
#include <condition_variable>
#include <cstdio>
#include <future>
#include <latch>
#include <random>
#include <semaphore>
#include <shared_mutex>
#include <thread>

using namespace std::chrono_literals;

namespace {

constexpr int threadCount = 4;
volatile unsigned order;

// Mixes in the heap's state too, which shows which thread freed what.
void see(unsigned long value) {
  const auto block = std::make_unique<char[]>(1 + value % 200);
  order = order * 31 + static_cast<unsigned>(value + reinterpret_cast<uintptr_t>(block.get()));
}

void report(const char *name, int count) { std::printf("%s %d order %08x\n", name, count, order); }

void together(const std::function<void(int)> &work) {
  std::latch start(threadCount);
  std::jthread threads[threadCount];
  for (int id = 0; id < threadCount; id++)
    threads[id] = std::jthread([&, id] {
      start.arrive_and_wait();
      work(id);
    });
}

// CHECK: futures 160 order
void futures() {
  std::atomic<int> answers = 0;
  for (int round = 0; round < 40; round++) {
    std::promise<int> promise;
    const std::shared_future<int> shared = promise.get_future();
    std::packaged_task<int()> task([shared] { return shared.get(); });
    auto late = task.get_future();
    auto early = std::async(std::launch::async, [shared] {
      see(shared.wait_for(20us) == std::future_status::ready);
      return shared.get();
    });
    std::thread([promise = std::move(promise), round]() mutable {
      round % 2 ? promise.set_value(1) : promise.set_value_at_thread_exit(1);
    }).detach();
    const std::jthread runner([task = std::move(task)]() mutable { task.make_ready_at_thread_exit(); });
    while (late.wait_until(std::chrono::system_clock::now() + 20us) != std::future_status::ready)
      see(1);
    answers +=
        late.get() + early.get() + shared.get() + std::async(std::launch::deferred, [] { return 1; }).get();
  }
  report("futures", answers);
}

// CHECK: waits 200 order
void waits() {
  int phases = 0;
  std::barrier barrier(threadCount, [&]() noexcept { see(phases++); });
  std::counting_semaphore<2> seats(2);
  std::atomic<int> turn = 0;
  std::atomic<long> wide = 0;
  together([&](int id) {
    for (int round = 0; round < 200; round++) {
      if (!seats.try_acquire_for(10us))
        while (!seats.try_acquire())
          std::this_thread::yield();
      see(id);
      seats.release();
      for (int seen = 0; (seen = turn) % threadCount != id; see(seen))
        turn.wait(seen);
      turn++;
      turn.notify_all();
      wide++;
      wide.notify_all();
      wide.wait(round * threadCount + 1L);
      barrier.arrive_and_wait();
    }
  });
  report("waits", phases);
}

// CHECK: mutexes 800 order
void mutexes() {
  std::recursive_timed_mutex timed;
  std::shared_timed_mutex shared;
  std::mutex plain;
  int count = 0;
  together([&](int id) {
    for (int round = 0; round < 200; round++) {
      see(std::unique_lock(timed, 5us).owns_lock());
      see(std::shared_lock(shared, 5us).owns_lock());
      const std::scoped_lock all(timed, shared, plain);
      see(id + count++);
    }
  });
  report("mutexes", count);
}

// CHECK: stops 20 order
void stops() {
  std::mutex mutex;
  std::condition_variable_any changed;
  std::condition_variable exited;
  int stopped = 0;
  for (int round = 0; round < 20; round++) {
    std::jthread waiter([&](const std::stop_token &token) {
      const std::stop_callback callback(
          token, [] { see(std::hash<std::thread::id>()(std::this_thread::get_id())); });
      std::unique_lock hold(mutex);
      while (!changed.wait_for(hold, token, 30us, [&] { return token.stop_requested(); }))
        see(2);
      stopped++;
      std::notify_all_at_thread_exit(exited, std::move(hold));
    });
    std::this_thread::sleep_for(std::random_device()() % 100 * 1us);
    waiter.request_stop();
    std::unique_lock hold(mutex);
    exited.wait(hold, [&] { return stopped > round; });
  }
  report("stops", stopped);
}

// CHECK: once 50 order
void once() {
  std::once_flag flags[50];
  std::atomic<int> attempts[50] = {};
  std::atomic<int> successes = 0;
  together([&](int id) {
    for (int i = 0; i < 50; i++) {
      try {
        std::call_once(flags[i], [&] {
          std::this_thread::yield();
          if (attempts[i]++ < i % 3)
            throw id;
          successes++;
        });
      } catch (int thrower) {
        see(thrower);
      }
    }
  });
  report("once", successes);
}

} // namespace

int main() {
  futures();
  waits();
  mutexes();
  stops();
  once();
}
