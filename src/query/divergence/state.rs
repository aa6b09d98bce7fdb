//! A function at one moment, without what means nothing: local names, numbers and debug info.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::trace::{HOLE, Id, Kind, View};

/// How far constants and metadata are followed. Metadata may be cyclic.
const DEPTH: usize = 4;

/// Empty where the module has no such function.
pub struct State<'a> {
    view: View<'a>,
    ids: Vec<Id>,
    /// A fingerprint of each line, blind to which local values it uses.
    shapes: Vec<u64>,
    /// Those values, as positions in `ids`.
    uses: Vec<Vec<usize>>,
}

impl PartialEq for State<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.shapes == other.shapes && self.uses == other.uses
    }
}

impl<'a> State<'a> {
    pub fn new(view: View<'a>, function: Option<Id>) -> Self {
        let kind = |id| view.trace.kind(id);
        let mut ids = Vec::from_iter(function);
        if let Some(function) = function {
            let header = view.content(function).operands.iter();
            ids.extend(header.filter(|&&id| kind(id) == Kind::Argument));
            for block in view.children(function) {
                ids.push(block);
                ids.extend(view.children(block).filter(|&id| kind(id) == Kind::Instruction));
            }
        }
        let positions: FxHashMap<Id, usize> = ids.iter().copied().zip(0..).skip(1).collect();
        let uses = ids.iter().map(|&id| {
            let operands = view.content(id).operands.iter();
            operands.filter_map(|operand| positions.get(operand).copied()).collect()
        });
        let mut known = FxHashMap::default();
        let shapes = ids.iter().map(|&id| shape(view, id, DEPTH, &mut known)).collect();
        State { view, shapes, uses: uses.collect(), ids }
    }

    /// The lines of each that have no equal in the other.
    pub fn differences(&self, other: &State) -> [Vec<String>; 2] {
        let mut partners = vec![None; self.ids.len()];
        let mut is_paired = vec![false; other.ids.len()];
        for operation in capture_diff_slices(Algorithm::Myers, &self.shapes, &other.shapes) {
            if let (DiffTag::Equal, ours, theirs) = operation.as_tag_tuple() {
                for (ours, theirs) in ours.zip(theirs) {
                    (partners[ours], is_paired[theirs]) = (Some(theirs), true);
                }
            }
        }
        // A line does not differ merely because a value that it uses does.
        let correspond = |(&ours, &theirs): (&usize, &usize)| {
            partners[ours].map_or(!is_paired[theirs], |partner| partner == theirs)
        };
        let mut is_same = [vec![false; self.ids.len()], vec![false; other.ids.len()]];
        for (ours, &theirs) in partners.iter().enumerate() {
            if let Some(theirs) = theirs
                && self.uses[ours].iter().zip(&other.uses[theirs]).all(correspond)
            {
                (is_same[0][ours], is_same[1][theirs]) = (true, true);
            }
        }
        [self.lines_but(&is_same[0]), other.lines_but(&is_same[1])]
    }

    fn lines_but(&self, is_left_out: &[bool]) -> Vec<String> {
        let view = self.view;
        let kept = self.ids.iter().zip(is_left_out).filter(|(_, is_left_out)| !**is_left_out);
        let lines = kept.map(|(&id, _)| id).filter(|&id| view.trace.kind(id) != Kind::Argument);
        // The difference may lie in an attribute group that the line only names.
        let with_groups = |id: Id| {
            let operands = view.content(id).operands.iter().copied();
            let groups = operands.filter(move |&id| view.trace.kind(id) == Kind::Attributes);
            [id].into_iter().chain(groups)
        };
        lines.flat_map(with_groups).map(|id| view.line(id)).collect()
    }
}

fn shape(view: View, id: Id, depth: usize, known: &mut FxHashMap<(Id, usize), u64>) -> u64 {
    if let Some(&shape) = known.get(&(id, depth)) {
        return shape;
    }
    let mut hasher = DefaultHasher::new();
    view.trace.kind(id).hash(&mut hasher);
    // LLVM 22 dropped a lifetime marker's size, which would part nearly every function at its input.
    if let Some(callee) = view.callee(id).filter(|_| view.is_lifetime_marker(id)) {
        view.name(callee).hash(&mut hasher);
        return hasher.finish();
    }
    let mut operands = view.content(id).operands.iter();
    for piece in view.template(id).split(HOLE) {
        let operand = operands.next();
        if let Some(rest) = piece.strip_suffix(" !dbg ") {
            hasher.write(rest.trim_end_matches(',').as_bytes());
            continue;
        }
        hasher.write(piece.as_bytes());
        let Some(&operand) = operand else { continue };
        match view.trace.kind(operand) {
            Kind::Global | Kind::Function | Kind::Comdat => view.name(operand).hash(&mut hasher),
            Kind::Metadata if depth == 0 || view.template(operand).contains("!DI") => {}
            Kind::Constant if depth == 0 => view.reference(operand).hash(&mut hasher),
            Kind::Constant | Kind::Metadata | Kind::Attributes => {
                shape(view, operand, depth.saturating_sub(1), known).hash(&mut hasher);
            }
            _ => HOLE.hash(&mut hasher),
        }
    }
    *known.entry((id, depth)).or_insert(hasher.finish())
}
