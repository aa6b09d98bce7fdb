; Each fault of planted.cpp shows only behind a branch that few inputs take.

define i32 @measure(ptr %header, i32 %x, i32 %y) {
entry:
  %twice.x = mul i32 %x, 2
  %magic = load i32, ptr %header
  %mixed = xor i32 %magic, 23130
  %is.ours = icmp eq i32 %mixed, 1234567
  br i1 %is.ours, label %ours, label %other
ours:
  %gap = sub i32 %x, %y
  %twice.y = mul i32 %y, 2
  %sum = add i32 %gap, %twice.y
  ret i32 %sum
other:
  ret i32 %twice.x
}

define i32 @classify(i32 %x) {
  %twice.x = mul i32 %x, 2
  %moved = add i32 %x, 4711
  %below = icmp slt i32 %moved, 987654
  %twice.moved = mul i32 %moved, 2
  %class = select i1 %below, i32 %twice.x, i32 %twice.moved
  ret i32 %class
}

define void @note(ptr %record, i32 %kind) {
entry:
  %low = and i32 %kind, 4095
  switch i32 %low, label %done [ i32 2749, label %rare ]
rare:
  %slot = getelementptr inbounds i32, ptr %record, i64 3
  store i32 %kind, ptr %slot
  br label %done
done:
  ret void
}

define i32 @divide(i32 %total, i32 noundef %parts) {
entry:
  %count = sub i32 %parts, 77
  %is.empty = icmp eq i32 %count, 0
  br i1 %is.empty, label %none, label %some
some:
  %share = udiv i32 %total, %count
  ret i32 %share
none:
  ret i32 0
}
