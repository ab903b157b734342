; Tail calls that could form a loop stay tail calls; the others become ordinary.
; RUN: < %s %instrument | FileCheck %s

declare i32 @foreign(i32)

; CHECK-LABEL: define i32 @required
; CHECK: LEAVE
; CHECK-NEXT: SUSPEND-AT
; CHECK-NEXT: musttail call
; CHECK-NEXT: ret
define i32 @required(i32 %n) {
  %r = musttail call i32 @foreign(i32 %n)
  ret i32 %r
}

; CHECK-LABEL: define i32 @indirect
; CHECK: LEAVE
; CHECK-NEXT: SUSPEND-AT
; CHECK-NEXT: tail call
; CHECK-NEXT: ret
define i32 @indirect(ptr %next) {
  %r = tail call i32 %next()
  ret i32 %r
}

; CHECK-LABEL: define i32 @ordinary
; CHECK: call i32 @foreign
; CHECK-NEXT: RESUME
; CHECK-NEXT: LEAVE
define i32 @ordinary(i32 %n) {
  %r = tail call i32 @foreign(i32 %n)
  ret i32 %r
}

; CHECK-LABEL: define internal i32 @even
; CHECK: more:
; CHECK: LEAVE
; CHECK-NEXT: SUSPEND
; CHECK-NEXT: tail call i32 @odd
; CHECK-NEXT: ret
define internal i32 @even(i32 %n) {
entry:
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %done, label %more
more:
  %less = sub i32 %n, 1
  %r = tail call i32 @odd(i32 %less)
  br label %done
done:
  %result = phi i32 [ 1, %entry ], [ %r, %more ]
  ret i32 %result
}

define internal i32 @odd(i32 %n) {
  %r = tail call i32 @even(i32 %n)
  ret i32 %r
}
