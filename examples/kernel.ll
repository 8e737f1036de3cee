; Counts the halvings that take each thread's index to zero, so lanes leave the loop at different times.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @halvings(ptr addrspace(1) %out) #0 {
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop

loop:
  %rest = phi i32 [ %thread, %entry ], [ %half, %loop ]
  %count = phi i32 [ 1, %entry ], [ %count.next, %loop ]
  %half = lshr i32 %rest, 1
  %count.next = add i32 %count, 1
  %again = icmp ne i32 %half, 0
  br i1 %again, label %loop, label %done

done:
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %thread
  store i32 %count, ptr addrspace(1) %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
