//! Spoils real steps at random. What is still proved must not be told apart by running it.

use fastrand::Rng;

use super::{Attempt, attempt, prover};
use crate::ir::{Function, Module, Opcode, Placed};
use crate::judge::pair;
use crate::judge::refine::Side;
use crate::judge::search::{Effort, Search};
use crate::samples::Sample;
use crate::testing::record;
use crate::trace::{Id, Moment, PrintOptions, Trace};

const SAMPLES: [&str; 3] = ["scale", "folds", "tbaa"];
const MUTANTS_PER_STEP: usize = 3;

const SWAPS: [(&str, &str); 14] = [
    (" nsw ", " nuw "),
    ("= add ", "= add nuw "),
    ("= sub ", "= sub nuw "),
    ("= shl ", "= shl nuw "),
    ("= or ", "= or disjoint "),
    ("= zext ", "= sext "),
    ("= mul ", "= udiv "),
    (" eq ", " ne "),
    (" slt ", " sle "),
    (" sgt ", " ugt "),
    (" ult ", " slt "),
    (", 1", ", 2"),
    (" 0,", " 1,"),
    ("align 4", "align 16"),
];

fn pair_at(trace: &Trace, function: Id, moments: [Moment; 2]) -> Option<[String; 3]> {
    let [before, after] = moments.map(|moment| trace.at(moment));
    let only = PrintOptions { only: Some(&[function]), ..PrintOptions::default() };
    let own = format!("@{}(", after.name(function));
    let [source, target] = [before, after].map(|view| view.print(only));
    let rest = before.print(PrintOptions::default());
    let rest = rest.contains(&source).then(|| rest.replace(&source, ""))?;
    Some([rest, source.replacen(&own, "@src(", 1), target.replacen(&own, "@tgt(", 1)])
}

/// Changes a word, an operand or the place of one line, or drops it. Half are lines of the step.
fn spoil(source: &str, target: &str, random: &mut Rng) -> Option<String> {
    let module = Module::parse(target);
    let function: &Function = module.function("tgt")?;
    let all: Vec<&Placed> = function.instructions().map(|(_, line)| line).collect();
    let is_any = random.bool();
    let chosen = all.iter().filter(|line| is_any || !source.contains(line.text.as_str()));
    let line = *random.choice(chosen.collect::<Vec<_>>())?;
    let (range, mut mutant) = (line.range()?, target.to_owned());
    match random.u8(..4) {
        0 if line.name.is_none() && !line.opcode.is_terminator() => mutant.replace_range(range, ""),
        1 if line.opcode != Opcode::Phi && !line.opcode.is_terminator() => {
            let earlier = all.iter().filter(|it| it.key < line.key && it.opcode != Opcode::Phi);
            let place = random.choice(earlier.rev().take(6).collect::<Vec<_>>())?.range()?.start;
            mutant.replace_range(range, "");
            mutant.insert_str(place, &format!("{}\n  ", line.text));
        }
        2 => {
            let operand = random.choice(&line.operands).filter(|it| it.global().is_none())?;
            let others = all.iter().flat_map(|it| &it.operands);
            let alike = others.filter(|it| it.ty == operand.ty && it.text != operand.text);
            let within = line.text.range_of(&operand.text)?;
            let other = random.choice(alike.collect::<Vec<_>>())?;
            mutant.replace_range(range.start + within.start..range.start + within.end, &other.text);
        }
        _ => {
            let fitting = SWAPS.iter().filter(|(old, _)| line.text.contains(old));
            let (old, new) = random.choice(fitting.collect::<Vec<_>>())?;
            mutant.replace_range(range, &line.text.replacen(old, new, 1));
        }
    }
    Some(mutant)
}

fn differ(module: &Module, functions: [&Function; 2]) -> bool {
    let effort = Effort { work: 4000, fuel: 500, inputs: 20, misses: 3 };
    let sides = functions.map(|function| Side { module, function });
    let mut search = Search::new(sides, None, effort.fuel);
    for (position, _) in functions[1].instructions() {
        search.aim_at(1, position);
    }
    search.explore(effort, &|| false).is_some()
}

#[test]
fn no_mutant_that_behaves_otherwise_is_proved() {
    let Some(mut prover) = prover() else { return };
    let (mut random, mut told_apart) = (Rng::with_seed(18), 0);
    for sample in SAMPLES.map(|name| Sample::find(name).unwrap()) {
        let trace = record(sample.ir, sample.pipeline);
        for rewrite in trace.rewrites().into_iter().filter(|it| it.noise.is_none()) {
            let moments = [rewrite.before, rewrite.after];
            let Some([rest, source, target]) =
                rewrite.function.and_then(|it| pair_at(&trace, it, moments))
            else {
                continue;
            };
            let tries =
                (0..8 * MUTANTS_PER_STEP).filter_map(|_| spoil(&source, &target, &mut random));
            for mutant in tries.take(MUTANTS_PER_STEP) {
                let text = format!("{rest}\n{source}\n{mutant}");
                let module = Module::parse(text.as_str());
                let Ok([old, new]) = pair::functions(&module) else { continue };
                if differ(&module, [old, new]) {
                    told_apart += 1;
                    let is_proved = matches!(attempt(&text, &mut prover), Attempt::Proved(_));
                    assert!(!is_proved, "{source}\n{mutant}");
                }
            }
        }
    }
    assert!(told_apart >= 50, "only {told_apart} mutants were told apart");
}
