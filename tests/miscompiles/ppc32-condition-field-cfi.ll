; A saved condition register field has no CFI on 32-bit ELF.
; https://github.com/llvm/llvm-project/issues/83094
;   llc-16 -simplify-mir -stop-before=prologepilog ppc32-condition-field-cfi.ll -o ppc32-condition-field-cfi.before.mir
;   llc-16 -simplify-mir -stop-after=prologepilog ppc32-condition-field-cfi.ll -o ppc32-condition-field-cfi.after.mir
;   llc-22 -simplify-mir -stop-before=prologepilog ppc32-condition-field-cfi.ll -o ppc32-condition-field-cfi.fixed.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog ppc32-condition-field-cfi.ll -o ppc32-condition-field-cfi.fixed.after.mir
; Right answer: wrong. `STW killed $r12, 28, $r1` saves the callee-saved CR3, but no `CFI_INSTRUCTION offset`
; describes the slot. An exception from may_throw unwinds into the caller with the CR3 that the inline assembly wrote.
target triple = "powerpc-unknown-linux-gnu"
declare void @may_throw()
define void @uses_cr3() uwtable {
  call void asm sideeffect "crset 12", "~{cr3}"()
  call void @may_throw()
  ret void
}
