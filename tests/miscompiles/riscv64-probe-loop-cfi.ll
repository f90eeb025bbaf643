; The CFA leaves out the first step of SP after a loop of probes; still in llc 22.
;   llc-22 -simplify-mir -stop-before=prologepilog riscv64-probe-loop-cfi.ll -o riscv64-probe-loop-cfi.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog riscv64-probe-loop-cfi.ll -o riscv64-probe-loop-cfi.after.mir
; Right answer: wrong. The prologue lowers SP by 2032 for the saves, and the CFI after the loop leaves those bytes out.
target triple = "riscv64-linux-gnu"
declare void @use(ptr)
define void @large() "probe-stack"="inline-asm" {
  %bytes = alloca [33000 x i8]
  call void @use(ptr %bytes)
  ret void
}
