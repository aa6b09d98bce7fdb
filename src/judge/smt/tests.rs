use super::*;
use crate::ir::FloatKind;
use crate::semantics::{Binary, Compare, FloatOp};
use crate::test_support::{second_solver, solver};

const PATIENCE: Duration = Duration::from_secs(600);

fn ask(solver: &mut Solver, terms: &Terms, goal: Term, wanted: &[Term]) -> Reply {
    solver.ask(terms, &Question { goal, wanted, exact_floats: true }, PATIENCE)
}

fn variable(terms: &Terms, symbol: u32, width: u32) -> Term {
    terms.free(symbol, Traits::PLAIN, width, &[])
}

/// Makes each term twice: simplified, and as written.
struct Twins<'a> {
    terms: &'a Terms,
    random: fastrand::Rng,
    made: Vec<[Term; 2]>,
}

impl Twins<'_> {
    fn pick(&mut self, width: u32) -> [Term; 2] {
        let fitting: Vec<_> =
            self.made.iter().filter(|each| self.terms.width(each[0]) == width).collect();
        match (self.random.u8(..4), width) {
            (1.., _) if !fitting.is_empty() => *fitting[self.random.usize(..fitting.len())],
            (_, 0) => [variable(self.terms, self.random.u32(..3), 0); 2],
            _ if self.random.u8(..3) == 0 => [variable(self.terms, 0, width); 2],
            _ => {
                let half = 1 << (width - 1);
                let values = [0, 1, 2, 3, half - 1, half, u128::MAX, self.random.u128(..)];
                [self.terms.number(width, values[self.random.usize(..8)]); 2]
            }
        }
    }

    fn grow(&mut self) {
        use Binary::*;
        let terms = self.terms;
        let width = [1, 3, 4, 4, 4, 8][self.random.usize(..6)];
        let ([a, x], [b, y], [c, p], [d, q]) =
            (self.pick(width), self.pick(width), self.pick(0), self.pick(0));
        let not = |term| terms.make(Op::Not, 0, &[term]);
        let widen = |term, is_signed, to| match is_signed {
            true => terms.make(Op::SignExtend, to, &[term]),
            false => terms.make(Op::Concat, to, &[terms.number(to - width, 0), term]),
        };
        let twins = match self.random.u8(..14) {
            0..4 => {
                let all =
                    [Add, Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
                let op = all[self.random.usize(..all.len())];
                [terms.binary(op, a, b), terms.make(Op::Binary(op), width, &[x, y])]
            }
            4 | 5 => {
                let op = [Compare::Eq, Compare::Ult, Compare::Slt][self.random.usize(..3)];
                [terms.compare(op, a, b), terms.make(Op::Compare(op), 0, &[x, y])]
            }
            6 => [terms.choose(c, a, b), terms.make(Op::Choose, width, &[p, x, y])],
            7 => [terms.and(c, d), terms.make(Op::All, 0, &[p, q])],
            8 => [terms.implies(c, d), not(terms.make(Op::All, 0, &[p, not(q)]))],
            9 => {
                let low = self.random.u32(..width);
                let width = self.random.u32(1..=width - low);
                [terms.extract(a, low, width), terms.make(Op::Extract(low), width, &[x])]
            }
            10 => [terms.concat(a, b), terms.make(Op::Concat, 2 * width, &[x, y])],
            11 => {
                let (is_signed, to) = (self.random.bool(), if width < 4 { 4 } else { 2 * width });
                [terms.extend(a, to, is_signed), widen(x, is_signed, to)]
            }
            12 => [terms.not(c), not(p)],
            _ => {
                let (op, is_signed) = ([Add, Sub, Mul][self.random.usize(..3)], self.random.bool());
                let wide = |term| widen(term, is_signed, 2 * width);
                let exact = terms.make(Op::Binary(op), 2 * width, &[wide(x), wide(y)]);
                let cut = wide(terms.make(Op::Binary(op), width, &[x, y]));
                let fits = terms.make(Op::Compare(Compare::Eq), 0, &[exact, cut]);
                [terms.overflows(op, is_signed, a, b), not(fits)]
            }
        };
        self.made.push(twins);
    }
}

#[test]
fn simplifying_keeps_the_meaning() {
    let Some(program) = solver() else { return };
    let mut solver = Solver::new(Solvers::at(&program));
    for seed in 0..150 {
        let terms = Terms::default();
        let mut twins =
            Twins { terms: &terms, random: fastrand::Rng::with_seed(seed), made: Vec::new() };
        (0..50).for_each(|_| twins.grow());
        let equal: Vec<_> =
            twins.made.iter().map(|both| terms.make(Op::Compare(Compare::Eq), 0, both)).collect();
        let goal = terms.make(Op::Not, 0, &[terms.make(Op::All, 0, &equal)]);
        assert_eq!(ask(&mut solver, &terms, goal, &[]), Reply::Never, "seed {seed}");
    }
}

#[test]
fn each_solver_gives_models_and_knows_floats_and_quantifiers() {
    for program in [solver(), second_solver()].into_iter().flatten() {
        let (terms, mut solver) = (Terms::default(), Solver::new(Solvers::at(&program)));
        let (x, flag) = (variable(&terms, 0, 32), variable(&terms, 1, 0));
        let number = |value| terms.number(32, value);
        let tripled = terms.equal(terms.binary(Binary::Mul, x, number(3)), number(1));
        let values =
            |values: &[u32]| Reply::Possible(values.iter().map(|&each| each.into()).collect());
        let reply = ask(&mut solver, &terms, terms.and(tripled, flag), &[flag, x]);
        assert_eq!(reply, values(&[1, 0xaaaa_aaab]), "{program:?}");

        let doubled = terms.float(FloatOp::Add, FloatKind::Float, &[x, x]);
        let is_three = terms.equal(doubled, number(3f32.to_bits().into()));
        assert_eq!(ask(&mut solver, &terms, is_three, &[x]), values(&[1.5f32.to_bits()]));

        let chosen = terms.free(2, Traits::CHOSEN, 32, &[]);
        let misses = terms.not(terms.equal(terms.add(chosen, number(5)), x));
        assert_eq!(ask(&mut solver, &terms, misses, &[]), Reply::Never, "{program:?}");
    }
}

#[test]
fn a_question_with_other_names_is_remembered_across_threads() {
    let Some(program) = solver() else { return };
    let solvers = Solvers::at(&program);
    let is_below = |first: u32| {
        let (terms, mut solver) = (Terms::default(), Solver::new(solvers.clone()));
        let goal = terms.below(variable(&terms, first, 8), variable(&terms, first + 1, 8));
        (ask(&mut solver, &terms, goal, &[]), solver.process.is_some())
    };
    let first = std::thread::scope(|scope| scope.spawn(|| is_below(0)).join().unwrap());
    assert_eq!(first, (Reply::Possible([].into()), true));
    assert_eq!(is_below(7), (first.0, false));
}

#[cfg(target_os = "linux")]
#[test]
fn a_solver_that_hangs_dies_or_complains_proves_nothing() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let reply_of = |name: &str, script: &str, limit| {
        let program = folder.path().join(name);
        // Were this process to write it, another test's child could hold it open, and it would not run.
        let mut write = std::process::Command::new("sh");
        write.args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" > \"$0\""]).arg(&program).arg(script);
        assert!(write.status().unwrap().success());
        std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
        let (terms, mut solver) = (Terms::default(), Solver::new(Solvers::at(&program)));
        let question = Question { goal: variable(&terms, 0, 0), wanted: &[], exact_floats: false };
        let reply = solver.ask(&terms, &question, limit);
        assert!(solver.process.is_none());
        reply
    };
    assert_eq!(reply_of("hangs", "exec sleep 100000", Duration::ZERO), Reply::Undecided);
    assert_eq!(
        reply_of("dies", "exit 1", PATIENCE),
        Reply::Failed("z3 ended without an answer".into())
    );
    let complaint = "printf '(error \\033)\\nunsat\\nend-of-reply\\n'; exec sleep 100000";
    let escaped = r"z3 answered `(error \u{1b})\nunsat`";
    assert_eq!(reply_of("complains", complaint, PATIENCE), Reply::Failed(escaped.into()));
}
