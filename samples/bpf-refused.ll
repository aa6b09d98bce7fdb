; ModuleID = 'bpf-refused.c'
source_filename = "bpf-refused.c"
target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
target triple = "bpfel"

@hits = dso_local global [32 x i64] zeroinitializer, align 8, !dbg !0

; Function Attrs: nounwind
define dso_local i32 @count(ptr noundef %args) #0 section "raw_tp/sys_enter" !dbg !18 {
entry:
  %retval = alloca i32, align 4
  %args.addr = alloca ptr, align 8
  %hash = alloca i64, align 8
  %buckets = alloca i64, align 8
  %cleanup.dest.slot = alloca i32, align 4
  %slot = alloca i64, align 8
  store ptr %args, ptr %args.addr, align 8, !tbaa !28
    #dbg_declare(ptr %args.addr, !24, !DIExpression(), !31)
  call void @llvm.lifetime.start.p0(i64 -1, ptr %hash) #2, !dbg !32
    #dbg_declare(ptr %hash, !25, !DIExpression(), !33)
  %0 = load ptr, ptr %args.addr, align 8, !dbg !34, !tbaa !28
  %arrayidx = getelementptr inbounds i64, ptr %0, i64 0, !dbg !34
  %1 = load i64, ptr %arrayidx, align 8, !dbg !35, !tbaa !36
  store i64 %1, ptr %hash, align 8, !dbg !38, !tbaa !36
  call void @llvm.lifetime.start.p0(i64 -1, ptr %buckets) #2, !dbg !32
    #dbg_declare(ptr %buckets, !26, !DIExpression(), !39)
  %2 = load ptr, ptr %args.addr, align 8, !dbg !40, !tbaa !28
  %arrayidx1 = getelementptr inbounds i64, ptr %2, i64 1, !dbg !40
  %3 = load i64, ptr %arrayidx1, align 8, !dbg !41, !tbaa !36
  store i64 %3, ptr %buckets, align 8, !dbg !42, !tbaa !36
  %4 = load i64, ptr %buckets, align 8, !dbg !43, !tbaa !36
  %cmp = icmp eq i64 %4, 0, !dbg !45
  br i1 %cmp, label %if.then, label %lor.lhs.false, !dbg !46

lor.lhs.false:                                    ; preds = %entry
  %5 = load i64, ptr %buckets, align 8, !dbg !47, !tbaa !36
  %cmp2 = icmp ugt i64 %5, 32, !dbg !48
  br i1 %cmp2, label %if.then, label %if.end, !dbg !49

if.then:                                          ; preds = %lor.lhs.false, %entry
  store i32 0, ptr %retval, align 4, !dbg !50
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup7, !dbg !50

if.end:                                           ; preds = %lor.lhs.false
  call void @llvm.lifetime.start.p0(i64 -1, ptr %slot) #2, !dbg !51
    #dbg_declare(ptr %slot, !27, !DIExpression(), !52)
  %6 = load i64, ptr %hash, align 8, !dbg !53, !tbaa !36
  %7 = load i64, ptr %buckets, align 8, !dbg !54, !tbaa !36
  %rem = urem i64 %6, %7, !dbg !55
  store i64 %rem, ptr %slot, align 8, !dbg !56, !tbaa !36
  %8 = load i64, ptr %slot, align 8, !dbg !57, !tbaa !36
  %cmp3 = icmp uge i64 %8, 32, !dbg !59
  br i1 %cmp3, label %if.then4, label %if.end5, !dbg !60

if.then4:                                         ; preds = %if.end
  store i32 0, ptr %retval, align 4, !dbg !61
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup, !dbg !61

if.end5:                                          ; preds = %if.end
  %9 = load i64, ptr %slot, align 8, !dbg !62, !tbaa !36
  %arrayidx6 = getelementptr inbounds nuw [32 x i64], ptr @hits, i64 0, i64 %9, !dbg !63
  %10 = load i64, ptr %arrayidx6, align 8, !dbg !64, !tbaa !36
  %inc = add i64 %10, 1, !dbg !65
  store i64 %inc, ptr %arrayidx6, align 8, !dbg !66, !tbaa !36
  store i32 0, ptr %retval, align 4, !dbg !67
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup, !dbg !67

cleanup:                                          ; preds = %if.end5, %if.then4
  call void @llvm.lifetime.end.p0(i64 -1, ptr %slot) #2, !dbg !68
  br label %cleanup7

cleanup7:                                         ; preds = %cleanup, %if.then
  call void @llvm.lifetime.end.p0(i64 -1, ptr %buckets) #2, !dbg !68
  call void @llvm.lifetime.end.p0(i64 -1, ptr %hash) #2, !dbg !68
  %11 = load i32, ptr %retval, align 4, !dbg !69
  ret i32 %11, !dbg !70
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #1

attributes #0 = { nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nounwind }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!10, !11, !12, !13}
!llvm.errno.tbaa = !{!14}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "hits", scope: !2, file: !3, line: 6, type: !5, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, globals: !4, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "bpf-refused.c", directory: ".", checksumkind: CSK_MD5, checksum: "aafce82ffc23d372d616ee3b707e8e53")
!4 = !{!0}
!5 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, size: 2048, elements: !8)
!6 = !DIDerivedType(tag: DW_TAG_typedef, name: "u64", file: !3, line: 2, baseType: !7)
!7 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!8 = !{!9}
!9 = !DISubrange(count: 32)
!10 = !{i32 7, !"Dwarf Version", i32 5}
!11 = !{i32 2, !"Debug Info Version", i32 3}
!12 = !{i32 1, !"wchar_size", i32 4}
!13 = !{i32 7, !"frame-pointer", i32 2}
!14 = !{!15, !15, i64 0}
!15 = !{!"int", !16, i64 0}
!16 = !{!"omnipotent char", !17, i64 0}
!17 = !{!"Simple C/C++ TBAA"}
!18 = distinct !DISubprogram(name: "count", scope: !3, file: !3, line: 8, type: !19, scopeLine: 9, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !23)
!19 = !DISubroutineType(types: !20)
!20 = !{!21, !22}
!21 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!22 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !6, size: 64)
!23 = !{!24, !25, !26, !27}
!24 = !DILocalVariable(name: "args", arg: 1, scope: !18, file: !3, line: 8, type: !22)
!25 = !DILocalVariable(name: "hash", scope: !18, file: !3, line: 10, type: !6)
!26 = !DILocalVariable(name: "buckets", scope: !18, file: !3, line: 10, type: !6)
!27 = !DILocalVariable(name: "slot", scope: !18, file: !3, line: 13, type: !6)
!28 = !{!29, !29, i64 0}
!29 = !{!"p1 long", !30, i64 0}
!30 = !{!"any pointer", !16, i64 0}
!31 = !DILocation(line: 8, column: 61, scope: !18)
!32 = !DILocation(line: 10, column: 5, scope: !18)
!33 = !DILocation(line: 10, column: 9, scope: !18)
!34 = !DILocation(line: 10, column: 16, scope: !18)
!35 = !DILocation(line: 10, column: 16, scope: !18)
!36 = !{!37, !37, i64 0}
!37 = !{!"long", !16, i64 0}
!38 = !DILocation(line: 10, column: 9, scope: !18)
!39 = !DILocation(line: 10, column: 25, scope: !18)
!40 = !DILocation(line: 10, column: 35, scope: !18)
!41 = !DILocation(line: 10, column: 35, scope: !18)
!42 = !DILocation(line: 10, column: 25, scope: !18)
!43 = !DILocation(line: 11, column: 9, scope: !44)
!44 = distinct !DILexicalBlock(scope: !18, file: !3, line: 11, column: 9)
!45 = !DILocation(line: 11, column: 17, scope: !44)
!46 = !DILocation(line: 11, column: 22, scope: !44)
!47 = !DILocation(line: 11, column: 25, scope: !44)
!48 = !DILocation(line: 11, column: 33, scope: !44)
!49 = !DILocation(line: 11, column: 22, scope: !44)
!50 = !DILocation(line: 12, column: 9, scope: !44)
!51 = !DILocation(line: 13, column: 5, scope: !18)
!52 = !DILocation(line: 13, column: 9, scope: !18)
!53 = !DILocation(line: 13, column: 16, scope: !18)
!54 = !DILocation(line: 13, column: 23, scope: !18)
!55 = !DILocation(line: 13, column: 21, scope: !18)
!56 = !DILocation(line: 13, column: 9, scope: !18)
!57 = !DILocation(line: 17, column: 9, scope: !58)
!58 = distinct !DILexicalBlock(scope: !18, file: !3, line: 17, column: 9)
!59 = !DILocation(line: 17, column: 14, scope: !58)
!60 = !DILocation(line: 17, column: 14, scope: !58)
!61 = !DILocation(line: 18, column: 9, scope: !58)
!62 = !DILocation(line: 19, column: 10, scope: !18)
!63 = !DILocation(line: 19, column: 5, scope: !18)
!64 = !DILocation(line: 19, column: 15, scope: !18)
!65 = !DILocation(line: 19, column: 15, scope: !18)
!66 = !DILocation(line: 19, column: 15, scope: !18)
!67 = !DILocation(line: 20, column: 5, scope: !18)
!68 = !DILocation(line: 21, column: 1, scope: !18)
!69 = !DILocation(line: 21, column: 1, scope: !18)
!70 = !DILocation(line: 21, column: 1, scope: !18)
