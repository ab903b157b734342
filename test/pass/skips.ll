; Only memory that no other thread can write or see goes unchecked, and the skips are counted.
; RUN: < %s %instrument | FileCheck %s --implicit-check-not='CHECK '
; RUN: opt -mtriple=x86_64-linux-gnu -load-pass-plugin=%plugin -passes=partrace -disable-output \
; RUN:   -pass-remarks-analysis=partrace %s 2>&1 | FileCheck %s --check-prefix=COUNTS

@table = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@own = internal thread_local global i32 0
@exported = thread_local global i32 0
@published = global ptr null

declare void @__kmpc_fork_call(ptr nocapture)

; COUNTS: unshared: 0 checks, 0 merged; skipped 3 private, 1 constant, 1 segment-relative
; CHECK-LABEL: define void @unshared
define void @unshared(i64 %i, ptr byval(i32) %copy, ptr addrspace(257) %segment) {
  %local = alloca [4 x i32]
  %element = getelementptr i32, ptr %local, i64 %i
  store i32 1, ptr %element
  store i32 1, ptr %copy
  %mine = call ptr @llvm.threadlocal.address(ptr @own)
  store i32 1, ptr %mine
  %entry = getelementptr i32, ptr @table, i64 %i
  %1 = load i32, ptr %entry
  %2 = load i32, ptr addrspace(257) %segment
  ret void
}

; CHECK-LABEL: define void @escaping
; CHECK: CHECK write %lent
; CHECK: CHECK write @published
; CHECK: CHECK write %stored
; CHECK: CHECK write %theirs
; CHECK: CHECK write %either
define void @escaping(i1 %which, ptr %outside) {
  %lent = alloca i32
  %stored = alloca i32
  %local = alloca i32
  store i32 1, ptr %lent
  call void @__kmpc_fork_call(ptr nocapture %lent)
  store ptr %stored, ptr @published
  store i32 1, ptr %stored
  %theirs = call ptr @llvm.threadlocal.address(ptr @exported)
  store i32 1, ptr %theirs
  %either = select i1 %which, ptr %local, ptr %outside
  store i32 1, ptr %either
  ret void
}
