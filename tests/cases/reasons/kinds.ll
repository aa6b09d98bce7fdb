; Each function is one kind of reason. `tests/all/needs.rs` has the pass and the answer for each.

declare void @use(i1)
declare void @llvm.assume(i1)

define i1 @nothing(i32 noundef %x) {
  %c = icmp ule i32 %x, %x
  ret i1 %c
}

define i1 @spare_flag(i8 %x) {
  %wide = zext i8 %x to i32
  %sum = add nsw i32 %wide, 1
  %c = icmp slt i32 %sum, 1000
  ret i1 %c
}

define i1 @chain(i64 %i, i64 %n, i64 %len, i64 %other) {
entry:
  %fits = icmp ule i64 %n, %len
  br i1 %fits, label %a, label %out
a:
  %idle = icmp ult i64 %i, %other
  br i1 %idle, label %b, label %out
b:
  %inside = icmp ult i64 %i, %n
  br i1 %inside, label %check, label %out
check:
  %c = icmp ult i64 %i, %len
  ret i1 %c
out:
  ret i1 false
}

define void @counter(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %c = icmp sge i32 %i, 0
  call void @use(i1 %c)
  %next = add nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

define void @bounds(i64 %len) {
entry:
  %empty = icmp eq i64 %len, 0
  br i1 %empty, label %out, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %c = icmp ult i64 %i, %len
  call void @use(i1 %c)
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %len
  br i1 %more, label %loop, label %out
out:
  ret void
}

define i1 @assumed(i32 %x) {
  %small = icmp ult i32 %x, 10
  call void @llvm.assume(i1 %small)
  %c = icmp ult i32 %x, 20
  ret i1 %c
}

define i1 @ranged(ptr %p) {
  %v = load i8, ptr %p, !range !0, !noundef !1
  %c = icmp ult i8 %v, 4
  ret i1 %c
}

define i1 @not_null(ptr noundef nonnull align 8 %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}

define i1 @known_bits(i32 %x, ptr %out) {
  %even = shl i32 %x, 1
  store i32 %even, ptr %out
  %c = icmp eq i32 %even, 7
  ret i1 %c
}

define i32 @typed(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !2
  store float 2.0, ptr %q, !tbaa !3
  %v = load i32, ptr %p, !tbaa !2
  ret i32 %v
}

define i32 @restricted(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @scoped(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !7
  store i32 2, ptr %q, !noalias !7
  %v = load i32, ptr %p, !alias.scope !7
  ret i32 %v
}

define i32 @past_a_call(ptr %p, ptr %out) {
  store i32 1, ptr %p
  call void @log()
  %v = load i32, ptr %p
  ret i32 %v
}

declare void @log() memory(inaccessiblemem: readwrite)

define void @hoisted(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %p, !tbaa !2
  %f = sitofp i32 %v to float
  %at = getelementptr float, ptr %q, i64 %i
  store float %f, ptr %at, !tbaa !3
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

define i32 @dead_store(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  %v = load i32, ptr %q
  store i32 2, ptr %p
  ret i32 %v
}

define i32 @unset(i1 %c) {
entry:
  br i1 %c, label %set, label %join
set:
  br label %join
join:
  %v = phi i32 [ 5, %set ], [ undef, %entry ]
  ret i32 %v
}

define i32 @doomed(i1 %c) {
entry:
  br i1 %c, label %never, label %out
never:
  unreachable
out:
  ret i32 1
}

define void @finite(i32 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

define internal i1 @callee(i32 %k) {
  %c = icmp ult i32 %k, 100
  call void @use(i1 %c)
  ret i1 %c
}

define void @caller() {
  call i1 @callee(i32 3)
  call i1 @callee(i32 9)
  ret void
}

!0 = !{i8 0, i8 3}
!1 = !{}
!2 = !{!4, !4, i64 0}
!3 = !{!5, !5, i64 0}
!4 = !{!"int", !6, i64 0}
!5 = !{!"float", !6, i64 0}
!6 = !{!"root"}
!7 = !{!8}
!8 = distinct !{!8, !9}
!9 = distinct !{!9}
