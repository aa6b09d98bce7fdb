; ModuleID = 'gep.c'
source_filename = "gep.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.grid = type { i8, double, [4 x [8 x %struct.point]], i64 }
%struct.point = type { i16, i32, i32 }

@world = dso_local global %struct.grid zeroinitializer, align 8

; Function Attrs: nounwind uwtable
define dso_local i32 @cell_y(ptr noundef %g, i64 noundef %row, i64 noundef %column) #0 {
entry:
  %g.addr = alloca ptr, align 8
  %row.addr = alloca i64, align 8
  %column.addr = alloca i64, align 8
  store ptr %g, ptr %g.addr, align 8, !tbaa !8
  store i64 %row, ptr %row.addr, align 8, !tbaa !11
  store i64 %column, ptr %column.addr, align 8, !tbaa !11
  %0 = load ptr, ptr %g.addr, align 8, !tbaa !8
  %cells = getelementptr inbounds nuw %struct.grid, ptr %0, i32 0, i32 2
  %1 = load i64, ptr %row.addr, align 8, !tbaa !11
  %arrayidx = getelementptr inbounds [4 x [8 x %struct.point]], ptr %cells, i64 0, i64 %1
  %2 = load i64, ptr %column.addr, align 8, !tbaa !11
  %arrayidx1 = getelementptr inbounds [8 x %struct.point], ptr %arrayidx, i64 0, i64 %2
  %y = getelementptr inbounds nuw %struct.point, ptr %arrayidx1, i32 0, i32 2
  %3 = load i32, ptr %y, align 4, !tbaa !13
  ret i32 %3
}

; Function Attrs: nounwind uwtable
define dso_local i32 @corner_x(ptr noundef %g) #0 {
entry:
  %g.addr = alloca ptr, align 8
  store ptr %g, ptr %g.addr, align 8, !tbaa !8
  %0 = load ptr, ptr %g.addr, align 8, !tbaa !8
  %cells = getelementptr inbounds nuw %struct.grid, ptr %0, i32 0, i32 2
  %arrayidx = getelementptr inbounds [4 x [8 x %struct.point]], ptr %cells, i64 0, i64 3
  %arrayidx1 = getelementptr inbounds [8 x %struct.point], ptr %arrayidx, i64 0, i64 7
  %x = getelementptr inbounds nuw %struct.point, ptr %arrayidx1, i32 0, i32 1
  %1 = load i32, ptr %x, align 4, !tbaa !16
  ret i32 %1
}

; Function Attrs: nounwind uwtable
define dso_local ptr @before_next(ptr noundef %p, i64 noundef %i) #0 {
entry:
  %p.addr = alloca ptr, align 8
  %i.addr = alloca i64, align 8
  store ptr %p, ptr %p.addr, align 8, !tbaa !17
  store i64 %i, ptr %i.addr, align 8, !tbaa !11
  %0 = load ptr, ptr %p.addr, align 8, !tbaa !17
  %1 = load i64, ptr %i.addr, align 8, !tbaa !11
  %add = add nsw i64 %1, 1
  %arrayidx = getelementptr inbounds i32, ptr %0, i64 %add
  %add.ptr = getelementptr inbounds i32, ptr %arrayidx, i64 -3
  ret ptr %add.ptr
}

; Function Attrs: nounwind uwtable
define dso_local i32 @origin_y() #0 {
entry:
  %0 = load i32, ptr getelementptr inbounds nuw (%struct.point, ptr getelementptr inbounds ([8 x %struct.point], ptr getelementptr inbounds ([4 x [8 x %struct.point]], ptr getelementptr inbounds nuw (%struct.grid, ptr @world, i32 0, i32 2), i64 0, i64 1), i64 0, i64 2), i32 0, i32 2), align 8, !tbaa !13
  ret i32 %0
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
!9 = !{!"p1 _ZTS4grid", !10, i64 0}
!10 = !{!"any pointer", !6, i64 0}
!11 = !{!12, !12, i64 0}
!12 = !{!"long", !6, i64 0}
!13 = !{!14, !5, i64 8}
!14 = !{!"point", !15, i64 0, !5, i64 4, !5, i64 8}
!15 = !{!"short", !6, i64 0}
!16 = !{!14, !5, i64 4}
!17 = !{!18, !18, i64 0}
!18 = !{!"p1 int", !10, i64 0}
