use insta::assert_snapshot;

use crate::ir::Module;
use crate::lens::{Lens, LensInput, StepInput};

fn module(top: &str, body: &str) -> Module<'static> {
    let header = "define void @f(ptr %p, ptr addrspace(1) %far, i64 %i, i32 %n, <2 x ptr> %v)";
    Module::parse(format!("{top}\n{header} {{\n{body}\nret void\n}}"))
}

fn whole(top: &str, body: &str) -> String {
    let module = module(top, body);
    Lens::Gep.draw(LensInput::whole(&module, &module.functions[0], 80)).to_string()
}

/// The rows above the bars, when a step edits the instruction on the last line.
fn rewritten(before: &str, after: &str) -> String {
    let (old, new) = (module("", before), module("", after));
    let changed = [before.lines().count() as u32 - 1];
    let before = &old.functions[0];
    let step = StepInput {
        pass: "",
        before,
        around_whole: &|| [before.clone(), new.functions[0].clone()],
        changed: &changed,
        replaced: &[],
        before_birth_of: &|_| None,
    };
    let input = LensInput {
        step: Some(step),
        is_whole: false,
        ..LensInput::whole(&new, &new.functions[0], 80)
    };
    assert!(super::fits(input));
    let picture = Lens::Gep.draw(input).to_string();
    picture.lines().take_while(|row| !row.contains('×')).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_level_magnifies_the_choice_above() {
    let types = "%pt = type { i16, i32 }\n%row = type { i8, [100 x %pt], ptr }";
    let body = "%a = getelementptr nusw %row, ptr %p, i32 %n, i32 1, i64 50, i32 1";
    assert_snapshot!(whole(types, body));
}

#[test]
fn vectors_scalable_types_and_narrow_indices() {
    let body = "%a = getelementptr i32, <2 x ptr> %v, <2 x i64> <i64 1, i64 -3>
                %b = getelementptr <vscale x 4 x i32>, ptr %p, i64 %i, i64 2
                %c = getelementptr [4 x i32], ptr addrspace(1) %far, i64 %i, i64 16385";
    assert_snapshot!(whole("target datalayout = \"p1:64:64:64:16\"", body));
}

#[test]
fn byte_offsets_land_in_the_type_of_their_object() {
    let top = "@table = constant { [4 x ptr] } zeroinitializer
               @object = global ptr getelementptr inbounds inrange(-16, 16) (i8, ptr @table, i64 16)";
    let body = "%s = alloca { i8, i32 }
                %end = getelementptr inbounds i8, ptr %s, i64 8
                %past = getelementptr inbounds i8, ptr %s, i64 9
                %back = getelementptr inbounds nuw i8, ptr %p, i64 -1
                %x = load ptr, ptr @object";
    assert_snapshot!(whole(top, body));
}

#[test]
fn a_narrow_sum_is_split_only_if_it_cannot_overflow() {
    let step = |flag: &str| {
        let start = format!("%m = add {flag} i32 %n, 1\n%q = getelementptr i32, ptr %p, i32 %n\n");
        let before = format!("{start}%a = getelementptr inbounds i32, ptr %p, i32 %m");
        rewritten(&before, &format!("{start}%a = getelementptr nusw nuw i8, ptr %q, i64 4"))
    };
    assert!(step("nsw").ends_with("same address: %p + 4 + 4*%n\n  loses inbounds\n  gains nuw"));
    assert!(step("").contains("not compared"));
}

#[test]
fn broken_ir_is_explained_at_any_width() {
    let types = "%loop = type { %loop }\n%huge = type [18446744073709551615 x i64]";
    let body = "%a = getelementptr i8, ptr %a, i64 1
                %b = getelementptr %loop, ptr %p, i64 1, i32 0
                %c = getelementptr %huge, ptr %p, i64 1
                %d = getelementptr { i8 }, ptr %p, i64 0, i32 7
                %e = getelementptr { i8 }, ptr %p, i64 0, i32 %n
                %f = getelementptr i8, ptr %p, i64 0, i64 0
                %g = getelementptr [0 x {}], ptr %p, i128 -1, i64 %i
                %h = getelementptr i8, <null operand!>, <null operand!>";
    let picture = whole(types, body);
    for problem in
        ["size of %loop", "size of %huge", "no field 7", "constant index", "nothing to index"]
    {
        assert!(picture.contains(problem), "no {problem:?} in:\n{picture}");
    }
    let module = module(types, body);
    for width in 0..60 {
        let picture = Lens::Gep.draw(LensInput::whole(&module, &module.functions[0], width));
        assert!(width < 45 || picture.rows.iter().all(|row| row.width() <= width), "{picture}");
    }
}
