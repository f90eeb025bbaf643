version: 2
title: Walking backward
assembly: false
mir: |
  # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=prologepilog %s -o -
  --- |
    define void @silent_death() #0 { ret void }
    attributes #0 = { nounwind "amdgpu-num-vgpr"="4" "amdgpu-flat-work-group-size"="1,64" }
  ...
  ---
  name: silent_death
  tracksRegLiveness: true
  stack:
    - { id: 0, size: 32, alignment: 4 }
    - { id: 1, size: 4, alignment: 4 }
  machineFunctionInfo:
    scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
    stackPtrOffsetReg: '$sgpr32'
    frameOffsetReg: '$sgpr33'
  body: |
    bb.0:
      liveins: $vgpr0, $vgpr1, $vgpr2, $vgpr3, $sgpr30_sgpr31
      $vgpr0 = V_AND_B32_e32 killed $vgpr0, $vgpr3, implicit $exec
      $vgpr0 = V_OR_B32_e32 %stack.1, killed $vgpr0, implicit $exec
      S_SETPC_B64 $sgpr30_sgpr31, implicit $vgpr0, implicit $vgpr1, implicit $vgpr2
  ...
pages:
  - at: cross
    on: V_AND
    options: { walk: forward }
    select: $vgpr3
    say: >
      A kill flag can lie, and it can also just be missing. LLVM allows that, because it is the safe
      way to be wrong.

      This `V_AND` is the last to read `$vgpr3`, but does not say so. Walking forward, `$vgpr3`
      stays live for good.

  - at: ask
    options: { walk: forward }
    say: >
      The function may use four VGPRs, and as far as this walk knows, none is free. The scavenger
      spills the first that the `V_OR` does not use.
    question: Which register will it take?
    then: >
      `$vgpr1` is stored to memory and loaded again. The code is correct, but it is slower for no
      reason.

  - at: ask
    say: >
      The fix was to turn the walk around. Going up from the live-outs, a register is live only if
      something below really reads it, so the answer is exact whatever the flags say.
    question: Which register will it take now?
    then: >
      Nothing below reads `$vgpr3`. It is free, and the spill is gone.

  - at: end
    say: >
      The change shows even where no register is short. Thumb code loads each far offset from a pool
      of constants, and adds them to the pool as it meets them.

      The lower store now has `%const.0`. Press "forward" to see the two swap.
    mir: |
      # RUN: llc -mtriple=thumbv6m-none-eabi -run-pass=prologepilog %s -o -
      --- |
        define void @two_constants() nounwind { ret void }
      ...
      ---
      name: two_constants
      tracksRegLiveness: true
      stack:
        - { id: 0, size: 4, alignment: 4 }
        - { id: 1, size: 4, alignment: 4 }
        - { id: 2, size: 1200, alignment: 4 }
      body: |
        bb.0:
          liveins: $r0, $r1
          tSTRspi $r0, %stack.0, 0, 14, $noreg
          tSTRspi $r1, %stack.1, 0, 14, $noreg
          tBX_RET 14, $noreg, implicit $r0, implicit $r1
      ...
