//! Real LLVM holds the function. A case is a body of `@f`, and what the pass must make of it.

use insta::assert_snapshot;

use crate::testing::record;
use crate::trace::{Numbering, PrintOptions, Status, Step, Trace};

pub const LITTLE: &str = "e-i64:64-n8:16:32:64-ni:7";
pub const BIG: &str = "E-i64:64-n8:16:32:64";

/// In `body`, `;` ends a line, and `copy` and `fill` stand for calls of memcpy and memset.
pub fn run(layout: &str, body: &str, pipeline: &str) -> Trace {
    let body = (body.replace(';', "\n"))
        .replace("copy(", "call void @llvm.memcpy.p0.p0.i64(")
        .replace("fill(", "call void @llvm.memset.p0.i64(");
    let ir = format!(
        "target datalayout = \"{layout}\"
         declare void @use(ptr)
         define i64 @f(ptr %in, ptr %out, i64 %n, i1 %c) {{\n{body}\n}}"
    );
    let trace = record(&ir, pipeline);
    assert_eq!(trace.outcome().map(|outcome| outcome.status), Some(Status::Finished), "{body}");
    trace
}

pub fn result(trace: &Trace) -> String {
    trace.at(trace.end()).print(PrintOptions { numbering: Numbering::Fresh, only: None })
}

#[track_caller]
pub fn check(body: &str, present: &[&str], absent: &[&str]) {
    let text = result(&run(LITTLE, body, "scalarrepl"));
    assert!(present.iter().all(|it| text.contains(it)), "{present:?} must be in\n{text}");
    assert!(!absent.iter().any(|it| text.contains(it)), "{absent:?} must not be in\n{text}");
}

#[test]
fn whole_accesses_put_each_byte_where_memory_would() {
    let cases: [(&str, i64, i64); 4] = [
        (
            "%a = alloca { i8, i16, i32 }; store i64 u0x0102030405060708, ptr %a
             %p = getelementptr i8, ptr %a, i64 2; %v = load i16, ptr %p
             %r = zext i16 %v to i64; ret i64 %r",
            0x0506,
            0x0304,
        ),
        (
            "%a = alloca { float, [2 x i16] }; store float 1.0, ptr %a
             %p = getelementptr i8, ptr %a, i64 4; store i16 2, ptr %p
             %q = getelementptr i16, ptr %p, i64 1; store i16 3, ptr %q
             %r = load i64, ptr %a; ret i64 %r",
            0x0003_0002_3f80_0000,
            0x3f80_0000_0002_0003,
        ),
        (
            "%a = alloca { i32, float }; fill(ptr %a, i8 17, i64 8, i1 false); store i32 5, ptr %a
             %r = load i64, ptr %a; ret i64 %r",
            0x1111_1111_0000_0005,
            0x0000_0005_1111_1111,
        ),
        (
            "%a = alloca [2 x i64]; store { i64, i64 } { i64 7, i64 9 }, ptr %a
             %v = load [2 x i64], ptr %a; %r = extractvalue [2 x i64] %v, 1; ret i64 %r",
            9,
            9,
        ),
    ];
    for (body, little, big) in cases {
        for (layout, expected) in [(LITTLE, little), (BIG, big)] {
            let trace = run(layout, body, "scalarrepl,instsimplify");
            assert_eq!(
                trace.author(&trace.rewrites()[Step::FIRST]),
                Some("scalarrepl::split"),
                "{body}"
            );
            let text = result(&trace);
            assert!(text.contains(&format!("ret i64 {expected}\n")), "{layout}: {text}");
        }
    }
}

#[test]
fn a_refusal_names_the_use_and_the_reason() {
    let cases = [
        (
            "{ i32, i32 }; call void @use(ptr %a)",
            "the call to @use takes the address as an argument",
        ),
        ("i64; store ptr %a, ptr %out", "the store to %out stores the address itself"),
        ("{ i32, i32 }; %v = load volatile i32, ptr %a", "%v is volatile"),
        ("{ i32, i32 }; %v = load atomic i32, ptr %a acquire, align 4", "%v is atomic"),
        (
            "[4 x i8]; fill(ptr %a, i8 0, i64 %n, i1 false)",
            "the memset of %a has a variable length",
        ),
        ("[33 x i32]; store i32 0, ptr %a", "its 132 bytes are over the limit of 128"),
        ("i32, i64 %n; store i8 0, ptr %a", "it allocates a number of elements"),
        ("<vscale x 4 x i32>; store i32 0, ptr %a", "its size is not known until run time"),
        (
            "[2 x i32]; %p = getelementptr i32, ptr %a, i64 %n; store i32 0, ptr %p",
            "%p depends on the variable index %n",
        ),
        (
            "[4 x i32]; copy(ptr %a, ptr %in, i64 8, i1 false)",
            "the memcpy from %in to %a writes 8 bytes at offset 0, which is no component of [4 x i32]",
        ),
        (
            "{ i8, i64 }; copy(ptr %a, ptr %in, i64 16, i1 false); copy(ptr %out, ptr %a, i64 16, i1 false)",
            "the memcpy from %in to %a writes the padding at [1, 8), and the memcpy from %a to %out reads it",
        ),
        (
            "[9 x i8]; copy(ptr %a, ptr %in, i64 9, i1 false)",
            "its 9 elements are over the limit of 8",
        ),
        (
            "[2 x i32]; %s = select i1 %c, ptr %a, ptr %in; %v = load i64, ptr %s",
            "%v reads all of it through %s",
        ),
        ("ptr addrspace(7); store i32 0, ptr %a", "ptr addrspace(7) has no integer form"),
    ];
    for (case, reason) in cases {
        let trace = run(LITTLE, &format!("%a = alloca {case}; ret i64 0"), "scalarrepl");
        let said: Vec<_> = trace.remarks().iter().map(|it| trace.text(it.message)).collect();
        let expected = format!("%a stays in memory: {reason}");
        assert!(matches!(said[..], [only] if only.starts_with(&expected)), "{case}: {said:?}");
        assert!(trace.rewrites().is_empty(), "{case}");
    }
}

#[test]
fn an_access_claims_no_more_alignment_than_its_element_has() {
    check(
        "%a = alloca { i32, [2 x i32] }, align 8; %p = getelementptr i8, ptr %a, i64 8
         %s = select i1 %c, ptr %p, ptr %in; store i32 1, ptr %s, align 8
         copy(ptr align 8 %out, ptr align 8 %p, i64 4, i1 false); ret i64 0",
        &["%a.1.1 = alloca i32, align 4", "store i32 1, ptr %s, align 4", "ptr align 4 %a.1.1"],
        &["%a = alloca"],
    );
}

#[test]
fn a_copy_keeps_the_spare_bits_of_a_narrow_element() {
    check(
        "%a = alloca { i1, i8 }; copy(ptr %a, ptr %in, i64 2, i1 false)
         copy(ptr %out, ptr %a, i64 2, i1 false); ret i64 0",
        &["load i8, ptr %in,"],
        &["alloca", "load i1"],
    );
}

#[test]
fn copies_within_one_alloca() {
    check(
        "%a = alloca { i64, i64 }; store i64 %n, ptr %a; %p = getelementptr i8, ptr %a, i64 8
         copy(ptr %p, ptr %a, i64 8, i1 false); copy(ptr %a, ptr %a, i64 16, i1 false)
         copy(ptr %p, ptr %a, i64 0, i1 false); %r = load i64, ptr %p; ret i64 %r",
        &["ret i64 %n"],
        &["alloca"],
    );
}

#[test]
fn an_element_that_stays_keeps_its_lifetime() {
    check(
        "%a = alloca { i32, i32 }; call void @llvm.lifetime.start.p0(i64 8, ptr %a)
         %s = select i1 %c, ptr %a, ptr %in; store i32 1, ptr %s
         call void @llvm.lifetime.end.p0(i64 8, ptr %a); ret i64 0",
        &["start.p0(ptr %a.0)", "end.p0(ptr %a.0)"],
        &["%a.1"],
    );
}

#[test]
fn promotion_frees_the_alloca_whose_address_was_stored() {
    check(
        "%a = alloca { i64, i64 }; %slot = alloca { ptr, i1 }; store ptr %a, ptr %slot
         %p = load ptr, ptr %slot; store i64 %n, ptr %p; %r = load i64, ptr %a; ret i64 %r",
        &["ret i64 %n"],
        &["alloca"],
    );
}

#[test]
fn optnone_is_left_alone() {
    let ir = "define void @f() noinline optnone {\n %a = alloca i32\n ret void\n}";
    assert!(record(ir, "scalarrepl").rewrites().is_empty());
}

#[test]
fn every_step_and_part_of_the_sample_says_why() {
    let trace = record(include_str!("../../../samples/scalarrepl.ll"), "scalarrepl");
    let mut story = String::new();
    for step in trace.rewrites() {
        story += &format!("{}\n", trace.why(step).unwrap());
        for part in trace.parts(step) {
            story += &format!("    {}\n", trace.why(part).unwrap());
        }
    }
    for remark in trace.remarks() {
        story += &format!("{}\n", trace.text(remark.message));
    }
    assert_snapshot!(story);
}
