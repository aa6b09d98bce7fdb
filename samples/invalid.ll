; Four mistakes that front ends make. Each parses, and fails LLVM's verifier.

; The value is computed on one arm only.
define i32 @magnitude(i32 %x) {
entry:
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %flip, label %done
flip:
  %flipped = sub i32 0, %x
  br label %done
done:
  ret i32 %flipped
}

; The phi forgets the edge that closes the loop.
define void @count(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The tag's offset falls inside a field, and not at its start.
define i32 @height(ptr %size) {
entry:
  %field = getelementptr inbounds i8, ptr %size, i64 4
  %height = load i32, ptr %field, align 4, !tbaa !4
  ret i32 %height
}

; Whether a copy is volatile has to be a constant.
define void @copy(ptr %to, ptr %from, i1 %volatile) {
entry:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 %volatile)
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"size", !2, i64 0, !2, i64 4}
!4 = !{!3, !2, i64 6}
