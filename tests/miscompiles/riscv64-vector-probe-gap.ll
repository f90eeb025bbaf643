; The probes for scalable objects start a whole page below an unprobed remainder; still in llc 22.
;   llc-22 -simplify-mir -stop-before=prologepilog riscv64-vector-probe-gap.ll -o riscv64-vector-probe-gap.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog riscv64-vector-probe-gap.ll -o riscv64-vector-probe-gap.after.mir
; Right answer: wrong. SP falls by the fixed part's remainder and then by 4096 before the first probe.
target triple = "riscv64-linux-gnu"
define void @both(<vscale x 4 x i32> %v) nounwind "probe-stack"="inline-asm" "target-features"="+v" {
  %bytes = alloca [3000 x i8]
  %vector = alloca <vscale x 4 x i32>
  store volatile i8 0, ptr %bytes
  store volatile <vscale x 4 x i32> %v, ptr %vector
  ret void
}
