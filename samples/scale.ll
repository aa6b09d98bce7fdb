; ModuleID = 'scale.c'
source_filename = "scale.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.vec = type { i32, ptr }

; Function Attrs: nounwind uwtable
define dso_local void @scale(ptr noundef %v, i32 noundef %k) #0 {
entry:
  %v.addr = alloca ptr, align 8
  %k.addr = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %v, ptr %v.addr, align 8, !tbaa !8
  store i32 %k, ptr %k.addr, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(i64 -1, ptr %i) #2
  store i32 0, ptr %i, align 4, !tbaa !4
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !tbaa !4
  %1 = load ptr, ptr %v.addr, align 8, !tbaa !8
  %len = getelementptr inbounds nuw %struct.vec, ptr %1, i32 0, i32 0
  %2 = load i32, ptr %len, align 8, !tbaa !11
  %cmp = icmp slt i32 %0, %2
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:                                 ; preds = %for.cond
  call void @llvm.lifetime.end.p0(i64 -1, ptr %i) #2
  br label %for.end

for.body:                                         ; preds = %for.cond
  %3 = load ptr, ptr %v.addr, align 8, !tbaa !8
  %data = getelementptr inbounds nuw %struct.vec, ptr %3, i32 0, i32 1
  %4 = load ptr, ptr %data, align 8, !tbaa !14
  %5 = load i32, ptr %i, align 4, !tbaa !4
  %idxprom = sext i32 %5 to i64
  %arrayidx = getelementptr inbounds i32, ptr %4, i64 %idxprom
  %6 = load i32, ptr %arrayidx, align 4, !tbaa !4
  %mul = mul nsw i32 %6, 8
  %7 = load i32, ptr %k.addr, align 4, !tbaa !4
  %div = sdiv i32 %7, 4
  %add = add nsw i32 %mul, %div
  %call = call i32 @clamp(i32 noundef %add, i32 noundef 255)
  %8 = load ptr, ptr %v.addr, align 8, !tbaa !8
  %data1 = getelementptr inbounds nuw %struct.vec, ptr %8, i32 0, i32 1
  %9 = load ptr, ptr %data1, align 8, !tbaa !14
  %10 = load i32, ptr %i, align 4, !tbaa !4
  %idxprom2 = sext i32 %10 to i64
  %arrayidx3 = getelementptr inbounds i32, ptr %9, i64 %idxprom2
  store i32 %call, ptr %arrayidx3, align 4, !tbaa !4
  br label %for.inc

for.inc:                                          ; preds = %for.body
  %11 = load i32, ptr %i, align 4, !tbaa !4
  %inc = add nsw i32 %11, 1
  store i32 %inc, ptr %i, align 4, !tbaa !4
  br label %for.cond, !llvm.loop !15

for.end:                                          ; preds = %for.cond.cleanup
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: nounwind uwtable
define internal i32 @clamp(i32 noundef %x, i32 noundef %limit) #0 {
entry:
  %x.addr = alloca i32, align 4
  %limit.addr = alloca i32, align 4
  store i32 %x, ptr %x.addr, align 4, !tbaa !4
  store i32 %limit, ptr %limit.addr, align 4, !tbaa !4
  %0 = load i32, ptr %x.addr, align 4, !tbaa !4
  %1 = load i32, ptr %limit.addr, align 4, !tbaa !4
  %cmp = icmp sgt i32 %0, %1
  br i1 %cmp, label %cond.true, label %cond.false

cond.true:                                        ; preds = %entry
  %2 = load i32, ptr %limit.addr, align 4, !tbaa !4
  br label %cond.end

cond.false:                                       ; preds = %entry
  %3 = load i32, ptr %x.addr, align 4, !tbaa !4
  br label %cond.end

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi i32 [ %2, %cond.true ], [ %3, %cond.false ]
  ret i32 %cond
}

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
!8 = !{!9, !9, i64 0}
!9 = !{!"p1 _ZTS3vec", !10, i64 0}
!10 = !{!"any pointer", !6, i64 0}
!11 = !{!12, !5, i64 0}
!12 = !{!"vec", !5, i64 0, !13, i64 8}
!13 = !{!"p1 int", !10, i64 0}
!14 = !{!12, !13, i64 8}
!15 = distinct !{!15, !16}
!16 = !{!"llvm.loop.mustprogress"}
