//! Joins the edits of one machine pass that read as one act: by register, by block, and by place.

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{Edit, subject};
use crate::ir::machine::{Line, is_virtual};
use crate::record::group::sets::Sets;
use crate::trace::wire;
use crate::trace::{Id, Kind, View};

/// An edit, or those of its renamings that are about one register.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub edit: usize,
    pub subject: Option<&'a str>,
}

/// What an act is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Topic<'a> {
    Register(&'a str),
    FrameObject(&'a str),
    Line(Id),
    /// A block's life and its edges.
    Flow(Id),
    /// The order of a block's lines.
    Schedule(Id),
    /// The bundles of a block.
    Bundles(Id),
    Layout,
}

struct Joiner<'a, 'b> {
    edits: &'b [Edit<'a>],
    sets: Sets,
    topics: FxHashMap<Topic<'a>, usize>,
    /// Whether each piece was joined to another.
    has_company: Vec<bool>,
    /// The register that an act is about, for each that is renamed in it.
    heirs: FxHashMap<&'a str, &'a str>,
    /// The virtual registers that an inserted line defines, and those that an erased one did.
    defined: [FxHashSet<&'a str>; 2],
    /// The blocks that come or go.
    passing: FxHashSet<Id>,
}

/// The acts in order, each with its pieces in the order in which they are to be applied.
pub fn find<'a>(view: View<'a>, edits: &mut [Edit<'a>]) -> Vec<Vec<Piece<'a>>> {
    // A new stack slot comes before its use, and a new order of blocks before the jumps that it needs.
    edits.sort_by_key(|edit| {
        (edit.kind != Kind::Function, edit.kind != Kind::Block || !edit.is_move())
    });
    let edits = &*edits;
    let mut pieces = Vec::with_capacity(edits.len());
    for (index, edit) in edits.iter().enumerate() {
        let before = pieces.len();
        pieces.extend(edit.subjects().map(|it| Piece { edit: index, subject: Some(it) }));
        if pieces.len() == before {
            pieces.push(Piece { edit: index, subject: None });
        }
    }
    let mut joiner = Joiner::new(edits, pieces.len());
    for (index, piece) in pieces.iter().enumerate() {
        match piece.subject {
            Some(register) => joiner.tie(index, Topic::Register(register)),
            None => joiner.tie_edit(index, &edits[piece.edit]),
        }
    }
    joiner.join_neighbours(view, &pieces);
    let mut order: Vec<(usize, Piece)> =
        pieces.iter().enumerate().map(|(index, &piece)| (joiner.sets.root(index), piece)).collect();
    order.sort_by_key(|&(act, piece)| (act, turn(&edits[piece.edit]), piece.edit));
    let acts = order.chunk_by(|one, other| one.0 == other.0);
    acts.map(|act| act.iter().map(|&(_, piece)| piece).collect()).collect()
}

/// Whether the act only erases a branch and builds it again, with other flags.
pub fn changes_nothing(edits: &[Edit], act: &[Piece]) -> bool {
    let [come, gone] = act else { return false };
    let (come, gone) = (&edits[come.edit], &edits[gone.edit]);
    let is_in_place = come.is_insertion() && gone.is_erasure() && come.to == gone.from;
    let is_same = gone
        .old
        .as_ref()
        .zip(come.new.as_ref())
        .is_some_and(|(old, new)| old.does_the_same_as(new));
    is_in_place && is_same && gone.targets[0] == come.targets[1] && !come.targets[1].is_empty()
}

/// What is used comes first, and goes last.
fn turn(edit: &Edit) -> u8 {
    match (edit.kind, &edit.change.edit) {
        (Kind::Block, wire::Edit::Insert(_)) => 0,
        (_, wire::Edit::Insert(_)) => 1,
        (Kind::Block, wire::Edit::Erase) => 4,
        (_, wire::Edit::Erase) => 3,
        _ => 2,
    }
}

fn virtual_defs<'a>(line: &Option<Line<'a>>) -> impl Iterator<Item = &'a str> {
    line.iter().flat_map(Line::defs).filter(|it| is_virtual(it))
}

fn virtual_uses<'a>(line: &Option<Line<'a>>) -> impl Iterator<Item = &'a str> {
    line.iter().flat_map(Line::uses).filter(|it| is_virtual(it))
}

impl<'a, 'b> Joiner<'a, 'b> {
    fn new(edits: &'b [Edit<'a>], count: usize) -> Self {
        let renamings = edits.iter().flat_map(|edit| &edit.renamings);
        let inserted =
            edits.iter().filter(|it| it.is_insertion()).flat_map(|it| virtual_defs(&it.new));
        let erased = edits.iter().filter(|it| it.is_erasure()).flat_map(|it| virtual_defs(&it.old));
        let is_passing =
            |it: &&Edit| it.kind == Kind::Block && (it.is_insertion() || it.is_erasure());
        let mut heirs: FxHashMap<_, _> =
            renamings.map(|&(_, old, new)| (old, subject(old, new))).collect();
        heirs.extend(edits.iter().flat_map(Edit::subjects).map(|it| (it, it)));
        Joiner {
            edits,
            sets: Sets::new(count),
            topics: FxHashMap::default(),
            has_company: vec![false; count],
            heirs,
            defined: [inserted.collect(), erased.collect()],
            passing: edits.iter().filter(is_passing).map(|it| it.change.entity).collect(),
        }
    }

    fn tie(&mut self, piece: usize, topic: Topic<'a>) {
        let first = *self.topics.entry(topic).or_insert(piece);
        self.join(first, piece);
    }

    fn join(&mut self, one: usize, other: usize) {
        if one != other {
            self.sets.join(one, other);
            (self.has_company[one], self.has_company[other]) = (true, true);
        }
    }

    fn tie_edit(&mut self, piece: usize, edit: &Edit<'a>) {
        let id = edit.change.entity;
        let [old_targets, new_targets] = &edit.targets;
        let homes = [edit.from, edit.to].into_iter().flatten();
        let mut topics = vec![Topic::Line(id)];
        let is_phi = edit.old.iter().chain(&edit.new).any(Line::is_phi);
        if edit.kind == Kind::Block {
            topics.push(Topic::Flow(id));
            topics.extend(edit.is_move().then_some(Topic::Layout));
        } else if edit.is_move() && edit.from == edit.to {
            topics.extend(edit.to.map(Topic::Schedule));
        } else if edit.kind == Kind::Instruction {
            let is_branch = !is_phi && edit.targets.iter().any(|it| !it.is_empty());
            topics
                .extend(homes.filter(|it| is_branch || self.passing.contains(it)).map(Topic::Flow));
            let [was, is] =
                [&edit.old, &edit.new].map(|it| it.as_ref().map_or([false; 2], |it| it.bundling));
            topics.extend(edit.from.or(edit.to).filter(|_| was != is).map(Topic::Bundles));
            self.add_registers(edit, &mut topics);
        }
        if edit.kind != Kind::Function {
            let named = old_targets.iter().chain(new_targets).copied();
            topics.extend(named.filter(|it| self.passing.contains(it)).map(Topic::Flow));
        }
        topics.into_iter().for_each(|topic| self.tie(piece, topic));
    }

    fn add_registers(&self, edit: &Edit<'a>, topics: &mut Vec<Topic<'a>>) {
        let [inserted, erased] = &self.defined;
        let heir =
            |register: &'a str| Topic::Register(self.heirs.get(register).unwrap_or(&register));
        let is_renamed = |register: &&str| self.heirs.contains_key(register);
        let has_died = |it: &&str| erased.contains(it) && !inserted.contains(it) && !is_renamed(it);
        let is_born = |it: &&str| inserted.contains(it) && !erased.contains(it);
        let before = topics.len();
        if edit.is_insertion() {
            topics.extend(virtual_defs(&edit.new).map(Topic::Register));
            // A copy or a store is made for the register that it reads.
            let has_result = topics.len() > before;
            let serves =
                |it: &&str| is_born(it) && !is_renamed(it) || !has_result && is_renamed(it);
            topics.extend(virtual_uses(&edit.new).find(serves).map(Topic::Register));
        } else if edit.is_erasure() {
            topics.extend(virtual_defs(&edit.old).map(heir));
            if topics.len() == before && edit.old.as_ref().is_some_and(Line::is_copy) {
                topics.extend(virtual_uses(&edit.old).map(heir));
            }
            topics.extend(virtual_uses(&edit.old).filter(has_died).map(Topic::Register));
        } else if let Some((old, new)) = edit.old.as_ref().zip(edit.new.as_ref()) {
            let is_gone = |object: &&str| new.frame_objects().all(|other| other != *object);
            topics.extend(old.frame_objects().find(is_gone).map(Topic::FrameObject));
            if edit.renamings.is_empty() {
                topics.extend(virtual_uses(&edit.old).filter(has_died).map(Topic::Register));
                topics.extend(new.virtual_registers().filter(is_born).take(1).map(Topic::Register));
            }
        }
    }

    /// Lines that come and go side by side stand for each other, as in a hunk of a diff.
    fn join_neighbours(&mut self, view: View<'a>, pieces: &[Piece]) {
        let edits = self.edits;
        let comes_or_goes =
            |it: &Edit| it.kind == Kind::Instruction && (it.is_insertion() || it.is_erasure());
        let (mut by_line, mut blocks) = (FxHashMap::default(), Vec::new());
        for (index, edit) in pieces.iter().map(|piece| &edits[piece.edit]).enumerate() {
            if comes_or_goes(edit) {
                by_line.insert(edit.change.entity, (index, edit));
                blocks.extend(edit.from.or(edit.to));
            }
        }
        blocks.sort();
        blocks.dedup();
        let mut hunk = Vec::new();
        for block in blocks {
            for slot in view.trace.slots(block) {
                let is_held = slot.is_held_at(view.moment);
                match by_line.get(&slot.entity) {
                    Some(&(piece, edit)) if is_held || edit.is_insertion() => {
                        hunk.push((piece, edit))
                    }
                    None if is_held && view.trace.kind(slot.entity) == Kind::Instruction => {
                        self.join_hunk(&mut hunk)
                    }
                    _ => {}
                }
            }
            self.join_hunk(&mut hunk);
        }
    }

    fn join_hunk(&mut self, hunk: &mut Vec<(usize, &'b Edit<'a>)>) {
        let line = |edit: &'b Edit<'a>| edit.old.as_ref().or(edit.new.as_ref());
        let result = |edit| line(edit).filter(|it| it.results > 0)?.defs().next();
        let alone = |this: &Self, inserts: bool| -> Vec<(usize, &'b Edit<'a>)> {
            let is_wanted =
                |it: &&(usize, &Edit)| !this.has_company[it.0] && it.1.is_insertion() == inserts;
            hunk.iter().filter(is_wanted).copied().collect()
        };
        if hunk.len() > 1 {
            let erased =
                alone(self, false).into_iter().filter_map(|(piece, it)| Some((result(it)?, piece)));
            let by_result: FxHashMap<&str, usize> = erased.collect();
            for (piece, edit) in alone(self, true) {
                if let Some(&old) = result(edit).and_then(|it| by_result.get(it)) {
                    self.join(old, piece);
                }
            }
            let was_alone: Vec<bool> = hunk.iter().map(|it| !self.has_company[it.0]).collect();
            let is_physical =
                |edit| line(edit).is_some_and(|it| it.virtual_registers().next().is_none());
            for (pair, alone) in hunk.windows(2).zip(was_alone.windows(2)) {
                let [(one, first), (other, second)] = [pair[0], pair[1]];
                let are_opposite = first.is_insertion() != second.is_insertion();
                let is_series = is_physical(first) && is_physical(second) && alone == [true; 2];
                if is_series || are_opposite && alone.contains(&true) {
                    self.join(one, other);
                }
            }
        }
        hunk.clear();
    }
}
