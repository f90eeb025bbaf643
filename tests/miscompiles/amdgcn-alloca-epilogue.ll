; The epilogue subtracts the fixed frame size from an SP that an alloca has moved.
; https://github.com/llvm/llvm-project/pull/124007
;   llc-19 -simplify-mir -stop-before=prologepilog amdgcn-alloca-epilogue.ll -o amdgcn-alloca-epilogue.before.mir
;   llc-19 -simplify-mir -stop-after=prologepilog amdgcn-alloca-epilogue.ll -o amdgcn-alloca-epilogue.after.mir
;   llc-22 -simplify-mir -stop-before=prologepilog amdgcn-alloca-epilogue.ll -o amdgcn-alloca-epilogue.fixed.before.mir
;   llc-22 -simplify-mir -stop-after=prologepilog amdgcn-alloca-epilogue.ll -o amdgcn-alloca-epilogue.fixed.after.mir
; Right answer: wrong. `$sgpr32 = frame-destroy S_ADD_I32 $sgpr32, -1024` undoes only the prologue's increment. On the
; path through bb.1 the alloca has added another 1024, so the function returns with SP 1024 too high.
target triple = "amdgcn-amd-amdhsa"
define void @scratch(i32 inreg %n) #0 {
  %z = icmp eq i32 %n, 0
  br i1 %z, label %out, label %body
body:
  %p = alloca [4 x i32], align 4, addrspace(5)
  call void asm sideeffect "; uses $0", "v"(ptr addrspace(5) %p)
  br label %out
out:
  ret void
}
attributes #0 = { nounwind "target-cpu"="gfx900" }
