//! Finds a function's accesses, their tags, and the accesses that matter to one of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::alias::{Judge, Verdict};
use super::node::Tuple;
use super::walk::{Walk, may_have_tag};
use crate::ir::{Function, Instruction, Module, Opcode, Placed, Position};

/// How many accesses are compared with the one in focus, so that a frame stays quick.
pub const NEIGHBOUR_LIMIT: usize = 64;

/// The accesses that share a tag.
pub struct Group<'a> {
    pub walk: Walk,
    pub accesses: Vec<&'a Placed>,
}

/// An access whose order against the one in focus can matter, since one of the two writes.
pub struct Neighbour<'a> {
    pub placed: &'a Placed,
    pub walk: Option<Walk>,
    pub verdict: Verdict,
    pub shares_loop: bool,
}

/// A range of bytes in a `!tbaa.struct`.
pub struct Piece {
    pub offset: u64,
    pub size: u64,
    pub walk: Walk,
}

pub fn is_tagged(instruction: &Instruction) -> bool {
    instruction.attachments.iter().any(|each| each.kind == "tbaa" || each.kind == "tbaa.struct")
}

pub fn is_access(instruction: &Instruction) -> bool {
    use Opcode::*;
    matches!(instruction.opcode, Load | Store | AtomicRmw | CmpXchg) || is_tagged(instruction)
}

/// In the order of first use.
pub fn groups<'a>(module: &Module, function: &'a Function) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut indices = FxHashMap::default();
    for (_, placed) in function.instructions() {
        let tag = placed.attachment("tbaa").and_then(|tag| Tuple::read(module, tag));
        let Some(tag) = tag else { continue };
        let key = (tag, may_have_tag(placed));
        if let Some(&index) = indices.get(&key) {
            let group: &mut Group = &mut groups[index];
            group.accesses.push(placed);
        } else if let Some(walk) = Walk::of(module, placed) {
            indices.insert(key, groups.len());
            groups.push(Group { walk, accesses: vec![placed] });
        }
    }
    groups
}

/// The nearest neighbours of the access at `position`, those in its loop first, and how many it has.
pub fn neighbours<'a>(
    module: &Module,
    function: &'a Function,
    position: Position,
) -> (Vec<Neighbour<'a>>, usize) {
    let focus = &function[position];
    let conflicts = |other: &Placed| focus.opcode != Opcode::Load || other.opcode != Opcode::Load;
    let mut others: Vec<_> = function
        .instructions()
        .filter(|&(at, other)| at != position && conflicts(other) && is_access(other))
        .enumerate()
        .collect();
    let total = others.len();
    let here = others.partition_point(|(_, (at, _))| *at < position);
    let in_loop = loop_around(function, position.block);
    others.sort_by_cached_key(|(index, (at, _))| {
        (!in_loop.contains(&at.block), (2 * index + 1).abs_diff(2 * here))
    });
    let (judge, own) = (Judge::new(module, function), Walk::of(module, focus));
    let nearest = others.into_iter().take(NEIGHBOUR_LIMIT).map(|(_, (at, placed))| {
        let walk = Walk::of(module, placed);
        let verdict = judge.compare(own.as_ref(), walk.as_ref());
        Neighbour { placed, walk, verdict, shares_loop: in_loop.contains(&at.block) }
    });
    (nearest.collect(), total)
}

/// The blocks that lie on a cycle with `block`.
fn loop_around(function: &Function, block: usize) -> FxHashSet<usize> {
    let cfg = function.cfg();
    let reach = |is_forward: bool| {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![block]);
        while let Some(block) = pending.pop() {
            let next = if is_forward { cfg.successors(block) } else { cfg.predecessors(block) };
            pending.extend(next.iter().filter(|&&next| seen.insert(next)));
        }
        seen
    };
    &reach(true) & &reach(false)
}

/// The triples of a `!tbaa.struct`; none for one that is not an offset, a size and a tag.
pub fn pieces(module: &Module, list: &Tuple) -> Vec<Option<Piece>> {
    let piece = |at| {
        let walk = Walk::new(module, list.child(module, at + 2)?);
        Some(Piece { offset: list.number(at)?, size: list.number(at + 1)?, walk })
    };
    (0..list.count()).step_by(3).map(piece).collect()
}

pub fn struct_tag(module: &Module, instruction: &Instruction) -> Option<Tuple> {
    Tuple::read(module, instruction.attachment("tbaa.struct")?)
}
