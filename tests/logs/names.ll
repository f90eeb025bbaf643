; Names that LLVM prints without quotes, and cannot read back.
target triple = "riscv64"
declare void @"g x,y"(ptr)
define void @f(i1 %c) {
"en try":
  %"a, b (c" = alloca i32
  %"q\22;r" = alloca i32
  %"é$-x" = alloca i32
  br i1 %c, label %"x<y>::z(1), 2", label %"o;u\22t"
"x<y>::z(1), 2":
  store volatile i32 1, ptr %"a, b (c"
  store volatile i32 1, ptr %"é$-x"
  call void @"g x,y"(ptr %"q\22;r")
  br label %"o;u\22t"
"o;u\22t":
  ret void
}
