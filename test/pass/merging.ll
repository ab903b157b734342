; Parking voids earlier checks, so an access shares a check only if nothing between them can park.
; RUN: < %s %instrument | FileCheck %s --implicit-check-not='CHECK '

; CHECK: SITE 1 read size=12 {{.*}} neighbours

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
; CHECK: CHECK read %p
; CHECK: CHECK write %p
define void @increment(ptr %p) {
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  ret void
}

; CHECK-LABEL: define void @gap
; CHECK: CHECK read %a
; CHECK: CHECK read %c
define void @gap(ptr %a) {
  %c = getelementptr i8, ptr %a, i64 8
  %1 = load i32, ptr %a
  %2 = load i32, ptr %c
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
