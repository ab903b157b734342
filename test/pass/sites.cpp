// Sites have the absolute file, line, column, full name and inlining chain, whatever the -g options.
// RUN: mkdir 'a b' && cp %s 'a b/sites.cpp'
// RUN: for debug in '' -g -g0 -gline-tables-only; do \
// RUN:   %pclangxx -O2 $debug -S -emit-llvm './a b/sites.cpp' -o - | %sketch | FileCheck %s -DHERE="$PWD/a b" || exit; \
// RUN: done

// Without -g there are no debug sections. The sites are read-only and need no relocation at load time.
// RUN: %pclangxx -O2 -fPIC -c %s -o plain.o
// RUN: llvm-readelf -S plain.o | FileCheck %s --check-prefix=SECTIONS --implicit-check-not=.debug
// RUN: llvm-nm plain.o | grep 'U __partrace_abi_v1'
// SECTIONS: partrace_sites PROGBITS {{.*}} 00 A 0 0 4
// RUN: %pclangxx -O2 -g -c %s -o debug.o && llvm-dwarfdump --verify debug.o

namespace shapes {
struct Box {
  int width;
  void set(int value) { width = value; }
};
inline void reset(Box &box) { box.set(0); }
} // namespace shapes

void outer(shapes::Box &box) { reset(box); }

// CHECK: SITE 0 function size=0 [[HERE]]/sites.cpp:[[@LINE-2]]:0 outer(shapes::Box&)
// CHECK-NEXT: SITE 1 inlined-call size=0 [[HERE]]/sites.cpp:[[@LINE-3]]:32 outer(shapes::Box&){{$}}
// CHECK-NEXT: SITE 2 inlined-call {{.*}}:[[@LINE-7]]:35 shapes::reset(shapes::Box&) inlined-at=1
// CHECK-NEXT: SITE 3 write size=4 {{.*}}:[[@LINE-10]]:31 shapes::Box::set(int) inlined-at=2
