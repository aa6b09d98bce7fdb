//! The interpreter beside LLVM's constant folder, on seeded instructions.

use std::fmt::Write;
use std::process::Command;

use fastrand::Rng;

use super::{outcome, output_of, run_in};
use crate::ir::{FloatKind, Module};
use crate::semantics::float_format::{Format, convert, from_host};
use crate::semantics::{End, World};
use crate::test_support;

const CASES: usize = 3000;

/// `T` is an integer type, `F` a float type, and `U` and `G` are a wider one of each. `B` is `i1`.
/// All of these may be vectors. A lone small letter is a constant of that type, and `c` a scalar `i1`.
const FORMS: &[(&str, &str)] = &[
    ("T", "add|sub|mul|udiv|sdiv|urem|srem|shl|lshr|ashr|and|or|xor T t , t"),
    ("B", "icmp eq|ne|ult|ule|ugt|uge|slt|sle|sgt|sge T t , t"),
    ("T", "select B b , T t , T t"),
    ("U", "zext|sext T t to U"),
    ("T", "trunc U u to T"),
    ("T", "call T @llvm.smax|@llvm.smin|@llvm.umax|@llvm.umin ( T t , T t )"),
    ("T", "call T @llvm.sadd.sat|@llvm.uadd.sat|@llvm.ssub.sat|@llvm.usub.sat ( T t , T t )"),
    ("U", "call U @llvm.scmp|@llvm.ucmp ( T t , T t )"),
    ("T", "call T @llvm.fshl|@llvm.fshr ( T t , T t , T t )"),
    ("T", "call T @llvm.ctlz|@llvm.cttz|@llvm.abs ( T t , i1 c )"),
    ("T", "call T @llvm.ctpop|@llvm.bitreverse ( T t )"),
    ("i48", "call i48 @llvm.bswap ( i48 1|258|-77|1234567890123 )"),
    (
        "{ T , B }",
        "call { T , B } @llvm.sadd.with.overflow|@llvm.uadd.with.overflow|@llvm.smul.with.overflow ( T t , T t )",
    ),
    (
        "{ T , B }",
        "call { T , B } @llvm.ssub.with.overflow|@llvm.usub.with.overflow|@llvm.umul.with.overflow ( T t , T t )",
    ),
    ("F", "fadd|fsub|fmul|fdiv|frem F f , f"),
    ("F", "fneg F f"),
    ("B", "fcmp oeq|ogt|oge|olt|ole|one|ord|uno|ueq|ugt|uge|ult|ule|une|true|false F f , f"),
    ("G", "fpext F f to G"),
    ("F", "fptrunc G g to F"),
    ("T", "fptosi|fptoui F f to T"),
    ("F", "sitofp|uitofp T t to F"),
    ("T", "call T @llvm.fptosi.sat|@llvm.fptoui.sat ( F f )"),
    (
        "F",
        "call F @llvm.fabs|@llvm.floor|@llvm.ceil|@llvm.trunc|@llvm.round|@llvm.roundeven|@llvm.rint|@llvm.sqrt ( F f )",
    ),
    (
        "F",
        "call F @llvm.minnum|@llvm.maxnum|@llvm.minimum|@llvm.maximum|@llvm.minimumnum|@llvm.maximumnum|@llvm.copysign ( F f , F f )",
    ),
    ("F", "call F @llvm.fma|@llvm.fmuladd ( F f , F f , F f )"),
    ("B", "call B @llvm.is.fpclass ( F f , i32 1|2|3|4|8|16|32|64|128|256|512|96|504|519 )"),
    ("<6_x_i8>", "bitcast <2_x_i24> <i24 1|-2|70000 , i24 258|-1|99999 > to <6_x_i8>"),
    ("i8", "bitcast <4_x_i2> <i2 0|1|-1 , i2 0|1|-2 , i2 1|-1 , i2 0|-2 > to i8"),
    ("i8", "extractelement <2_x_i8> <i8 3, i8 -4> , i64 0|1|2"),
    ("<2_x_i8>", "insertelement <2_x_i8> <i8 3, i8 -4> , i8 9 , i8 0|1|2"),
    (
        "<2_x_i8>",
        "shufflevector <2_x_i8> <i8 1, i8 2> , <2_x_i8> <i8 3, i8 4> , <2_x_i32> <i32 0|1|2|3 , i32 0|3 >",
    ),
    (
        "i8",
        "call i8 @llvm.vector.reduce.add|@llvm.vector.reduce.mul|@llvm.vector.reduce.smin|@llvm.vector.reduce.umax|@llvm.vector.reduce.xor ( <3_x_i8> <i8 5|-9 , i8 100|0 , i8 -128|7 > )",
    ),
];

const FLOATS: [(&str, FloatKind); 6] = [
    ("half", FloatKind::Half),
    ("bfloat", FloatKind::BFloat),
    ("float", FloatKind::Float),
    ("double", FloatKind::Double),
    ("x86_fp80", FloatKind::X86Fp80),
    ("fp128", FloatKind::Fp128),
];

fn integer(rng: &mut Rng, width: u32) -> String {
    let spare = 128 - width.min(128);
    let value = match rng.u8(..6) {
        0 => rng.i128(-2..=2),
        1 => rng.i128(0..=width.into()),
        2 => (1_i128 << rng.u32(..width.min(128))).wrapping_sub(rng.i128(0..=1)),
        3 => (i128::MIN >> spare).wrapping_sub(rng.i128(0..=1)),
        _ => rng.i128(..),
    };
    let digits = if width > 200 && value != 0 && rng.bool() { "12345678901234567" } else { "" };
    format!("{}{digits}", value << spare >> spare)
}

fn float(rng: &mut Rng, (name, kind): (&str, FloatKind)) -> String {
    let format = Format::of(kind);
    let power = format.power_of_two([0, 1, 6, 7, 8, 15, 16, 31, 32, 63, 64, 127][rng.usize(..12)]);
    let magnitude = match rng.u8(..8) {
        0 => {
            [0, 1, format.infinity(), format.preferred_nan(), format.infinity() + 1][rng.usize(..5)]
        }
        1 => power,
        2 => power + (1 << rng.u32(..format.fraction)),
        3 if kind != FloatKind::X86Fp80 => power - 1,
        4 if kind != FloatKind::X86Fp80 => rng.u128(..format.sign()),
        4 => convert(rng.u128(..1 << 63), FloatKind::Double, kind),
        _ => from_host(f64::from(rng.u16(..1200)) / [1.0, 4.0, 10.0][rng.usize(..3)], kind),
    };
    let bits = magnitude | if rng.bool() { format.sign() } else { 0 };
    format!("bitcast (i{} u0x{bits:X} to {name})", format.width)
}

fn seeded_function(rng: &mut Rng, number: usize) -> String {
    let (result, form) = FORMS[rng.usize(..FORMS.len())];
    let width = [1, 2, 7, 8, 16, 32, 33, 64, 64, 128, 129, 256][rng.usize(..12)];
    let wider = width + rng.u32(1..70);
    let index = rng.usize(..FLOATS.len() - usize::from(form.contains('G')));
    let (narrow, wide) = (FLOATS[index], FLOATS[rng.usize((index + 1).clamp(2, 5)..6)]);
    let is_vector = rng.u8(..5) == 0;
    let mut fill = |text: &str| {
        let words = text.split(' ').map(|word| {
            let choices: Vec<&str> = word.split('|').collect();
            let word = choices[rng.usize(..choices.len())];
            let ty = match word {
                "T" | "t" => format!("i{width}"),
                "U" | "u" => format!("i{wider}"),
                "B" | "b" => "i1".into(),
                "F" | "f" => narrow.0.into(),
                "G" | "g" => wide.0.into(),
                "c" => return rng.bool().to_string(),
                _ => return word.replace('_', " "),
            };
            let mut constant = || match word {
                "t" => integer(rng, width),
                "u" => integer(rng, wider),
                "f" => float(rng, narrow),
                "g" => float(rng, wide),
                _ => rng.bool().to_string(),
            };
            match (word.starts_with(char::is_uppercase), is_vector) {
                (true, false) => ty,
                (true, true) => format!("<2 x {ty}>"),
                (false, false) => constant(),
                (false, true) => format!("<{ty} {}, {ty} {}>", constant(), constant()),
            }
        });
        words.collect::<Vec<_>>().join(" ")
    };
    let (result, instruction) = (fill(result), fill(form));
    format!("define {result} @f{number}() {{\n  %r = {instruction}\n  ret {result} %r\n}}\n")
}

/// `fold` gives LLVM's print of the file, after the passes or before them.
fn compare_with(seed: u64, layout: &str, fold: impl Fn(&std::path::Path, bool) -> String) {
    let mut rng = Rng::with_seed(seed);
    let mut text = format!("target datalayout = \"{layout}\"\n");
    (0..CASES).for_each(|number| text.push_str(&seeded_function(&mut rng, number)));
    let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    let [before, after] =
        [false, true].map(|is_folded| Module::parse(fold(file.path(), is_folded)));
    let (mut equal, mut disagreements) = (0, String::new());
    for (old, new) in
        before.functions.iter().zip(&after.functions).filter(|(old, _)| old.header.is_definition)
    {
        let [ran, folded] =
            [&before, &after].map(|module| run_in(module, old.name(), &mut World::new(0), &[]));
        let is_folded = new.instructions().count() == 1;
        let agrees = match (&ran.end, &folded.end) {
            (End::Returned(ran), End::Returned(folded)) => {
                let is_equal = ran.to_string() == folded.to_string();
                equal += usize::from(is_folded && is_equal);
                // Poison allows anything, so it must not be claimed where LLVM finds a number.
                is_equal
                    || ran.allows(folded)
                        && ran.poison_fault().is_none_or(|_| folded.to_string().contains("poison"))
                    || ran
                        .poison_fault()
                        .is_some_and(|fault| fault.cause.culprit == "is_int_min_poison")
            }
            (End::Undefined(_), End::Returned(folded)) => {
                // LLVM takes any remainder of `i1` to be zero.
                folded.to_string().contains("poison")
                    || !is_folded
                    || folded.shape.ty.scalar().int_width() == Some(1)
            }
            (End::Undefined(_), End::Undefined(_)) | (End::Unmodelled(_), _) => true,
            _ => false,
        };
        if !agrees {
            let instruction = &old.blocks()[0].instructions[0].text;
            writeln!(
                disagreements,
                "{instruction}\n  ran: {}\n  folded: {}",
                outcome(&ran),
                outcome(&folded)
            )
            .unwrap();
        }
    }
    assert!(disagreements.is_empty(), "{disagreements}");
    assert!(equal > CASES * 3 / 4, "only {equal} results were the very same");
    test_support::say(&format!(
        "{equal} of {CASES} seeded instructions folded to the very same value"
    ));
}

#[test]
fn seeded_instructions_agree_with_the_constant_folder() {
    let Some(opt) = test_support::tool("opt") else { return };
    compare_with(1, "E", |file, folds| {
        output_of(
            Command::new(&opt).arg("-S").args(folds.then_some("-passes=instsimplify")).arg(file),
        )
    });
}

/// That release also spells floats in new ways.
#[test]
fn seeded_instructions_agree_with_the_constant_folder_of_llvm_23() {
    let Some(clang) = test_support::tool_of(23, "clang-23") else { return };
    compare_with(2, "e", |file, folds| {
        let flags = "--no-default-config -w -S -emit-llvm -o -".split(' ');
        output_of(Command::new(&clang).args(flags).arg(if folds { "-O1" } else { "-O0" }).arg(file))
    });
}
