//! A function at one moment, without what means nothing: local names, numbers and debug info.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::ir::machine_words::{Clutter, WordKind, Words};
use crate::trace::{HOLE, Id, Kind, TextId, View};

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
    pub fn new(view: View<'a>, function: Option<Id>, ignored: &[&str]) -> Self {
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
        let shapes = ids.iter().map(|&id| shape(view, id, DEPTH, ignored, &mut known)).collect();
        State { view, shapes, uses: uses.collect(), ids }
    }

    /// `known` keeps the fingerprint of each template.
    pub fn of_machine_code(
        view: View<'a>,
        function: Id,
        ignored: &[&str],
        known: &mut FxHashMap<TextId, u64>,
    ) -> Self {
        let ids: Vec<Id> = [function].into_iter().chain(view.code(function)).collect();
        let blocks =
            ids.iter().copied().zip(0..).filter(|&(id, _)| view.trace.kind(id) == Kind::Block);
        let positions: FxHashMap<Id, usize> = blocks.collect();
        let uses = ids.iter().map(|&id| {
            view.machine_blocks_in(id).filter_map(|it| positions.get(&it).copied()).collect()
        });
        let shape = |&id: &Id| {
            *known
                .entry(view.content(id).template)
                .or_insert_with(|| machine_shape(view, id, ignored))
        };
        State { view, shapes: ids.iter().map(shape).collect(), uses: uses.collect(), ids }
    }

    /// The globals and declarations, by name.
    pub fn of_globals(view: View<'a>, ignored: &[&str]) -> Self {
        let lists = [Id::VARIABLES, Id::ALIASES, Id::IFUNCS, Id::FUNCTIONS];
        let all = lists.into_iter().flat_map(|list| view.children(list));
        let mut ids: Vec<Id> = all.filter(|&id| view.trace.slots(id).next().is_none()).collect();
        ids.sort_by_key(|&id| view.name(id));
        let mut known = FxHashMap::default();
        let named_shape = |&id: &Id| {
            FxBuildHasher.hash_one((view.name(id), shape(view, id, DEPTH, ignored, &mut known)))
        };
        let shapes = ids.iter().map(named_shape).collect();
        State { view, shapes, uses: vec![Vec::new(); ids.len()], ids }
    }

    /// How many instructions it has or, failing those, lines.
    pub fn size(&self) -> usize {
        let is_instruction = |&&id: &&Id| self.view.trace.kind(id) == Kind::Instruction;
        match self.ids.iter().filter(is_instruction).count() {
            0 => self.ids.len(),
            count => count,
        }
    }

    /// The lines of each that have no equal in the other.
    pub fn differences(&self, other: &State) -> [Vec<String>; 2] {
        let [ours, theirs] = self.sameness(other);
        [self.lines_but(0..ours.len(), &ours), other.lines_but(0..theirs.len(), &theirs)]
    }

    /// The same lines as in a diff, each after its side.
    pub fn interleaved(&self, other: &State) -> Vec<(usize, String)> {
        let is_same = self.sameness(other);
        let (mut lines, mut starts) = (Vec::new(), [0, 0]);
        while starts[0] < self.ids.len() || starts[1] < other.ids.len() {
            for (side, state) in [self, other].into_iter().enumerate() {
                let (start, is_same) = (starts[side], &is_same[side]);
                let end = (start..is_same.len()).find(|&at| is_same[at]).unwrap_or(is_same.len());
                lines.extend(state.lines_but(start..end, is_same).into_iter().map(|it| (side, it)));
                starts[side] = is_same.len().min(end + 1);
            }
        }
        lines
    }

    /// For each line of each, whether the other has its equal.
    fn sameness(&self, other: &State) -> [Vec<bool>; 2] {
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
        is_same
    }

    fn lines_but(&self, range: Range<usize>, is_left_out: &[bool]) -> Vec<String> {
        let view = self.view;
        let kept = range.filter(|&at| !is_left_out[at]);
        let lines = kept.map(|at| self.ids[at]).filter(|&id| view.trace.kind(id) != Kind::Argument);
        // The difference may lie in an attribute group that the line only names.
        let with_groups = |id: Id| {
            let operands = view.content(id).operands.iter().copied();
            let groups = operands.filter(move |&id| view.trace.kind(id) == Kind::Attributes);
            [id].into_iter().chain(groups)
        };
        let spell = |id: Id| match view.trace.kind(id) {
            _ if !view.trace.is_machine(id) => view.line(id),
            kind => {
                let short =
                    |line| Words::of(line, kind == Kind::Instruction).without(Clutter::Detail);
                let text = view.line(id);
                Vec::from_iter(text.lines().map(short).map(|it| it.trim().to_owned())).join(" ")
            }
        };
        lines.flat_map(with_groups).map(spell).collect()
    }
}

/// Blind to debug info, to tags, and to the names that machine code takes over from the IR.
fn machine_shape(view: View, id: Id, ignored: &[&str]) -> u64 {
    let (kind, mut hasher) = (view.trace.kind(id), DefaultHasher::new());
    kind.hash(&mut hasher);
    let text = view.template(id);
    // A block's template starts with the name of its IR block.
    let text =
        if kind == Kind::Block { text.trim_start_matches(|it| !" :".contains(it)) } else { text };
    for line in text.lines() {
        let words = Words::of(line, kind == Kind::Instruction);
        let mut debug_info = words.clutter();
        debug_info.retain(|&(_, clutter)| clutter == Clutter::Debug);
        for word in &words.all {
            match word.kind {
                _ if ignored.contains(&word.text)
                    || debug_info.iter().any(|(it, _)| word.is_within(it)) => {}
                WordKind::IrName | WordKind::Metadata => {}
                WordKind::Other
                    if !word
                        .text
                        .starts_with(|it: char| it.is_alphabetic() || "$+-".contains(it)) => {}
                WordKind::Slot => word.text.split('.').take(2).for_each(|it| it.hash(&mut hasher)),
                _ => word.text.hash(&mut hasher),
            }
        }
    }
    hasher.finish()
}

fn shape(
    view: View,
    id: Id,
    depth: usize,
    ignored: &[&str],
    known: &mut FxHashMap<(Id, usize), u64>,
) -> u64 {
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
        let untagged = piece.strip_suffix(" !tbaa ").filter(|_| ignored.contains(&"!tbaa"));
        let rest = piece.strip_suffix(" !dbg ").or(untagged).map(|it| it.trim_end_matches(','));
        let words = rest.unwrap_or(piece).split_inclusive(' ');
        for word in words.filter(|word| !ignored.contains(&word.trim_end())) {
            hasher.write(word.as_bytes());
        }
        let (None, Some(&operand)) = (rest, operand) else { continue };
        match view.trace.kind(operand) {
            Kind::Global | Kind::Function | Kind::Comdat => view.name(operand).hash(&mut hasher),
            Kind::Metadata if depth == 0 || view.template(operand).contains("!DI") => {}
            Kind::Constant if depth == 0 => view.reference(operand).hash(&mut hasher),
            Kind::Constant | Kind::Metadata | Kind::Attributes => {
                shape(view, operand, depth.saturating_sub(1), ignored, known).hash(&mut hasher);
            }
            _ => HOLE.hash(&mut hasher),
        }
    }
    *known.entry((id, depth)).or_insert(hasher.finish())
}
