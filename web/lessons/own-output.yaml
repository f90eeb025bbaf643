version: 2
title: Reading your own compiler's output
assembly: true
mir: |
  # RUN: llc -mtriple=x86_64-linux-gnu -run-pass=prologepilog %s -o -
  --- |
    declare void @fill(ptr)
    define i64 @first_word() nounwind { ret i64 0 }
  ...
  ---
  name: first_word
  tracksRegLiveness: true
  frameInfo: { adjustsStack: true, hasCalls: true }
  stack:
    - { id: 0, size: 8, alignment: 8 }
    - { id: 1, size: 4000, alignment: 16 }
  body: |
    bb.0:
      liveins: $rdi, $rsi
      $rbx = COPY killed $rdi
      MOV64mr %stack.0, 1, $noreg, 0, $noreg, killed $rsi
      ADJCALLSTACKDOWN64 0, 0, 0, implicit-def $rsp, implicit-def dead $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp
      $rdi = LEA64r %stack.1, 1, $noreg, 0, $noreg
      CALL64pcrel32 @fill, csr_64, implicit $rsp, implicit $ssp, implicit killed $rdi, implicit-def $rsp, implicit-def $ssp
      ADJCALLSTACKUP64 0, 0, implicit-def $rsp, implicit-def dead $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp
      $rax = MOV64rm %stack.0, 1, $noreg, 0, $noreg
      $rax = ADD64rr killed $rax, killed $rbx, implicit-def dead $eflags
      RET 0, $rax
  ...
after: |
  ---
  name:            first_word
  alignment:       1
  tracksRegLiveness: true
  noPhis:          true
  isSSA:           true
  noVRegs:         true
  hasFakeUses:     false
  frameInfo:
    stackSize:       4024
    offsetAdjustment: -4024
    maxAlignment:    16
    adjustsStack:    true
    hasCalls:        true
    maxCallFrameSize: 0
    cvBytesOfCalleeSavedRegisters: 8
    isCalleeSavedInfoValid: true
  fixedStack:
    - { id: 0, type: spill-slot, offset: -16, size: 8, alignment: 16, callee-saved-register: '$rbx' }
  stack:
    - { id: 0, offset: -4024, size: 8, alignment: 8 }
    - { id: 1, offset: -4016, size: 4000, alignment: 16 }
  machineFunctionInfo:
    amxProgModel:    None
  body:             |
    bb.0:
      liveins: $rdi, $rsi, $rbx

      frame-setup PUSH64r killed $rbx, implicit-def $rsp, implicit $rsp
      $rsp = frame-setup SUB64ri32 $rsp, 4016, implicit-def dead $eflags
      $rbx = COPY killed $rdi
      MOV64mr $rsp, 1, $noreg, 8, $noreg, killed $rsi
      $rdi = LEA64r $rsp, 1, $noreg, 16, $noreg
      CALL64pcrel32 @fill, csr_64, implicit $rsp, implicit $ssp, implicit killed $rdi, implicit-def $rsp, implicit-def $ssp
      $rax = MOV64rm $rsp, 1, $noreg, 8, $noreg
      $rax = ADD64rr killed $rax, killed $rbx, implicit-def dead $eflags
      $rsp = frame-destroy ADD64ri32 $rsp, 4016, implicit-def dead $eflags
      $rbx = frame-destroy POP64r implicit-def $rsp, implicit $rsp
      RET 0, $rax
  ...
pages:
  - at: start
    say: >
      So far regscope has run the pass itself. It can also show what your compiler did, for any
      machine. This is x86-64, whose assembly has the destination last.

      Have the compiler stop before the pass and after it, with `-S -mllvm -stop-before=prologepilog`
      and then `-stop-after`. Drop the two files on the page together.

  - at: layout
    say: >
      The frame comes from the second file. The list in the Frame pane adds up its bytes, and with
      `-g` it names each variable. This is where to look when a frame is larger than you expected.

  - at: prologue
    say: >
      What is in the output and not in the input is marked with its role. Here the prologue saves
      `$rbx`, which is callee-saved, and moves the stack pointer down past the objects.

  - at: cross
    on: MOV64rm
    say: >
      Liveness needs no model of the pass: it follows from what each instruction reads and writes.
      The cursor is just below the call.
    ask: live
    question: Which register is live there?
    then: >
      Only `$rbx`, which the addition reads. A call may overwrite the others, which is why the
      compiler kept the argument in a callee-saved register.

  - at: end
    say: >
      An x86 instruction has room for any offset, so no register was scavenged. The checker has
      compared the two files, and its verdict is in the toolbar.

      For a whole project, `regscope scan compile_commands.json` captures and checks every function.
