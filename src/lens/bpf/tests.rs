use insta::assert_snapshot;

use super::{draw, fits, json};
use crate::ir::Module;
use crate::lens::LensInput;
use crate::testing::record;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Step};

const SAMPLE: &str = include_str!("../../../samples/bpf-core.ll");
const NESTED: &str = include_str!("../../../tests/cases/core-nested-chain.ll");

/// `%inner` is used by a store, and by two more calls.
const FORK: &str = r#"
target triple = "bpfel"
%pair = type { i32, [2 x i32] }
%outer = type { i64, %pair }
define void @f(ptr %p, ptr %out) {
  %inner = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%outer) %p, i32 1, i32 1), !llvm.preserve.access.index !3
  %a = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%pair) %inner, i32 0, i32 0), !llvm.preserve.access.index !4
  %b = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%pair) %inner, i32 1, i32 1), !llvm.preserve.access.index !4
  %b1 = call ptr @llvm.preserve.array.access.index.p0.p0(ptr elementtype([2 x i32]) %b, i32 1, i32 1), !llvm.preserve.access.index !6
  %size = call i32 @llvm.bpf.preserve.field.info.p0(ptr %b1, i64 1)
  store ptr %inner, ptr %out
  store i32 %size, ptr %a
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "fork.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "outer", size: 192, elements: !{!7, !8})
!4 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "pair", size: 96, elements: !{!7, !9})
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 64, elements: !{!DISubrange(count: 2)})
!7 = !DIDerivedType(tag: DW_TAG_member, name: "a", baseType: !5, size: 32)
!8 = !DIDerivedType(tag: DW_TAG_member, name: "inner", baseType: !4, size: 96, offset: 64)
!9 = !DIDerivedType(tag: DW_TAG_member, name: "b", baseType: !6, size: 64, offset: 32)
"#;

fn pane(ir: &str, cursor: &str, width: usize) -> String {
    let module = Module::parse(ir);
    let function = module.functions.iter().find(|it| !it.blocks().is_empty()).unwrap();
    let mut instructions = function.instructions().map(|(_, placed)| placed);
    let cursor = instructions.find(|it| it.text.starts_with(cursor)).map(|it| it.key);
    draw(LensInput { cursor, is_whole: false, ..LensInput::whole(&module, function, width) })
        .to_string()
}

#[test]
fn the_cursor_chooses_one_chain_and_a_narrow_pane_holds_it() {
    assert_snapshot!(pane(SAMPLE, "%10 =", 45));
}

#[test]
fn a_fork_is_named() {
    assert_snapshot!(pane(FORK, "%b1 =", 80));
}

#[test]
fn what_keeps_the_pass_from_working_is_said() {
    for (old, new, said) in [
        ("bpfel", "x86_64", "the target is x86_64"),
        ("!llvm.dbg.cu = !{!0}", "", "compile with -g"),
        (", !llvm.preserve.access.index !6", "", "has no !llvm.preserve.access.index"),
        ("(ptr %b1, i64 1)", "(ptr %b, i64 3)", "int[2] has no signedness"),
        ("(ptr %b1, i64 1)", "(ptr %inner, i64 4)", "96 bits cannot be shifted"),
        ("(ptr %b1, i64 1)", "(ptr %p, i64 0)", "not a field access"),
    ] {
        let pane = pane(&FORK.replace(old, new), "%size =", 200);
        assert!(pane.contains(said), "{pane}");
    }
}

#[test]
fn cycles_and_huge_numbers_are_drawn() {
    for (old, new) in [
        ("(%outer) %p,", "(%outer) %inner,"),
        ("baseType: !4", "baseType: !8"),
        ("baseType: !5, size: 64", "baseType: !6, size: 64"),
        ("i32 1, i32 1)", "i32 -1, i32 -1)"),
        ("size: 32", "size: 18446744073709551615, flags: DIFlagBitField"),
        ("size: 192", "size: 0"),
    ] {
        for (cursor, width) in [("%inner =", 0), ("%a =", 20), ("%size =", 80)] {
            assert_ne!(pane(&FORK.replace(old, new), cursor, width), "");
        }
    }
}

#[test]
fn every_step_of_the_pass_gives_the_same_relocations() {
    for ir in [SAMPLE, NESTED, FORK] {
        let (trace, snapshots) = (record(ir, "default<O0>"), Snapshots::default());
        let relocations = |step| {
            let view = trace.at(trace.after_step(Step(step)).unwrap());
            let functions: Vec<Id> = view.children(Id::FUNCTIONS).collect();
            let json = json(&snapshots.module(view, &functions));
            let chains = json["chains"].as_array().unwrap().iter();
            chains.map(|chain| chain["relocation"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
        };
        let made = relocations(trace.rewrites().len());
        assert!(!made.is_empty());
        (0..trace.rewrites().len()).for_each(|step| assert_eq!(relocations(step), made, "{step}"));

        let first = &trace.rewrites()[Step::FIRST];
        let pane =
            snapshots.with_lens_input(&trace, first.function.unwrap(), first.into(), |input| {
                assert!(fits(input));
                draw(LensInput { is_whole: false, ..input }).to_string()
            });
        assert_eq!(pane.matches("LLVM made").count(), 1, "{pane}");
    }
}
