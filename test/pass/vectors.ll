; Masked vectors are checked in full. Gathers and scatters become one checked access for each lane.
; RUN: < %s %instrument | FileCheck %s --implicit-check-not='CHECK '

; CHECK-LABEL: define void @masked
; CHECK: CHECK read-span %p
; CHECK-NEXT: @llvm.masked.load
; CHECK-NEXT: CHECK write-span %q
; CHECK-NEXT: @llvm.masked.store
; CHECK-NEXT: CHECK read-span %p
; CHECK-NEXT: @llvm.masked.expandload
; CHECK-NEXT: CHECK write-span %q
; CHECK-NEXT: @llvm.masked.compressstore
define void @masked(ptr %p, ptr %q, <8 x i1> %mask) {
  %a = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr %p, i32 4, <8 x i1> %mask, <8 x i32> poison)
  call void @llvm.masked.store.v8i32.p0(<8 x i32> %a, ptr %q, i32 4, <8 x i1> %mask)
  %b = call <8 x i32> @llvm.masked.expandload.v8i32(ptr %p, <8 x i1> %mask, <8 x i32> poison)
  call void @llvm.masked.compressstore.v8i32(<8 x i32> %b, ptr %q, <8 x i1> %mask)
  ret void
}

; CHECK-LABEL: define void @x86
; CHECK: CHECK read-span %p
; CHECK-NEXT: @llvm.x86.sse3.ldu.dq
; CHECK-NEXT: CHECK write-span %q
; CHECK-NEXT: @llvm.x86.sse2.maskmov.dqu
; CHECK-NEXT: CHECK read-span %p
; CHECK-NEXT: @llvm.x86.avx2.maskload.d
; CHECK-NEXT: CHECK write-span %q
; CHECK-NEXT: @llvm.x86.avx2.maskstore.d
define void @x86(ptr %p, ptr %q, <4 x i32> %mask) {
  %a = call <16 x i8> @llvm.x86.sse3.ldu.dq(ptr %p)
  call void @llvm.x86.sse2.maskmov.dqu(<16 x i8> %a, <16 x i8> %a, ptr %q)
  %b = call <4 x i32> @llvm.x86.avx2.maskload.d(ptr %p, <4 x i32> %mask)
  call void @llvm.x86.avx2.maskstore.d(ptr %q, <4 x i32> %mask, <4 x i32> %b)
  ret void
}

; CHECK-LABEL: define void @lanes
; CHECK: [[FIRST:%[0-9]+]] = select i1 {{.*}}, ptr %partrace.slot
; CHECK: CHECK read [[FIRST]]
; CHECK-NEXT: load i64, ptr [[FIRST]]
; CHECK: CHECK read
; CHECK-NEXT: load i64
; CHECK: CHECK write
; CHECK-NEXT: store i64
; CHECK: CHECK write
; CHECK-NEXT: store i64
; CHECK-NOT: @llvm.masked
; CHECK: ret void
define void @lanes(<2 x ptr> %pointers, <2 x i1> %mask) {
  %a = call <2 x i64> @llvm.masked.gather.v2i64.v2p0(<2 x ptr> %pointers, i32 8, <2 x i1> %mask, <2 x i64> poison)
  call void @llvm.masked.scatter.v2i64.v2p0(<2 x i64> %a, <2 x ptr> %pointers, i32 8, <2 x i1> %mask)
  ret void
}
