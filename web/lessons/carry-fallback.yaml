version: 2
title: No register for the carry
assembly: false
mir: |
  # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=fiji -run-pass=prologepilog %s -o -
  --- |
    define void @one_sgpr() #0 { ret void }
    attributes #0 = { nounwind "amdgpu-num-sgpr"="10" "amdgpu-num-vgpr"="4" }
  ...
  ---
  name: one_sgpr
  tracksRegLiveness: true
  stack:
    - { id: 0, size: 16, alignment: 4 }
    - { id: 1, size: 4, alignment: 4 }
  machineFunctionInfo:
    scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
    scratchWaveOffsetReg: '$sgpr33'
    frameOffsetReg: '$sgpr34'
    stackPtrOffsetReg: '$sgpr32'
  body: |
    bb.0:
      liveins: $sgpr4_sgpr5, $sgpr6, $vcc
      $vgpr0 = V_MOV_B32_e32 %stack.1, implicit $exec
      S_SETPC_B64_return $sgpr4_sgpr5, implicit $vgpr0, implicit $sgpr6, implicit $vcc
  ...
pages:
  - at: out-of-reach
    options: { carry-fallback: off }
    say: >
      This is MIR from LLVM 10, for an older AMD GPU. The `V_MOV` wants the address of `%stack.1`,
      which takes an addition.

      On this chip every vector addition also writes a carry-out, to a pair of SGPRs. Nobody wants
      it here, but it has to go somewhere.

  - at: decide 2
    options: { carry-fallback: off }
    select: $sgpr7
    say: >
      The function has only `$sgpr4` to `$sgpr7` and `$vcc` to use. One SGPR is free, but no aligned
      pair is, and an SGPR cannot be spilled this late.

  - at: end
    options: { carry-fallback: off }
    say: >
      This run is a what-if: LLVM 10 with one patch taken back. Without it, this is the end: a fatal
      error, for want of room for a bit that nobody reads.

  - at: ask 3
    say: >
      The fix is to add on the scalar unit, whose carry goes to a flag. That needs one SGPR, not a
      pair. It is switched on now.
    question: Which register will it take?
    then: >
      `$sgpr7`, the half of a pair that was free all along. The sum is then copied to `$vgpr0`.

  - at: end
    select: $sgpr32
    say: >
      And if not even one SGPR is free? Then the address is worked out in the stack pointer itself,
      `$sgpr32`, and copied out. The last three new instructions undo each step, to put SP back.
    mir: |
      # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=fiji -run-pass=prologepilog %s -o -
      --- |
        define void @no_sgpr() #0 { ret void }
        attributes #0 = { nounwind "amdgpu-num-sgpr"="10" "amdgpu-num-vgpr"="4" }
      ...
      ---
      name: no_sgpr
      tracksRegLiveness: true
      stack:
        - { id: 0, size: 16, alignment: 4 }
        - { id: 1, size: 4, alignment: 4 }
      machineFunctionInfo:
        scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
        scratchWaveOffsetReg: '$sgpr33'
        frameOffsetReg: '$sgpr34'
        stackPtrOffsetReg: '$sgpr32'
      body: |
        bb.0:
          liveins: $sgpr4_sgpr5, $sgpr6_sgpr7, $vcc
          $vgpr0 = V_MOV_B32_e32 %stack.1, implicit $exec
          S_SETPC_B64_return $sgpr4_sgpr5, implicit $vgpr0, implicit $sgpr6_sgpr7, implicit $vcc
      ...
