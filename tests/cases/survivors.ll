; Compares, checks and loads that -O2 leaves, each for another reason.

target datalayout = "e-m:e-i64:64-n8:16:32:64"

declare void @fail() noreturn
declare void @opaque()

define i32 @needed(ptr %table, i64 %len, i64 %i) {
entry:
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %read, label %bad
read:
  %at = getelementptr inbounds i32, ptr %table, i64 %i
  %v = load i32, ptr %at
  ret i32 %v
bad:
  call void @fail()
  unreachable
}

; A square leaves 0, 1 or 4 when it is divided by 8.
define i32 @missed(i32 %x, i32 %unrelated) {
entry:
  %early = icmp eq i32 %unrelated, 7
  br i1 %early, label %bad, label %square
square:
  call void @opaque()
  %sq = mul i32 %x, %x
  %low = and i32 %sq, 7
  %ok = icmp ne i32 %low, 5
  br i1 %ok, label %done, label %bad
done:
  ret i32 %low
bad:
  call void @fail()
  unreachable
}

define i1 @wraps(i32 %x) {
  %next = add i32 %x, 1
  %ok = icmp sgt i32 %next, %x
  ret i1 %ok
}

define i32 @aliased(ptr %p, ptr %q) {
  %first = load i32, ptr %p
  store i32 0, ptr %q
  %again = load i32, ptr %p
  %sum = add i32 %first, %again
  ret i32 %sum
}

define i32 @called(ptr %p) {
  %first = load i32, ptr %p
  call void @opaque()
  %again = load i32, ptr %p
  %sum = add i32 %first, %again
  ret i32 %sum
}

define void @invariant(ptr %out, ptr %k, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %factor = load i64, ptr %k
  %v = mul i64 %factor, %i
  %at = getelementptr inbounds i64, ptr %out, i64 %i
  store i64 %v, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @two_bounds(i64 %len, i64 %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %body, label %bad
body:
  call void @opaque()
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
bad:
  call void @fail()
  unreachable
}

; Without the call the load would be undefined, and the compare would fold for that reason alone.
declare void @fill(ptr)

define i1 @filled() {
  %slot = alloca i32
  call void @fill(ptr %slot)
  %v = load i32, ptr %slot
  %ok = icmp eq i32 %v, 3
  ret i1 %ok
}

define i1 @folded(i32 %x) {
  %next = add nsw i32 %x, 1
  %ok = icmp sgt i32 %next, %x
  ret i1 %ok
}

declare i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8>)

define i1 @unmodelled(<16 x i8> %bytes) {
  %mask = call i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8> %bytes)
  %ok = icmp eq i32 %mask, 5
  ret i1 %ok
}
