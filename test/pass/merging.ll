; Parking voids earlier checks, so an access shares a check only if nothing between them can park.
; RUN: < %s %instrument | FileCheck %s --implicit-check-not='CHECK '

; CHECK: SITE 1 read size=12 {{.*}} neighbours
; CHECK: SITE 1 read size=24 at=2 {{.*}} gap
; CHECK-NEXT: SITE 2 read size=4 at=0
; CHECK-NEXT: SITE 3 read size=8 at=16

declare void @callee()

; CHECK-LABEL: define void @neighbours
; CHECK: [[START:%[0-9]+]] = getelementptr i8, ptr %b, i64 -4
; CHECK-NEXT: CHECK read-span [[START]]
define void @neighbours(ptr %a) {
  %b = getelementptr i8, ptr %a, i64 4
  %c = getelementptr i8, ptr %a, i64 8
  %1 = load i32, ptr %b
  %2 = load i32, ptr %a
  %3 = load i32, ptr %c
  ret void
}

; CHECK-LABEL: define void @exchange
; CHECK: CHECK write %p
; CHECK-NEXT: load
; CHECK-NEXT: store
define void @exchange(ptr %p, i32 %new) {
  %old = load i32, ptr %p
  store i32 %new, ptr %p
  ret void
}

; Another thread can still come between the two halves, so updates can be lost as in a plain run.
; CHECK-LABEL: define void @increment
; CHECK: load i32
; CHECK-NEXT: CHECK update %p
; CHECK: store
define void @increment(ptr %p) {
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  ret void
}

; A volatile place must not be loaded twice.
; CHECK-LABEL: define void @volatile_increment
; CHECK: CHECK read %p
; CHECK: CHECK write %p
define void @volatile_increment(ptr %p) {
  %old = load volatile i32, ptr %p
  %new = add i32 %old, 1
  store volatile i32 %new, ptr %p
  ret void
}

; A load moves up past other loads, but not past a store.
; CHECK-LABEL: define void @gap
; CHECK: CHECK read-span %a
; CHECK-NEXT: load i32, ptr %a
; CHECK: load i64
; CHECK: CHECK read %other
; CHECK: CHECK write %other
; CHECK: CHECK read %b
define void @gap(ptr %a, ptr %other) {
  %b = getelementptr i8, ptr %a, i64 4
  %c = getelementptr i8, ptr %a, i64 16
  %1 = load i32, ptr %a
  %2 = load i16, ptr %other
  %3 = load i64, ptr %c
  store i32 0, ptr %other
  %4 = load i32, ptr %b
  ret void
}

; CHECK-LABEL: define void @parking
; CHECK: CHECK write %p site=1
; CHECK: CHECK write %q site=2
; CHECK: CHECK write %p site=3
; CHECK: call void @callee
; CHECK: CHECK write %p site=4
; CHECK: LOOP
; CHECK: CHECK write %p site=5
define void @parking(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  store i32 3, ptr %p
  call void @callee()
  store i32 4, ptr %p
  br label %again
again:
  store i32 5, ptr %p
  br label %again
}
