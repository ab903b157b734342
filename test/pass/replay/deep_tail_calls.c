// A program that loops through tail calls, or dispatches through an ifunc, still runs.
// RUN: %pclang -O2 %s -o deep && (ulimit -s 1024 && ./deep) | FileCheck %s
// CHECK: even
#include <cpuid.h>
#include <stdio.h>

static const char *odd(long count);

__attribute__((noinline)) static const char *even(long count) { return count ? odd(count - 1) : "even"; }

static const char *(*volatile next)(long) = even;

__attribute__((noinline)) static const char *odd(long count) { return count ? next(count - 1) : "odd"; }

__attribute__((noinline)) static int has_leaves(void) { return __get_cpuid_max(0, NULL) != 0; }

__attribute__((used)) static void *resolve(void) { return has_leaves() ? (void *)even : (void *)odd; }

const char *parity(long count) __attribute__((ifunc("resolve")));

int main(void) { puts(parity(2000000)); }
