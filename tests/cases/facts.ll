; Each line has something that one of LLVM's analyses knows.
define i32 @f(ptr noalias %p, ptr %q, ptr %r, i32 noundef %n, i8 %byte) {
entry:
  store i32 1, ptr %p
  store i32 2, ptr %q, !tbaa !2
  store float 3.0, ptr %r, !tbaa !4
  %first = load i32, ptr %q, !tbaa !2, !range !5
  %small = icmp ult i32 %n, 16
  switch i8 %byte, label %test [
    i8 0, label %exit
  ]

test:
  br i1 %small, label %inside, label %exit

inside:
  %sum = add i32 %n, 1
  br label %loop

loop:
  %i = phi i32 [ 0, %inside ], [ %next, %loop ]
  %own = load i32, ptr %p
  %other = load i32, ptr %q, !alias.scope !8
  call void @reads(ptr %q)
  store i32 4, ptr %r, !noalias !8
  %eight = shl nuw i32 %i, 3
  %mixed = add nsw i32 %n, %eight
  %next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %again

again:
  %j = phi i32 [ 0, %loop ], [ %k, %again ]
  store i32 5, ptr %q
  %k = add nuw i32 %j, 1
  %done = icmp eq i32 %j, %n
  br i1 %done, label %exit, label %again

exit:
  %last = load i32, ptr %q
  ret i32 %last
}

declare void @reads(ptr) memory(argmem: read)

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = !{!"float", !0, i64 0}
!4 = !{!3, !3, i64 0}
!5 = !{i32 0, i32 4}
!6 = distinct !{!6}
!7 = distinct !{!7, !6}
!8 = !{!7}
