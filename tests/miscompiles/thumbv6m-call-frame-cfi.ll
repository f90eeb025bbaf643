; SP moves for a large call frame with no frame pointer and no CFI; still in llc 22.
;   llc-22 -simplify-mir -stop-before=prologepilog thumbv6m-call-frame-cfi.ll -o thumbv6m-call-frame-cfi.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog thumbv6m-call-frame-cfi.ll -o thumbv6m-call-frame-cfi.after.mir
; Right answer: wrong. At the call the CFA is still given from SP as the prologue left it.
target triple = "thumbv6m-none-eabi"
declare void @take(ptr byval([1500 x i8]) align 4)
define void @passes(ptr %p) {
  call void @take(ptr byval([1500 x i8]) align 4 %p)
  ret void
}
