; ModuleID = 'bpf-core.c'
source_filename = "bpf-core.c"
target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
target triple = "bpfel"

%struct.sock = type { %struct.sock_common, [4 x i32] }
%struct.sock_common = type { i32, i32, %union.anon, i16 }
%union.anon = type { i32 }
%struct.anon = type { i16, i16 }

; Function Attrs: nounwind
define dso_local i32 @port_of(ptr noundef %sk) #0 section "fentry/tcp_connect" !dbg !42 {
entry:
  %retval = alloca i32, align 4
  %sk.addr = alloca ptr, align 8
  %port = alloca i16, align 2
  %cleanup.dest.slot = alloca i32, align 4
  store ptr %sk, ptr %sk.addr, align 8, !tbaa !53
    #dbg_declare(ptr %sk.addr, !51, !DIExpression(), !56)
  call void @llvm.lifetime.start.p0(i64 -1, ptr %port) #3, !dbg !57
    #dbg_declare(ptr %port, !52, !DIExpression(), !58)
  store i16 0, ptr %port, align 2, !dbg !59, !tbaa !60
  %0 = load ptr, ptr %sk.addr, align 8, !dbg !62, !tbaa !53
  %1 = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%struct.sock) %0, i32 0, i32 0), !dbg !64, !llvm.preserve.access.index !46
  %2 = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%struct.sock_common) %1, i32 3, i32 3), !dbg !65, !llvm.preserve.access.index !8
  %3 = load i16, ptr %2, align 4, !dbg !65, !tbaa !66
  %conv = zext i16 %3 to i32, !dbg !62
  %cmp = icmp ne i32 %conv, 2, !dbg !69
  br i1 %cmp, label %if.then, label %if.end, !dbg !70

if.then:                                          ; preds = %entry
  %4 = load ptr, ptr %sk.addr, align 8, !dbg !71, !tbaa !53
  %5 = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%struct.sock) %4, i32 1, i32 1), !dbg !72, !llvm.preserve.access.index !46
  %6 = call ptr @llvm.preserve.array.access.index.p0.p0(ptr elementtype([4 x i32]) %5, i32 1, i32 1), !dbg !71, !llvm.preserve.access.index !3
  %7 = load i32, ptr %6, align 4, !dbg !73, !tbaa !38
  store i32 %7, ptr %retval, align 4, !dbg !74
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup, !dbg !74

if.end:                                           ; preds = %entry
  %8 = load ptr, ptr %sk.addr, align 8, !dbg !75, !tbaa !53
  %9 = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%struct.sock) %8, i32 0, i32 0), !dbg !76, !llvm.preserve.access.index !46
  %10 = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%struct.sock_common) %9, i32 2, i32 2), !dbg !77, !llvm.preserve.access.index !8
  %11 = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %10, i32 1), !dbg !77, !llvm.preserve.access.index !7
  %12 = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%struct.anon) %11, i32 0, i32 0), !dbg !77, !llvm.preserve.access.index !19
  %call = call i64 inttoptr (i64 113 to ptr)(ptr noundef %port, i32 noundef 2, ptr noundef %12), !dbg !78
  %13 = load i16, ptr %port, align 2, !dbg !79, !tbaa !60
  %conv2 = zext i16 %13 to i32, !dbg !80
  store i32 %conv2, ptr %retval, align 4, !dbg !81
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup, !dbg !81

cleanup:                                          ; preds = %if.end, %if.then
  call void @llvm.lifetime.end.p0(i64 -1, ptr %port) #3, !dbg !82
  %14 = load i32, ptr %retval, align 4, !dbg !83
  ret i32 %14, !dbg !84
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare ptr @llvm.preserve.struct.access.index.p0.p0(ptr, i32 immarg, i32 immarg) #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare ptr @llvm.preserve.array.access.index.p0.p0(ptr, i32 immarg, i32 immarg) #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare ptr @llvm.preserve.union.access.index.p0.p0(ptr, i32 immarg) #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #1

attributes #0 = { nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #3 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!34, !35, !36, !37}
!llvm.errno.tbaa = !{!38}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !2, globals: !23, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "bpf-core.c", directory: ".", checksumkind: CSK_MD5, checksum: "08c84a2d2903cd0d94be494803a59ac4")
!2 = !{!3, !7, !19}
!3 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 128, elements: !5)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !{!6}
!6 = !DISubrange(count: 4)
!7 = distinct !DICompositeType(tag: DW_TAG_union_type, scope: !8, file: !1, line: 6, size: 32, elements: !16)
!8 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "sock_common", file: !1, line: 3, size: 128, elements: !9)
!9 = !{!10, !12, !13, !14}
!10 = !DIDerivedType(tag: DW_TAG_member, name: "daddr", scope: !8, file: !1, line: 4, baseType: !11, size: 32)
!11 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!12 = !DIDerivedType(tag: DW_TAG_member, name: "saddr", scope: !8, file: !1, line: 5, baseType: !11, size: 32, offset: 32)
!13 = !DIDerivedType(tag: DW_TAG_member, scope: !8, file: !1, line: 6, baseType: !7, size: 32, offset: 64)
!14 = !DIDerivedType(tag: DW_TAG_member, name: "family", scope: !8, file: !1, line: 13, baseType: !15, size: 16, offset: 96)
!15 = !DIBasicType(name: "unsigned short", size: 16, encoding: DW_ATE_unsigned)
!16 = !{!17, !18}
!17 = !DIDerivedType(tag: DW_TAG_member, name: "portpair", scope: !7, file: !1, line: 7, baseType: !11, size: 32)
!18 = !DIDerivedType(tag: DW_TAG_member, scope: !7, file: !1, line: 8, baseType: !19, size: 32)
!19 = distinct !DICompositeType(tag: DW_TAG_structure_type, scope: !7, file: !1, line: 8, size: 32, elements: !20)
!20 = !{!21, !22}
!21 = !DIDerivedType(tag: DW_TAG_member, name: "dport", scope: !19, file: !1, line: 9, baseType: !15, size: 16)
!22 = !DIDerivedType(tag: DW_TAG_member, name: "num", scope: !19, file: !1, line: 10, baseType: !15, size: 16, offset: 16)
!23 = !{!24}
!24 = !DIGlobalVariableExpression(var: !25, expr: !DIExpression())
!25 = distinct !DIGlobalVariable(name: "probe_read_kernel", scope: !0, file: !1, line: 22, type: !26, isLocal: true, isDefinition: true)
!26 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !27)
!27 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !28, size: 64)
!28 = !DISubroutineType(types: !29)
!29 = !{!30, !31, !11, !32}
!30 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!31 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!32 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !33, size: 64)
!33 = !DIDerivedType(tag: DW_TAG_const_type, baseType: null)
!34 = !{i32 7, !"Dwarf Version", i32 5}
!35 = !{i32 2, !"Debug Info Version", i32 3}
!36 = !{i32 1, !"wchar_size", i32 4}
!37 = !{i32 7, !"frame-pointer", i32 2}
!38 = !{!39, !39, i64 0}
!39 = !{!"int", !40, i64 0}
!40 = !{!"omnipotent char", !41, i64 0}
!41 = !{!"Simple C/C++ TBAA"}
!42 = distinct !DISubprogram(name: "port_of", scope: !1, file: !1, line: 24, type: !43, scopeLine: 24, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !50)
!43 = !DISubroutineType(types: !44)
!44 = !{!4, !45}
!45 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !46, size: 64)
!46 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "sock", file: !1, line: 16, size: 256, elements: !47)
!47 = !{!48, !49}
!48 = !DIDerivedType(tag: DW_TAG_member, name: "common", scope: !46, file: !1, line: 17, baseType: !8, size: 128)
!49 = !DIDerivedType(tag: DW_TAG_member, name: "drops", scope: !46, file: !1, line: 18, baseType: !3, size: 128, offset: 128)
!50 = !{!51, !52}
!51 = !DILocalVariable(name: "sk", arg: 1, scope: !42, file: !1, line: 24, type: !45)
!52 = !DILocalVariable(name: "port", scope: !42, file: !1, line: 25, type: !15)
!53 = !{!54, !54, i64 0}
!54 = !{!"p1 _ZTS4sock", !55, i64 0}
!55 = !{!"any pointer", !40, i64 0}
!56 = !DILocation(line: 24, column: 73, scope: !42)
!57 = !DILocation(line: 25, column: 3, scope: !42)
!58 = !DILocation(line: 25, column: 18, scope: !42)
!59 = !DILocation(line: 25, column: 18, scope: !42)
!60 = !{!61, !61, i64 0}
!61 = !{!"short", !40, i64 0}
!62 = !DILocation(line: 26, column: 7, scope: !63)
!63 = distinct !DILexicalBlock(scope: !42, file: !1, line: 26, column: 7)
!64 = !DILocation(line: 26, column: 11, scope: !63)
!65 = !DILocation(line: 26, column: 18, scope: !63)
!66 = !{!67, !61, i64 12}
!67 = !{!"sock", !68, i64 0, !40, i64 16}
!68 = !{!"sock_common", !39, i64 0, !39, i64 4, !40, i64 8, !61, i64 12}
!69 = !DILocation(line: 26, column: 25, scope: !63)
!70 = !DILocation(line: 26, column: 25, scope: !63)
!71 = !DILocation(line: 27, column: 12, scope: !63)
!72 = !DILocation(line: 27, column: 16, scope: !63)
!73 = !DILocation(line: 27, column: 12, scope: !63)
!74 = !DILocation(line: 27, column: 5, scope: !63)
!75 = !DILocation(line: 28, column: 42, scope: !42)
!76 = !DILocation(line: 28, column: 46, scope: !42)
!77 = !DILocation(line: 28, column: 53, scope: !42)
!78 = !DILocation(line: 28, column: 3, scope: !42)
!79 = !DILocation(line: 29, column: 10, scope: !42)
!80 = !DILocation(line: 29, column: 10, scope: !42)
!81 = !DILocation(line: 29, column: 3, scope: !42)
!82 = !DILocation(line: 30, column: 1, scope: !42)
!83 = !DILocation(line: 30, column: 1, scope: !42)
!84 = !DILocation(line: 30, column: 1, scope: !42)
