; A shrink-wrapped stack-probe loop overwrites live flags.
; https://github.com/llvm/llvm-project/pull/81879
;   llc-18 -simplify-mir -stop-before=prologepilog aarch64-probe-clobbers-flags.ll -o aarch64-probe-clobbers-flags.before.mir
;   llc-18 -simplify-mir -stop-after=prologepilog aarch64-probe-clobbers-flags.ll -o aarch64-probe-clobbers-flags.after.mir
;   llc-22 -simplify-mir -stop-before=prologepilog aarch64-probe-clobbers-flags.ll -o aarch64-probe-clobbers-flags.fixed.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog aarch64-probe-clobbers-flags.ll -o aarch64-probe-clobbers-flags.fixed.after.mir
; Right answer: wrong. The probe loop's `$xzr = frame-setup SUBSXrx64 $sp, $x9, 24` sets NZCV, which is live into the
; block from the comparison of n with 5. The loop ends with Z set, so `CSELXr` passes null to fill for every n over 5
; too.
target triple = "aarch64-unknown-linux-gnu"
declare void @fill(ptr)
define void @pick(i64 %n) #0 {
  %buf = alloca [80000 x i8]
  %lt = icmp ult i64 %n, 5
  br i1 %lt, label %out, label %more
more:
  %eq = icmp eq i64 %n, 5
  %p = select i1 %eq, ptr null, ptr %buf
  call void @fill(ptr %p)
  br label %out
out:
  ret void
}
attributes #0 = { nounwind "probe-stack"="inline-asm" }
