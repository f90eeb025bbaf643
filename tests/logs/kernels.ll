; llc 16 to 20 add attributes of their own to these.
target triple = "amdgcn-amd-amdhsa"
declare void @consume(ptr addrspace(5))
define amdgpu_kernel void @with_local(i32 %i) "target-cpu"="gfx900" {
  %t = alloca [40 x i32], align 4, addrspace(5)
  %p = getelementptr [40 x i32], ptr addrspace(5) %t, i32 0, i32 %i
  store volatile i32 7, ptr addrspace(5) %p
  ret void
}
define amdgpu_kernel void @with_call() "target-cpu"="gfx900" {
  call void @consume(ptr addrspace(5) null)
  ret void
}
