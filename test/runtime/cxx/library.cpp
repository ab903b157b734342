// State inside the C++ library: guards of statics, counts of references, caches and the standard streams.
// Without optimisation the library does work that is otherwise compiled into the program.
// RUN: %pclangxx -O2 %s -o app && %replays --records 2 -- ./app | FileCheck %s
// RUN: %replays --records 1 -- ./app unsynchronised | FileCheck %s
// RUN: %pclangxx -O0 %s -o app && %replays --records 1 -- ./app | FileCheck %s
// RUN: %replays --records 1 -- ./app unsynchronised | FileCheck %s
#include "../Inputs/team.h"

#include <atomic>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <memory>
#include <memory_resource>
#include <sstream>

namespace {

constexpr int threadCount = 4, rounds = 100;
volatile unsigned order;
std::atomic<int> destroyed;

// Mixes in the heap's state too, which shows which thread freed what.
void see(unsigned long value) {
  const std::unique_ptr<char[]> block(new char[1 + value % 200]);
  mix(&order, value + reinterpret_cast<uintptr_t>(block.get()));
}

void meet() { pthread_barrier_wait(&team_start); }

void run(const char *name, void (*work)(int)) {
  destroyed = 0;
  run_team(threadCount, work);
  std::cout << std::dec << '\n' << name << ' ' << destroyed << " order " << order << std::endl;
}

struct Witness {
  ~Witness() {
    see(pthread_self());
    destroyed++;
  }
};

// CHECK: streams 0 order
void streams(int id) {
  std::cout << std::endl;
  for (int round = 0; round < rounds; round++) {
    std::cout << std::setw(id + 3) << std::setfill(static_cast<char>('a' + id))
              << (id % 2 ? std::hex : std::dec) << -round << std::setprecision(id + 1) << ' ' << 1.0 / 3
              << ' ' << 1.0L / 7 << std::to_string(id) << '\n';
    if (round % 50 == 0)
      std::cerr << "thread " << id << '\n';
    see(std::ios_base::xalloc());
  }
}

template <int number> struct Singleton {
  explicit Singleton(int id) {
    static std::atomic<int> attempts;
    dawdle(3000);
    if (attempts++ < number % 3)
      throw id;
    see(id);
  }
  ~Singleton() { std::cout << "destroys " << number << '\n'; }
};

template <int number> void useStatics(int id) {
  try {
    static const Singleton<number> singleton(id);
  } catch (int thrower) {
    see(thrower);
  }
  if constexpr (number >= 2)
    useStatics<number - 2>(id);
}

// CHECK: statics 4 order
void statics(int id) {
  thread_local const Witness witness;
  id % 2 ? useStatics<11>(id) : useStatics<10>(id);
}

struct Failure : std::runtime_error, Witness {
  using runtime_error::runtime_error;
};

// CHECK: exceptions 100 order
void exceptions(int id) {
  static std::exception_ptr shared;
  for (int round = 0; round < rounds; round++) {
    try {
      if (id == 0)
        throw Failure(std::string(round, 'x'));
    } catch (...) {
      shared = std::current_exception();
    }
    meet();
    std::exception_ptr own = shared;
    meet();
    if (id == 0)
      shared = nullptr;
    std::runtime_error copy("none");
    try {
      std::rethrow_exception(std::move(own));
    } catch (const std::runtime_error &error) {
      copy = error;
      meet();
    }
    if (id % 2)
      copy = std::runtime_error("other");
    see(round + 25);
  }
}

struct Thousands : std::numpunct<char>, Witness {
  std::string do_grouping() const override {
    see(pthread_self());
    return "\3";
  }
};

// CHECK: locales 100 order
void locales(int id) {
  static std::locale shared;
  for (int round = 0; round < rounds; round++) {
    if (id == 0)
      shared = std::locale(std::locale::classic(), new Thousands);
    meet();
    std::ostringstream text;
    text.imbue(shared);
    text << 1234567 << std::endl;
    meet();
    if (id == 0)
      shared = std::locale::classic();
    if (text.str() != "1,234,567\n")
      std::abort();
  }
}

struct alignas(256) Aligned {};

// CHECK: memory 400 order
void memory(int id) {
  static std::shared_ptr<Witness> shared;
  static std::pmr::synchronized_pool_resource pool;
  static std::atomic<void *> mailbox;
  for (int round = 0; round < rounds; round++) {
    const std::weak_ptr<Witness> old = std::atomic_exchange(&shared, std::make_shared<Witness>());
    see(old.lock().use_count());
    see(reinterpret_cast<uintptr_t>(std::unique_ptr<Aligned[]>(new (std::nothrow) Aligned[id + 1]).get()));
    if (void *block = mailbox.exchange(pool.allocate(48))) {
      see(reinterpret_cast<uintptr_t>(block));
      pool.deallocate(block, 48);
    }
  }
  std::atomic_store(&shared, {});
}

} // namespace

// CHECK-COUNT-8: destroys
int main(int count, char **) {
  std::ios_base::sync_with_stdio(count == 1);
  run("streams", streams);
  std::ofstream file("log");
  std::streambuf *const console = std::cout.rdbuf(file.rdbuf());
  run("redirected", streams);
  std::cout.rdbuf(console);
  run("statics", statics);
  run("exceptions", exceptions);
  run("locales", locales);
  run("memory", memory);
}
