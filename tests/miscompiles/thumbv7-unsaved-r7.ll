; A leaf function that realigns its stack sets up R7 without saving it.
; https://github.com/llvm/llvm-project/pull/163699
;   llc-21 -simplify-mir -stop-before=prologepilog thumbv7-unsaved-r7.ll -o thumbv7-unsaved-r7.before.mir
;   llc-21 -simplify-mir -stop-after=prologepilog thumbv7-unsaved-r7.ll -o thumbv7-unsaved-r7.after.mir
;   llc-22 -simplify-mir -stop-before=prologepilog thumbv7-unsaved-r7.ll -o thumbv7-unsaved-r7.fixed.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog thumbv7-unsaved-r7.ll -o thumbv7-unsaved-r7.fixed.after.mir
; Right answer: wrong. `$r7 = frame-setup t2ADDri killed $sp, 4` overwrites the callee-saved R7, but the push before
; it holds only R4 and LR. Nothing restores R7, so the caller loses its frame pointer.
target triple = "thumbv7-apple-ios"
define void @uses_d8() #0 {
  call void asm sideeffect "", "~{d8},~{d9}"()
  ret void
}
attributes #0 = { nounwind "frame-pointer"="non-leaf" }
