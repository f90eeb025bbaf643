; An interrupt handler with an error code and inline probes never allocates its frame.
; https://github.com/rust-lang/rust/issues/109918
;   llc-15 -simplify-mir -stop-before=prologepilog x86-64-interrupt-probe.ll -o x86-64-interrupt-probe.before.mir
;   llc-15 -simplify-mir -stop-after=prologepilog x86-64-interrupt-probe.ll -o x86-64-interrupt-probe.after.mir
;   llc-22 -simplify-mir -stop-before=prologepilog x86-64-interrupt-probe.ll -o x86-64-interrupt-probe.fixed.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog x86-64-interrupt-probe.ll -o x86-64-interrupt-probe.fixed.after.mir
; Right answer: wrong. `STACKALLOC_W_PROBING 72` is left unexpanded, and llc emits only a comment for it, so RSP does
; not move. The load of the error code at RSP + 88 misses it, and the epilogue's `ADD64ri8 $rsp, 72` releases bytes
; that were never allocated.
target triple = "x86_64-unknown-none"
@code = external dso_local global i64
define x86_intrcc void @fault(ptr byval([5 x i64]) %frame, i64 %err) #0 {
  %note = alloca [8 x i64], align 8
  store volatile i64 %err, ptr %note
  ret void
}
attributes #0 = { nounwind noredzone "probe-stack"="inline-asm" }
