; Exits with 0, unless -7 / 2 is rounded down.
define i32 @mix(i32 %x) noinline {
  %twice = mul i32 %x, 2
  %half = sdiv i32 %x, 2
  %again = mul i32 %twice, 2
  %sum = xor i32 %again, %half
  ret i32 %sum
}

define i32 @main() {
  %got = call i32 @mix(i32 -7)
  %is_wrong = icmp ne i32 %got, 25
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
