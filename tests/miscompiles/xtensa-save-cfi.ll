; The saves move after their CFI is written; still in llc 22.
;   llc-22 -simplify-mir -stop-before=prologepilog xtensa-save-cfi.ll -o xtensa-save-cfi.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog xtensa-save-cfi.ll -o xtensa-save-cfi.after.mir
; Right answer: wrong. The frame is rounded up to 16 bytes and the saves go down with it, but the CFI has their old offsets.
target triple = "xtensa"
declare void @use(ptr)
define void @small() uwtable {
  %word = alloca i32
  call void @use(ptr %word)
  ret void
}
