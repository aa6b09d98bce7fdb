; Doubling may wrap, so the shift must not promise `nsw`.
define i8 @src(i8 %x) {
  %r = mul i8 %x, 2
  ret i8 %r
}

define i8 @tgt(i8 %x) {
  %r = shl nsw i8 %x, 1
  ret i8 %r
}
