; Every cycle ticks, a thread suspends around calls, and the count survives non-local jumps.
; RUN: < %s %instrument | FileCheck %s --implicit-check-not=LOOP --implicit-check-not=UNWIND

declare void @foreign()
declare double @sin(double)
declare ptr @__errno_location()
declare i32 @setjmp(ptr) returns_twice
declare i32 @personality(...)

; CHECK-LABEL: define void @irreducible
; CHECK: left:
; CHECK: LOOP
; CHECK: right:
define void @irreducible(i1 %c) {
  br i1 %c, label %left, label %right
left:
  br label %right
right:
  br label %left
}

; CHECK-LABEL: define void @computed_goto
; CHECK: again:
; CHECK: LOOP
define void @computed_goto(ptr %target) {
  br label %again
again:
  indirectbr ptr %target, [label %again]
}

; The return from the call is this cycle's tick.
; CHECK-LABEL: define void @calling_cycle
; CHECK: again:
; CHECK: SUSPEND-AT site=1
; CHECK-NEXT: call void @foreign()
; CHECK-NEXT: RESUME
define void @calling_cycle() {
  br label %again
again:
  call void @foreign()
  br label %again
}

; CHECK-LABEL: define internal void @pure_cycle
; CHECK: again:
; CHECK-NEXT: phi
; CHECK-NEXT: LOOP
; CHECK-NEXT: call double @sin
; CHECK-NEXT: call ptr @__errno_location
; CHECK-NEXT: br
define internal void @pure_cycle() {
  br label %again
again:
  %1 = call double @sin(double 1.0)
  %2 = call ptr @__errno_location()
  br label %again
}

; CHECK-LABEL: define void @call_in_module
; CHECK: SUSPEND{{$}}
; CHECK-NEXT: call void @pure_cycle()
; CHECK-NEXT: RESUME
define void @call_in_module() {
  call void @pure_cycle()
  ret void
}

; CHECK-LABEL: define void @exception
; CHECK: SUSPEND-AT
; CHECK-NEXT: invoke void @foreign()
; CHECK-NEXT: to label %[[RETURNED:.*]] unwind
; CHECK: [[RETURNED]]:
; CHECK-NEXT: RESUME
; CHECK-NEXT: br label %done
; CHECK: landingpad
; CHECK: RESUME
; CHECK: UNWIND
; CHECK-NEXT: SUSPEND
; CHECK-NEXT: resume
; CHECK: done:
; CHECK-NOT: RESUME
; CHECK: ret
define void @exception(i1 %c) personality ptr @personality {
  br i1 %c, label %call, label %done
call:
  invoke void @foreign() to label %done unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
done:
  ret void
}

; CHECK-LABEL: define void @long_jump
; CHECK: call i32 @setjmp
; CHECK-NEXT: RESUME
; CHECK: UNWIND
define void @long_jump(ptr %buffer) {
  %1 = call i32 @setjmp(ptr %buffer)
  ret void
}
