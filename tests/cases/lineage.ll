; Values that are replaced, cloned and moved, for tests/all/history.rs.

define i32 @chain(ptr %p) {
entry:
  br i1 true, label %left, label %right
left:
  call void @effect()
  br label %join
right:
  br label %join
join:
  %c = phi i32 [ 40, %left ], [ 7, %right ]
  %y = add i32 %c, 2
  %x = add i32 %c, 2
  store i32 %y, ptr %p
  ret i32 %x
}

define i32 @callee(ptr %p, ptr %q) {
  %1 = load i32, ptr %p
  %2 = load i32, ptr %q
  %sum = sub i32 %1, %2
  ret i32 %sum
}

define i32 @caller(ptr %a, ptr %b) {
  %r = call i32 @callee(ptr %a, ptr %b)
  ret i32 %r
}

define void @thrice(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load volatile i32, ptr %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}

define internal i32 @spare(i32 %used, i32 %unused) noinline {
  %twice = add i32 %used, %used
  ret i32 %twice
}

define i32 @calls_spare(i32 %n) {
  %r = call i32 @spare(i32 %n, i32 0)
  ret i32 %r
}

declare void @effect()
