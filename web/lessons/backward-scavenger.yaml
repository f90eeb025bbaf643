version: 2
title: Searching backward
assembly: false
mir: |
  # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -run-pass=postrapseudos %s -o -
  ---
  name: relay
  tracksRegLiveness: true
  machineFunctionInfo:
    vgprForAGPRCopy: '$vgpr255'
  body: |
    bb.0:
      liveins: $agpr8, $vgpr0, $vgpr1
      $vgpr2 = V_ADD_U32_e32 killed $vgpr0, $vgpr1, implicit $exec
      $agpr1 = COPY killed $agpr8
      S_ENDPGM 0, implicit $agpr1, implicit $vgpr0_vgpr1, implicit $vgpr2
  ...
pages:
  - at: start
    options: { walk: forward }
    say: >
      Other passes use the scavenger too. This GPU has a third kind of register, the AGPR, and no
      instruction that moves one AGPR to another.

      So the pass that lowers this `COPY` borrows a free VGPR for the value to pass through.

  - at: ask
    options: { walk: forward }
    say: >
      The forward scavenger learns what is free by reading the block from its top, kill flags and
      all. Look closely at the `V_ADD`'s flag, and then at the last instruction, under `+3 implicit`.

      It takes the lowest VGPR that looks free.
    question: Which register will it take?
    then: >
      The flag on `$vgpr0` is stale, and the scavenger believes it.

  - at: end
    options: { walk: forward }
    select: $vgpr0
    say: >
      The copy overwrites a value that is read just after it.

  - at: ask
    say: >
      The fix asks the backward scavenger, which works out what is live from the code below the
      copy.
    question: Which register will it take now?
    then: >
      `$vgpr0` to `$vgpr2` are all read further down, so `$vgpr3` is the first that is really free.

  - at: decide
    say: >
      With honest flags both are right, but their tastes differ. Here the backward search takes
      `$vgpr2`, the first free register.

      The forward search looks ahead, and avoids a register that is about to be used. Press
      "forward" to see it choose `$vgpr3`.
    mir: |
      # RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -run-pass=postrapseudos %s -o -
      ---
      name: taste
      tracksRegLiveness: true
      machineFunctionInfo:
        vgprForAGPRCopy: '$vgpr255'
      body: |
        bb.0:
          liveins: $agpr8, $vgpr0, $vgpr1
          $agpr1 = COPY killed $agpr8
          $vgpr2 = V_ADD_U32_e32 $vgpr0, killed $vgpr1, implicit $exec
          S_ENDPGM 0, implicit $agpr1, implicit $vgpr0, implicit $vgpr2
      ...
