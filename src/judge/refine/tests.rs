use super::*;
use crate::test_support::{second_solver, solver};

/// Each case is a title, the source, and the `old => new` edits that make the target. `; ` breaks a line.
const CASES: &str = include_str!("cases.txt");

const DECLARATIONS: &str = "
declare void @f()
declare void @use(ptr)
declare void @peek(ptr captures(none))
declare i8 @get()
declare i8 @pure(i8) memory(none) nounwind willreturn
declare i8 @read(ptr) memory(argmem: read) nounwind willreturn
declare ptr @malloc(i64)
declare void @free(ptr)
@g = global i8 0
@table = constant [2 x i8] [i8 3, i8 7]
!0 = !{}
";

fn prover(program: &std::path::Path) -> Prover {
    let mut prover = Prover::new(Some(Solvers::at(program)));
    prover.set_time_limit(Duration::from_secs(600));
    prover
}

fn judge(prover: &mut Prover, source: &str, target: &str) -> Answer {
    let text = format!("{source}\n}}\n{}\n}}\n{DECLARATIONS}", target.replace("@src", "@tgt"));
    let module = Module::parse(text);
    let side = |name| Side { module: &module, function: module.function(name).unwrap() };
    prover.functions(side("src"), side("tgt"))
}

#[test]
fn right_rewrites_are_proved_and_wrong_ones_are_not() {
    let mut failures = Vec::new();
    for program in [solver(), second_solver()].into_iter().flatten() {
        let mut prover = prover(&program);
        for case in CASES.split("\n\n") {
            let (title, rest) = case.split_once('\n').unwrap();
            let (edits, lines): (Vec<_>, Vec<_>) =
                rest.lines().partition(|line| line.contains("=>"));
            let source = lines.join("\n");
            let target = edits.iter().fold(source.clone(), |text, edit| {
                let (old, new) = edit.split_once("=>").unwrap();
                let [old, new] = [old, new].map(|part| part.trim().replace("; ", "\n  "));
                assert!(text.contains(&old), "{title}: {old}");
                text.replacen(&old, &new, 1)
            });
            let answer = judge(&mut prover, &source, &target);
            let word = match &answer {
                Answer::Proved(_) => "right",
                Answer::Refutable(_) => "wrong",
                Answer::Unknown(_) => "open",
            };
            if !title.starts_with(word) {
                failures.push(format!("{program:?}: {title}: {answer:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn unchanged_code_needs_no_solver() {
    for case in CASES.split("\n\n") {
        let lines = case.lines().skip(1).filter(|line| !line.contains("=>"));
        let source = lines.collect::<Vec<_>>().join("\n");
        let answer = judge(&mut Prover::new(None), &source, &source);
        assert!(matches!(answer, Answer::Proved(_)), "{case}: {answer:?}");
    }
}

#[test]
fn a_candidate_holds_the_one_input_that_tells() {
    let Some(program) = solver() else { return };
    let source =
        "define i1 @src(i32 %x) {\n%y = mul i32 %x, 7\n%c = icmp eq i32 %y, 8641969\nret i1 %c";
    let answer = judge(&mut prover(&program), source, "define i1 @src(i32 %x) {\nret i1 false");
    let Answer::Refutable(candidate) = answer else { panic!("{answer:?}") };
    assert_eq!(candidate.arguments[0].1.to_string(), "1234567");
}
