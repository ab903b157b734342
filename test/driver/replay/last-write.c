// One check of optimised code stands for many accesses. The answer is still right to the byte.
// RUN: %pclang -O2 -g %s -o app
// RUN: ./app
// RUN: ask() { for object; do echo "partrace last-write $object"; done; }
// RUN: { echo 'break finish'; echo continue; ask 'cells[600]' 'cells[601]' 'pairs[700].left' 'pairs[700].right' \
// RUN:   'pairs[700].kept' 'grid[20][39]' 'grid[20][40]' fields.first fields.kept fields.last; } \
// RUN:   | partrace replay --gdb -- -nx 2>&1 | FileCheck %s
enum { COUNT = 2048, SIDE = 64 };

struct pair {
  long left, kept, right;
};

double cells[COUNT];
struct pair pairs[COUNT];
int grid[SIDE][SIDE];
struct {
  long first, kept, last;
} fields;

__attribute__((noinline)) void finish(void) { __asm__ volatile("" ::: "memory"); }

__attribute__((noinline)) void overwrite(int count, int width) {
  for (int i = 0; i < count; i += 2)
    cells[i] = cells[i + 1]; // CHECK: last-write.c:[[@LINE]],
  // CHECK-NEXT: written by thread 0.0 in main
  for (int i = 0; i < count; i++) {
    pairs[i].left = pairs[i].kept; // CHECK-NEXT: last-write.c:[[@LINE]],
    pairs[i].right = i;            // CHECK-NEXT: last-write.c:[[@LINE]],
  }
  // CHECK-NEXT: No instrumented code has written
  for (int row = 0; row < SIDE; row++)
    for (int column = 0; column < width; column++)
      grid[row][column] = row + column; // CHECK-NEXT: last-write.c:[[@LINE]],
  // CHECK-NEXT: No instrumented code has written
  fields.first = count; // CHECK-NEXT: last-write.c:[[@LINE]],
  // CHECK-NEXT: No instrumented code has written
  fields.last = width; // CHECK-NEXT: last-write.c:[[@LINE]],
}

int main(int count, char **arguments) {
  (void)arguments;
  for (int i = 0; i < COUNT; i++)
    cells[i] = i;
  overwrite(count * COUNT, count * 40);
  finish();
}
