//! Works out a condition for a place, in names that another LLVM is likely to keep.

use super::find::codes;
use super::{Nth, Place};
use crate::query::filter::{
    Filter, Matcher, bare_pass, kind_name, opcode_name, quoted, value_name,
};
use crate::trace::{Kind, Step, Trace, is_number};
use crate::verifier::Report;

/// The shortest filter that matches `step` alone. Failing that, the one with the fewest matches
/// before it, and its rank.
pub fn describe(trace: &Trace, step: Step) -> Place {
    let pass = format!("pass:{}", quoted(&bare_pass(trace.pass(&trace.rewrites()[step]))));
    let of_pass = matching(trace, &pass, trace.steps());
    let traits = traits(trace, step);
    // The pass alone is the last resort: its first step is the likeliest to become another.
    let subsets = (1..1_usize << traits.len()).chain([0]);
    let candidates = subsets.filter_map(|subset| {
        let chosen = traits.iter().enumerate().filter(|(index, _)| subset >> index & 1 == 1);
        let words: Vec<&str> =
            [&pass].into_iter().chain(chosen.map(|(_, it)| it)).map(|it| &**it).collect();
        let text = words.join(" ");
        let steps = matching(trace, &text, of_pass.iter().copied());
        let rank = steps.iter().position(|&other| other == step)?;
        Some(((steps.len() > 1, rank, subset == 0, words.len()), text))
    });
    match candidates.min_by_key(|(cost, _)| *cost) {
        Some(((_, rank, ..), text)) => Place::Step(text, Nth::Index(rank)),
        None => Place::Step(format!("step:{step}"), Nth::FIRST),
    }
}

/// The conditions that `step` meets, the most telling first. Numbered names are left out.
fn traits(trace: &Trace, step: Step) -> Vec<String> {
    let rewrite = &trace.rewrites()[step];
    let (lead, view) = (&trace.changes()[rewrite.lead], trace.at(rewrite.lead.before()));
    let value = value_name(view, lead.entity)
        .filter(|_| !is_number(view.name(lead.entity)) && !trace.is_machine(lead.entity));
    let function = rewrite.function.map(|id| trace.label(id));
    let is_instruction = trace.kind(lead.entity) == Kind::Instruction;
    let traits = [
        value.map(|name| format!("value:{}", quoted(&name))),
        function.map(|name| format!("fn:{}", quoted(&name))),
        is_instruction.then(|| format!("op:{}", opcode_name(view, lead.entity))),
        Some(format!("kind:{}", kind_name(lead.kind))),
    ];
    traits.into_iter().flatten().collect()
}

/// None, if a name in `text` is one that a filter cannot spell.
fn matching(trace: &Trace, text: &str, steps: impl Iterator<Item = Step>) -> Vec<Step> {
    let Ok(filter) = Filter::parse(text) else { return Vec::new() };
    let mut matcher = Matcher::new(&filter);
    steps.filter(|&step| matcher.matches(trace, step)).collect()
}

impl Place {
    /// `index` counts the causes in `report`.
    pub fn of_finding(report: &Report, index: usize) -> Place {
        let codes = codes(report);
        let rank = codes[..index].iter().filter(|code| **code == codes[index]).count();
        Place::Finding(codes[index].to_owned(), Nth::Index(rank))
    }
}
