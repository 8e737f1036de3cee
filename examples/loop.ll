; The loop always leaves %sum.next at 56, which `indvars` finds.
define i32 @eight_sevens() {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %sum.next = add i32 %sum, 7
  %i.next = add i32 %i, 1
  %again = icmp ult i32 %i.next, 8
  br i1 %again, label %loop, label %done

done:
  %result = phi i32 [ %sum.next, %loop ]
  ret i32 %result
}
