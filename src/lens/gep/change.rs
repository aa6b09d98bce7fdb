//! What a step did to GEPs: each one before and after, and whether the address is the same.

use rustc_hash::{FxHashMap, FxHashSet};

use super::address::{Address, Tracer};
use super::offset::Offset;
use crate::ir::{Function, Instruction, Placed, Value};
use crate::lens::{LensInput, StepInput};

pub struct Change<'a> {
    /// The instruction that is, or holds, the old GEP.
    pub old_key: u32,
    pub old: &'a Instruction,
    pub new_key: Option<u32>,
    pub new: Outcome<'a>,
    pub verdict: Verdict,
}

#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    Gep(&'a Instruction),
    /// Its users now have this, which is no GEP.
    Value(&'a Value),
    Erased,
}

pub enum Verdict {
    Same(Address),
    /// By this many bytes.
    Moved(i128),
    /// The two are made of different values, which may well be equal.
    Unknown,
}

/// In the order of `step.changed`.
pub fn changes<'a>(input: LensInput<'a>, step: StepInput<'a>) -> impl Iterator<Item = Change<'a>> {
    let changed: FxHashSet<u32> = step.changed.iter().copied().collect();
    let replaced: FxHashMap<u32, u32> = step.replaced.iter().copied().collect();
    let (olds, news) = (by_key(step.before), by_key(input.function));
    let before = Tracer { module: input.module, function: step.before };
    let after = Tracer { module: input.module, function: input.function };
    step.changed.iter().flat_map(move |&old_key| {
        let Some(&old) = olds.get(&old_key) else { return Vec::new() };
        let kept = news.get(&old_key).copied();
        let change = |old: &'a Instruction, new_key, new| {
            let is_edited = |key: u32| {
                let texts = olds.get(&key).zip(news.get(&key));
                changed.contains(&key)
                    && texts.is_some_and(|(old, new)| old.operands != new.operands)
            };
            let verdict = compare(before, old, after, new, is_edited).unwrap_or(Verdict::Unknown);
            Change { old_key, old, new_key, new, verdict }
        };
        let outcome = |value| after.gep_behind(value).map_or(Outcome::Value(value), Outcome::Gep);
        if old.gep().is_none() {
            let pairs = kept.map(|new| changed_constants(old, new)).unwrap_or_default();
            let each = pairs.into_iter().map(|(old, new)| change(old, Some(old_key), outcome(new)));
            return each.collect();
        }
        let heir = replaced.get(&old_key).and_then(|key| news.get(key)).copied();
        let edited = kept.filter(|new| !has_same_form(old, new) || old.operands != new.operands);
        let found = match heir.or(edited).filter(|new| new.gep().is_some()) {
            Some(new) => Some(change(old, Some(new.key), Outcome::Gep(new))),
            None => match stand_in(step.before, old, &news, input.function) {
                Some(value) => {
                    let key = input.function.defining(value).map(|placed| placed.key);
                    Some(change(old, key, outcome(value)))
                }
                None => kept.is_none().then(|| change(old, None, Outcome::Erased)),
            },
        };
        // Being handed a new operand is a rewrite of that operand, and not of the GEP.
        let is_bystander = |change: &Change| {
            matches!(change.verdict, Verdict::Unknown)
                && change.new_key == Some(old_key)
                && kept.is_some_and(|new| has_same_form(old, new))
        };
        found.into_iter().filter(|change| !is_bystander(change)).collect()
    })
}

/// Each operand of `old` that was a constant GEP and is something else in `new`.
pub fn changed_constants<'a>(
    old: &'a Instruction,
    new: &'a Instruction,
) -> Vec<(&'a Instruction, &'a Value)> {
    // One that is still among the operands has only changed places.
    let is_gone = |value: &Value| value.expression().is_some() && !new.operands.contains(value);
    let pairs = old.operands.iter().zip(&new.operands).filter(|(old, _)| is_gone(old));
    let constants = pairs.filter_map(|(old, new)| Some((old.expression()?, new)));
    constants.filter(|(old, _)| old.gep().is_some()).collect()
}

fn by_key(function: &Function) -> FxHashMap<u32, &Placed> {
    function.instructions().map(|(_, placed)| (placed.key, placed)).collect()
}

fn has_same_form(old: &Instruction, new: &Instruction) -> bool {
    let source = |instruction: &Instruction| instruction.gep().map(|gep| gep.source.clone());
    old.flags == new.flags && old.operands.len() == new.operands.len() && source(old) == source(new)
}

/// What a surviving user of `old` has in its place.
fn stand_in<'a>(
    before: &Function,
    old: &Placed,
    news: &FxHashMap<u32, &'a Placed>,
    after: &Function,
) -> Option<&'a Value> {
    before.def_use().uses(old.name.as_ref()?).iter().find_map(|used| {
        let old_user = &before[used.user];
        let user = news.get(&old_user.key)?;
        let value = user.operands.get(used.operand)?;
        // A user that changed in other ways too, as by swapping operands, says nothing of `old`.
        let differing =
            old_user.operands.iter().zip(&user.operands).filter(|(old, new)| old != new);
        let is_plain = old_user.operands.len() == user.operands.len() && differing.count() <= 1;
        let is_other = after.defining(value).is_none_or(|maker| maker.key != old.key);
        (is_plain && is_other && user.gep().is_none()).then_some(value)
    })
}

fn compare(
    before: Tracer,
    old: &Instruction,
    after: Tracer,
    new: Outcome,
    is_edited: impl Fn(u32) -> bool,
) -> Option<Verdict> {
    let old = before.address(old.gep()?)?;
    let new = match new {
        Outcome::Gep(new) => after.address(new.gep()?)?,
        Outcome::Value(value) => {
            Address { root: after.factor(value, false), offset: Offset::zero(old.offset.width) }
        }
        Outcome::Erased => return None,
    };
    let factors = new.offset.terms.iter().map(|term| &term.factor).chain([&new.root]);
    if old.root != new.root || factors.filter_map(|factor| factor.key).any(is_edited) {
        return None;
    }
    let mut difference = new.offset.clone();
    difference.add_times(&old.offset, -1);
    Some(match difference.fixed()? {
        0 => Verdict::Same(new),
        bytes => Verdict::Moved(bytes),
    })
}
