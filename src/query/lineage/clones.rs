//! Infers what each clone was made from. The stack says that an instruction is a clone, but not of
//! what; that is judged from its name, its text, its operands and the order of cloning.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::life::birth;
use crate::ir::Opcode;
use crate::ir::name::unquote;
use crate::passes::{Deed, Family, Pass, Role};
use crate::trace::{ChangeId, ChangeKind, Id, Kind, Rewrite, StackId, Trace, View, is_number};

/// The original of each cloned instruction and block of one step.
pub type Clones = FxHashMap<Id, Id>;

/// How many lines of the same text are weighed on each side of the last original.
const REACH: usize = 64;

/// Whether an instruction that `pass` makes under `stack` may be a clone.
pub fn is_cloner(trace: &Trace, pass: &str, stack: Option<StackId>) -> bool {
    let Some(stack) = stack else {
        let family = trace.family(pass, None);
        return is_inliner(pass)
            || matches!(family, Some(Family::Rotate | Family::Unroll | Family::Unswitch));
    };
    trace.is_doing(stack, Deed::Clone)
}

fn is_inliner(pass: &str) -> bool {
    Pass::named(pass).role == Role::Inliner
}

/// For each caller, the functions whose calls an inliner erased. One step may hold many inlinings.
pub fn inlined_functions(trace: &Trace, rewrite: &Rewrite) -> FxHashMap<Id, Vec<Id>> {
    let mut inlined: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    if !is_inliner(trace.pass(rewrite)) {
        return inlined;
    }
    let after = trace.at(rewrite.after);
    for call in erased(trace, rewrite) {
        if let (Some(caller), Some(callee)) = (trace.function_of(call), after.callee(call)) {
            let callees = inlined.entry(caller).or_default();
            if !callees.contains(&callee) {
                callees.push(callee);
            }
        }
    }
    inlined
}

fn erased(trace: &Trace, rewrite: &Rewrite) -> impl Iterator<Item = Id> {
    let changes = trace.changes_of(rewrite).iter();
    changes.filter(|change| change.kind == ChangeKind::Erase).map(|change| change.entity)
}

/// `insertions` are the changes of `rewrite` that insert a clone.
pub fn infer(trace: &Trace, rewrite: &Rewrite, insertions: &[ChangeId]) -> Clones {
    let inlined = inlined_functions(trace, rewrite);
    let mut by_function: FxHashMap<Id, Vec<ChangeId>> = FxHashMap::default();
    for &index in insertions {
        if let Some(function) = trace.function_of(trace.changes()[index].entity) {
            by_function.entry(function).or_default().push(index);
        }
    }
    let mut clones = Clones::default();
    for (function, insertions) in by_function {
        let mut matcher = match inlined.get(&function) {
            Some(callees) => {
                // A callee may itself have had calls inlined earlier in the step.
                let before = trace.at(insertions[0].before());
                let blocks = callees.iter().flat_map(|&callee| before.children(callee)).collect();
                Matcher::new(before, rewrite, blocks, true)
            }
            None => {
                let blocks = clonable_blocks(trace, rewrite, function);
                Matcher::new(trace.at(rewrite.before), rewrite, blocks, false)
            }
        };
        insertions.into_iter().for_each(|index| matcher.take(index));
        clones.extend(matcher.clones);
    }
    clones
}

fn clonable_blocks(trace: &Trace, rewrite: &Rewrite, function: Id) -> Vec<Id> {
    let before = trace.at(rewrite.before);
    if trace.family(trace.pass(rewrite), None) != Some(Family::Rotate) {
        return before.children(function).collect();
    }
    // Only the header is cloned, in place of the jump to it.
    let jumps = erased(trace, rewrite).filter(|&id| before.opcode(id) == Opcode::Br);
    let targets: FxHashSet<Id> =
        jumps.filter_map(|id| before.content(id).operands.first().copied()).collect();
    before.children(function).filter(|block| targets.contains(block)).collect()
}

struct Matcher<'a> {
    before: View<'a>,
    after: View<'a>,
    /// The possible originals, in order. The tables below hold positions in it.
    lines: Vec<Id>,
    by_name: FxHashMap<String, Vec<usize>>,
    by_shape: FxHashMap<&'a str, Vec<usize>>,
    /// The blocks that the rewrite edits or is known to clone.
    involved: FxHashSet<Id>,
    is_inlining: bool,
    last: Option<usize>,
    clones: Clones,
}

impl<'a> Matcher<'a> {
    fn new(before: View<'a>, rewrite: &Rewrite, blocks: Vec<Id>, is_inlining: bool) -> Self {
        let trace = before.trace;
        let lines = blocks.into_iter().flat_map(|block| before.children(block));
        let lines: Vec<Id> = lines.filter(|&id| trace.kind(id) == Kind::Instruction).collect();
        let mut by_name: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        let mut by_shape: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (position, &id) in lines.iter().enumerate() {
            if let Some(name) = real_name(before, id) {
                by_name.entry(name).or_default().push(position);
            }
            by_shape.entry(shape(before.template(id))).or_default().push(position);
        }
        let changes = if is_inlining { &[] } else { trace.changes_of(rewrite) }.iter();
        Matcher {
            before,
            after: trace.at(rewrite.after),
            lines,
            by_name,
            by_shape,
            involved: changes.filter_map(|change| before.parent(change.entity)).collect(),
            is_inlining,
            last: None,
            clones: Clones::default(),
        }
    }

    /// Matches the clone that change `index` inserts, and its block if that is new.
    fn take(&mut self, index: ChangeId) {
        let trace = self.before.trace;
        let (clone, view) = (trace.changes()[index].entity, trace.at(index.after()));
        let Some(position) = self.original(view, clone) else { return };
        let original = self.lines[position];
        self.last = Some(position);
        self.clones.insert(clone, original);
        if let (Some(new), Some(old)) = (view.parent(clone), self.before.parent(original)) {
            self.involved.insert(old);
            let is_new =
                birth(trace, new).is_some_and(|at| trace.step_of(at) == trace.step_of(index));
            if is_new {
                self.clones.entry(new).or_insert(old);
            }
        }
    }

    /// `None` where nothing fits, or two fit equally well.
    fn original(&self, view: View, clone: Id) -> Option<usize> {
        let mut candidates = self.namesakes(view, clone);
        if candidates.is_empty() {
            candidates = self.lookalikes(view, clone);
        }
        // An inlining starts at the top of the callee; a loop may be anywhere.
        let next = self.last.map(|last| last + 1).or(self.is_inlining.then_some(0));
        let mut ranked: Vec<_> = (candidates.into_iter())
            .map(|(position, stem)| {
                let line = self.lines[position];
                let is_involved = self.is_inlining
                    || self.before.parent(line).is_some_and(|it| self.involved.contains(&it));
                let distance =
                    next.map(|next| (position + self.lines.len() - next) % self.lines.len());
                let agreement = self.agreement(view, clone, line);
                ((agreement, is_involved, stem, Reverse(distance)), position)
            })
            .collect();
        ranked.sort_unstable();
        let (rank, best) = ranked.pop()?;
        ranked.last().is_none_or(|(other, _)| *other != rank).then_some(best)
    }

    /// Lines of the same opcode whose name the clone's extends, each with that name's length.
    fn namesakes(&self, view: View, clone: Id) -> Vec<(usize, usize)> {
        let name = real_name(self.after, clone).unwrap_or_default();
        let named = stems(&name).filter_map(|stem| Some((self.by_name.get(stem)?, stem.len())));
        named
            .flat_map(|(positions, length)| positions.iter().map(move |&at| (at, length)))
            .filter(|&(at, _)| self.before.opcode(self.lines[at]) == view.opcode(clone))
            .collect()
    }

    /// Lines of the same text, callee and constants.
    fn lookalikes(&self, view: View, clone: Id) -> Vec<(usize, usize)> {
        let all = self.by_shape.get(shape(view.template(clone))).map_or(&[][..], Vec::as_slice);
        let near = self.last.map_or(all, |last| {
            let middle = all.partition_point(|&position| position <= last);
            &all[middle.saturating_sub(REACH)..all.len().min(middle + REACH)]
        });
        let is_fixed =
            |id: Id| matches!(view.trace.kind(id), Kind::Constant | Kind::Function | Kind::Global);
        let fits = |&&position: &&usize| {
            let old = self.before.content(self.lines[position]).operands;
            pairs(view.content(clone).operands, old).all(|(new, old)| new == old || !is_fixed(old))
        };
        near.iter().filter(fits).map(|&position| (position, 0)).collect()
    }

    /// How many operands of `clone` are those of `line`, or their clones.
    fn agreement(&self, view: View, clone: Id, line: Id) -> usize {
        let pairs = pairs(view.content(clone).operands, self.before.content(line).operands);
        pairs.filter(|(new, old)| new == old || self.clones.get(new) == Some(old)).count()
    }
}

fn pairs<'a>(new: &'a [Id], old: &'a [Id]) -> impl Iterator<Item = (Id, Id)> {
    new.iter().copied().zip(old.iter().copied())
}

fn real_name(view: View, id: Id) -> Option<String> {
    let name = view.name(id);
    (!name.is_empty() && !is_number(name)).then(|| unquote(name).into_owned())
}

/// The names that `name` may have been made from, by a suffix such as `.i`, `.us` or a number.
fn stems(name: &str) -> impl Iterator<Item = &str> {
    let cuts = name.match_indices(|letter: char| letter == '.' || letter.is_ascii_digit());
    let is_suffix = |&at: &usize| name[at..].starts_with('.') || is_number(&name[at..]);
    cuts.map(|(at, _)| at).filter(is_suffix).map(|at| &name[..at]).chain([name])
}

/// A template without what cloning may change: a tail-call mark and attachments.
fn shape(template: &str) -> &str {
    let bare = template.strip_prefix("tail ").unwrap_or(template);
    bare.split(", !").next().unwrap_or(bare)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_starts_at_a_dot_or_is_a_number() {
        let all = |name| stems(name).collect::<Vec<_>>();
        assert_eq!(all("cmp16"), ["cmp", "cmp1", "cmp16"]);
        assert_eq!(all("add2.i"), ["add2", "add2.i"]);
        assert_eq!(all("address"), ["address"]);
    }
}
