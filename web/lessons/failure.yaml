version: 2
title: Reading a real failure
assembly: false
mir: |
  # RUN: llc -mtriple=riscv32 -run-pass=prologepilog %s -o -
  --- |
    define void @past_the_end() nounwind { ret void }
  ...
  ---
  name: past_the_end
  tracksRegLiveness: true
  stack:
    - { id: 0, size: 16, alignment: 4 }
    - { id: 1, size: 100, alignment: 4 }
  body: |
    bb.0:
      liveins: $x1, $x5, $x6, $x7, $x10, $x11, $x12, $x13, $x14, $x15, $x16, $x17, $x28, $x29, $x30, $x31
      SW $x10, %stack.0, 2000
      PseudoRET implicit $x1, implicit $x5, implicit $x6, implicit $x7, implicit $x10, implicit $x11, implicit $x12, implicit $x13, implicit $x14, implicit $x15, implicit $x16, implicit $x17, implicit $x28, implicit $x29, implicit $x30, implicit $x31
  ...
pages:
  - at: end
    say: >
      "Cannot scavenge register without an emergency spill slot!" is all that llc says here, and it
      is a common scavenger bug report.

      A failing run opens at the failure. The Request pane has the diagnosis. Let us find each of
      its facts in the steps before.

  - at: slots
    say: >
      The first fact. The frame was estimated at 128 bytes. Every offset in so small a frame should
      fit, so no emergency slot was set aside.

  - at: out-of-reach
    say: >
      The second fact. The store adds 2000 of its own to the object's address, though the object has
      only 16 bytes. Optimised code can do that, on a path that never runs.

      The sum does not fit after all, and no estimate of the frame could have known.

  - at: ask
    say: >
      The third fact: every register is live or pristine, so one must be spilled. The order starts
      at `$x10`.
    question: Which register will it try to spill?
    then: >
      `$x11`, which is the "X11" in llc's message. The register itself is innocent: there is just
      nowhere to put it.

  - at: restore
    options: { emergency-slots: 1 }
    say: >
      A diagnosis can be tested. Here is the same function with one emergency slot, set with the +
      in the Frame pane. The spill goes in, and the result is sound.

      So the bug is in the rule that reserves slots. `regscope explain` prints all of this, ready
      for a report.
