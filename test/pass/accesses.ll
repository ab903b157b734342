; Every shared access has a check directly before it, for the right permission.
; RUN: < %s %instrument | FileCheck %s

@buffer = global [128 x i8] zeroinitializer, align 64

; CHECK: SITE 1 read size=4 {{.*}} plain
; CHECK: SITE 2 write size=8 {{.*}} plain
; CHECK: SITE 1 atomic-read size=4 {{.*}} atomics
; CHECK: SITE 2 atomic-write size=4 {{.*}} atomics
; CHECK: SITE 3 atomic-write size=8 {{.*}} atomics
; CHECK: SITE 4 atomic-write size=16 {{.*}} atomics

; CHECK-LABEL: define i32 @plain
; CHECK-NEXT: RESUME
; CHECK-NEXT: ENTER
; CHECK-NEXT: CHECK read %p site=1
; CHECK-NEXT: load i32
; CHECK-NEXT: CHECK write %q site=2
; CHECK-NEXT: store i64
; CHECK-NEXT: LEAVE
; CHECK-NEXT: SUSPEND
; CHECK-NEXT: ret
define i32 @plain(ptr %p, ptr %q) {
  %v = load i32, ptr %p, align 4
  store i64 1, ptr %q, align 8
  ret i32 %v
}

; CHECK-LABEL: define void @atomics
; CHECK: CHECK read %p
; CHECK-NEXT: load atomic
; CHECK-NEXT: CHECK write %p
; CHECK-NEXT: store atomic
; CHECK-NEXT: CHECK write %p
; CHECK-NEXT: atomicrmw
; CHECK-NEXT: CHECK write %p
; CHECK-NEXT: cmpxchg
define void @atomics(ptr %p) {
  %a = load atomic i32, ptr %p acquire, align 4
  store atomic i32 1, ptr %p release, align 4
  %b = atomicrmw add ptr %p, i64 1 seq_cst, align 8
  %c = cmpxchg ptr %p, i128 0, i128 1 seq_cst seq_cst, align 16
  ret void
}

; The last two claim an alignment that their address belies.
; CHECK-LABEL: define void @straddling
; CHECK: CHECK read-span %p
; CHECK: CHECK write-span %q
; CHECK: CHECK read-span %byte
; CHECK: CHECK write-span getelementptr {{.*}}@buffer, i64 62
define void @straddling(ptr %p, ptr %q, ptr %r, i64 %i) {
  %a = load i32, ptr %p, align 2
  store <8 x float> zeroinitializer, ptr %q, align 16
  %byte = getelementptr i8, ptr %r, i64 %i
  %b = load i32, ptr %byte, align 4
  store i32 0, ptr getelementptr (i8, ptr @buffer, i64 62), align 4
  ret void
}

; CHECK-LABEL: define void @wider_than_a_line
; CHECK: CHECK read-span %p
; CHECK-NEXT: load <16 x i32>
; CHECK: CHECK read-span
; CHECK-NEXT: load <8 x i32>
; CHECK: CHECK write-span %q
; CHECK-NEXT: store <16 x i32>
; CHECK: CHECK write-span
; CHECK-NEXT: store <8 x i32>
; CHECK: store i32 800,
; CHECK: call i64 @__partrace_check_group({{.*}}, i64 1)
; CHECK-NEXT: load [100 x i64]
define void @wider_than_a_line(ptr %p, ptr %q) {
  %v = load <24 x i32>, ptr %p, align 4
  store <24 x i32> %v, ptr %q, align 4
  %w = load [100 x i64], ptr %p
  ret void
}
