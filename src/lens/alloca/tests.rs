use crate::ir::Module;
use crate::lens::LensInput;
use crate::testing::record;
use crate::trace::Step;
use crate::trace::to_ir::Snapshots;

fn module(endianness: &str, body: &str) -> String {
    format!(
        "target datalayout = \"{endianness}-i64:64-n8:16:32:64\"\ndefine void @f(ptr %p, i1 %c, i64 %n) {{\n{body}\nret void\n}}"
    )
}

fn picture(endianness: &str, body: &str, width: usize) -> String {
    let module = Module::parse(module(endianness, body));
    super::draw(LensInput::whole(&module, &module.functions[0], width)).to_string()
}

/// Why the first alloca stays.
fn reason(body: &str) -> Option<String> {
    let json = super::json(&Module::parse(module("e", body)));
    json["allocas"][0]["reason"].as_str().map(str::to_owned)
}

#[test]
fn shifts_follow_the_byte_order() {
    let body = "%a = alloca double
                store double 1.0, ptr %a
                %g = getelementptr i8, ptr %a, i64 2
                %v = load i16, ptr %g";
    assert!(picture("e", body, 60).contains("lshr 16"));
    assert!(picture("E", body, 60).contains("lshr 32"));
    assert!(picture("E", body, 60).contains("wide integer"));
}

#[test]
fn a_vector_is_read_by_lane_and_a_stray_store_is_dead() {
    let body = "%a = alloca [4 x float]
                store <4 x float> zeroinitializer, ptr %a
                %g = getelementptr float, ptr %a, i64 3
                %v = load float, ptr %g
                store i64 0, ptr %g";
    let picture = picture("e", body, 70);
    for words in ["│<4 x float>", "│vector", "lane 3", "dead: out of bounds"] {
        assert!(picture.contains(words), "no {words} in\n{picture}");
    }
}

#[test]
fn each_obstacle_is_named() {
    let cases = [
        ("%a = alloca i32\ncall void @g(ptr %a)", "the address escapes"),
        (
            "%a = alloca i32\ncall void @g(ptr readonly captures(none) %a)",
            "the address escapes, read-only",
        ),
        ("%a = alloca i32\nstore ptr %a, ptr %p", "the address escapes into memory"),
        ("%a = alloca i32\nstore volatile i32 0, ptr %a", "volatile access"),
        ("%a = alloca i32, i64 %n\nstore i32 0, ptr %a", "dynamic size"),
        ("%a = alloca <vscale x 4 x i32>\nstore i32 0, ptr %a", "scalable size"),
        (
            "%a = alloca i32\n%s = select i1 %c, ptr %a, ptr %p\n%v = load volatile i32, ptr %s",
            "a phi or select that can't be speculated",
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(reason(body).as_deref(), Some(expected), "{body}");
    }
}

#[test]
fn an_address_kept_in_a_promoted_alloca_is_followed() {
    let body = "%a = alloca i32\n%b = alloca ptr\nstore ptr %a, ptr %b\n%q = load ptr, ptr %b";
    assert_eq!(reason(&format!("{body}\nstore i32 1, ptr %q")), None);
    assert_eq!(
        reason(&format!("{body}\ncall void @g(ptr %q)")).as_deref(),
        Some("the address escapes")
    );
}

#[test]
fn cycles_and_huge_sizes_are_drawn_at_any_width() {
    let body = "%a = alloca [1152921504606846975 x i8]
                %g = getelementptr i64, ptr %g, i64 9223372036854775807
                %h = phi ptr [ %a, %0 ], [ %h, %0 ], [ %g, %gone ]
                %v = load [99999999 x i8], ptr %h
                %b = alloca [1152921504606846975 x i8]
                store i8 0, ptr %b
                call void @llvm.memset.p0.i64(ptr %b, i8 0, i64 -1, i1 false)";
    for width in [0, 1, 13, 30, 100] {
        assert!(picture("e", body, width).contains("%b = alloca"));
    }
}

#[test]
fn new_allocas_stand_beneath_their_partitions() {
    let trace = record(include_str!("../../../tests/cases/sroa-partitions.ll"), "sroa");
    let step = &trace.rewrites()[Step::FIRST];
    let function = trace.function_of(trace.changes()[step.lead].entity).unwrap();
    let draw = |input: LensInput| {
        super::draw(LensInput { is_whole: false, width: 60, ..input }).to_string()
    };
    let picture = Snapshots::default().with_lens_input(&trace, function, step.into(), draw);
    let boxes = |label: &str| -> Vec<&str> {
        let row = picture.lines().find(|row| row.trim_start().starts_with(label)).unwrap();
        row.split('│').skip(1).take(2).map(str::trim).collect()
    };
    assert_eq!(boxes("predicted"), ["i16", "i16"]);
    assert_eq!(boxes("LLVM made"), ["i16", "i16"]);
    assert_eq!(boxes("named"), [".sroa.0", ".sroa.2"]);
}
