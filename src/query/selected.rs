//! What instruction selection made of each block of a function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Span;
use super::lineage::{Kin, Link, birth};
use crate::trace::{Id, Kind, Moment, Trace, View};

pub struct Selected {
    /// The end of selection, at which the ids are to be read.
    pub moment: Moment,
    pub blocks: Vec<SelectedBlock>,
}

/// A block of the IR, and the machine blocks that it became.
pub struct SelectedBlock {
    pub ir: Option<Id>,
    pub machine: Vec<Id>,
    /// In the order of the machine code. The labels of all machine blocks but the first are among them.
    pub pairs: Vec<Pair>,
}

/// A machine instruction with the IR that it comes from, or either alone.
#[derive(Clone, Copy, Default)]
pub struct Pair {
    pub ir: Option<Id>,
    pub machine: Option<Id>,
    /// Selection was not seen to make the one for the other.
    pub is_inferred: bool,
}

impl Selected {
    /// `function` may be IR or machine code. `None` unless its selection has begun by `moment`.
    pub fn of(trace: &Trace, kin: &mut Kin, function: Id, moment: Moment) -> Option<Selected> {
        let function = trace.machine_function(function)?;
        let born = birth(trace, function).filter(|born| born.before() < moment)?;
        let view = trace.at(trace.runs()[trace.rewrites()[trace.step_of(born)?].run].after);
        let (mut blocks, mut indexes) = (Vec::<SelectedBlock>::new(), FxHashMap::default());
        // A block with no origin was split off the one before it.
        let mut ir = None;
        for block in view.children(function) {
            ir = trace.origin(block).or(ir);
            let index = *indexes.entry(ir).or_insert_with(|| {
                blocks.push(SelectedBlock { ir, machine: Vec::new(), pairs: Vec::new() });
                blocks.len() - 1
            });
            blocks[index].machine.push(block);
        }
        let lines = view.lines(function).filter(|&id| trace.kind(id) == Kind::Instruction);
        let provenance = kin.provenance(trace, function);
        let sources: FxHashMap<Id, (Id, Link)> =
            lines.filter_map(|id| Some((id, provenance.source(id)?))).collect();
        let linked = sources.values().map(|&(ir, _)| ir).collect();
        blocks.iter_mut().for_each(|block| block.pair_up(view, &sources, &linked));
        Some(Selected { moment: view.moment, blocks })
    }

    /// The blocks that the changes of `span` select.
    pub fn made_in(&self, trace: &Trace, span: Span) -> Vec<&SelectedBlock> {
        let [before, after] = [span.before, span.after].map(|moment| trace.at(moment));
        let is_new = |&id: &Id| before.parent(id).is_none() && after.parent(id).is_some();
        self.blocks.iter().filter(|block| block.machine.iter().any(is_new)).collect()
    }
}

impl SelectedBlock {
    /// Whether `id` is one of its blocks or lines, on either side.
    pub fn holds(&self, id: Id) -> bool {
        let is_paired = |pair: &Pair| pair.ir == Some(id) || pair.machine == Some(id);
        self.ir == Some(id) || self.machine.contains(&id) || self.pairs.iter().any(is_paired)
    }

    /// IR that is not `linked` goes before the first machine instruction of any IR below it.
    fn pair_up(&mut self, view: View, sources: &FxHashMap<Id, (Id, Link)>, linked: &FxHashSet<Id>) {
        let trace = view.trace;
        let instructions =
            |block| view.children(block).filter(|&id| trace.kind(id) == Kind::Instruction);
        let own: Vec<Id> = self.ir.into_iter().flat_map(instructions).collect();
        let positions: FxHashMap<Id, usize> = own.iter().copied().zip(0..).collect();
        let mut unlinked = own.iter().copied().filter(|id| !linked.contains(id)).peekable();
        let alone = |ir| Pair { ir: Some(ir), ..Pair::default() };
        for (index, &block) in self.machine.iter().enumerate() {
            self.pairs
                .extend((index > 0).then_some(Pair { machine: Some(block), ..Pair::default() }));
            for line in instructions(block) {
                let (ir, link) = sources.get(&line).copied().unzip();
                let is_inferred = link.is_some_and(|link| link != Link::Selected);
                let position = ir.and_then(|ir| positions.get(&ir).copied()).unwrap_or(0);
                while let Some(earlier) = unlinked.next_if(|id| positions[id] < position) {
                    self.pairs.push(alone(earlier));
                }
                self.pairs.push(Pair { ir, machine: Some(line), is_inferred });
            }
        }
        self.pairs.extend(unlinked.map(alone));
    }
}
