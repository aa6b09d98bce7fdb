//! Which IR instruction each instruction of a machine function leads to.
//!
//! The trace says so for what SelectionDAG selected. The rest is inferred, a pass at a time:
//! from the line that it stands in for, from its registers, and last from its place.

mod place;
mod registers;
mod stand_ins;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::life::birth;
use crate::trace::{Id, Kind, Moment, RunId, Trace, View};

/// How a machine instruction is known to lead to the IR. All but the first are inferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Link {
    Selected,
    Replaces,
    Clones,
    /// It copies, spills or reloads the value.
    Carries,
    /// It prepares an operand.
    Serves,
    /// It is a branch of the block that the IR instruction ends.
    Branches,
    /// It has the same callee, pointer or inline assembly.
    Operand,
    Location,
}

impl Link {
    /// Goes between a machine instruction and what it leads to.
    pub fn phrase(self) -> &'static str {
        match self {
            Link::Selected => "is selected for",
            Link::Replaces | Link::Clones => "stands for",
            Link::Carries => "carries the value of",
            Link::Serves => "prepares for",
            Link::Branches => "ends the block for",
            Link::Operand => "has the operand of",
            Link::Location => "has the source location of",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tie {
    pub link: Link,
    /// An instruction or an argument; for a block, a block.
    pub ir: Option<Id>,
    /// The machine instruction that it replaces or is a clone of.
    pub parent: Option<Id>,
}

#[derive(Default)]
pub struct Provenance {
    ties: FxHashMap<Id, Tie>,
    /// Oldest first, by the parent or, for those that have none, by what they lead to.
    children: FxHashMap<Id, Vec<Id>>,
}

/// One pass run that adds lines to the function.
struct Run<'a> {
    function: Id,
    before: View<'a>,
    after: View<'a>,
    born: FxHashSet<Id>,
    is_selection: bool,
}

impl Provenance {
    pub fn of(trace: &Trace, function: Id) -> Provenance {
        let mut provenance = Provenance::default();
        let mut runs: BTreeMap<RunId, (Moment, Vec<Id>)> = BTreeMap::new();
        let mut seen = FxHashSet::default();
        let blocks: FxHashSet<Id> = trace.slots(function).map(|slot| slot.entity).collect();
        let lines = blocks.iter().flat_map(|&block| trace.slots(block)).map(|slot| slot.entity);
        for id in lines.chain(blocks.iter().copied()).filter(|&id| seen.insert(id)) {
            if let Some(ir) = trace.origin(id).filter(|&it| !trace.is_machine(it)) {
                provenance.tie(id, Link::Selected, ir);
            }
            let step = || trace.rewrite_at(trace.step_of(birth(trace, id)?)?);
            if let Some(step) = (trace.kind(id) == Kind::Instruction).then(step).flatten() {
                // A run that is still open has no end of its own.
                let (end, born) =
                    runs.entry(step.run).or_insert((trace.runs()[step.run].after, Vec::new()));
                *end = step.after.max(*end);
                born.push(id);
            }
        }
        for (run, (end, born)) in runs {
            let (pass, before) = (trace.runs()[run].pass, trace.at(trace.runs()[run].before));
            let is_selection = before.children(function).next().is_none();
            let born = born.into_iter().collect();
            let run = Run { function, before, after: trace.at(end), born, is_selection };
            provenance.infer(&run, trace.text(pass));
        }
        for (&id, tie) in &provenance.ties {
            if let Some(parent) = tie.parent.or(tie.ir) {
                provenance.children.entry(parent).or_default().push(id);
            }
        }
        provenance.children.values_mut().for_each(|children| children.sort_unstable());
        provenance
    }

    fn infer(&mut self, run: &Run, pass: &str) {
        // Not every target flags the lines that build the frame.
        let builds_frame = pass.starts_with("Prologue/Epilogue");
        if !run.is_selection {
            stand_ins::replacements(self, run, builds_frame);
        }
        if builds_frame {
            return stand_ins::continuations(self, run);
        }
        if !run.is_selection {
            stand_ins::clones(self, run);
        }
        if run.open_lines(self).next().is_none() {
            return;
        }
        let flow = registers::Flow::of(run);
        flow.spread(self, run);
        if place::settle(self, run) {
            flow.spread(self, run);
        }
    }

    pub fn tie_of(&self, id: Id) -> Option<Tie> {
        self.ties.get(&id).copied()
    }

    /// What `id` leads to, and how that is known.
    pub fn source(&self, id: Id) -> Option<(Id, Link)> {
        self.ties.get(&id).and_then(|tie| Some((tie.ir?, tie.link)))
    }

    /// What was made for an IR instruction, or from a machine instruction. Oldest first.
    pub fn children(&self, id: Id) -> &[Id] {
        self.children.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The children, and theirs.
    pub fn descendants(&self, id: Id) -> Vec<Id> {
        let mut all = self.children(id).to_vec();
        let mut next = 0;
        while let Some(&parent) = all.get(next) {
            all.extend(self.children(parent));
            next += 1;
        }
        all
    }

    fn ir(&self, id: Id) -> Option<Id> {
        self.ties.get(&id)?.ir
    }

    fn tie(&mut self, id: Id, link: Link, ir: Id) {
        self.ties.insert(id, Tie { link, ir: Some(ir), parent: None });
    }

    fn descend(&mut self, id: Id, link: Link, parent: Id) {
        self.ties.insert(id, Tie { link, ir: self.ir(parent), parent: Some(parent) });
    }
}

impl Run<'_> {
    /// Whether this run made `id`, and nothing is known of it yet.
    fn is_open(&self, provenance: &Provenance, id: Id) -> bool {
        self.born.contains(&id) && !provenance.ties.contains_key(&id)
    }

    fn open_lines(&self, provenance: &Provenance) -> impl Iterator<Item = Id> {
        self.born.iter().copied().filter(move |&id| self.is_open(provenance, id))
    }
}

fn instructions(view: View<'_>, block: Id) -> impl Iterator<Item = Id> {
    view.children(block).filter(move |&id| view.trace.kind(id) == Kind::Instruction)
}
