//! Steps that must be proved, steps that must not, and mutants of real ones.

mod mutants;
mod two_states;

use super::{Attempt, StepProver};
use crate::judge::refine::Prover;
use crate::judge::smt::Solvers;
use crate::test_support;
use crate::trace::Step;

fn prover() -> Option<Prover> {
    test_support::solver().map(|z3| Prover::new(Some(Solvers::at(&z3))))
}

fn attempt(pair: &str, prover: &mut Prover) -> Attempt {
    StepProver::default().prove(&two_states::trace(pair), Step::FIRST, prover)
}

/// A case is a function in which `-` marks the old lines and `+` the new ones. Its first line
/// names it, and gives a part of the reason. A line `~ OLD => NEW` is a change to the case, and
/// `~+ OLD => NEW` one to its new state alone, after which the step is wrong.
struct Case<'a> {
    name: &'a str,
    reason: &'a str,
    lines: Vec<&'a str>,
}

const CASES: &str = include_str!("cases.txt");

impl Case<'_> {
    fn all() -> (&'static str, Vec<Case<'static>>) {
        let mut parts = CASES.split("\n=== ");
        let declarations = parts.next().unwrap();
        let case = |text: &'static str| {
            let (name, reason) = text.lines().next().unwrap().split_once(": ").unwrap();
            Case { name, reason, lines: text.lines().skip(1).collect() }
        };
        (declarations, parts.map(case).collect())
    }

    fn function(&self, name: &str, other: char) -> String {
        let own = self.lines.iter().filter(|line| !line.starts_with([other, '~']));
        let text: String =
            own.flat_map(|line| [line.trim_start_matches(['+', '-', ' ']), "\n"]).collect();
        text.replace("@f(", &format!("@{name}(")) + "}\n"
    }

    fn pair(&self) -> [String; 2] {
        [self.function("src", '+'), self.function("tgt", '-')]
    }

    fn spoiled(&self) -> impl Iterator<Item = (&str, [String; 2])> {
        self.lines.iter().filter_map(|line| line.strip_prefix('~')).map(|change| {
            let (old, new) = change[1..].trim_start().split_once(" =>").unwrap();
            let (old, new) = (old.replace("; ", "\n"), new.trim().replace("; ", "\n"));
            let mut pair = self.pair();
            let changed = &mut pair[usize::from(change.starts_with('+'))..];
            assert!(changed.iter().any(|text| text.contains(&old)), "{}: no `{old}`", self.name);
            changed.iter_mut().for_each(|text| *text = text.replace(&old, &new));
            (change, pair)
        })
    }
}

#[test]
fn right_steps_are_proved_for_the_right_reason() {
    let Some(mut prover) = prover() else { return };
    let (declarations, cases) = Case::all();
    let faults = cases.iter().filter_map(|case| {
        match attempt(&(case.pair().concat() + declarations), &mut prover) {
            Attempt::Proved(proof) if proof.to_string().contains(case.reason) => None,
            Attempt::Proved(proof) => Some(format!("{}: proved {proof}", case.name)),
            Attempt::Open { reason, .. } => Some(format!("{}: {reason}", case.name)),
        }
    });
    assert_eq!(faults.collect::<Vec<_>>().join("\n"), "");
}

#[test]
fn spoiled_steps_are_not_proved() {
    let Some(mut prover) = prover() else { return };
    let (declarations, cases) = Case::all();
    let mut faults = Vec::new();
    for case in &cases {
        for (change, pair) in case.spoiled() {
            if let Attempt::Proved(proof) = attempt(&(pair.concat() + declarations), &mut prover) {
                faults.push(format!("{}: {change}: proved {proof}", case.name));
            }
        }
    }
    assert_eq!(faults.join("\n"), "");
}
