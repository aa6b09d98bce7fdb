use super::*;
use crate::semantics::{End, Interpreter, Run};

fn run(module: &Module, text: &str) -> Result<Run, Mistake> {
    let function = &module.functions[0];
    let Inputs { arguments, mut world, options } = Inputs::parse(text, module, &function.header)?;
    arguments.into_iter().enumerate().for_each(|(index, it)| world.set_argument(index, it));
    Ok(Interpreter::new(module, function).run(&mut world, &options))
}

fn ending(run: &Run) -> String {
    match &run.end {
        End::Returned(value) => value.to_string(),
        End::Undefined(_) => "undefined".to_owned(),
        End::Unwound => "unwound".to_owned(),
        _ => "other".to_owned(),
    }
}

fn outcome(ir: &str, text: &str) -> String {
    run(&Module::parse(ir), text).map_or_else(|mistake| mistake.message, |run| ending(&run))
}

fn echo(ty: &str, text: &str) -> String {
    outcome(&format!("define {ty} @f({ty} %x) {{\n  ret {ty} %x\n}}"), text)
}

#[test]
fn values_are_read_as_people_and_llvm_write_them() {
    for (ty, spellings, shown) in [
        ("i8", &["-1", "255", "0xff", "i8 -1"][..], "-1"),
        ("i1", &["true", "1", "i1 true"], "true"),
        ("double", &["1.5", "15e-1", "double 1.500000e+00", "0x3FF8000000000000"], "1.5"),
        ("ptr", &["null", "ptr null", "zeroinitializer"], "null"),
        ("<2 x i8>", &["<1, 1>", "[1 1]", "<2 x i8> <i8 1, i8 1>", "splat (i8 1)"], "<1, 1>"),
        ("<2 x i8>", &["<0, poison>", "<i8 0, i8 poison>"], "<0, poison>"),
    ] {
        for spelling in spellings {
            assert_eq!(echo(ty, spelling), shown, "{spelling}");
        }
    }
    let ty = "{ i8, [2 x i8] }";
    assert_eq!(echo(ty, r#"{ i8 1, [2 x i8] c"a\00" }"#), echo(ty, "{1, [97, 0]}"));
}

#[test]
fn a_mistake_names_its_cause() {
    for (ty, text, cause) in [
        ("i8", "", "takes 1 argument (i8 %x), and got 0"),
        ("i8", "1 2", "and got 2"),
        ("i8", "256", "-128 to 255"),
        ("i8", "i32 1", "expected `i8`, not `i32`"),
        ("i8", "&i8 1", "expected a value of type `i8`"),
        ("<2 x i8>", "<1>", "takes 2 values"),
        ("<2 x i8>", "<1, 2", "takes 2 values"),
        ("i8", "1 sead=3", "did you mean `seed`"),
        ("i8", "1 limit=0", "from 1 to"),
    ] {
        assert!(echo(ty, text).contains(cause), "{text}: {}", echo(ty, text));
    }
}

const SUM: &str = r#"
    define i32 @f(ptr %p, ptr %q) {
      %second = getelementptr i32, ptr %p, i64 1
      %a = load i32, ptr %second
      %inner = load ptr, ptr @"odd name, this"
      %b = load i32, ptr %q
      %c = call i32 @"g h"(ptr %inner)
      %ab = add i32 %a, %b
      %sum = add i32 %ab, %c
      ret i32 %sum
    }
    @"odd name, this" = external global ptr
    declare i32 @"g h"(ptr)"#;

#[test]
fn memory_and_calls_can_be_given() {
    let sum = |text: &str| outcome(SUM, &format!(r##"{text} "@g h"#1=i32 100"##));
    assert_eq!(sum("&i32 [1, 2] &i32 30"), "132");
    assert_eq!(sum("&a &a+4 a=i32 [1, 2]"), "104");
    assert_eq!(sum("&i32 1 &i32 30"), "undefined");
    assert_eq!(sum("& & p:size=4"), "undefined");
    assert_eq!(sum(r##"& & "@g h"#1:does=unwind"##), "unwound");
}

#[test]
fn a_made_up_run_is_replayed_from_its_words() {
    let module = Module::parse(SUM);
    let mut endings = std::collections::BTreeSet::new();
    for seed in 0..200 {
        let (mut world, options) = (World::new(seed), Options::default());
        let first = Interpreter::new(&module, &module.functions[0]).run(&mut world, &options);
        let text = words(&world, &first.arguments, &options).join(" ");
        let again = run(&module, &text).unwrap_or_else(|it| panic!("{}", it.pointing_into(&text)));
        assert_eq!(ending(&again), ending(&first), "{text}");
        endings.insert(ending(&first));
    }
    assert!(endings.len() > 20, "{endings:?}");
}

#[test]
fn no_text_panics() {
    let module = Module::parse("define void @f(<2 x i8> %v, ptr %p) {\n  ret void\n}");
    let pieces = [
        "<", ">", "{", "}", "[", "]", "(", ")", "\"", "c\"", "&", "=", " ", " ", "1", "i8", "é",
        "splat", "\\", "+", "#", ":size",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(..10)).filter_map(|_| random.choice(pieces)).collect();
        if let Err(mistake) = run(&module, &text) {
            assert!(mistake.pointing_into(&text).contains('^'));
        }
    }
}
