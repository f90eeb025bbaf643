version: 2
title: Two slots in sequence
assembly: false
options: { walk: forward }
mir: |
  # RUN: llc -mtriple=s390x-linux-gnu -run-pass=prologepilog %s -o -
  --- |
    define void @copy_then_set() nounwind { ret void }
  ...
  ---
  name: copy_then_set
  tracksRegLiveness: true
  stack:
    - { id: 0, size: 6000, alignment: 8 }
    - { id: 1, size: 6000, alignment: 8 }
  body: |
    bb.0:
      liveins: $r1d, $r2d, $r3d, $r4d, $r5d
      MVC %stack.0, 4000, 16, %stack.1, 4000
      MVGHI %stack.1, 4016, 1

    bb.1:
      liveins: $r1d, $r2d, $r3d, $r4d, $r5d
      Return implicit $r1d, implicit $r2d, implicit $r3d, implicit $r4d, implicit $r5d
  ...
pages:
  - at: slots
    say: >
      SystemZ's `MVC` copies memory to memory, so one instruction can have two far addresses. That
      is why this target sets aside two emergency slots.

      This run is a what-if: the walk goes forward, which lets a restore be put off.

  - at: restore
    say: >
      Every register that can hold an address is live or pristine. So the first address borrows
      `$r1d`, and slot 1.

      A forward scavenger does not give a register back at once. It puts the restore off until the
      value is needed, which here is the end of the block.

  - at: ask 2
    say: >
      The second address of the same `MVC` needs a register too. The order is `$r1d`, `$r2d`, `$r3d`
      and so on.
    question: Which register will it take?
    then: >
      `$r1d` holds the first address, so it is an operand of this very instruction. `$r2d` is
      spilled to slot 2.

  - at: ask 3
    say: >
      The next instruction is far too, and both slots are full. A third spill would be fatal.

      But the `MVC` is done with both registers, and only their restores are still to come. The
      scavenger prefers the free register whose next use is furthest away.
    question: Which register will it take?
    then: >
      Both are free, and the restore of `$r2d` comes last. No spill is needed.

  - at: skip
    select: $r1d
    say: >
      This is the other half of the rule from the last lesson. A scavenged register is left out only
      while its borrower still uses it.

      If every register on loan were left out, this function would need a third slot, and would not
      compile.
