; Written by hand: each function gives InstCombine one thing to do.

define i32 @times_eight(i32 %a) {
entry:
  %product = mul i32 %a, 8
  ret i32 %product
}

define i32 @constant_on_the_left(i32 %a) {
entry:
  %sum = add i32 7, %a
  ret i32 %sum
}

define i32 @common_factor(i32 %a, i32 %b, i32 %c) {
entry:
  %ab = mul i32 %a, %b
  %ac = mul i32 %a, %c
  %sum = add i32 %ab, %ac
  ret i32 %sum
}

define i32 @smaller(i32 %a, i32 %b) {
entry:
  %less = icmp slt i32 %a, %b
  %pick = select i1 %less, i32 %a, i32 %b
  ret i32 %pick
}

define i1 @is_digit(i8 %c) {
entry:
  %from = icmp sge i8 %c, 48
  %to = icmp sle i8 %c, 57
  %both = and i1 %from, %to
  ret i1 %both
}

define i32 @rotate(i32 %x) {
entry:
  %high = shl i32 %x, 5
  %low = lshr i32 %x, 27
  %joined = or i32 %high, %low
  ret i32 %joined
}
