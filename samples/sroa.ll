; ModuleID = 'sroa.c'
source_filename = "sroa.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.point = type { i32, i32 }

; Function Attrs: nounwind uwtable
define dso_local i64 @midpoint(i64 %a.coerce, i64 %b.coerce) #0 {
entry:
  %retval = alloca %struct.point, align 4
  %a = alloca %struct.point, align 4
  %b = alloca %struct.point, align 4
  store i64 %a.coerce, ptr %a, align 4
  store i64 %b.coerce, ptr %b, align 4
  %x = getelementptr inbounds nuw %struct.point, ptr %a, i32 0, i32 0
  %0 = load i32, ptr %x, align 4, !tbaa !8
  %x1 = getelementptr inbounds nuw %struct.point, ptr %b, i32 0, i32 0
  %1 = load i32, ptr %x1, align 4, !tbaa !8
  %add = add nsw i32 %0, %1
  %div = sdiv i32 %add, 2
  %x2 = getelementptr inbounds nuw %struct.point, ptr %retval, i32 0, i32 0
  store i32 %div, ptr %x2, align 4, !tbaa !8
  %y = getelementptr inbounds nuw %struct.point, ptr %a, i32 0, i32 1
  %2 = load i32, ptr %y, align 4, !tbaa !10
  %y3 = getelementptr inbounds nuw %struct.point, ptr %b, i32 0, i32 1
  %3 = load i32, ptr %y3, align 4, !tbaa !10
  %add4 = add nsw i32 %2, %3
  %div5 = sdiv i32 %add4, 2
  %y6 = getelementptr inbounds nuw %struct.point, ptr %retval, i32 0, i32 1
  store i32 %div5, ptr %y6, align 4, !tbaa !10
  %4 = load i64, ptr %retval, align 4
  ret i64 %4
}

; Function Attrs: nounwind uwtable
define dso_local i32 @pick(i32 noundef %a, i32 noundef %b, i32 noundef %which) #0 {
entry:
  %a.addr = alloca i32, align 4
  %b.addr = alloca i32, align 4
  %which.addr = alloca i32, align 4
  %both = alloca [2 x i32], align 4
  store i32 %a, ptr %a.addr, align 4, !tbaa !4
  store i32 %b, ptr %b.addr, align 4, !tbaa !4
  store i32 %which, ptr %which.addr, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(i64 -1, ptr %both) #2
  %0 = load i32, ptr %a.addr, align 4, !tbaa !4
  store i32 %0, ptr %both, align 4, !tbaa !4
  %arrayinit.element = getelementptr inbounds i32, ptr %both, i64 1
  %1 = load i32, ptr %b.addr, align 4, !tbaa !4
  store i32 %1, ptr %arrayinit.element, align 4, !tbaa !4
  %2 = load i32, ptr %which.addr, align 4, !tbaa !4
  %and = and i32 %2, 1
  %idxprom = sext i32 %and to i64
  %arrayidx = getelementptr inbounds [2 x i32], ptr %both, i64 0, i64 %idxprom
  %3 = load i32, ptr %arrayidx, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(i64 -1, ptr %both) #2
  ret i32 %3
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #1

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nounwind }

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
!8 = !{!9, !5, i64 0}
!9 = !{!"point", !5, i64 0, !5, i64 4}
!10 = !{!9, !5, i64 4}
