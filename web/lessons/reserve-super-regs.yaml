version: 2
title: Reserving a register's tuples
assembly: false
mir: |
  # RUN: llc -mtriple=r600 -mcpu=redwood -run-pass=scavenger-test %s -o -
  --- |
    define amdgpu_kernel void @needs_a_pair() { ret void }
  ...
  ---
  name: needs_a_pair
  tracksRegLiveness: true
  stack:
    - { id: 0, size: 12, alignment: 4 }
  body: |
    bb.0:
      %0:r600_reg64 = IMPLICIT_DEF
      KILL %0
      RETURN
  ...
pages:
  - at: ask
    options: { reserve-super-regs: off }
    select: $t0_x
    say: >
      On R600, an older GPU, each T register has four channels: X, Y, Z and W. It has no stack in
      memory, and keeps stack objects in the X channel of the first few T registers. Those channels
      are reserved.

      This function needs a tuple: the X and Y channels of one T register.

  - at: ask
    options: { reserve-super-regs: off }
    say: >
      This run is a what-if: today's scavenger with one patch taken back, so that reserving `$t0_x`
      marks only that name. `$t0_xy` is another name, and the scavenger asks only about the name
      that it is considering.
    question: Which pair will it take? Pick either half.
    then: >
      The very first, `$t0_xy`. Nothing says that it is reserved.

  - at: end
    options: { reserve-super-regs: off }
    select: $t0_x
    say: >
      But `$t0_xy` and `$t0_x` share a register unit. Writing the pair overwrites the stack.

  - at: ask
    say: >
      The fix: reserving a register also reserves every tuple that contains it. It is switched on
      now.
    question: Which pair will it take now?
    then: >
      `$t6_xy` is the first with no reserved channel. The Request pane names the channel that rules
      out each earlier pair.
