; InstCombine rewrites the rotate and keeps its range, which then no longer holds.
define i8 @low_byte(i16 %word) {
entry:
  %tag = and i16 %word, 63
  %tagged = icmp eq i16 %tag, 1
  br i1 %tagged, label %unpack, label %skip
unpack:
  %rot = call range(i16 1024, 0) i16 @llvm.fshl.i16(i16 %word, i16 %word, i16 2)
  %b = trunc i16 %rot to i8
  ret i8 %b
skip:
  ret i8 0
}

; `x + 1 > x` in C. Folding it to true looks like a miscompile, and is none.
define i1 @has_next(i32 %x) {
entry:
  %next = add nsw i32 %x, 1
  %grew = icmp sgt i32 %next, %x
  ret i1 %grew
}
