; A frame offset over 2 GiB replaces the index register; still in llc 22.
; https://github.com/llvm/llvm-project/issues/213960
;   llc-22 -simplify-mir -stop-before=prologepilog x86-64-far-index.ll -o x86-64-far-index.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog x86-64-far-index.ll -o x86-64-far-index.after.mir
; Right answer: wrong. `MOV32mi $rbp, 4, killed $rax, 0, $noreg, 7` has the frame offset -2800000016 in the operand
; that held the index RDI. The index is lost and the offset is scaled by 4, so the store lands far below the frame.
target triple = "x86_64-unknown-linux-gnu"
define void @mark(i64 %i) #0 {
  %table = alloca [700000000 x i32], align 16
  %p = getelementptr [700000000 x i32], ptr %table, i64 0, i64 %i
  store volatile i32 7, ptr %p
  ret void
}
attributes #0 = { nounwind "frame-pointer"="all" }
