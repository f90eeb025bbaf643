version: 2
title: Why a far stack slot needs a register
assembly: true
mir: |
  # RUN: llc -mtriple=riscv32 -run-pass=prologepilog %s -o -
  --- |
    define void @two_stores() nounwind { ret void }
  ...
  ---
  name: two_stores
  tracksRegLiveness: true
  stack:
    - { id: 0, size: 4, alignment: 4 }
    - { id: 1, size: 3000, alignment: 4 }
  body: |
    bb.0:
      liveins: $x10, $x11
      SW $x10, %stack.0, 0
      SW $x11, %stack.1, 0
      $x10 = ADD killed $x10, killed $x11
      PseudoRET implicit $x10
  ...
pages:
  - at: start
    say: >
      This RISC-V function does `far = a; buffer[0] = b; return a + b;` with two local variables. The
      compiler has given every value a register, but has not yet decided where things lie on the stack.

      So each `SW` (store word) names its place with a frame index, such as `%stack.0`. The pass
      that you are about to watch turns those names into addresses.

  - at: layout
    say: >
      First it lays the frame out: see the Frame pane. Every object is some number of bytes above
      the stack pointer, `$x2`.

      `%stack.1` is a buffer of 3000 bytes. `%stack.0` lies beyond it.

  - at: rewrite
    say: >
      Now the pass walks through the code, from the bottom up. The second store is easy: its object
      is at `$x2` + 4, and a store has a small field for just such an offset.

      The frame index becomes `$x2` and the offset becomes 4.

  - at: access 2
    say: >
      That field has 12 bits, with a sign. The first store is next.
    ask: fits
    question: Does this offset fit too?
    then: Twelve bits hold −2048 to 2047.

  - at: out-of-reach
    say: >
      So `%stack.0` is out of reach. In the Frame pane, the ▲ that marks it
      lies past the bar that shows how far the store can go.

      The address must be worked out in a register first. But registers were handed out long ago.

  - at: rewrite 2
    say: >
      The pass writes the arithmetic anyway, with a virtual register as a placeholder for each
      missing one. These are the two new lines, marked as address code.

      Finding real registers for them, this late, is the job of the register scavenger.

  - at: ask
    say: >
      The Registers pane shows what each register holds at the cursor. A live one has a value that
      is needed later. A pristine one belongs to the caller, and a reserved one has a fixed job.

      The scavenger takes the first free register in RISC-V's order: `$x10` to `$x17`, then `$x5` to
      `$x7`.
    question: Which register will it take?
    then: >
      `$x10` and `$x11` are live, because the `ADD` below reads them. `$x12` is next, and nobody
      needs it.

  - at: end
    select: $x12
    say: >
      The other placeholder got `$x12` too, and the function is finished. Two more instructions and
      one free register were all that it cost.

      Step through it yourself with the arrow keys. The next lesson asks what happens when nothing
      is free.
