//! Compares the instructions of a machine function with the trace's, and tells which is which.

use rustc_hash::FxHashMap;

use super::blocks::Comparison;
use super::text::{Text, Upkeep};
use super::{Block, Function, Line};
use crate::ir::machine;
use crate::llvm::machine::{Classes, MachineInstruction};
use crate::llvm::{Flow, Value};
use crate::trace::subsequence::longest_increasing;
use crate::trace::wire::{Edit, Slot};
use crate::trace::{Id, Kind, TextId};

/// A line of a block that has changed, with where it stood.
#[derive(Clone, Copy)]
struct Old {
    line: Line,
    block: Id,
    position: u32,
}

/// What is in a block now, each with what it was.
type Pairs = Vec<(MachineInstruction, Option<Old>)>;

/// The lines that are gone, by block and text.
type Lost = FxHashMap<(Id, u64), Vec<Old>>;

#[derive(Clone, Copy)]
struct Setting<'a> {
    function: Id,
    by_number: &'a FxHashMap<usize, Id>,
    classes: Classes,
    has_new_frame: bool,
    is_selection: bool,
}

impl Comparison<'_> {
    pub(super) fn compare_lines(
        &mut self,
        known: &mut Function,
        gone: &mut [Block],
        has_new_frame: bool,
        is_selection: bool,
    ) {
        let (function, by_number, classes) = (known.id, &known.by_number, self.object.classes());
        let setting = Setting { function, by_number, classes, has_new_frame, is_selection };
        let mut changed: Vec<&mut Block> =
            known.blocks.iter_mut().filter(|block| !self.is_as_traced(block, setting)).collect();
        let mut loose = FxHashMap::default();
        for block in changed.iter_mut().map(|block| &mut **block).chain(gone) {
            let old = |(line, position): (Line, u32)| {
                (line.object, Old { line, block: block.id, position })
            };
            loose.extend(std::mem::take(&mut block.lines).into_iter().zip(0..).map(old));
        }
        let pairs: Vec<Pairs> = changed.iter().map(|it| self.pair(it, &mut loose)).collect();
        let mut lost = Lost::default();
        let mut left: Vec<Old> = loose.into_values().collect();
        left.sort_by_key(|old| std::cmp::Reverse((old.block, old.position)));
        left.into_iter()
            .for_each(|old| lost.entry((old.block, old.line.text)).or_default().push(old));
        for (block, pairs) in changed.into_iter().zip(pairs) {
            self.refill(block, pairs, &mut lost, setting);
        }
        let mut erased: Vec<Old> = lost.into_values().flatten().collect();
        erased.sort_by_key(|old| (old.block, old.position));
        for Old { line, .. } in erased {
            self.change(line.id, Edit::Erase, self.fates.of_line(line.object).removal);
        }
    }

    #[inline]
    fn is_current(&self, line: &Line, setting: Setting) -> bool {
        let is_steady = match line.upkeep {
            Upkeep::Nothing => true,
            Upkeep::Frame => !setting.has_new_frame,
            Upkeep::Tables => false,
        };
        is_steady && !self.is_stale && line.digest == line.object.digest(setting.classes)
    }

    fn is_as_traced(&self, block: &Block, setting: Setting) -> bool {
        let mut actual = block.object.lines();
        let is_same =
            |line: &Line| actual.next() == Some(line.object) && self.is_current(line, setting);
        block.lines.iter().all(is_same) && actual.next().is_none()
    }

    /// An address stands for the same instruction, unless it was heard not to, or unless what is
    /// there now has both another place and another signature.
    fn pair(&self, block: &Block, loose: &mut FxHashMap<MachineInstruction, Old>) -> Pairs {
        let find =
            |object| loose.get(&object).copied().filter(|_| !self.fates.of_line(object).is_reborn);
        let mut pairs: Pairs = block.object.lines().map(|object| (object, find(object))).collect();
        let steady = steadiness(block.id, pairs.iter().map(|(_, old)| *old));
        for ((object, old), is_steady) in pairs.iter_mut().zip(steady) {
            *old = old.filter(|old| is_steady || old.line.signature == object.signature());
            if old.is_some() {
                loose.remove(object);
            }
        }
        pairs
    }

    fn refill(&mut self, block: &mut Block, mut pairs: Pairs, lost: &mut Lost, setting: Setting) {
        let mut phis = self.phis_of(block, &pairs, setting).into_iter();
        for (object, old) in &mut pairs {
            let line = match old.filter(|old| self.is_current(&old.line, setting)) {
                Some(old) => old.line,
                None => self.read(*object, old, block.id, lost, setting, phis.next()),
            };
            block.lines.push(line);
        }
        let (steady, mut after) = (steadiness(block.id, pairs.iter().map(|(_, old)| *old)), None);
        for (line, is_steady) in block.lines.iter_mut().zip(steady) {
            if !is_steady {
                let slot = Slot { entity: line.id, parent: block.id, after };
                self.place(&mut line.slot, slot, self.fates.of_line(line.object).insertion);
            }
            after = line.slot;
        }
    }

    /// Reports the text of a line that is new or may have changed, and settles what it was.
    fn read(
        &mut self,
        object: MachineInstruction,
        old: &mut Option<Old>,
        block: Id,
        lost: &mut Lost,
        setting: Setting,
        phi: Option<Value>,
    ) -> Line {
        let text = self.writer.line(object, setting.by_number);
        let (hash, upkeep, is_debug) = (text.hash(), text.upkeep(), is_debug(&text));
        if let Some(other) = old.take_if(|old| old.line.is_debug != is_debug) {
            lost.entry((other.block, other.line.text)).or_default().push(other);
        }
        // A branch is often erased and built again as it was.
        *old = old.or_else(|| lost.get_mut(&(block, hash))?.pop());
        let fate = self.fates.of_line(object);
        let (id, slot) = match old {
            Some(Old { line, .. }) => {
                if line.text != hash {
                    self.modify(line.id, text, fate.new_opcode);
                }
                (line.id, line.slot)
            }
            None => {
                let shadow = &mut *self.writer.shadow;
                let origin = phi.or(fate.source).and_then(|source| shadow.known(source));
                let kind = if is_debug { Kind::DebugRecord } else { Kind::Instruction };
                let id = shadow.declare(kind, setting.function, origin);
                self.define(id, TextId::default(), text);
                (id, None)
            }
        };
        let (digest, signature) = (object.digest(setting.classes), object.signature());
        Line { object, id, slot, digest, signature, text: hash, is_debug, upkeep }
    }

    /// Selection makes phis in their order, for those that are used. One that takes several
    /// registers gets several, and then the counts differ.
    fn phis_of(&mut self, block: &Block, pairs: &Pairs, setting: Setting) -> Vec<Value> {
        let Some(ir_block) = block.ir_block.filter(|_| setting.is_selection) else {
            return Vec::new();
        };
        let phis = ir_block.instructions().take_while(|it| it.flow() == Flow::Phi);
        let used: Vec<Value> = phis.filter(|phi| phi.users().next().is_some()).collect();
        let made = pairs.iter().take_while(|(object, _)| object.is_phi()).count();
        if made == used.len() { used } else { Vec::new() }
    }
}

fn is_debug(text: &Text) -> bool {
    text.template.contains("DBG_") && machine::Line::parse(&text.template).is_debug()
}

/// Which of the lines have stayed in `block` and in their order. As few as possible have moved.
fn steadiness(block: Id, lines: impl Iterator<Item = Option<Old>> + Clone) -> Vec<bool> {
    let positions = lines.map(|old| old.filter(|old| old.block == block).map(|old| old.position));
    let mut rises =
        longest_increasing(&positions.clone().flatten().collect::<Vec<_>>()).into_iter();
    positions.map(|position| position.is_some() && rises.next() == Some(true)).collect()
}
