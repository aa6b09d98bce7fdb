//! The scalar replacement of aggregates that LLVM had before SROA, written anew for opaque pointers.

mod constant;
mod live;
mod scalar;
mod speculate;
mod split;
#[cfg(test)]
mod tests;

use crate::alloca_survey::{Act, Decision, Survey};
use crate::llvm::Value;
use crate::llvm::edit::{Op, Promoter};
use live::{Live, name};

/// Each call of mem2reg may read the whole function. Past this many instructions in all, it gets
/// several allocas at a time, though in no fewer than [`FEWEST_CALLS`].
const MOST_READ: usize = 16 << 20;
const FEWEST_CALLS: usize = 64;

/// Hears why the pass does what it does. Each call comes right after the edits that it explains.
pub trait Narrator {
    /// The pass starts on a function.
    fn begin(&mut self);
    /// Comes before an edit in place to an instruction that is older than the current part.
    fn will_edit(&mut self, instruction: Value);
    /// Ends one act. The function is valid here, and means what it meant.
    fn step(&mut self, author: &'static str, why: &str);
    /// Ends a smaller piece inside the current step.
    fn part(&mut self, why: &str);
    /// An alloca stays as it is.
    fn refusal(&mut self, why: &str);
}

/// Promoting one alloca may free another whose address it held, and splitting makes more to
/// promote, so the two take turns until neither has work.
pub fn run(function: Value, narrator: &mut dyn Narrator) {
    let Some(entry) = function.blocks().next() else { return };
    if function.has_function_attribute("optnone") {
        return;
    }
    narrator.begin();
    let (live, promoter) = (Live::of(function), Promoter::of(function));
    loop {
        let mut has_changed = promote(entry, live.length, &promoter, narrator);
        let mut worklist: Vec<Value> = allocas(entry).collect();
        worklist.reverse();
        while let Some(alloca) = worklist.pop() {
            if let Some(new) = simplify(&live.survey(alloca), narrator) {
                worklist.extend(new.into_iter().rev());
                has_changed = true;
            }
        }
        if !has_changed {
            break;
        }
    }
    for alloca in function.blocks().flat_map(allocas) {
        narrator.refusal(&live.survey(alloca).why);
    }
}

fn allocas(block: Value) -> impl Iterator<Item = Value> {
    block.instructions().filter(|instruction| matches!(instruction.op(), Op::Alloca { .. }))
}

/// Hands to mem2reg each alloca that it takes, and says whether there was one.
fn promote(entry: Value, length: usize, promoter: &Promoter, narrator: &mut dyn Narrator) -> bool {
    let all: Vec<Value> = allocas(entry).collect();
    let at_a_time = all.len().div_ceil((MOST_READ / length.max(1)).max(FEWEST_CALLS)).max(1);
    let is_ready = |&it: &Value| !it.is_unused() && it.is_promotable() && is_used_as_its_type(it);
    let mut has_changed = false;
    for some in all.chunks(at_a_time) {
        let ready: Vec<Value> = some.iter().copied().filter(is_ready).collect();
        let why = match ready[..] {
            [] => continue,
            [one] => format!("{} is only loaded and stored whole, so mem2reg takes it", name(one)),
            [first, ..] => format!(
                "{} and {} more are only loaded and stored whole, so mem2reg takes them",
                name(first),
                ready.len() - 1
            ),
        };
        promoter.promote(&ready);
        narrator.step("scalarrepl::promote", &why);
        has_changed = true;
    }
    has_changed
}

/// LLVM 23's mem2reg also takes an alloca that is used as another type. This pass converts those itself.
fn is_used_as_its_type(alloca: Value) -> bool {
    let Op::Alloca { ty, .. } = alloca.op() else { return false };
    alloca.uses().iter().all(|edge| match edge.user.op() {
        Op::Load { .. } => edge.user.ty() == ty,
        Op::Store { value, .. } => value.ty() == ty,
        _ => true,
    })
}

/// Acts on a survey. Returns the allocas to look at next, or None if nothing changed.
fn simplify(survey: &Survey<Value>, narrator: &mut dyn Narrator) -> Option<Vec<Value>> {
    match &survey.decision {
        Decision::Refuse => return None,
        Decision::Split => return Some(split::split(survey, narrator)),
        Decision::Delete => {
            let markers = survey.uses.iter().filter(|it| matches!(it.act, Act::Lifetime { .. }));
            markers.for_each(|marker| marker.user.erase());
            erase_with_pointers(survey);
            narrator.step("scalarrepl::delete", &survey.why);
        }
        Decision::Promote => return clear_the_way(survey, narrator).then(Vec::new),
        Decision::Constant => constant::replace(survey, narrator),
        Decision::Scalar(scalar) => scalar::convert(survey, scalar, narrator),
    }
    Some(Vec::new())
}

/// Removes what keeps mem2reg from an alloca, and says whether there was any such thing.
fn clear_the_way(survey: &Survey<Value>, narrator: &mut dyn Narrator) -> bool {
    let direct = || survey.uses.iter().filter(|used| used.merge.is_none());
    let mut has_changed = false;
    for used in direct().filter(|used| matches!(used.act, Act::Offset { .. })) {
        let why = format!("{} adds nothing to {}", name(used.user), name(survey.alloca));
        used.user.replace_uses_with(survey.alloca);
        used.user.erase();
        narrator.step("scalarrepl::bypass", &why);
        has_changed = true;
    }
    // Speculating one merge may remove another, so each is looked for anew.
    let is_movable = |user: &Value| {
        matches!(user.op(), Op::Phi | Op::Select { .. }) && speculate::check(*user).is_ok()
    };
    while let Some(merge) = survey.alloca.uses().iter().map(|edge| edge.user).find(is_movable) {
        speculate::speculate(merge, narrator);
        has_changed = true;
    }
    has_changed
}

/// Erases an alloca, and the GEPs and casts of it, once no other instruction uses them.
fn erase_with_pointers(survey: &Survey<Value>) {
    for used in survey.uses.iter().rev() {
        if matches!(used.act, Act::Offset { .. }) && used.merge.is_none() {
            used.user.erase();
        }
    }
    survey.alloca.erase();
}

/// The alignment `offset` bytes after an address that has `align`.
fn aligned_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}
