; With IPRA, a local function that makes a call does not save RA; still in llc 22.
; https://github.com/llvm/llvm-project/issues/57482
;   llc-22 -enable-ipra -simplify-mir -stop-before=prologepilog mips-ipra-return-address.ll -o mips-ipra-return-address.before.mir
;   llc-22 -enable-ipra -simplify-mir -stop-after=prologepilog mips-ipra-return-address.ll -o mips-ipra-return-address.after.mir
; Right answer: wrong. In step, `JAL @tick` overwrites RA, which the prologue does not save and the epilogue does not
; reload. `RetRA` then jumps to the instruction after that call, not to run.
target triple = "mipsel-unknown-linux-gnu"
@count = internal global i32 0
define internal void @tick() noinline norecurse nounwind {
  store volatile i32 1, i32* @count
  ret void
}
define internal i32 @step() noinline norecurse nounwind {
  call void @tick()
  ret i32 5
}
define i32 @run() nounwind {
  %r = call i32 @step()
  ret i32 %r
}
