; A local is put on the slot of a saved register; still in llc 22.
;   llc-22 -O0 -simplify-mir -stop-before=prologepilog aarch64-windows-preserve-all.ll -o aarch64-windows-preserve-all.before.mir
;   llc-22 -O0 -simplify-mir -stop-after=prologepilog aarch64-windows-preserve-all.ll -o aarch64-windows-preserve-all.after.mir
; Right answer: wrong. The code saves x28 at SP + 0, where the table has the local, and the body stores x0 there.
target triple = "aarch64-pc-windows-msvc"
declare void @use(ptr)
define preserve_allcc void @all(ptr %p) uwtable {
  %copy = alloca ptr
  store ptr %p, ptr %copy
  call void @use(ptr %p)
  ret void
}
