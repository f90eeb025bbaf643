version: 2
title: A real miscompile
assembly: true
mir: |
  # RUN: llc -mtriple=riscv64 -run-pass=prologepilog %s -o -
  --- |
    define void @guarded() nounwind "probe-stack"="inline-asm" { ret void }
  ...
  ---
  name: guarded
  tracksRegLiveness: true
  frameInfo:
    savePoint: [{ point: '%bb.1' }]
    restorePoint: [{ point: '%bb.1' }]
  stack:
    - { id: 0, size: 40000, alignment: 8 }
  body: |
    bb.0:
      liveins: $x10, $x11
      $x6 = ADDI $x11, 11
      BEQ $x10, $x0, %bb.2

    bb.1:
      liveins: $x6
      SB $x6, %stack.0, 0

    bb.2:
      PseudoRET
  ...
pages:
  - at: start
    select: $x6
    say: >
      This is LLVM's bug 198699, which release 22 has. The function works out a value in `$x6`, and
      on one path stores it in a buffer of 40,000 bytes.

      Only that path needs a frame, so the prologue will go into `bb.1`, and not at the top.

  - at: prologue
    say: >
      A frame this large could jump over the guard page that ends the stack. So the prologue is a
      loop that touches each page in turn, which is called probing.

      The loop needs registers: one for where to stop, and one for the size of a page.

  - at: end
    say: >
      The pass has finished, and llc reports nothing. But the byte that is stored is no longer the
      one that the function worked out.
    ask: fault
    question: Which instruction does the damage?
    then: >
      It puts the loop's end in `$x6` while the store still needs the old value.

  - at: end
    select: $x6
    say: >
      The loop always uses `$x6` and `$x7`, and never asks the scavenger. At the top of a function
      that is safe, because they hold nothing yet. Further down it is not.

      The checker joins the cause to the reader. Reduce, beside its finding, makes a bug report.
