// Waits inside the C++ library's headers are charged to the program's lines.
// RUN: %pclangxx -O2 %s -o app && ./app
// RUN: %python %S/Inputs/marked.py %s before_unlock
// RUN: partrace report --only locks | FileCheck %s
// RUN: %pclangxx -O0 %s -o app && ./app
// RUN: %python %S/Inputs/marked.py %s before_unlock

// A lock that has no name is shown with its statement.
// CHECK: 0x{{[0-9a-f]+}} in `std::lock_guard guard(mutex)`
#include <mutex>
#include <thread>

#include "Inputs/late.h"

static volatile int stage;

DEFINE_LATE(before_unlock)
DEFINE_LATE(before_end)

int main() {
  std::mutex mutex;
  mutex.lock();           // causes 1
  std::thread other([&] { // causes 2
    off_path();
    announce(&stage, 1);
    std::lock_guard guard(mutex); // waits 1: lock
    before_end(&stage, 2);
  });
  before_unlock(&stage, 1);
  mutex.unlock();
  announce(&stage, 2);
  other.join(); // waits 2: join
}
