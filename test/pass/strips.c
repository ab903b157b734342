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
// CHECK: @__partrace_check_strip
// CHECK-NOT: {{LOOP|CHECK}}
// CHECK: {{^}}strip.tail:
// CHECK: LOOP
// CHECK: CHECK read
// CHECK: CHECK write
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

// One check serves the whole nest, and the vectoriser's tests for overlap do not prevent that.
// VECTOR: remark: multiply: {{.*}}; 2 loops in strips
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
