use insta::assert_snapshot;

use super::fault::Rule;
use super::walk::Walk;
use super::*;
use crate::ir::Module;
use crate::lens::StepInput;
use crate::text::Row;

const TYPES: &str = r#"
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"_ZTS5Point", !2, i64 0, !2, i64 4}
!5 = !{!"shape", !3, i64 0, !4, i64 4, !3, i64 12, !3, i64 16, !3, i64 20, !3, i64 24}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0, i64 1}
!12 = !{!5, !2, i64 8}
!13 = !{!4, !2, i64 0}
!14 = !{!5, !2, i64 12}
!15 = !{i64 0, i64 4, !10, i64 8, i64 4, !11, i64 12}
!16 = !{!17, !2, i64 4}
!17 = !{!"knot", !2, i64 0, !18, i64 4}
!18 = !{!"back", !17, i64 0}
"#;

const LOOP: &str = "store i32 0, ptr %q
    br label %loop
  loop:
    %y = load i32, ptr %p, align 4, !tbaa !12
    store i32 1, ptr %q, !tbaa !13
    store i32 2, ptr %q, !tbaa !10
    %f = load float, ptr %q, !tbaa !11
    br label %loop";

fn module(body: &str) -> Module<'static> {
    Module::parse(format!("define void @f(ptr %p, ptr %q) {{\nentry:\n{body}\n}}\n{TYPES}"))
}

fn input<'a>(module: &'a Module<'a>, marked: Option<u32>, cursor: u32) -> LensInput<'a> {
    let whole = LensInput::whole(module, &module.functions[0], 72);
    LensInput { cursor: Some(cursor), marked, is_whole: false, ..whole }
}

fn picture(body: &str, marked: Option<u32>, cursor: u32) -> Picture {
    draw(input(&module(body), marked, cursor))
}

#[test]
fn a_load_lists_the_stores_of_its_loop_first() {
    assert_snapshot!(picture(LOOP, None, 2), @r"
    A  %y = load i32, ptr %p  !12
       shape    +8  │ +0 float │[+4 Point]│ +12 float │ +16 float │…
       └ Point  +4  │ +0 int │[+4 int]│
         └ int  +0  under char → root
       may alias loop store i32 2, ptr %q  int            paths meet in int
       no alias  loop store i32 1, ptr %q  Point+0 → int  another field
       may alias      store i32 0, ptr %q                 no tag
    ");
}

#[test]
fn a_marked_pair_is_explained() {
    let pairs = [(2, 3), (2, 4), (4, 5), (0, 4)];
    let pictures = pairs.map(|(marked, cursor)| picture(LOOP, Some(marked), cursor).to_string());
    assert_snapshot!(pictures.join("\n"), @r"
    no alias: both go through Point, but A at +4 and B at +0
    A  %y = load i32, ptr %p  !12
       shape    +8  │ +0 float │[+4 Point]│ +12 float │ +16 float │…
       └ Point  +4  │ +0 int │[+4 int]│
         └ int  +0  under char → root
    B  store i32 1, ptr %q  !13
       Point  +0  │[+0 int]│ +4 int │
       └ int  +0  under char → root

    may alias: A's path reaches int+0, where it overlaps B
    A  %y = load i32, ptr %p  !12
       shape    +8  │ +0 float │[+4 Point]│ +12 float │ +16 float │…
       └ Point  +4  │ +0 int │[+4 int]│
         └ int  +0  under char → root
    B  store i32 2, ptr %q  !10
       int  +0  under char → root

    no alias: neither path enters the other's base type, and neither is a
    plain char
    A  store i32 2, ptr %q  !10
       int  +0  under char → root
    B  %f = load float, ptr %q  !11
       float +0  under char → root
       immutable: nothing writes this memory
    A  int ────┬─ char
    B  float ──┘

    may alias: without a tag on both, TBAA knows nothing
    A  store i32 0, ptr %q  no tag
    B  store i32 2, ptr %q  !10
       int  +0  under char → root
    ");
}

#[test]
fn a_copy_shows_its_fields() {
    let copy = "call void @llvm.memcpy(ptr %p, ptr %q, i64 12, i1 false), !tbaa.struct !15";
    assert_snapshot!(picture(copy, None, 0), @r"
    A  call @llvm.memcpy(%p, %q, 12, false)  !tbaa.struct !15
       ██████············ [ 0,  4)  !10 int
       ············██████ [ 8, 12)  !11 float
       field 2 of !15 is not an offset, a size and a tag
    ");
}

#[test]
fn a_broken_walk_is_drawn_to_its_fault() {
    assert_snapshot!(picture("store i32 0, ptr %p, !tbaa !14", None, 0), @r"
    A  store i32 0, ptr %p  !14
       shape      +12  │ +0 float │ +4 Point │[+12 float]│ +16 float │…
       └ float    +0   │[+0 char]│
         └ char   +0   │[+0 root]│
     ✗     └ root +0   root
       invalid: the walk ends without meeting int, the access type
       !14 = !{!5, !2, i64 12}
    ");
}

#[test]
fn a_fault_names_its_hop_and_operand() {
    let fault = |body: &str| {
        let module = module(body);
        let (_, placed) = module.functions[0].instructions().next().unwrap();
        let fault = Walk::of(&module, placed).unwrap().fault.unwrap();
        (fault.rule, fault.hop, fault.node.id, fault.operand)
    };
    let cycle = fault("store i32 0, ptr %p, !tbaa !16");
    assert_eq!(cycle, (Rule::Cycle, Some(1), Some(18), Some(1)));
    let inside = fault("store i32 0, ptr %p, !tbaa !{!5, !2, i64 9}");
    assert_eq!(inside, (Rule::OffsetAtScalar { left: 1 }, Some(2), None, Some(2)));
    assert_eq!(fault("ret void, !tbaa !10"), (Rule::WrongInstruction, None, Some(10), None));
}

#[test]
fn the_type_sanitizer_turns_answers_off() {
    let pairs = |attribute: &str| {
        let text = format!("define void @f() {attribute} {{\n{LOOP}\n}}\n{TYPES}");
        json(&Module::parse(text))["no_alias"].as_array().unwrap().len()
    };
    assert_eq!((pairs(""), pairs("sanitize_type")), (4, 0));
}

#[test]
fn comes_forward_when_a_pass_removes_an_access_that_tags_tell_apart() {
    let (before, after) = (module(LOOP), module("ret void"));
    let fits_step = |pass, changed| {
        let (before, before_birth_of) = (&*before.functions[0], &|_| None);
        let around_whole = &|| [before.clone().into(), after.functions[0].clone()];
        let step =
            StepInput { pass, before, around_whole, changed, replaced: &[], before_birth_of };
        fits(LensInput { step: Some(step), ..input(&after, None, 0) })
    };
    assert!(fits_step("GVNPass", &[2]));
    assert!(!fits_step("GVNPass", &[1]));
    assert!(!fits_step("SROAPass", &[2]));
}

#[test]
fn rows_fit_the_pane() {
    let module = module(LOOP);
    for width in 40..100 {
        for (marked, cursor) in [(None, 2), (Some(2), 5), (Some(4), 5)] {
            let picture =
                draw(LensInput { width, is_whole: true, ..input(&module, marked, cursor) });
            assert!(picture.rows.iter().map(Row::width).all(|row| row <= width), "{picture}");
        }
    }
}

#[test]
fn every_width_gives_the_whole_verdict() {
    let module = module(LOOP);
    for width in 40..160 {
        let picture = draw(LensInput { width, ..input(&module, None, 2) }).to_string();
        for words in ["paths meet in int", "Point+0 → int", "another field", "no tag"] {
            assert!(picture.contains(words), "at {width}:\n{picture}");
        }
    }
}

/// A struct of one field looks like a scalar until the end of its chain, which is sought only once.
#[test]
fn a_long_chain_of_wrappers_is_walked_to_its_end() {
    const LAST: usize = 20_000;
    let wrappers: String =
        (100..LAST).map(|id| format!("!{id} = !{{!\"wrapper\", !{}, i64 0}}\n", id + 1)).collect();
    let module = Module::parse(format!(
        "define void @f(ptr %p) {{\nstore i32 0, ptr %p, !tbaa !98\nstore i32 0, ptr %p, !tbaa !99\n}}\n\
         {TYPES}{wrappers}!{LAST} = !{{!\"last\", !4, i64 0}}\n\
         !98 = !{{!100, !2, i64 4}}\n!99 = !{{!100, !1, i64 6}}"
    ));
    let walks = module.functions[0].instructions().filter_map(|(_, it)| Walk::of(&module, it));
    let ends: Vec<_> =
        walks.map(|it| (it.path().len(), it.fault.map(|fault| fault.rule))).collect();
    let hops = LAST - 100 + 3;
    assert_eq!(ends, [(hops, None), (hops, Some(Rule::OffsetAtScalar { left: 2 }))]);
}
