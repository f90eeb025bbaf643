version: 2
title: Kill flags against live-outs
options: { walk: forward }
assembly: false
mir: |
  # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=prologepilog %s -o -
  ---
  name: lying_flag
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
      liveins: $vgpr0, $vgpr1, $sgpr30_sgpr31
      $vgpr2 = V_AND_B32_e32 $vgpr0, killed $vgpr1, implicit $exec
      $vgpr2 = V_OR_B32_e32 %stack.1, killed $vgpr2, implicit $exec
      S_SETPC_B64 $sgpr30_sgpr31, implicit $vgpr0_vgpr1, implicit $vgpr2
  ...
pages:
  - at: out-of-reach
    say: >
      From here on the code is shown as MIR, LLVM's own notation, which has flags that assembly lacks.
      The result stands left of `=`. Point at any word to see what it means.

      This is code for an AMD GPU, whose vector registers are called VGPRs. The `V_OR` wants the
      address of `%stack.1` as a number, so it needs a VGPR to compute it in.

      Until LLVM 16 the pass walked forward, as it does here. Going down, it cannot see what will be
      read later, so it has to be told.

  - at: cross
    on: V_AND
    select: $vgpr1
    say: >
      It is told by a kill flag. `killed $vgpr1` promises that nothing reads this value again, so
      the walk marks `$vgpr1` as free.

      This promise is false. The last instruction reads the tuple `$vgpr0_vgpr1`, which shares a
      register unit with `$vgpr1`. Passes that move code leave such stale flags behind.

  - at: ask
    say: >
      The scavenger believes the flags. It takes the lowest VGPR that looks free and that the `V_OR`
      itself does not use.
    question: Which register will it take?
    then: >
      It takes `$vgpr1`, with no spill, since it has no reason to think that anyone needs it.

  - at: end
    select: $vgpr1
    say: >
      The address overwrites a value that the caller is waiting for. llc reports nothing: the
      program just computes the wrong answer.

      The checker trusts no flag, and joins the overwriting instruction to the reader that it
      breaks.

  - at: ask
    options: { walk: backward }
    say: >
      Now the same function, walking backward as LLVM does today. Liveness starts from the block's
      live-outs and from what the instructions below really read. Kill flags play no part.
    question: Which register will it take now?
    then: >
      The walk has already passed the return, so it knows that `$vgpr1` is live. The result is
      sound, and the stale flag is only a warning.
