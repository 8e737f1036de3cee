target triple = "amdgcn-amd-amdhsa"

; Function Attrs: convergent nounwind
define amdgpu_kernel void @main(ptr addrspace(1) %Materials, ptr addrspace(1) %Counts) #0 !wavec.arguments !0 !reqd_work_group_size !3 {
  %1 = call i32 @llvm.amdgcn.workgroup.id.x()
  %2 = mul i32 %1, 32
  %3 = call i32 @llvm.amdgcn.workitem.id.x()
  %pixel = add i32 %2, %3
  %4 = call i32 @llvm.amdgcn.workgroup.id.y()
  %5 = mul i32 %4, 1
  %6 = call i32 @llvm.amdgcn.workitem.id.y()
  %7 = add i32 %5, %6
  %8 = call i32 @llvm.amdgcn.workgroup.id.z()
  %9 = mul i32 %8, 1
  %10 = call i32 @llvm.amdgcn.workitem.id.z()
  %11 = add i32 %9, %10
  %12 = shl i32 %pixel, 2
  %13 = zext i32 %12 to i64
  %14 = getelementptr i8, ptr addrspace(1) %Materials, i64 %13
  %material = load i32, ptr addrspace(1) %14, align 4
  br label %15

15:                                               ; preds = %38, %0
  call void asm sideeffect "", ""() #1
  %current = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %material)
  %16 = icmp eq i32 %current, %material
  br i1 %16, label %17, label %36

17:                                               ; preds = %15
  %18 = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %19 = trunc i64 %18 to i32
  %20 = lshr i64 %18, 32
  %21 = trunc i64 %20 to i32
  %22 = zext i32 %21 to i64
  %23 = shl i64 %22, 32
  %24 = zext i32 %19 to i64
  %25 = or i64 %24, %23
  %26 = call i64 @llvm.ctpop.i64(i64 %25)
  %count = trunc i64 %26 to i32
  %27 = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %28 = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %27)
  %29 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %28)
  %30 = icmp eq i32 %28, %29
  br i1 %30, label %31, label %36

31:                                               ; preds = %17
  %32 = shl i32 %current, 2
  %33 = zext i32 %32 to i64
  %34 = getelementptr i8, ptr addrspace(1) %Counts, i64 %33
  %35 = atomicrmw add ptr addrspace(1) %34, i32 %count syncscope("agent") monotonic
  br label %36

36:                                               ; preds = %31, %17, %15
  %waiting = phi i1 [ false, %31 ], [ false, %17 ], [ true, %15 ]
  br i1 %waiting, label %38, label %37

37:                                               ; preds = %36
  %opaque = call i32 asm sideeffect "", "=v,0"(i32 1) #1
  %guard = icmp ne i32 %opaque, 0
  br i1 %guard, label %39, label %38

38:                                               ; preds = %37, %36
  call void asm sideeffect "", ""() #1
  br label %15

39:                                               ; preds = %37
  ret void
}

declare i32 @llvm.amdgcn.workgroup.id.x()

declare i32 @llvm.amdgcn.workitem.id.x()

declare i32 @llvm.amdgcn.workgroup.id.y()

declare i32 @llvm.amdgcn.workitem.id.y()

declare i32 @llvm.amdgcn.workgroup.id.z()

declare i32 @llvm.amdgcn.workitem.id.z()

declare i32 @llvm.amdgcn.readfirstlane.i32(i32)

declare i64 @llvm.amdgcn.ballot.i64(i1)

declare i64 @llvm.ctpop.i64(i64)

declare i32 @llvm.amdgcn.mbcnt.lo(i32, i32)

declare i32 @llvm.amdgcn.mbcnt.hi(i32, i32)

attributes #0 = { convergent nounwind "amdgpu-flat-work-group-size"="32,32" }
attributes #1 = { convergent nounwind }

!0 = !{i32 1, !1, !2}
!1 = !{!"buffer", !"Materials", !"storage", i32 0, i32 0, i32 0, i32 0, i32 0, i32 -1, i32 -1}
!2 = !{!"buffer", !"Counts", !"storage", i32 1, i32 0, i32 1, i32 0, i32 1, i32 -1, i32 -1}
!3 = !{i32 32, i32 1, i32 1}
