//! How much text a trace stands for. Texts are shared and constants are printed in place, so a
//! few records could describe a module that no memory holds.

use super::{Id, Kind, TextId, Trace};

pub struct Extent {
    /// The bytes of the templates and names that entities have had.
    own_text: u64,
    /// For each entity, the longest text that it has put where it is used.
    widths: Vec<u32>,
    /// The constants that hold operands, each with the index of that content.
    compounds: Vec<(Id, u32)>,
}

impl Extent {
    pub fn new() -> Self {
        Extent { own_text: 0, widths: vec![0; Id::RESERVED as usize], compounds: Vec::new() }
    }

    pub fn add_entity(&mut self) {
        self.widths.push(0);
    }
}

impl Trace {
    /// Counts `content`, which `id` is about to have.
    pub(super) fn measure(&mut self, id: Id, content: u32) {
        let (entity, stored) = (&self.entities[id.index()], &self.contents[content as usize]);
        let length = |text: TextId| self.text_ends[text.index() + 1] - self.text_ends[text.index()];
        let template = length(stored.template);
        self.extent.own_text += template as u64;
        let width = match entity.kind {
            Kind::Constant => template,
            _ if stored.name != entity.name => length(stored.name),
            _ => return,
        };
        let widest = &mut self.extent.widths[id.index()];
        *widest = u32::try_from(width).unwrap_or(u32::MAX).max(*widest);
        self.extent.own_text += width as u64;
        if entity.kind == Kind::Constant && stored.operand_count > 0 {
            self.extent.compounds.push((id, content));
        }
    }

    /// About the most bytes that printing every version of every line could take.
    pub(super) fn printed_size(&self) -> u64 {
        let total = |widths: &[u32], operands: &[Id]| -> u64 {
            operands.iter().map(|id| u64::from(widths[id.index()])).sum()
        };
        let mut widths = self.extent.widths.clone();
        // A renamed constant keeps its operands, which need counting only once.
        let mut counted = rustc_hash::FxHashSet::default();
        for &(id, content) in &self.extent.compounds {
            let stored = &self.contents[content as usize];
            if counted.insert(stored.first_operand) {
                let whole = self.text(stored.template).len() as u64
                    + total(&self.extent.widths, self.operands_of(stored));
                widths[id.index()] =
                    u32::try_from(whole).unwrap_or(u32::MAX).max(widths[id.index()]);
            }
        }
        self.extent.own_text.saturating_add(total(&widths, &self.operands))
    }
}
