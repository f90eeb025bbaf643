; With Zcmp, a scalable vector slot lands on a scalar local.
; https://github.com/llvm/llvm-project/pull/117207
;   llc-19 -simplify-mir -stop-before=prologepilog riscv32-zcmp-vector-slot.ll -o riscv32-zcmp-vector-slot.before.mir
;   llc-19 -simplify-mir -stop-after=prologepilog riscv32-zcmp-vector-slot.ll -o riscv32-zcmp-vector-slot.after.mir
;   llc-22 -simplify-mir -stop-before=prologepilog riscv32-zcmp-vector-slot.ll -o riscv32-zcmp-vector-slot.fixed.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog riscv32-zcmp-vector-slot.ll -o riscv32-zcmp-vector-slot.fixed.after.mir
; Right answer: wrong. `$x10 = ADDI $x2, 16` gives vec the address of word, because the 16 bytes of the push are
; subtracted twice; the slot is at SP + 32. `VS1R_V` overwrites word, and the function returns the vector's first
; element, not 5.
target triple = "riscv32-unknown-elf"
define i32 @overlap(<vscale x 2 x i32> %v) #0 {
  %word = alloca [4 x i32], align 4
  %vec = alloca <vscale x 2 x i32>, align 8
  call void asm sideeffect "", "~{x9}"()
  store volatile i32 5, ptr %word
  store volatile <vscale x 2 x i32> %v, ptr %vec
  %r = load volatile i32, ptr %word
  ret i32 %r
}
attributes #0 = { nounwind "target-features"="+m,+zcmp,+zve64x" }
