// Counted loops without calls get a version that runs in strips, whose sites describe its accesses exactly.
// RUN: %pclang -O2 -fno-vectorize -fno-unroll-loops -fverify-intermediate-code -fno-discard-value-names \
// RUN:   -S -emit-llvm %s -o - | %sketch > sketch
// RUN: FileCheck %s < sketch && FileCheck %s --check-prefix=SITES < sketch
// RUN: %pclang -O3 -mavx2 -fverify-intermediate-code -Rpass-analysis=partrace -c %s 2>&1 | FileCheck %s --check-prefix=VECTOR

// SITES: SITE 1 group size=2 {{.*}} smooth
// SITES-NEXT: SITE 2 area size=2 at=8
// SITES-NEXT: SITE 3 read size=8 at=0
// SITES-NEXT: SITE 4 read size=8 at=16
// SITES-NEXT: SITE 5 area size=1 at=8
// SITES-NEXT: SITE 6 write size=8 at=0
// CHECK-LABEL: define {{.*}} @smooth
// CHECK: {{^}}strip.head:
// CHECK: LOOP
// CHECK: MAP-IS-OPEN
// A short strip tests the map itself. That is cheap enough for the loop to need no other version.
// CHECK: icmp ule i64 {{.*}}, 54
// CHECK-COUNT-2: load volatile i64, ptr addrspace(256)
// CHECK: @__partrace_check_strip
// CHECK-NOT: {{LOOP|CHECK}}
// CHECK: {{^}}strip.tail:
// CHECK-NOT: {{LOOP|CHECK}}
// CHECK: {{^}}}
void smooth(double *to, const double *from, long count) {
  for (long i = 0; i < count; i++)
    to[i] = from[i - 1] + from[i + 1];
}

// What is not affine, or not certain, keeps its check, and then the loop keeps its tick.
// CHECK-LABEL: define {{.*}} @scatter
// CHECK: @__partrace_check_strip
// CHECK: LOOP in-strip
// CHECK-NOT: CHECK
// CHECK: load i32
// CHECK-NOT: CHECK
// CHECK: br i1
// CHECK: CHECK read {{.*}} in-strip
// CHECK: CHECK write {{.*}} in-strip
// CHECK: {{^}}strip.tail:
void scatter(long *to, const int *places, const long *values, long count) {
  for (long i = 0; i < count; i++)
    if (places[i] >= 0)
      to[places[i]] = values[i];
}

// Neither an assertion nor a search inside the loop prevents strips.
// CHECK-LABEL: define {{.*}} @lengths
// CHECK: @__partrace_check_strip
// CHECK-NOT: CHECK
// CHECK: LOOP in-strip
// CHECK: CHECK read {{.*}} in-strip
// CHECK-NOT: CHECK
// CHECK: {{^}}strip.tail:
void lengths(long *to, const char *const *texts, long count) {
  for (long i = 0; i < count; i++) {
    if (!texts[i])
      __builtin_abort();
    long length = 0;
    while (texts[i][length] != ' ')
      length++;
    to[i] = length;
  }
}

// Two threads can still lose each other's updates.
// CHECK-LABEL: define {{.*}} @update
// CHECK: CHECK write %sum {{.*}} in-strip
void update(long *sum, char *bytes, long count) {
  for (long i = 0; i < count; i++)
    *sum += bytes[i]++;
}

// One check serves the whole nest, and the vectoriser's tests for overlap do not prevent that. Where
// arrays do overlap, the vector loop and the scalar one have strips of their own.
// VECTOR: remark: multiply: {{.*}}; 3 loops in strips
// CHECK-LABEL: define {{.*}} @multiply
// CHECK: @__partrace_check_strip
// CHECK-NOT: {{LOOP|CHECK|check_strip}}
// CHECK-COUNT-3: br i1 {{.*}}.strip
// CHECK-NOT: {{LOOP|CHECK|check_strip}}
// CHECK: {{^}}strip.tail:
void multiply(double *product, const double *left, const double *right, long size, long pitch) {
  for (long row = 0; row < size; row++)
    for (long k = 0; k < size; k++) {
      const double factor = left[row * pitch + k];
      for (long column = 0; column < size; column++)
        product[row * pitch + column] += factor * right[k * pitch + column];
    }
}

// A variable step makes a row of each access. The first version remains for loops of a few iterations.
// CHECK-LABEL: define {{.*}} @column
// CHECK: @__partrace_check_strip
// CHECK-NOT: {{LOOP|CHECK}}
// CHECK: {{^}}strip.tail:
// CHECK: LOOP
// CHECK: CHECK read
void column(double *to, const double *from, long count, long pitch) {
  for (long i = 0; i < count; i++)
    to[i] = from[i * pitch];
}

// The outer loop's count is a quotient by a variable.
// CHECK-LABEL: define {{.*}} @butterflies
// CHECK: udiv i64
// CHECK: @__partrace_check_strip
// CHECK-NOT: {{LOOP|CHECK|check_strip}}
// CHECK-COUNT-2: br i1 {{.*}}.strip
// CHECK-NOT: {{LOOP|CHECK|check_strip}}
// CHECK: {{^}}strip.tail:
void butterflies(double *cells, long half) {
  for (long low = 0; low < 1024; low += 2 * half)
    for (long k = 0; k < half; k++)
      cells[low + k] = cells[low + half + k] * 2;
}

// The addresses move with three loops, so the strips are those of the inner two.
// CHECK-LABEL: define {{.*}} @transpose
// CHECK: LOOP
// CHECK: {{^}}strip.head:
// CHECK: @__partrace_check_strip
// CHECK-NOT: {{LOOP|CHECK|check_strip}}
// CHECK-COUNT-2: br i1 {{.*}}.strip
// CHECK-NOT: {{LOOP|CHECK|check_strip}}
// CHECK: {{^}}strip.tail:
void transpose(double (*to)[512], const double (*from)[512], long count) {
  for (long top = 0; top < count; top += 8)
    for (long x = 0; x < 512; x++)
      for (long y = 0; y < 8; y++)
        to[top + y][x] = from[x][top + y];
}

// CHECK-LABEL: define {{.*}} @left_alone
// CHECK-NOT: strip
// CHECK: ret
long left_alone(const short *text, volatile long *flags, _Atomic long *counts, void (*call)(long),
                long count) {
  long length = 0;
  while (text[length] != ' ')
    length++;
  for (long i = 0; i < count; i++)
    flags[i] = text[i];
  for (long i = 0; i < count; i++)
    counts[i] += text[i];
  for (long i = 0; i < count; i++)
    call(text[i]);
  return length;
}
