; A 64-bit FP register is described as two halves, under two numbers; still in llc 22.
;   llc-22 -simplify-mir -stop-before=prologepilog mips64-float-cfi.ll -o mips64-float-cfi.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog mips64-float-cfi.ll -o mips64-float-cfi.after.mir
; Right answer: wrong. The CFI puts f25, which is a register of its own and is not saved, in the upper half of f24's slot.
target triple = "mips64el-linux-gnuabi64"
declare double @real(double)
define double @keeps(double %x) {
  %y = call double @real(double %x)
  %z = fadd double %x, %y
  ret double %z
}
