; Some functions stay as they are, and a second run changes nothing.
; RUN: < %s %instrument 2> warnings | FileCheck %s --implicit-check-not=RESUME
; RUN: opt -mtriple=x86_64-linux-gnu -load-pass-plugin=%plugin -passes=partrace -S < %s > once.ll 2> warnings
; RUN: FileCheck %s --check-prefix=WARNING < warnings
; RUN: opt -mtriple=x86_64-linux-gnu -load-pass-plugin=%plugin -passes=partrace,partrace -S < %s | diff once.ll -
; RUN: not opt -mtriple=aarch64-linux-gnu -load-pass-plugin=%plugin -passes=partrace -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=TARGET
; TARGET: supports only Linux on x86-64, not aarch64

@dispatched = ifunc void (), ptr @resolver

; CHECK-LABEL: define ptr @resolver
; CHECK-NEXT: call ptr @[[COPY:helper.+]]()
define ptr @resolver() {
  %chosen = call ptr @helper()
  ret ptr %chosen
}

; CHECK: define ptr @helper() [[INSTRUMENTED:#[0-9]+]]
; CHECK-NEXT: RESUME
define ptr @helper() memory(none) {
  ret ptr null
}

; CHECK: define ptr @memset
define ptr @memset(ptr %p, i32 %value, i64 %size) {
  store i8 0, ptr %p
  ret ptr %p
}

; WARNING: definition of 'cbrt' calls other functions{{.*}}-fno-builtin-cbrt
define double @cbrt(double %x) {
  call ptr @helper()
  ret double %x
}

define void @bare() naked {
  unreachable
}

define void @opted_out(ptr %p) disable_sanitizer_instrumentation {
  store i8 0, ptr %p
  ret void
}

; CHECK: define internal ptr @[[COPY]]()
; CHECK: attributes [[INSTRUMENTED]] = { noinline "indirect-tls-seg-refs" "partrace-instrumented" }
