//! Finds the older machine instruction that a new one replaces, or is a clone of.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Link, Provenance, Run, instructions};
use crate::ir::machine::{Line, is_virtual};
use crate::query::lineage::{birth, death};
use crate::query::location::attached;
use crate::trace::{Id, Kind, View};

/// How many erased lines are weighed for one new line.
const REACH: usize = 16;
/// A switch's targets are not duplicated into it.
const MOST_SUCCESSORS: usize = 4;

/// A line that comes, or one that goes.
struct Passing<'a> {
    id: Id,
    line: Line<'a>,
    location: Option<Id>,
    is_branch: bool,
}

impl<'a> Passing<'a> {
    fn new(view: View<'a>, id: Id) -> Passing<'a> {
        let line = view.machine_line(id);
        let is_branch = !line.is_phi() && view.machine_blocks_in(id).next().is_some();
        Passing { id, line, location: attached(view, id), is_branch }
    }

    fn result(&self) -> Option<&'a str> {
        self.line.defs().next()
    }
}

/// Lines that come and go side by side, as in a hunk of a diff, or with one virtual result.
pub fn replacements(provenance: &mut Provenance, run: &Run, needs_same_result: bool) {
    let trace = run.after.trace;
    let homes: FxHashSet<Id> = run.born.iter().filter_map(|&id| run.after.parent(id)).collect();
    let (mut come, mut gone) = (Vec::new(), Vec::new());
    let mut by_result: FxHashMap<&str, Option<Id>> = FxHashMap::default();
    let mut blocks: Vec<Id> = run.before.children(run.function).collect();
    blocks.extend(homes.iter().filter(|&&it| run.before.parent(it).is_none()));
    for block in blocks {
        let lasts = run.after.parent(block).is_some();
        for slot in trace.slots(block).filter(|it| trace.kind(it.entity) == Kind::Instruction) {
            let (id, was_here) = (slot.entity, slot.is_held_at(run.before.moment));
            if lasts && slot.is_held_at(run.after.moment) {
                match run.born.contains(&id) {
                    true => come.push(Passing::new(run.after, id)),
                    false => pair(provenance, run, &mut come, &mut gone, needs_same_result),
                }
            } else if was_here && run.after.parent(id).is_none() {
                let old = Passing::new(run.before, id);
                if let Some(result) = old.result().filter(|it| is_virtual(it)) {
                    by_result.entry(result).and_modify(|it| *it = None).or_insert(Some(id));
                }
                gone.push(old);
            }
        }
        pair(provenance, run, &mut come, &mut gone, needs_same_result);
    }
    for id in run.open_lines(provenance).collect::<Vec<_>>() {
        let result = run.after.machine_line(id).defs().next();
        if let Some(&Some(old)) = result.and_then(|it| by_result.get(it)) {
            provenance.descend(id, Link::Replaces, old);
        }
    }
}

fn pair(
    provenance: &mut Provenance,
    run: &Run,
    come: &mut Vec<Passing>,
    gone: &mut Vec<Passing>,
    needs_same_result: bool,
) {
    let trace = run.after.trace;
    let mut taken = FxHashSet::default();
    let is_real = |it: &&Passing| !it.line.emits_nothing();
    let mut real = gone.iter().filter(is_real).map(|it| it.id);
    let only = real.next().filter(|_| real.next().is_none());
    for (index, new) in come.iter().enumerate() {
        let step = birth(trace, new.id).and_then(|it| trace.step_of(it));
        let rank = |old: &Passing| {
            let same_result = new.result().is_some_and(|it| old.line.defs().any(|def| def == it));
            let same_place = new.location.is_some() && new.location == old.location;
            let is_elsewhere = new.location.is_some() && old.location.is_some() && !same_place;
            let same_step = death(trace, old.id).and_then(|it| trace.step_of(it)) == step;
            let fits = match () {
                _ if new.line.is_of_frame() != old.line.is_of_frame() => false,
                _ if needs_same_result => same_result,
                _ if new.is_branch && old.is_branch => true,
                _ if is_elsewhere => same_result && new.line.results > 0 && !old.line.is_copy(),
                _ if same_result || same_place => true,
                // An unrelated copy or branch often vanishes next to a new line.
                _ if old.line.is_copy() && old.line.virtual_registers().next().is_some() => false,
                _ => same_step && only == Some(old.id) && !old.is_branch && !old.line.is_phi(),
            };
            let is_alike = (new.is_branch == old.is_branch, new.line.opcode == old.line.opcode);
            fits.then(|| (same_result, same_place, is_alike, !taken.contains(&old.id)))
        };
        let middle = index * gone.len() / come.len();
        let near = &gone[middle.saturating_sub(REACH)..gone.len().min(middle + REACH)];
        let best = near.iter().rev().filter_map(|old| Some((rank(old)?, old.id)));
        if let Some((_, old)) = best.max_by_key(|it| it.0) {
            taken.insert(old);
            provenance.descend(new.id, Link::Replaces, old);
        }
    }
    come.clear();
    gone.clear();
}

/// A line that goes on with the result of the one before it, as in adding a stack slot's offset.
pub fn continuations(provenance: &mut Provenance, run: &Run) {
    for block in run.after.children(run.function) {
        let lines: Vec<Id> = instructions(run.after, block).collect();
        for pair in lines.windows(2).filter(|pair| run.born.contains(&pair[1])) {
            let [first, next] = [pair[0], pair[1]].map(|id| run.after.machine_line(id));
            let result = first.defs().next().filter(|_| first.results > 0 && !next.is_of_frame());
            let goes_on = result == next.defs().next() && next.uses().any(|it| Some(it) == result);
            let is_open = goes_on && run.is_open(provenance, pair[1]);
            if let Some(ir) = provenance.ir(pair[0]).filter(|_| is_open) {
                provenance.tie(pair[1], Link::Serves, ir);
            }
        }
    }
}

/// A line with the text of an older one: of one in a block that came next, or else of the only one.
pub fn clones(provenance: &mut Provenance, run: &Run) {
    let wanted: Vec<(Id, u64)> = (run.open_lines(provenance))
        .filter_map(|id| Some((id, text_hash(run.after, id)?)))
        .collect();
    if wanted.is_empty() {
        return;
    }
    let opcodes: FxHashSet<&str> =
        wanted.iter().map(|&(id, _)| run.after.machine_line(id).opcode).collect();
    let could_fit = |&id: &Id| {
        opcodes.len() > REACH || opcodes.iter().any(|it| run.before.template(id).contains(it))
    };
    // `None` where lines of different sources share a text.
    let mut originals: FxHashMap<(Option<Id>, u64), Option<Id>> = FxHashMap::default();
    for block in run.before.children(run.function) {
        for id in instructions(run.before, block).filter(could_fit) {
            let Some(hash) = text_hash(run.before, id) else { continue };
            for key in [(Some(block), hash), (None, hash)] {
                let known = originals.entry(key).or_insert(Some(id));
                known.take_if(|known| provenance.ir(*known) != provenance.ir(id));
            }
        }
    }
    for (id, hash) in wanted {
        let home = run.after.parent(id).into_iter();
        let next = home.flat_map(|home| run.before.machine_blocks_in(home)).take(MOST_SUCCESSORS);
        let mut places = next.map(Some).chain([None]);
        if let Some(original) = places.find_map(|place| *originals.get(&(place, hash))?) {
            provenance.descend(id, Link::Clones, original);
        }
    }
}

/// A clone has virtual registers of its own. Copies and branches are too alike to tell by their text.
fn text_hash(view: View, id: Id) -> Option<u64> {
    let Passing { line, location, is_branch, .. } = Passing::new(view, id);
    let is_moving = line.is_copy() || line.is_phi() || line.memory.contains("%stack.");
    if is_moving && line.virtual_registers().next().is_some() || is_branch && location.is_none() {
        return None;
    }
    let explicit = line.operands.iter().filter(|it| !it.is_implicit && !is_virtual(it.bare));
    let operands: Vec<&str> = explicit.map(|it| it.bare).collect();
    Some(FxBuildHasher.hash_one((line.opcode, operands, view.content(id).operands)))
}
