; Each function bounds a value, and all but the last end without that bound, or with it in another form.
target triple = "x86_64-unknown-linux-gnu"

define i8 @lookup(ptr %table, i64 %hash) {
entry:
  %slot = urem i64 %hash, 20
  %over = icmp uge i64 %slot, 32
  br i1 %over, label %out, label %read
read:
  %at = getelementptr i8, ptr %table, i64 %slot
  %byte = load i8, ptr %at
  ret i8 %byte
out:
  ret i8 0
}

define i8 @clamped(ptr %p, i64 %i) {
entry:
  %over = icmp ugt i64 %i, 31
  br i1 %over, label %reset, label %read
reset:
  br label %read
read:
  %index = phi i64 [ 0, %reset ], [ %i, %entry ]
  %at = getelementptr i8, ptr %p, i64 %index
  %byte = load i8, ptr %at
  ret i8 %byte
}

define i8 @signed(ptr %p, i32 %i) {
  %half = lshr i32 %i, 1
  %index = sext i32 %half to i64
  %at = getelementptr i8, ptr %p, i64 %index
  %byte = load i8, ptr %at
  ret i8 %byte
}

define i32 @shifted(i32 %x, i32 %n) {
  %count = and i32 %n, 31
  %result = shl i32 %x, %count
  ret i32 %result
}

define i8 @merged(ptr %p, i64 %i) {
entry:
  %big = icmp ugt i64 %i, 9
  %small = icmp ult i64 %i, 20
  %fits = and i1 %big, %small
  br i1 %fits, label %read, label %out
read:
  %at = getelementptr i8, ptr %p, i64 %i
  %byte = load i8, ptr %at
  ret i8 %byte
out:
  ret i8 0
}

define i8 @narrowed(ptr %p, i64 %i) {
entry:
  %high = shl i64 %i, 32
  %index = lshr exact i64 %high, 32
  %fits = icmp ult i64 %high, 85899345920
  br i1 %fits, label %read, label %out
read:
  %at = getelementptr i8, ptr %p, i64 %index
  %byte = load i8, ptr %at
  ret i8 %byte
out:
  ret i8 0
}

define i8 @intact(ptr %p, i64 %i) {
  %index = and i64 %i, 62
  %at = getelementptr i8, ptr %p, i64 %index
  %byte = load i8, ptr %at
  ret i8 %byte
}
