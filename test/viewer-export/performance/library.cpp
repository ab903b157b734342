// Waits inside the C++ library's headers are charged to the program's lines.
// RUN: %pclangxx -O2 %s -o app && ./app
// RUN: %python %S/Inputs/marked.py %s before_unlock
#include <mutex>
#include <thread>

#include "Inputs/late.h"

static std::mutex mutex;
static volatile int stage;

DEFINE_LATE(before_unlock)

int main() {
  mutex.lock(); // causes 1
  std::thread other([] {
    off_path();
    announce(&stage, 1);
    std::lock_guard guard(mutex); // waits 1: lock
  });
  before_unlock(&stage, 1);
  mutex.unlock();
  other.join();
}
