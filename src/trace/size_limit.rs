//! How much text a trace stands for. Texts are shared and constants are printed in place, so a
//! few records could describe a module that no memory holds.

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Id, Kind, Trace};

pub(super) const TOO_MUCH_TEXT: &str =
    "the trace stands for more text than the limit for a file of its size";

pub struct Extent {
    /// The bytes of the templates and names that entities have had.
    own_text: u64,
    /// For each entity, the longest text that it has put where it is used.
    widths: Vec<u32>,
    /// The constants that hold operands, each with the index of that content.
    compounds: Vec<(Id, u32)>,
    /// The same for wide instructions.
    wide: Vec<(Id, u32)>,
    /// Reading a list takes time for all its operands, so a reader says beforehand when to stop.
    pub most_text: u64,
}

impl Extent {
    pub fn new() -> Self {
        Extent {
            own_text: 0,
            widths: vec![0; Id::RESERVED as usize],
            compounds: Vec::new(),
            wide: Vec::new(),
            most_text: u64::MAX,
        }
    }

    /// Counts the room that a list or a repetition takes when it is spelled out.
    pub fn add_wide(&mut self, bytes: u64) -> Result<()> {
        self.own_text = self.own_text.saturating_add(bytes);
        ensure!(self.own_text <= self.most_text, TOO_MUCH_TEXT);
        Ok(())
    }

    pub fn add_entity(&mut self) {
        self.widths.push(0);
    }
}

impl Trace {
    /// Counts `content`, which `id` is about to have.
    pub(super) fn measure(&mut self, id: Id, content: u32) {
        let (entity, stored) = (&self.entities[id.index()], &self.contents[content as usize]);
        let template = self.text_length(stored.template);
        match stored.list() {
            Some(_) => self.extent.wide.push((id, content)),
            None => self.extent.own_text = self.extent.own_text.saturating_add(template),
        }
        let width = match entity.kind {
            Kind::Constant => template,
            _ if stored.name != entity.name => self.text_length(stored.name),
            _ => return,
        };
        let widest = &mut self.extent.widths[id.index()];
        *widest = u32::try_from(width).unwrap_or(u32::MAX).max(*widest);
        self.extent.own_text = self.extent.own_text.saturating_add(width);
        if entity.kind == Kind::Constant && stored.operand_count > 0 {
            self.extent.compounds.push((id, content));
        }
    }

    /// About the most bytes that printing every version of every line could take. Of a wide
    /// instruction, only the longest is printed.
    pub(super) fn printed_size(&self) -> u64 {
        let total = |widths: &[u32], operands: &[Id]| -> u64 {
            operands.iter().map(|id| u64::from(widths[id.index()])).sum()
        };
        let mut widths = self.extent.widths.clone();
        // A renamed constant keeps its operands, which need counting only once.
        let mut counted = FxHashSet::default();
        for &(id, content) in &self.extent.compounds {
            let stored = &self.contents[content as usize];
            if counted.insert(stored.first_operand) {
                let whole = self.text_length(stored.template)
                    + total(&self.extent.widths, self.operands_of(stored));
                widths[id.index()] =
                    u32::try_from(whole).unwrap_or(u32::MAX).max(widths[id.index()]);
            }
        }
        let mut lists: Vec<u64> = Vec::new();
        for list in &self.wide.lists {
            let base = list.edits.base.map_or(0, |base| lists[base.index()]);
            lists.push(base + total(&widths, &list.edits.inserted) - total(&widths, &list.removed));
        }
        let mut longest: FxHashMap<Id, u64> = FxHashMap::default();
        for &(id, content) in &self.extent.wide {
            let stored = &self.contents[content as usize];
            let operands = stored.list().map_or(0, |list| lists[list.index()]);
            let longest = longest.entry(id).or_default();
            *longest = self.text_length(stored.template).saturating_add(operands).max(*longest);
        }
        let parts = longest.into_values().chain([total(&widths, &self.operands)]);
        parts.fold(self.extent.own_text, u64::saturating_add)
    }
}
