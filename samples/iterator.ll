; ModuleID = 'iterator.2882aa781d86d183-cgu.0'
source_filename = "iterator.2882aa781d86d183-cgu.0"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@alloc_ec595fc0e82ef92fc59bd74f68296eae = private unnamed_addr constant [73 x i8] c"assertion failed: 0 < pointee_size && pointee_size <= isize::MAX as usize", align 1
@alloc_88bfb5085a97a9f03cee2b9c3c42dd08 = private unnamed_addr constant [81 x i8] c"/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/ptr/non_null.rs\00", align 1
@alloc_7cb1dd7620319c06f8fe4029f6b4a0d1 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_88bfb5085a97a9f03cee2b9c3c42dd08, [16 x i8] c"P\00\00\00\00\00\00\00\B9\03\00\00 \00\00\00" }>, align 8

; core::iter::adapters::map::map_fold::{{closure}}
; Function Attrs: inlinehint nounwind nonlazybind uwtable
define internal noundef i32 @"_ZN4core4iter8adapters3map8map_fold28_$u7b$$u7b$closure$u7d$$u7d$17h1e301222e94d3f6dE"(ptr noalias noundef nonnull align 1 %_1, i32 noundef %acc, ptr noalias noundef readonly align 4 dereferenceable(4) %elt) unnamed_addr #0 personality ptr @rust_eh_personality {
start:
  %0 = alloca [16 x i8], align 8
  %_10 = alloca [1 x i8], align 1
  store i8 1, ptr %_10, align 1
; call iterator::sum_of_even_squares::{{closure}}
  %_7 = call noundef i32 @"_ZN8iterator19sum_of_even_squares28_$u7b$$u7b$closure$u7d$$u7d$17h82579ac8dcc36b4bE"(ptr noalias noundef nonnull align 1 %_1, ptr noalias noundef readonly align 4 dereferenceable(4) %elt) #5
  br label %bb1

bb1:                                              ; preds = %start
  store i8 0, ptr %_10, align 1
; call <u32 as core::iter::traits::accum::Sum>::sum::{{closure}}
  %_0 = call noundef i32 @"_ZN54_$LT$u32$u20$as$u20$core..iter..traits..accum..Sum$GT$3sum28_$u7b$$u7b$closure$u7d$$u7d$17h6b29990c9267a034E"(ptr noalias noundef nonnull align 1 %_1, i32 noundef %acc, i32 noundef %_7) #5
  br label %bb2

bb2:                                              ; preds = %bb1
  ret i32 %_0

bb5:                                              ; No predecessors!
  %1 = load i8, ptr %_10, align 1, !range !3, !noundef !4
  %2 = trunc nuw i8 %1 to i1
  br i1 %2, label %bb4, label %bb3

bb3:                                              ; preds = %bb4, %bb5
  %3 = load ptr, ptr %0, align 8, !noundef !4
  %4 = getelementptr inbounds i8, ptr %0, i64 8
  %5 = load i32, ptr %4, align 8, !noundef !4
  call void @llvm.lifetime.end.p0(i64 -1, ptr %0)
  %6 = insertvalue { ptr, i32 } poison, ptr %3, 0
  %7 = insertvalue { ptr, i32 } %6, i32 %5, 1
  resume { ptr, i32 } %7

bb4:                                              ; preds = %bb5
  br label %bb3
}

; core::iter::adapters::filter::filter_fold::{{closure}}
; Function Attrs: inlinehint nounwind nonlazybind uwtable
define internal noundef i32 @"_ZN4core4iter8adapters6filter11filter_fold28_$u7b$$u7b$closure$u7d$$u7d$17hfc38614a25cf43beE"(ptr noalias noundef nonnull align 1 %_1, i32 noundef %acc, ptr noalias noundef readonly align 4 dereferenceable(4) %0) unnamed_addr #0 personality ptr @rust_eh_personality {
start:
  %1 = alloca [16 x i8], align 8
  %_13 = alloca [1 x i8], align 1
  %_12 = alloca [1 x i8], align 1
  %_0 = alloca [4 x i8], align 4
  %item = alloca [8 x i8], align 8
  store ptr %0, ptr %item, align 8
  store i8 1, ptr %_13, align 1
  store i8 1, ptr %_12, align 1
; call iterator::sum_of_even_squares::{{closure}}
  %_4 = call noundef zeroext i1 @"_ZN8iterator19sum_of_even_squares28_$u7b$$u7b$closure$u7d$$u7d$17h2ba295e257e69b62E"(ptr noalias noundef nonnull align 1 %_1, ptr noalias noundef readonly align 8 dereferenceable(8) %item) #5
  br label %bb1

bb1:                                              ; preds = %start
  br i1 %_4, label %bb2, label %bb4

bb4:                                              ; preds = %bb1
  store i8 0, ptr %_13, align 1
  store i32 %acc, ptr %_0, align 4
  br label %bb5

bb2:                                              ; preds = %bb1
  store i8 0, ptr %_13, align 1
  store i8 0, ptr %_12, align 1
  %_11 = load ptr, ptr %item, align 8, !nonnull !4, !align !5, !noundef !4
; call core::iter::adapters::map::map_fold::{{closure}}
  %2 = call noundef i32 @"_ZN4core4iter8adapters3map8map_fold28_$u7b$$u7b$closure$u7d$$u7d$17h1e301222e94d3f6dE"(ptr noalias noundef nonnull align 1 %_1, i32 noundef %acc, ptr noalias noundef readonly align 4 dereferenceable(4) %_11) #5
  store i32 %2, ptr %_0, align 4
  br label %bb3

bb5:                                              ; preds = %bb3, %bb4
  %3 = load i32, ptr %_0, align 4, !noundef !4
  ret i32 %3

bb3:                                              ; preds = %bb2
  br label %bb5

bb9:                                              ; No predecessors!
  %4 = load i8, ptr %_12, align 1, !range !3, !noundef !4
  %5 = trunc nuw i8 %4 to i1
  br i1 %5, label %bb8, label %bb6

bb6:                                              ; preds = %bb8, %bb9
  %6 = load i8, ptr %_13, align 1, !range !3, !noundef !4
  %7 = trunc nuw i8 %6 to i1
  br i1 %7, label %bb10, label %bb7

bb8:                                              ; preds = %bb9
  br label %bb6

bb7:                                              ; preds = %bb10, %bb6
  %8 = load ptr, ptr %1, align 8, !noundef !4
  %9 = getelementptr inbounds i8, ptr %1, i64 8
  %10 = load i32, ptr %9, align 8, !noundef !4
  call void @llvm.lifetime.end.p0(i64 -1, ptr %1)
  %11 = insertvalue { ptr, i32 } poison, ptr %8, 0
  %12 = insertvalue { ptr, i32 } %11, i32 %10, 1
  resume { ptr, i32 } %12

bb10:                                             ; preds = %bb6
  br label %bb7
}

; <u32 as core::iter::traits::accum::Sum>::sum::{{closure}}
; Function Attrs: inlinehint nounwind nonlazybind uwtable
define internal noundef i32 @"_ZN54_$LT$u32$u20$as$u20$core..iter..traits..accum..Sum$GT$3sum28_$u7b$$u7b$closure$u7d$$u7d$17h6b29990c9267a034E"(ptr noalias noundef nonnull align 1 %_1, i32 noundef %a, i32 noundef %b) unnamed_addr #0 {
start:
  %_4.0 = add i32 %a, %b
  %_4.1 = icmp ult i32 %_4.0, %a
  ret i32 %_4.0
}

; iterator::sum_of_even_squares::{{closure}}
; Function Attrs: inlinehint nounwind nonlazybind uwtable
define internal noundef zeroext i1 @"_ZN8iterator19sum_of_even_squares28_$u7b$$u7b$closure$u7d$$u7d$17h2ba295e257e69b62E"(ptr noalias noundef nonnull align 1 %_1, ptr noalias noundef readonly align 8 dereferenceable(8) %_2) unnamed_addr #0 {
start:
  %_5 = load ptr, ptr %_2, align 8, !nonnull !4, !align !5, !noundef !4
  %value = load i32, ptr %_5, align 4, !noundef !4
  %_4 = urem i32 %value, 2
  %_0 = icmp eq i32 %_4, 0
  ret i1 %_0
}

; iterator::sum_of_even_squares::{{closure}}
; Function Attrs: inlinehint nounwind nonlazybind uwtable
define internal noundef i32 @"_ZN8iterator19sum_of_even_squares28_$u7b$$u7b$closure$u7d$$u7d$17h82579ac8dcc36b4bE"(ptr noalias noundef nonnull align 1 %_1, ptr noalias noundef readonly align 4 dereferenceable(4) %_2) unnamed_addr #0 {
start:
  %value = load i32, ptr %_2, align 4, !noundef !4
  %_0 = mul i32 %value, %value
  ret i32 %_0
}

; <core::slice::iter::Iter<T> as core::iter::traits::iterator::Iterator>::fold
; Function Attrs: inlinehint nounwind nonlazybind uwtable
define internal noundef i32 @"_ZN91_$LT$core..slice..iter..Iter$LT$T$GT$$u20$as$u20$core..iter..traits..iterator..Iterator$GT$4fold17h605c71503b6e24b8E"(ptr noundef nonnull %self.0, ptr noundef %self.1, i32 noundef %init) unnamed_addr #0 personality ptr @rust_eh_personality {
start:
  %0 = alloca [16 x i8], align 8
  %_32 = alloca [1 x i8], align 1
  %_31 = alloca [1 x i8], align 1
  %len = alloca [8 x i8], align 8
  %i = alloca [8 x i8], align 8
  %acc = alloca [4 x i8], align 4
  %_4 = alloca [1 x i8], align 1
  %_0 = alloca [4 x i8], align 4
  %f = alloca [0 x i8], align 1
  call void @llvm.lifetime.start.p0(i64 -1, ptr %_4)
  br label %bb2

bb2:                                              ; preds = %start
  %1 = icmp ne ptr %self.1, null
  call void @llvm.assume(i1 %1)
  %2 = icmp ne ptr %self.0, null
  call void @llvm.assume(i1 %2)
  %3 = icmp ne ptr %self.1, null
  call void @llvm.assume(i1 %3)
  %4 = icmp eq ptr %self.0, %self.1
  %5 = zext i1 %4 to i8
  store i8 %5, ptr %_4, align 1
  br label %bb3

bb3:                                              ; preds = %bb2
  %6 = load i8, ptr %_4, align 1, !range !3, !noundef !4
  %7 = trunc nuw i8 %6 to i1
  br i1 %7, label %bb4, label %bb5

bb5:                                              ; preds = %bb3
  call void @llvm.lifetime.end.p0(i64 -1, ptr %_4)
  call void @llvm.lifetime.start.p0(i64 -1, ptr %acc)
  store i8 0, ptr %_32, align 1
  store i8 1, ptr %_31, align 1
  store i32 %init, ptr %acc, align 4
  store i64 0, ptr %i, align 8
  br label %bb7

bb4:                                              ; preds = %bb3
  store i8 0, ptr %_32, align 1
  store i32 %init, ptr %_0, align 4
  call void @llvm.lifetime.end.p0(i64 -1, ptr %_4)
  br label %bb12

bb7:                                              ; preds = %bb5
  %8 = icmp ne ptr %self.1, null
  call void @llvm.assume(i1 %8)
  %9 = icmp ne ptr %self.1, null
  call void @llvm.assume(i1 %9)
  %10 = icmp ne ptr %self.0, null
  call void @llvm.assume(i1 %10)
  %11 = icmp ne ptr %self.1, null
  call void @llvm.assume(i1 %11)
  br label %bb22

bb22:                                             ; preds = %bb7
  br label %bb23

bb23:                                             ; preds = %bb22
  br label %bb24

bb24:                                             ; preds = %bb23
  %12 = ptrtoint ptr %self.1 to i64
  %13 = ptrtoint ptr %self.0 to i64
  %14 = sub nuw i64 %12, %13
  %15 = udiv exact i64 %14, 4
  store i64 %15, ptr %len, align 8
  br label %bb8

bb25:                                             ; No predecessors!
; call core::panicking::panic
  call void @_RNvNtCsgEmfK2I1SDS_4core9panicking5panic(ptr noalias noundef nonnull readonly align 1 @alloc_ec595fc0e82ef92fc59bd74f68296eae, i64 noundef 73, ptr noalias noundef readonly align 8 dereferenceable(24) @alloc_7cb1dd7620319c06f8fe4029f6b4a0d1) #6
  unreachable

bb8:                                              ; preds = %bb11, %bb24
  store i8 0, ptr %_31, align 1
  %_21 = load i32, ptr %acc, align 4, !noundef !4
  %count = load i64, ptr %i, align 8, !noundef !4
  %16 = icmp ne ptr %self.0, null
  call void @llvm.assume(i1 %16)
  %_45 = getelementptr inbounds nuw i32, ptr %self.0, i64 %count
  %17 = icmp ne ptr %_45, null
  call void @llvm.assume(i1 %17)
  %18 = icmp ne ptr %_45, null
  call void @llvm.assume(i1 %18)
; call core::iter::adapters::filter::filter_fold::{{closure}}
  %_18 = call noundef i32 @"_ZN4core4iter8adapters6filter11filter_fold28_$u7b$$u7b$closure$u7d$$u7d$17hfc38614a25cf43beE"(ptr noalias noundef nonnull align 1 %f, i32 noundef %_21, ptr noalias noundef readonly align 4 dereferenceable(4) %_45) #5
  br label %bb9

bb9:                                              ; preds = %bb8
  store i32 %_18, ptr %acc, align 4
  br label %bb27

bb27:                                             ; preds = %bb9
  %19 = load i64, ptr %i, align 8, !noundef !4
  %_27 = add nuw i64 %19, 1
  store i64 %_27, ptr %i, align 8
  %_29 = load i64, ptr %i, align 8, !noundef !4
  %_30 = load i64, ptr %len, align 8, !noundef !4
  %_28 = icmp eq i64 %_29, %_30
  br i1 %_28, label %bb10, label %bb11

bb11:                                             ; preds = %bb27
  br label %bb8

bb10:                                             ; preds = %bb27
  %20 = load i32, ptr %acc, align 4, !noundef !4
  store i32 %20, ptr %_0, align 4
  call void @llvm.lifetime.end.p0(i64 -1, ptr %acc)
  br label %bb12

bb12:                                             ; preds = %bb4, %bb10
  %21 = load i32, ptr %_0, align 4, !noundef !4
  ret i32 %21

bb16:                                             ; No predecessors!
  %22 = load i8, ptr %_31, align 1, !range !3, !noundef !4
  %23 = trunc nuw i8 %22 to i1
  br i1 %23, label %bb15, label %bb13

bb13:                                             ; preds = %bb15, %bb16
  br label %bb18

bb15:                                             ; preds = %bb16
  br label %bb13

bb18:                                             ; preds = %bb13
  %24 = load i8, ptr %_32, align 1, !range !3, !noundef !4
  %25 = trunc nuw i8 %24 to i1
  br i1 %25, label %bb17, label %bb14

bb14:                                             ; preds = %bb17, %bb18
  %26 = load ptr, ptr %0, align 8, !noundef !4
  %27 = getelementptr inbounds i8, ptr %0, i64 8
  %28 = load i32, ptr %27, align 8, !noundef !4
  call void @llvm.lifetime.end.p0(i64 -1, ptr %0)
  %29 = insertvalue { ptr, i32 } poison, ptr %26, 0
  %30 = insertvalue { ptr, i32 } %29, i32 %28, 1
  resume { ptr, i32 } %30

bb17:                                             ; preds = %bb18
  br label %bb14

bb1:                                              ; No predecessors!
  unreachable

bb6:                                              ; No predecessors!
  unreachable

bb20:                                             ; No predecessors!
  unreachable

bb21:                                             ; No predecessors!
  unreachable

bb26:                                             ; No predecessors!
  unreachable
}

; Function Attrs: nounwind nonlazybind uwtable
define noundef i32 @sum_of_even_squares(ptr noalias noundef nonnull readonly align 4 %values.0, i64 noundef range(i64 0, 2305843009213693952) %values.1) unnamed_addr #1 {
start:
  %0 = icmp ne ptr %values.0, null
  call void @llvm.assume(i1 %0)
  %1 = icmp ne ptr %values.0, null
  call void @llvm.assume(i1 %1)
  %2 = icmp ne ptr %values.0, null
  call void @llvm.assume(i1 %2)
  %3 = icmp ne ptr %values.0, null
  call void @llvm.assume(i1 %3)
  %_7 = getelementptr inbounds nuw i32, ptr %values.0, i64 %values.1
; call <core::slice::iter::Iter<T> as core::iter::traits::iterator::Iterator>::fold
  %_0 = call noundef i32 @"_ZN91_$LT$core..slice..iter..Iter$LT$T$GT$$u20$as$u20$core..iter..traits..iterator..Iterator$GT$4fold17h605c71503b6e24b8E"(ptr noundef nonnull %values.0, ptr noundef %_7, i32 noundef 0) #5
  ret i32 %_0
}

; Function Attrs: nounwind nonlazybind uwtable
declare noundef range(i32 0, 10) i32 @rust_eh_personality(i32 noundef, i32 noundef, i64 noundef, ptr noundef, ptr noundef) unnamed_addr #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.assume(i1 noundef) #3

; core::panicking::panic
; Function Attrs: cold noinline noreturn nounwind nonlazybind uwtable
declare void @_RNvNtCsgEmfK2I1SDS_4core9panicking5panic(ptr noalias noundef nonnull readonly align 1, i64 noundef, ptr noalias noundef readonly align 8 dereferenceable(24)) unnamed_addr #4

attributes #0 = { inlinehint nounwind nonlazybind uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #1 = { nounwind nonlazybind uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #4 = { cold noinline noreturn nounwind nonlazybind uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #5 = { inlinehint nounwind }
attributes #6 = { noinline noreturn nounwind }

!llvm.module.flags = !{!0, !1}
!llvm.ident = !{!2}

!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 2, !"RtLibUseGOT", i32 1}
!2 = !{!"rustc version 1.95.0 (59807616e 2026-04-14)"}
!3 = !{i8 0, i8 2}
!4 = !{}
!5 = !{i64 4}
