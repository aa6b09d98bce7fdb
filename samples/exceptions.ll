; ModuleID = 'exceptions.cpp'
source_filename = "exceptions.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.Guard = type { i8 }

$_ZN5GuardILi3EEC2Ev = comdat any

$_Z6largerIiET_S0_S0_ = comdat any

$_ZN5GuardILi3EED2Ev = comdat any

@_ZTIi = external constant ptr

; Function Attrs: mustprogress uwtable
define dso_local noundef i32 @_Z14fetch_at_leastii(i32 noundef %key, i32 noundef %floor) #0 personality ptr @__gxx_personality_v0 {
entry:
  %retval = alloca i32, align 4
  %key.addr = alloca i32, align 4
  %floor.addr = alloca i32, align 4
  %guard = alloca %struct.Guard, align 1
  %exn.slot = alloca ptr, align 8
  %ehselector.slot = alloca i32, align 4
  %code = alloca i32, align 4
  store i32 %key, ptr %key.addr, align 4, !tbaa !4
  store i32 %floor, ptr %floor.addr, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(i64 -1, ptr %guard) #6
  invoke void @_ZN5GuardILi3EEC2Ev(ptr noundef nonnull align 1 dereferenceable(1) %guard)
          to label %invoke.cont unwind label %lpad

invoke.cont:                                      ; preds = %entry
  %0 = load i32, ptr %key.addr, align 4, !tbaa !4
  %call = invoke noundef i32 @_Z5fetchi(i32 noundef %0)
          to label %invoke.cont2 unwind label %lpad1

invoke.cont2:                                     ; preds = %invoke.cont
  %1 = load i32, ptr %floor.addr, align 4, !tbaa !4
  %call4 = invoke noundef i32 @_Z6largerIiET_S0_S0_(i32 noundef %call, i32 noundef %1)
          to label %invoke.cont3 unwind label %lpad1

invoke.cont3:                                     ; preds = %invoke.cont2
  store i32 %call4, ptr %retval, align 4
  call void @_ZN5GuardILi3EED2Ev(ptr noundef nonnull align 1 dereferenceable(1) %guard) #6
  call void @llvm.lifetime.end.p0(i64 -1, ptr %guard) #6
  br label %return

lpad:                                             ; preds = %entry
  %2 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi
  %3 = extractvalue { ptr, i32 } %2, 0
  store ptr %3, ptr %exn.slot, align 8
  %4 = extractvalue { ptr, i32 } %2, 1
  store i32 %4, ptr %ehselector.slot, align 4
  br label %ehcleanup

lpad1:                                            ; preds = %invoke.cont2, %invoke.cont
  %5 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi
  %6 = extractvalue { ptr, i32 } %5, 0
  store ptr %6, ptr %exn.slot, align 8
  %7 = extractvalue { ptr, i32 } %5, 1
  store i32 %7, ptr %ehselector.slot, align 4
  call void @_ZN5GuardILi3EED2Ev(ptr noundef nonnull align 1 dereferenceable(1) %guard) #6
  br label %ehcleanup

ehcleanup:                                        ; preds = %lpad1, %lpad
  call void @llvm.lifetime.end.p0(i64 -1, ptr %guard) #6
  br label %catch.dispatch

catch.dispatch:                                   ; preds = %ehcleanup
  %sel = load i32, ptr %ehselector.slot, align 4
  %8 = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi) #6
  %matches = icmp eq i32 %sel, %8
  br i1 %matches, label %catch, label %eh.resume

catch:                                            ; preds = %catch.dispatch
  call void @llvm.lifetime.start.p0(i64 -1, ptr %code) #6
  %exn = load ptr, ptr %exn.slot, align 8
  %9 = call ptr @__cxa_begin_catch(ptr %exn) #6
  %10 = load i32, ptr %9, align 4, !tbaa !4
  store i32 %10, ptr %code, align 4, !tbaa !4
  %11 = load i32, ptr %code, align 4, !tbaa !4
  %sub = sub nsw i32 0, %11
  store i32 %sub, ptr %retval, align 4
  call void @__cxa_end_catch() #6
  call void @llvm.lifetime.end.p0(i64 -1, ptr %code) #6
  br label %return

try.cont:                                         ; No predecessors!
  unreachable

return:                                           ; preds = %catch, %invoke.cont3
  %12 = load i32, ptr %retval, align 4
  ret i32 %12

eh.resume:                                        ; preds = %catch.dispatch
  %exn5 = load ptr, ptr %exn.slot, align 8
  %sel6 = load i32, ptr %ehselector.slot, align 4
  %lpad.val = insertvalue { ptr, i32 } poison, ptr %exn5, 0
  %lpad.val7 = insertvalue { ptr, i32 } %lpad.val, i32 %sel6, 1
  resume { ptr, i32 } %lpad.val7
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN5GuardILi3EEC2Ev(ptr noundef nonnull align 1 dereferenceable(1) %this) unnamed_addr #2 comdat align 2 {
entry:
  %this.addr = alloca ptr, align 8
  store ptr %this, ptr %this.addr, align 8, !tbaa !8
  %this1 = load ptr, ptr %this.addr, align 8
  call void @_Z4locki(i32 noundef 3) #6
  ret void
}

declare i32 @__gxx_personality_v0(...)

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_Z6largerIiET_S0_S0_(i32 noundef %a, i32 noundef %b) #2 comdat {
entry:
  %a.addr = alloca i32, align 4
  %b.addr = alloca i32, align 4
  store i32 %a, ptr %a.addr, align 4, !tbaa !4
  store i32 %b, ptr %b.addr, align 4, !tbaa !4
  %0 = load i32, ptr %a.addr, align 4, !tbaa !4
  %1 = load i32, ptr %b.addr, align 4, !tbaa !4
  %cmp = icmp slt i32 %0, %1
  br i1 %cmp, label %cond.true, label %cond.false

cond.true:                                        ; preds = %entry
  %2 = load i32, ptr %b.addr, align 4, !tbaa !4
  br label %cond.end

cond.false:                                       ; preds = %entry
  %3 = load i32, ptr %a.addr, align 4, !tbaa !4
  br label %cond.end

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi i32 [ %2, %cond.true ], [ %3, %cond.false ]
  ret i32 %cond
}

declare noundef i32 @_Z5fetchi(i32 noundef) #3

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN5GuardILi3EED2Ev(ptr noundef nonnull align 1 dereferenceable(1) %this) unnamed_addr #2 comdat align 2 {
entry:
  %this.addr = alloca ptr, align 8
  store ptr %this, ptr %this.addr, align 8, !tbaa !8
  %this1 = load ptr, ptr %this.addr, align 8
  call void @_Z6unlocki(i32 noundef 3) #6
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: nounwind memory(none)
declare i32 @llvm.eh.typeid.for.p0(ptr) #4

declare ptr @__cxa_begin_catch(ptr)

declare void @__cxa_end_catch()

; Function Attrs: nounwind
declare void @_Z4locki(i32 noundef) #5

; Function Attrs: nounwind
declare void @_Z6unlocki(i32 noundef) #5

attributes #0 = { mustprogress uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { mustprogress nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nounwind memory(none) }
attributes #5 = { nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C++ TBAA"}
!8 = !{!9, !9, i64 0}
!9 = !{!"p1 _ZTS5GuardILi3EE", !10, i64 0}
!10 = !{!"any pointer", !6, i64 0}
