version: 2
title: Already scavenged
assembly: false
options: { walk: forward }
mir: |
  # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=prologepilog %s -o -
  --- |
    define void @borrow_twice() #0 { ret void }
    attributes #0 = { nounwind "amdgpu-num-vgpr"="4" "amdgpu-flat-work-group-size"="1,64" }
  ...
  ---
  name: borrow_twice
  tracksRegLiveness: true
  stack:
    - { id: 0, type: spill-slot, size: 6000, alignment: 4 }
    - { id: 1, type: spill-slot, size: 4, alignment: 4, stack-id: sgpr-spill }
  machineFunctionInfo:
    scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
    stackPtrOffsetReg: '$sgpr32'
    frameOffsetReg: '$sgpr33'
    hasSpilledSGPRs: true
  body: |
    bb.0:
      liveins: $sgpr8, $sgpr9, $sgpr30_sgpr31, $vgpr0_vgpr1_vgpr2_vgpr3
      S_CMP_LT_U32 killed $sgpr9, 7, implicit-def $scc
      SI_SPILL_S32_SAVE killed $sgpr8, %stack.1, implicit $exec, implicit $sgpr32
      S_NOP 0, implicit-def dead $sgpr8, implicit $vgpr0_vgpr1_vgpr2_vgpr3
      $sgpr8 = SI_SPILL_S32_RESTORE %stack.1, implicit $exec, implicit $sgpr32
      S_SETPC_B64 $sgpr30_sgpr31, implicit $scc, implicit $sgpr8, implicit $vgpr0_vgpr1_vgpr2_vgpr3
  ...
pages:
  - at: ask
    options: { exclude-scavenged: off }
    say: >
      An AMD GPU cannot store a scalar register, an SGPR, straight to memory. To save `$sgpr8`, it
      has to copy it into a VGPR and store that.

      This function may use only four VGPRs, and all four are live.

  - at: spill
    options: { exclude-scavenged: off }
    say: >
      So the target borrows `$vgpr0`, and parks its value in an emergency slot. From here until the
      save is finished, `$vgpr0` carries `$sgpr8`.

  - at: ask 4
    options: { exclude-scavenged: off }
    say: >
      But the stack slot is far away, and adding up its address in an SGPR would overwrite the live
      flag `$scc`. The offset has to go in a second VGPR: a request inside a request.

      This run is LLVM 14's, which looks at all four VGPRs alike and spills the first.
    question: Which register will it take?
    then: >
      `$vgpr0` again. It now has two jobs at once: to carry the value, and to hold the offset.

  - at: end
    options: { exclude-scavenged: off }
    select: $sgpr8
    say: >
      The offset overwrites the value just before the store. What reaches the stack is the offset
      itself, and `$sgpr8` is lost.

  - at: ask 4
    say: >
      The fix is one rule: leave out any register that an earlier request has on loan and is still
      using. It is switched on now.
    question: Which register will it take now?
    then: >
      `$vgpr0` is struck out as already scavenged, so `$vgpr1` is spilled, to the second emergency
      slot.

  - at: end
    select: $vgpr1
    say: >
      `$sgpr8` now survives, which is what the patch set out to do.

      The verdict is still "wrong", for another reason. `$vgpr1` is saved while only one thread is
      switched on, and reloaded for all of them. That is a separate fault in LLVM, about where the
      reload goes.
