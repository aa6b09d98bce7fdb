; The objects that the start-up check examines. It finds them by name and by position.

%S = type { i8, i16 }
%0 = type { i8 }
$group = comdat any

@plain = global i32 0
@twin = global i32 0
@constant = constant i32 0
@initialized = externally_initialized global i32 0
@attributed = global i32 0 "a"
@attributed.twin = global i32 0 "a"
@reattributed = global i32 0 "b"
@attached = global i32 0, !mark !0
@grouped = global i32 0, comdat($group)
@numbered = global %0 zeroinitializer
@weak = weak global i32 0
@protected = protected global i32 0
@unnamed = unnamed_addr global i32 0
@local = thread_local global i32 0
@near = dso_local global i32 0
@exported = dllexport global i32 0
@aligned = global i32 0, align 64
@sectioned = global i32 0, section "s"
@resolved = ifunc void (), ptr @resolver

declare ptr @resolver()
declare void @callee(i32)
declare float @float()
declare void @bare()
declare void @bare.twin()
declare void @cold() cold
declare void @cold.twin() cold
declare void @hot() hot
declare fastcc void @fast()
declare !mark !0 void @marked()

; Each line differs from the first in one bit, or comes to when the check has touched it.
define void @bits(i32 %a) {
  add i32 %a, 1
  %named = add i32 %a, 1
  add i32 %a, 1, !mark !0
  add i32 %a, 1
  add i32 %a, 1
  call void @callee(i32 %a)
  call void @callee() ["x"(i32 %a)]
  ret void
}

; No two lines print alike.
define void @variants(i32 %a, i32 %b, ptr %p, <2 x i32> %v, [3 x i32] %r) personality ptr @bare {
entry:
  %alloca = alloca %S, align 4
  alloca i32, align 4
  alloca i32, align 8
  alloca inalloca i32, align 8
  %field = getelementptr %S, ptr %p, i32 0, i32 1
  %gep = getelementptr %S, ptr %p, i32 1
  getelementptr i32, ptr %p, i32 1
  getelementptr inbounds i32, ptr %p, i32 1
  getelementptr nusw i32, ptr %p, i32 1
  getelementptr nuw i32, ptr %p, i32 1
  add i32 %a, %b
  add nsw i32 %a, %b
  add nuw i32 %a, %b
  udiv i32 %a, %b
  udiv exact i32 %a, %b
  or i32 %a, %b
  or disjoint i32 %a, %b
  zext i32 %a to i64
  zext nneg i32 %a to i64
  trunc i32 %a to i8
  trunc nsw i32 %a to i8
  icmp eq i32 %a, %b
  icmp ult i32 %a, %b
  load i32, ptr %p, align 4
  load i32, ptr %p, align 8
  load volatile i32, ptr %p, align 4
  store i32 %a, ptr %p, align 4
  store i32 %a, ptr %p, align 8
  store volatile i32 %a, ptr %p, align 4
  cmpxchg weak ptr %p, i32 %a, i32 %b acquire acquire
  atomicrmw sub ptr %p, i32 %a acquire
  %shuffle = shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> <i32 3, i32 1>
  shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> <i32 3, i32 2>
  %extract = extractvalue [3 x i32] %r, 2
  extractvalue [3 x i32] %r, 1
  %insert = insertvalue [3 x i32] %r, i32 %a, 1
  insertvalue [3 x i32] %r, i32 %a, 2
  tail call void @bare()
  call fastcc void @bare()
  call void (...) @bare()
  call void @bare() ["x"()]
  call void @bare() ["y"()]
  %call = call i32 @bare()
  %call.cold = call i32 @bare() cold
  %call.hot = call i32 @bare() hot
  %invoke.cold = invoke i32 @bare() cold to label %one unwind label %pad
one:
  %jump.one = callbr i32 asm "", "=r,!i"() to label %two [label %three]
two:
  %jump.two = callbr i32 asm "", "=r,!i,!i"() to label %three [label %one, label %atomics]
three:
  %phi.two = phi i32 [ %a, %one ], [ %b, %two ]
  %phi.three = phi i32 [ %a, %two ], [ %b, %entry ], [ %a, %one ]
  switch i32 %a, label %one [ i32 0, label %two i32 1, label %pad ]
pad:
  landingpad i32 catch ptr null
  landingpad i32 cleanup catch ptr null
  switch i32 %a, label %one [ i32 2, label %two i32 1, label %pad i32 0, label %pad ]
atomics:
  load atomic i32, ptr %p acquire, align 4
  load atomic i32, ptr %p syncscope("singlethread") acquire, align 4
  store atomic i32 %a, ptr %p release, align 4
  store atomic i32 %a, ptr %p syncscope("singlethread") release, align 4
  fence acquire
  fence syncscope("singlethread") acquire
  cmpxchg ptr %p, i32 %a, i32 %b acquire acquire
  cmpxchg ptr %p, i32 %a, i32 %b syncscope("singlethread") acquire acquire
  atomicrmw add ptr %p, i32 %a acquire
  atomicrmw add ptr %p, i32 %a syncscope("singlethread") acquire
  switch i32 %a, label %one [ i32 2, label %two i32 1, label %pad ]
}

define void @described(i32 %a, ptr %p) !dbg !1 {
  call void @callee(metadata !0), !dbg !3
    #dbg_declare(ptr %p, !4, !DIExpression(), !3)
    #dbg_value(!DIArgList(i32 %a, ptr %p), !4, !DIExpression(), !3)
    #dbg_assign(i32 %a, !4, !DIExpression(), !6, ptr %p, !DIExpression(DW_OP_deref), !3)
    #dbg_label(!5, !3)
  ret void
}

!nodes = !{!0, !1, !3, !4, !5, !6, !7, !8, !9, !DIExpression(), !DIExpression(DW_OP_deref)}
!0 = !{}
!1 = distinct !DISubprogram(name: "described", type: !2)
!2 = !DISubroutineType(types: !0)
!3 = !DILocation(line: 1, scope: !1)
!4 = !DILocalVariable(name: "v", scope: !1)
!5 = !DILabel(scope: !1, name: "l", file: null, line: 1)
!6 = distinct !DIAssignID()
!7 = !{!0, !0, !0, !0, !0, !0, !0, !0, !0, !0, !0, !1}
!8 = !{!0, !0, !0, !0, !0, !0, !0, !0, !0, !0, !0, !0, !0, !0, !0, !0, !1}
!9 = distinct !{!1}
