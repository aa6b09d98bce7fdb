//! Two versions of a function in one made-up world.

use super::{outcome, run_in};
use crate::ir::Module;
use crate::semantics::{End, Run, World};
use crate::test_support;

const DECLARATIONS: &str = r#"
declare i32 @unknown(ptr)
declare ptr @allocate(i32)
!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = !{!"int", !4}
!3 = !{!"float", !4}
!4 = !{!"root"}
"#;

/// The first thing in `after` that `before` does not allow.
fn difference(world: &mut World, before: &Run, after: &Run) -> Option<String> {
    let (End::Returned(old), None) = (&before.end, &before.doubt) else { return None };
    if !matches!(&after.end, End::Returned(new) if old.allows(new)) {
        return Some(format!("{old} became {}", outcome(after)));
    }
    let events =
        before.events.iter().zip(&after.events).map(|(old, new)| (&old.memory, &new.memory));
    let found = events
        .chain([(&before.memory, &after.memory)])
        .find_map(|(old, new)| world.difference(old, new))?;
    Some(format!("{}: {} became {}", found.place, found.before, found.after))
}

/// The first difference that any of some seeds shows. `;` parts the lines of the bodies.
fn search(before: &str, after: &str) -> Option<String> {
    let define = |name, body: &str| {
        format!("define i32 @{name}(ptr %p, i32 %x) {{\n{}\n}}\n", body.replace(';', "\n"))
    };
    let module = Module::parse(define("before", before) + &define("after", after) + DECLARATIONS);
    (0..200).find_map(|seed| {
        let mut world = World::new(seed);
        let [before, after] =
            ["before", "after"].map(|name| run_in(&module, name, &mut world, &[]));
        difference(&mut world, &before, &after)
    })
}

#[test]
fn the_order_and_width_of_loads_do_not_matter() {
    let whole = "%w = load i64, ptr %p; %h = lshr i64 %w, 32; %r = trunc i64 %h to i32; ret i32 %r";
    let part = "%q = getelementptr i8, ptr %p, i64 4; %r = load i32, ptr %q; %w = load i64, ptr %p; ret i32 %r";
    let copied = "%t = alloca i64, align 8; call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 8, i1 false); \
                  %q = getelementptr i8, ptr %t, i64 4; %r = load i32, ptr %q; %w = load i64, ptr %p; ret i32 %r";
    for (before, after) in [(whole, part), (part, whole), (copied, whole), (whole, copied)] {
        assert_eq!(search(before, after), None);
    }
}

#[test]
fn a_dropped_store_shows_unless_it_changed_nothing() {
    assert_eq!(search("%v = load i32, ptr %p; store i32 %v, ptr %p; ret i32 0", "ret i32 0"), None);
    assert!(
        search("store i8 77, ptr %p; ret i32 0", "ret i32 0")
            .unwrap()
            .starts_with("obj1+0: i8 77 became i8 ")
    );
    let call = "%r = call i32 @unknown(ptr %t); ret i32 %r";
    let found = search(
        &format!("%t = alloca i8; store i8 7, ptr %t; {call}"),
        &format!("%t = alloca i8; {call}"),
    );
    assert_eq!(found.unwrap(), "argument 1+0: i8 7 became undef");
}

#[test]
fn a_load_cannot_move_across_a_call_that_may_write() {
    let (load, call) = ("%v = load i32, ptr %p", "%r = call i32 @unknown(ptr null)");
    let [late, early] = [[call, load], [load, call]]
        .map(|[first, second]| format!("{first}; {second}; ret i32 %v"));
    assert!(search(&late, &early).is_some());
    let reads = |body: &str| body.replace("null)", "null) memory(read) nounwind willreturn");
    assert_eq!(search(&reads(&late), &reads(&early)), None);
}

#[test]
fn a_new_object_is_the_same_in_both_runs_whatever_a_call_overwrote_before() {
    let body = "%r = call i32 @unknown(ptr %p); %q = call noalias ptr @allocate(i32 4); \
                %v = load i32, ptr %q; ret i32 %v";
    assert_eq!(search(body, body), None);
}

#[test]
fn what_attributes_and_metadata_rule_out_never_happens() {
    let new = "%q = call noalias ptr @allocate(i32 4); store i32 3, ptr %q; %r = call i32 @unknown(ptr null)";
    assert_eq!(
        search(&format!("{new}; %v = load i32, ptr %q; ret i32 %v"), &format!("{new}; ret i32 3")),
        None
    );
    let sized = |fact| format!("%q = call {fact} ptr @allocate(i32 23) allocsize(0); ret i32 0");
    assert_eq!(search(&sized(""), &sized("dereferenceable_or_null(23)")), None);
    assert!(search(&sized(""), &sized("dereferenceable_or_null(24)")).is_some());
    let overwrite = |tag| {
        format!(
            "store i32 1, ptr %p, !tbaa !0; store float 0.0, ptr %p, !tbaa {tag}; %v = load i32, ptr %p, !tbaa !0"
        )
    };
    for (tag, is_allowed) in [("!0", false), ("!1", true)] {
        let [before, after] =
            ["%v", "1"].map(|result| format!("{}; ret i32 {result}", overwrite(tag)));
        assert_eq!(search(&before, &after).is_none(), is_allowed);
    }
}

#[test]
fn freedom_allows_any_choice_but_not_poison() {
    let frozen = "%y = add nsw i32 %x, 1; %r = freeze i32 %y; ret i32 %r";
    assert_eq!(search(frozen, "%r = add i32 %x, 1; ret i32 %r"), None);
    assert!(
        search(frozen, "%r = add nsw i32 %x, 1; ret i32 %r").unwrap().ends_with("poison by nsw")
    );
    let nan = "%n = fdiv float 0.0, 0.0; %r = bitcast float %n to i32; ret i32 %r";
    assert_eq!(search(nan, "ret i32 u0xFFC00000"), None);
    assert!(search(nan, "ret i32 0").is_some());
}

#[test]
fn what_a_world_knows_repeats_its_run() {
    let module = Module::parse(
        "define i32 @f(ptr %p) {\n%q = load ptr, ptr %p\n%a = call i32 @g(ptr %q)\n%b = load i32, ptr %q\n\
         %r = xor i32 %a, %b\nret i32 %r\n}\ndeclare i32 @g(ptr)",
    );
    for seed in 0..100 {
        let mut world = World::new(seed);
        world.favour([1000, 2000, 4000]);
        let first = run_in(&module, "f", &mut world, &[]);
        let mut replay = World::new(seed);
        world.known().into_iter().for_each(|known| replay.know(known));
        let second = run_in(&module, "f", &mut replay, &[&first.arguments[0].to_string()]);
        assert_eq!(outcome(&first), outcome(&second), "seed {seed}: {:?}", world.facts());
    }
}

/// LLVM's own tests hold every odd construct.
#[test]
fn a_function_of_the_corpus_allows_itself() {
    let Some(corpus) = test_support::corpus() else { return };
    let mut returned = 0;
    for file in test_support::files_in(&corpus)
        .iter()
        .filter(|file| file.extension().is_some_and(|end| end == "ll"))
        .step_by(5)
    {
        let module = Module::parse(String::from_utf8_lossy(&std::fs::read(file).unwrap()).as_ref());
        for (seed, function) in (0..).zip(module.functions.iter().take(12)) {
            let mut world = World::new(seed);
            let [before, after] =
                [(); 2].map(|()| run_in(&module, function.name(), &mut world, &[]));
            assert_eq!(
                difference(&mut world, &before, &after),
                None,
                "{} in {file:?}",
                function.name()
            );
            returned += usize::from(matches!(before.end, End::Returned(_)));
        }
    }
    assert!(returned > 100, "only {returned} functions returned");
}
