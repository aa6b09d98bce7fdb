//! Each flag, attribute and metadata, on both sides of its boundary.

use super::{outcome, run_in};
use crate::ir::Module;
use crate::semantics::World;

const SHARED: &str = r#"
@text = constant [4 x i8] c"ab\FF\00"
@table = internal global { ptr, i16 } { ptr getelementptr (i8, ptr @text, i64 1), i16 7 }
@other = alias i8, ptr @text
@itself = alias i8, ptr @itself
declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare void @unknown(ptr)
declare void @stop() noreturn
define i8 @twice(i8 noundef %x) {
  %y = shl i8 %x, 1
  ret i8 %y
}
define void @throws() {
  resume { ptr, i32 } zeroinitializer
}
!0 = !{i8 1, i8 3}
!1 = !{}
"#;

/// `;` parts the lines of the body.
#[track_caller]
fn check(header: &str, body: &str, cases: &[(&str, &str)]) {
    let module =
        Module::parse(format!("define {header} {{\n{}\n}}\n{SHARED}", body.replace(';', "\n")));
    for (arguments, expected) in cases {
        let mut world = World::new(0);
        world.set_object("a", None, 8);
        let run =
            run_in(&module, "f", &mut world, &arguments.split_whitespace().collect::<Vec<_>>());
        assert_eq!(outcome(&run), *expected, "{body} on {arguments}");
    }
}

#[test]
fn integer_flags_hold_for_all_numbers_of_four_bits() {
    type Rule = fn(i32, i32) -> bool;
    let rules: [(&str, bool, Rule); 13] = [
        ("add nsw", true, |a, b| (-8..8).contains(&(a + b))),
        ("sub nsw", true, |a, b| (-8..8).contains(&(a - b))),
        ("mul nsw", true, |a, b| (-8..8).contains(&(a * b))),
        ("shl nsw", true, |a, b| (0..4).contains(&b) && (-8..8).contains(&(a << b))),
        ("add nuw", false, |a, b| a + b < 16),
        ("sub nuw", false, |a, b| a >= b),
        ("mul nuw", false, |a, b| a * b < 16),
        ("shl nuw", false, |a, b| b < 4 && a << b < 16),
        ("lshr exact", false, |a, b| b < 4 && a % (1 << b) == 0),
        ("ashr exact", false, |a, b| b < 4 && a % (1 << b) == 0),
        ("udiv exact", false, |a, b| b != 0 && a % b == 0),
        ("sdiv exact", true, |a, b| b != 0 && a % b == 0 && a / b != 8),
        ("or disjoint", false, |a, b| a & b == 0),
    ];
    for (operation, signed, holds) in rules {
        let module = Module::parse(format!(
            "define i4 @f(i4 %a, i4 %b) {{\n%r = {operation} i4 %a, %b\nret i4 %r\n}}"
        ));
        let numbers = if signed { -8..8 } else { 0..16 };
        for (a, b) in numbers.clone().flat_map(|a| numbers.clone().map(move |b| (a, b))) {
            let result = outcome(&run_in(
                &module,
                "f",
                &mut World::new(0),
                &[&a.to_string(), &b.to_string()],
            ));
            assert_eq!(
                !result.contains(" by "),
                holds(a, b),
                "{operation} {a}, {b} gives {result}"
            );
        }
    }
}

#[test]
fn flags_of_casts_comparisons_and_floats() {
    check(
        "i8 @f(i16 %x)",
        "%r = trunc nuw i16 %x to i8; ret i8 %r",
        &[("255", "-1"), ("256", "poison by nuw")],
    );
    check(
        "i8 @f(i16 %x)",
        "%r = trunc nsw i16 %x to i8; ret i8 %r",
        &[("-128", "-128"), ("128", "poison by nsw")],
    );
    check(
        "i16 @f(i8 %x)",
        "%r = zext nneg i8 %x to i16; ret i16 %r",
        &[("127", "127"), ("-1", "poison by nneg")],
    );
    check(
        "i1 @f(i8 %x)",
        "%r = icmp samesign ult i8 %x, 5; ret i1 %r",
        &[("4", "true"), ("-1", "poison by samesign")],
    );
    check(
        "float @f(float %x)",
        "%r = fmul nnan float %x, 0.0; ret float %r",
        &[("-1.5", "-0.0"), ("inf", "poison by nnan")],
    );
    check(
        "float @f(float %x)",
        "%r = fdiv ninf float 1.0, %x; ret float %r",
        &[("4", "0.25"), ("0", "poison by ninf")],
    );
    check(
        "i8 @f(i1 %c)",
        "%r = select i1 %c, i8 1, i8 poison; ret i8 %r",
        &[("true", "1"), ("poison", "poison by poison")],
    );
    check(
        "<2 x i8> @f(<2 x i8> %x)",
        "%r = add nsw <2 x i8> %x, splat (i8 1); ret <2 x i8> %r",
        &[("<1,127>", "<2, poison> by nsw")],
    );
}

#[test]
fn attributes_and_metadata() {
    check(
        "range(i8 -2, 3) i8 @f(i8 %x)",
        "ret i8 %x",
        &[("-2", "-2"), ("2", "2"), ("3", "poison by range")],
    );
    check(
        "float @f(float nofpclass(nzero inf) %x)",
        "ret float %x",
        &[("0", "0.0"), ("-0.0", "poison by nofpclass")],
    );
    check(
        "ptr @f(ptr nonnull align 4 %p)",
        "ret ptr %p",
        &[("&a+4", "&a+4"), ("null", "poison by nonnull"), ("&a+2", "poison by align")],
    );
    check(
        "void @f(ptr dereferenceable(4) %p)",
        "ret void",
        &[("&a+4", "void"), ("&a+5", "undefined by dereferenceable")],
    );
    check(
        "i8 @f(i8 %x)",
        "%r = call i8 @twice(i8 %x); ret i8 %r",
        &[("4", "8"), ("poison", "undefined by noundef")],
    );
    check("i8 @f(i8 returned %x)", "ret i8 1", &[("1", "1"), ("2", "poison by returned")]);
    let reload = "%p = alloca i8; store i8 %x, ptr %p; %r = load i8, ptr %p, !range !0";
    check(
        "i8 @f(i8 %x)",
        &format!("{reload}; ret i8 %r"),
        &[("2", "2"), ("3", "poison by !range")],
    );
    check(
        "i8 @f(i8 %x)",
        &format!("{reload}, !noundef !1; ret i8 %r"),
        &[("3", "undefined by !noundef")],
    );
    let assume = r#"call void @llvm.assume(i1 %c) ["align"(ptr %p, i64 4, i64 1)]; ret void"#;
    let cases = [
        ("&a+5 true", "void"),
        ("&a true", "undefined by align"),
        ("&a+1 false", "undefined by assume"),
    ];
    check("void @f(ptr %p, i1 %c)", assume, &cases);
}

#[test]
fn promises_of_a_function() {
    let store = "store i8 0, ptr %p; ret void";
    check("void @f(ptr readonly %p)", store, &[("&a", "undefined by readonly")]);
    check("void @f(ptr %p) memory(argmem: write)", store, &[("&a", "void")]);
    check(
        "void @f(ptr %p) memory(readwrite, argmem: read)",
        store,
        &[("&a", "undefined by memory")],
    );
    check("ptr @f(ptr captures(none) %p)", "ret ptr %p", &[("&a", "undefined by captures(none)")]);
    let both = "%x = load i16, ptr %q, align 1; store i8 0, ptr %p; ret void";
    check(
        "void @f(ptr noalias %p, ptr %q)",
        both,
        &[("&a+2 &a", "void"), ("&a+1 &a", "undefined by noalias")],
    );
    check(
        "void @f() willreturn",
        "call void @stop(); unreachable",
        &[("", "undefined by willreturn")],
    );
    check("void @f()", "call void @stop(); unreachable", &[("", "Halted")]);
    check("void @f() nounwind", "call void @throws(); ret void", &[("", "undefined by nounwind")]);
    let catch = "invoke void @throws() to label %a unwind label %b; a:; ret i8 1; b:; %e = landingpad { ptr, i32 } cleanup; ret i8 2";
    check("i8 @f()", catch, &[("", "2")]);
}

#[test]
fn bounds_alignment_and_lifetimes() {
    let gep = |flag| format!("%q = getelementptr {flag} i16, ptr %p, i64 %i; ret ptr %q");
    let cases = [
        ("&a 4", "&a+8"),
        ("&a 5", "poison by inbounds"),
        ("null 0", "null"),
        ("null 1", "poison by inbounds"),
    ];
    check("ptr @f(ptr %p, i64 %i)", &gep("inbounds"), &cases);
    check(
        "ptr @f(ptr %p, i64 %i)",
        &gep("nuw"),
        &[("&a 5", "&a+10"), ("&a+2 -1", "poison by nuw")],
    );
    check(
        "ptr @f(ptr %p, i64 %i)",
        &gep("nusw"),
        &[("&a -1", "&a-2"), ("null -1", "poison by nusw")],
    );
    let cases = [
        ("&a+4", "void"),
        ("&a+8", "undefined by store"),
        ("&a+2", "undefined by align"),
        ("&@text", "undefined by store"),
    ];
    check("void @f(ptr %p)", "store i32 0, ptr %p, align 4; ret void", &cases);
    let ended = "%p = alloca i8; call void @llvm.lifetime.start.p0(ptr %p); store i8 1, ptr %p; call void @llvm.lifetime.end.p0(ptr %p)";
    check(
        "i8 @f()",
        &format!("{ended}; %r = load i8, ptr %p; ret i8 %r"),
        &[("", "poison by load")],
    );
    let moved =
        "%p = call ptr @malloc(i64 1); store i8 5, ptr %p; %q = call ptr @realloc(ptr %p, i64 2)";
    check(
        "i8 @f()",
        &format!("{moved}; %r = load i8, ptr %q; call void @free(ptr %q); ret i8 %r"),
        &[("", "5")],
    );
    check(
        "void @f()",
        &format!("{moved}; call void @free(ptr %p); ret void"),
        &[("", "undefined by free")],
    );
    let copy = "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false); ret void";
    let cases =
        [("&a &a+4 4", "void"), ("&a &a+3 4", "undefined by memcpy"), ("null poison 0", "void")];
    check("void @f(ptr %p, ptr %q, i64 %n)", copy, &cases);
    let masked = "%r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, <2 x i1> %m, <2 x i8> splat (i8 9)); ret <2 x i8> %r";
    check(
        "<2 x i8> @f(ptr %p, <2 x i1> %m)",
        masked,
        &[("&@text+3 <1,0>", "<0, 9>"), ("&@text+3 <1,1>", "undefined by masked.load")],
    );
}

#[test]
fn globals_strings_and_atomics() {
    check("i8 @f()", "%p = load ptr, ptr @table; %r = load i8, ptr %p; ret i8 %r", &[("", "98")]);
    check("i64 @f()", "%r = call i64 @strlen(ptr @other); ret i64 %r", &[("", "3")]);
    check("ptr @f()", "ret ptr @itself", &[("", "`@itself` is not modelled")]);
    let less = "%c = call i32 @strcmp(ptr @text, ptr %p); %l = icmp slt i32 %c, 1; br i1 %l, label %a, label %b; a:; ret i8 1; b:; ret i8 0";
    check("i8 @f(ptr %p)", less, &[("&@text+2", "1"), ("&@text", "1"), ("&@text+3", "0")]);
    let update = "%p = alloca i8; store i8 1, ptr %p; %o = atomicrmw add ptr %p, i8 2 seq_cst; %r = cmpxchg ptr %p, i8 %x, i8 9 seq_cst seq_cst; ret { i8, i1 } %r";
    check("{ i8, i1 } @f(i8 %x)", update, &[("3", "{3, true}"), ("1", "{3, false}")]);
}

#[test]
fn freedom_that_decides_a_branch_is_a_doubt() {
    let branch = "br i1 %c, label %a, label %b; a:; ret i8 1; b:; ret i8 0";
    check("i8 @f(i1 %c)", branch, &[("poison", "undefined by br")]);
    check(
        "i8 @f(i1 %x)",
        &format!("%c = freeze i1 %x; {branch}"),
        &[("true", "1"), ("poison", "0, doubting freeze")],
    );
    let unset = format!(
        "%p = alloca i8; %u = load i8, ptr %p; %x = and i8 %u, %m; %c = icmp eq i8 %x, 0; {branch}"
    );
    check("i8 @f(i8 %m)", &unset, &[("0", "1"), ("4", "1, doubting undef")]);
    let local = |compare| format!("%p = alloca i8; %q = alloca i8; %c = icmp {compare}; {branch}");
    check("i8 @f()", &local("eq ptr %p, null"), &[("", "0")]);
    check("i8 @f()", &local("eq ptr %p, %q"), &[("", "0")]);
    check("i8 @f()", &local("ult ptr %p, %q"), &[("", "1, doubting address")]);
    let nan = format!("%n = fdiv float %x, 0.0; %c = fcmp uno float %n, 0.0; {branch}");
    check("i8 @f(float %x)", &nan, &[("0", "1"), ("1", "0")]);
}

#[test]
fn what_is_not_modelled_says_so_only_when_it_runs() {
    let body =
        "br i1 %c, label %a, label %b; a:; %r = call i8 @llvm.vscale.i8(); ret i8 %r; b:; ret i8 0";
    check("i8 @f(i1 %c)", body, &[("false", "0"), ("true", "`llvm.vscale.i8` is not modelled")]);
    check(
        "i8 @f()",
        "%a = add i8 %b, 1; %b = add i8 1, 1; ret i8 %a",
        &[("", "a value is used before it is defined")],
    );
    check(
        "i8 @f(i16 %x)",
        "%a = add i8 %x, 1; ret i8 %a",
        &[("1", "`%x` is not defined with this type")],
    );
    check("void @f()", "br label %a; a:; br label %a", &[("", "OutOfFuel")]);
}
