// Output to a standard stream is no race, although the first number sets the stream's fill character, and a
// failure its error bits. Manipulators do race.
// RUN: for level in 0 2; do %pclangxx -O$level %s -o program && ./program && partrace check --only data-race \
// RUN:   && ./program fill && %status 66 partrace check --only data-race | grep "of 'std::cout+" || exit; done
#include <iomanip>
#include <iostream>
#include <pthread.h>
#include <thread>

static pthread_barrier_t both;

// Keeps both threads inside their output at once, and then fails it.
struct Meeting : std::streambuf {
  int overflow(int /*character*/) override {
    pthread_barrier_wait(&both);
    return EOF;
  }
};

int main(int argc, char ** /*argv*/) {
  pthread_barrier_init(&both, nullptr, 2);
  Meeting meeting;
  std::streambuf *console = std::cout.rdbuf(&meeting);
  auto work = [argc](char digit) {
    if (argc > 1)
      std::cout << std::setfill(digit);
    else
      std::cout << digit - '0';
  };
  std::thread other(work, '1');
  work('2');
  other.join();
  std::cout.rdbuf(console);
}
