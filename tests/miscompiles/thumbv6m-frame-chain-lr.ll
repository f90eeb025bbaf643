; The Thumb1 prologue for an R11 frame chain overwrites a live LR.
; https://github.com/llvm/llvm-project/pull/117735
;   llc-19 -simplify-mir -stop-before=prologepilog thumbv6m-frame-chain-lr.ll -o thumbv6m-frame-chain-lr.before.mir
;   llc-19 -simplify-mir -stop-after=prologepilog thumbv6m-frame-chain-lr.ll -o thumbv6m-frame-chain-lr.after.mir
;   llc-22 -simplify-mir -stop-before=prologepilog thumbv6m-frame-chain-lr.ll -o thumbv6m-frame-chain-lr.fixed.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog thumbv6m-frame-chain-lr.ll -o thumbv6m-frame-chain-lr.fixed.after.mir
; Right answer: wrong. `$lr = frame-setup tMOVr killed $r11` uses LR as a temporary while it is live in. The body's
; `$r0 = COPY $lr` then returns the caller's R11, not the return address.
target triple = "thumbv6m-none-eabi"
declare ptr @llvm.returnaddress(i32)
define ptr @who_called() #0 {
  %r = call ptr @llvm.returnaddress(i32 0)
  ret ptr %r
}
attributes #0 = { nounwind "frame-pointer"="all" "target-features"="+aapcs-frame-chain" }
