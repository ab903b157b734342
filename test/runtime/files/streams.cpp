// iostreams and std::filesystem.
// RUN: %pclangxx -std=c++17 %s -o program
// RUN: mkdir -p work/data; cd work; seq 5000 > data/numbers
// RUN: echo $RANDOM words | PARTRACE_OPTIONS=dir=../trace ../program > ../recorded.out
// RUN: cd ..; FileCheck %s < recorded.out
// RUN: rm -r work/data; mv work recorded; mkdir work
// RUN: partrace replay --output-dir out trace < /dev/null | cmp - recorded.out
// RUN: diff -r recorded out
// RUN: rmdir work
#include <filesystem>
#include <fstream>
#include <iostream>

int main() {
  namespace fs = std::filesystem;
  std::ios::sync_with_stdio(false);
  std::string line;
  std::getline(std::cin, line);
  long sum = 0;
  std::ifstream numbers("data/numbers");
  for (long number; numbers >> number;)
    sum += number;
  // CHECK: {{[0-9]+}} words 12502500
  std::cout << line << ' ' << sum << '\n';
  fs::create_directories("results/deep");
  fs::copy("data", "results/copy", fs::copy_options::recursive);
  std::ofstream("results/copy/numbers", std::ios::app) << line << '\n';
  fs::remove_all("results/deep");
  // CHECK: results/copy/numbers
  for (const auto &entry : fs::recursive_directory_iterator("results"))
    std::cout << entry.path() << ' ' << fs::last_write_time(entry).time_since_epoch().count() << '\n';
}
