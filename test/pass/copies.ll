; Small copies are checked in place, one side at a time; the rest go to the runtime.
; RUN: < %s %instrument | FileCheck %s --implicit-check-not='CHECK '

; CHECK: @copier = global ptr @__partrace_memcpy
@copier = global ptr @memcpy

declare ptr @memcpy(ptr, ptr, i64)
declare void @by_value(ptr byval([5 x i64]))

; CHECK-LABEL: define void @small
; CHECK: CHECK read-span %from
; CHECK: load <2 x i64>
; CHECK: load i32
; CHECK: load i8
; CHECK: CHECK write-span %to
; CHECK: store <2 x i64>
; CHECK: store i32
; CHECK: store i8
; CHECK: CHECK write %other
; CHECK-NEXT: @llvm.memset
define void @small(ptr %to, ptr %from, ptr %other) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 21, i1 false)
  call void @llvm.memset.p0.i64(ptr align 64 %other, i8 0, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: define void @large
; CHECK: SUSPEND-AT
; CHECK-NEXT: call ptr @__partrace_memcpy(ptr %to, ptr %from, i64 65)
; CHECK-NEXT: RESUME
; CHECK: call ptr @__partrace_memmove(ptr %to, ptr %from, i64 %size)
; CHECK: call ptr @__partrace_memset(ptr %to, i32 7, i64 %size)
; CHECK: call ptr @__partrace_memcpy(ptr %to, ptr %from, i64 %size)
; CHECK: @llvm.memset.p0.i64(ptr %private
define void @large(ptr %to, ptr %from, i64 %size) {
  %private = alloca [1000 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 65, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  call void @llvm.memset.p0.i64(ptr %to, i8 7, i64 %size, i1 false)
  call ptr @memcpy(ptr %to, ptr %from, i64 %size)
  call void @llvm.memset.p0.i64(ptr %private, i8 0, i64 1000, i1 false)
  ret void
}

; CHECK-LABEL: define void @argument
; CHECK: CHECK read-span %shared
; CHECK-NEXT: @llvm.memcpy{{.*}} %partrace.slot, {{.*}} %shared, i64 40
; CHECK-NEXT: SUSPEND-AT
; CHECK-NEXT: call void @by_value(ptr byval([5 x i64]) %partrace.slot)
define void @argument(ptr %shared) {
  call void @by_value(ptr byval([5 x i64]) %shared)
  ret void
}

; CHECK-LABEL: define void @variable_arguments
; CHECK: CHECK write-span %first
; CHECK-NEXT: @llvm.va_start
; CHECK: @__partrace_check_group({{.*}}, i64 2)
; CHECK-NEXT: @llvm.va_copy
define void @variable_arguments(ptr %first, ptr %second, ...) {
  call void @llvm.va_start(ptr %first)
  call void @llvm.va_copy(ptr %second, ptr %first)
  ret void
}
