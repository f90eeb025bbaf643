; A stack argument is addressed from the realigned SP; still in llc 22.
; https://github.com/llvm/llvm-project/issues/208946
;   llc-22 -simplify-mir -stop-before=prologepilog xtensa-realigned-argument.ll -o xtensa-realigned-argument.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog xtensa-realigned-argument.ll -o xtensa-realigned-argument.after.mir
; Right answer: wrong. `$a2 = L32I $sp, 160` reads the seventh argument as if SP were still where `ENTRY $sp, 160`
; left it. The realignment `$sp = ADD $sp, killed $a8` has since raised SP by up to 64 bytes, and never by 0, so the
; function returns another word of the caller's stack.
target triple = "xtensa-unknown-none-elf"
define i32 @seventh(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g) #0 {
  %line = alloca i32, align 64
  store volatile i32 %a, ptr %line, align 64
  ret i32 %g
}
attributes #0 = { nounwind "target-features"="+windowed" }
