version: 2
title: Liveness and the first emergency spill
assembly: true
mir: |
  # RUN: llc -mtriple=riscv32 -run-pass=prologepilog %s -o -
  --- |
    define void @crowded() nounwind { ret void }
  ...
  ---
  name: crowded
  tracksRegLiveness: true
  stack:
    - { id: 0, size: 4, alignment: 4 }
    - { id: 1, size: 3000, alignment: 4 }
  body: |
    bb.0:
      liveins: $x1, $x10, $x11, $x12, $x13, $x14, $x15, $x16, $x17, $x28, $x29, $x30, $x31
      $x5 = ADD $x10, $x11
      $x6 = ADD $x12, $x13
      $x7 = ADD $x14, $x15
      SW $x10, %stack.0, 0
      $x10 = ADD killed $x10, killed $x5
      $x11 = ADD killed $x11, killed $x6
      $x12 = ADD killed $x12, killed $x7
      PseudoRET implicit $x1, implicit $x10, implicit $x11, implicit $x12, implicit $x13, implicit $x14, implicit $x15, implicit $x16, implicit $x17, implicit $x28, implicit $x29, implicit $x30, implicit $x31
  ...
pages:
  - at: slots
    say: >
      Here is the same far store, in a function that uses every register it may.

      The frame is laid out before anyone knows whether a free register will turn up. So when a
      frame looks large, the pass sets aside an emergency slot, right beside `$x2`, where it can always
      be reached.

  - at: cross
    on: PseudoRET
    say: >
      A register is live if its value will still be read. To know that, the walk starts at the end,
      and goes up.

      The cursor has just passed the return, which reads 13 registers: click `+13 implicit` to list
      them. A small + in the grid marks each one that has just become live.

  - at: cross
    on: killed $x5
    select: $x5
    say: >
      Each instruction that the cursor passes changes the picture. This `ADD` reads `$x5`, so `$x5`
      is live above it, up to the instruction that writes it. The lane beside the code draws that
      range.

      With `$x5`, the last free register is gone.

  - at: ask
    say: >
      The store needs a register, and none is free. The scavenger will borrow a live one.

      It looks upward from the store and prefers a register that no instruction there touches. Of
      those it takes the first in the order `$x10`–`$x17`, `$x5`–`$x7`, `$x28`–`$x31`.
    question: Which register will it borrow?
    then: >
      The three `ADD`s above touch `$x10` to `$x15`, so `$x16` is the first that is left alone.

  - at: spill
    say: >
      Before `$x16` is overwritten, its value is stored in the emergency slot. That is an emergency
      spill. This store needs no helper of its own, because the slot is at `$x2` + 0.
    ask: restore
    question: After which instruction can the value come back?
    then: The far store is the last to need the borrowed register.

  - at: restore
    say: >
      Once the far store is done, a load brings the value back. Between the two, `$x16` is on loan,
      and is marked ◆.

  - at: end
    select: $x16
    say: >
      The rest of the function never notices. The "sound" badge is the verdict of a separate
      checker, which has confirmed that every instruction still reads the value that it read before.
