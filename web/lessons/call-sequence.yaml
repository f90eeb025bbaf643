version: 2
title: A call sequence that moves SP
assembly: false
mir: |
  # RUN: llc -mtriple=armv7a-none-eabi -run-pass=prologepilog %s -o -
  --- |
    declare void @callee()
    define void @around_a_call() nounwind { ret void }
  ...
  ---
  name: around_a_call
  tracksRegLiveness: true
  frameInfo:
    adjustsStack: true
    hasCalls: true
  stack:
    - { id: 0, size: 4, alignment: 4 }
    - { id: 1, size: 2000, alignment: 4 }
  body: |
    bb.0:
      liveins: $r0, $r1
      STRi12 $r0, %stack.0, 0, 14, $noreg
      ADJCALLSTACKDOWN 2400, 0, 14, $noreg, implicit-def dead $sp, implicit $sp
      STRi12 $r1, %stack.0, 0, 14, $noreg
      BL @callee, csr_aapcs, implicit-def dead $lr, implicit $sp, implicit killed $r0, implicit killed $r1, implicit-def $sp
      ADJCALLSTACKUP 2400, -1, 14, $noreg, implicit-def dead $sp, implicit $sp
      BX_RET 14, $noreg
  ...
pages:
  - at: layout
    say: >
      This ARM function stores to `%stack.0` twice, once before a call sequence and once inside it.
      The call passes 2400 bytes on the stack.

      That is too much to keep in the frame for good. So SP moves down at `ADJCALLSTACKDOWN`, and
      back at `ADJCALLSTACKUP`.

  - at: call-frame
    say: >
      Walking backward, the pass meets the end of the sequence first. It turns the marker into a
      real change of SP, and notes that from here up SP is 2400 bytes lower than usual.

  - at: out-of-reach
    say: >
      The object has not moved, but SP has. `%stack.0` is usually at SP + 2004. Here it is at SP +
      4404, and the offset field stops at 4095.

  - at: rewrite 2
    say: >
      Above `ADJCALLSTACKDOWN`, SP is in its usual place. The very same store fits there, and needs
      no help.

  - at: ask
    say: >
      The store inside the sequence needs a register. This function prefers `$lr`, the return
      address, and then `$r0` upward.

      `$lr` is callee-saved, but look at what the prologue and the call do with it.
    question: Which register will it take?
    then: >
      The prologue has saved `$lr`, so it is not pristine, and the call is about to overwrite it
      anyway. It is free.

  - at: end
    select: $lr
    say: >
      That was lucky. The frame was estimated without the call's 2400 bytes, so it has no emergency
      slot. Had every register been live, llc would have stopped with a fatal error. The next lesson
      reads one.

      The verdict is "wrong" for another reason: LLVM does not tell a debugger that SP has moved for
      the call, so a backtrace from the callee goes astray.
