// Without optimisation the library's own inserters of a character look at the width, while others set it.
// RUN: %pclangxx -O0 %s -o app && %replays --records 2 -- ./app > recorded
#include "../Inputs/team.h"

#include <iomanip>
#include <iostream>

int main() {
  run_team(2, [](int id) {
    for (int round = 0; round < 3000; round++)
      std::cout << std::setw(id + 2) << std::setfill(static_cast<char>('a' + id)) << round << ' '
                << static_cast<signed char>('s') << static_cast<unsigned char>('u') << '\n';
  });
}
