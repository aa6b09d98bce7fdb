; ModuleID = 'tbaa.c'
source_filename = "tbaa.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.account = type { i32, i32, float }

; Function Attrs: nounwind uwtable
define dso_local i32 @other_field(ptr noundef %a, ptr noundef %b) #0 {
entry:
  %a.addr = alloca ptr, align 8
  %b.addr = alloca ptr, align 8
  store ptr %a, ptr %a.addr, align 8, !tbaa !8
  store ptr %b, ptr %b.addr, align 8, !tbaa !8
  %0 = load ptr, ptr %a.addr, align 8, !tbaa !8
  %balance = getelementptr inbounds nuw %struct.account, ptr %0, i32 0, i32 1
  store i32 100, ptr %balance, align 4, !tbaa !11
  %1 = load ptr, ptr %b.addr, align 8, !tbaa !8
  %id = getelementptr inbounds nuw %struct.account, ptr %1, i32 0, i32 0
  store i32 7, ptr %id, align 4, !tbaa !14
  %2 = load ptr, ptr %a.addr, align 8, !tbaa !8
  %balance1 = getelementptr inbounds nuw %struct.account, ptr %2, i32 0, i32 1
  %3 = load i32, ptr %balance1, align 4, !tbaa !11
  ret i32 %3
}

; Function Attrs: nounwind uwtable
define dso_local i32 @other_type(ptr noundef %a, ptr noundef %rate) #0 {
entry:
  %a.addr = alloca ptr, align 8
  %rate.addr = alloca ptr, align 8
  store ptr %a, ptr %a.addr, align 8, !tbaa !8
  store ptr %rate, ptr %rate.addr, align 8, !tbaa !15
  %0 = load ptr, ptr %a.addr, align 8, !tbaa !8
  %balance = getelementptr inbounds nuw %struct.account, ptr %0, i32 0, i32 1
  store i32 100, ptr %balance, align 4, !tbaa !11
  %1 = load ptr, ptr %rate.addr, align 8, !tbaa !15
  store float 5.000000e-01, ptr %1, align 4, !tbaa !17
  %2 = load ptr, ptr %a.addr, align 8, !tbaa !8
  %balance1 = getelementptr inbounds nuw %struct.account, ptr %2, i32 0, i32 1
  %3 = load i32, ptr %balance1, align 4, !tbaa !11
  ret i32 %3
}

; Function Attrs: nounwind uwtable
define dso_local i32 @any_int(ptr noundef %a, ptr noundef %count) #0 {
entry:
  %a.addr = alloca ptr, align 8
  %count.addr = alloca ptr, align 8
  store ptr %a, ptr %a.addr, align 8, !tbaa !8
  store ptr %count, ptr %count.addr, align 8, !tbaa !18
  %0 = load ptr, ptr %a.addr, align 8, !tbaa !8
  %balance = getelementptr inbounds nuw %struct.account, ptr %0, i32 0, i32 1
  store i32 100, ptr %balance, align 4, !tbaa !11
  %1 = load ptr, ptr %count.addr, align 8, !tbaa !18
  store i32 7, ptr %1, align 4, !tbaa !4
  %2 = load ptr, ptr %a.addr, align 8, !tbaa !8
  %balance1 = getelementptr inbounds nuw %struct.account, ptr %2, i32 0, i32 1
  %3 = load i32, ptr %balance1, align 4, !tbaa !11
  ret i32 %3
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{!9, !9, i64 0}
!9 = !{!"p1 _ZTS7account", !10, i64 0}
!10 = !{!"any pointer", !6, i64 0}
!11 = !{!12, !5, i64 4}
!12 = !{!"account", !5, i64 0, !5, i64 4, !13, i64 8}
!13 = !{!"float", !6, i64 0}
!14 = !{!12, !5, i64 0}
!15 = !{!16, !16, i64 0}
!16 = !{!"p1 float", !10, i64 0}
!17 = !{!13, !13, i64 0}
!18 = !{!19, !19, i64 0}
!19 = !{!"p1 int", !10, i64 0}
