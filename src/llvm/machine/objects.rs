//! Machine functions, blocks and instructions, read in place. They are good until the next pass begins.

use std::ops::Range;
use std::sync::OnceLock;

use super::support;
use crate::llvm::api::{SmallVector, field};
use crate::llvm::{Metadata, Value, fold};

// The offsets that are the same in every release that has a `MachineLayout`.
const NEXT: usize = 8;
const REGISTERS: usize = 32;
const IR_BLOCK: usize = 16;
const NUMBER: usize = 24;
const CALL_FRAME_SIZE: usize = 28;
const BLOCK_PARENT: usize = 32;
pub(super) const LINES: usize = 48;
const SUCCESSORS: usize = 112;
const PROBABILITIES: usize = 144;
const BLOCK_DETAILS: usize = 168;
const LIVE_INS: usize = 184;
const DESCRIPTION: usize = 16;
const LINE_PARENT: usize = 24;
const OPERANDS: usize = 32;
const OPERAND_COUNT: usize = 40;
const FLAGS: usize = 44;
const OPERAND_SIZE: usize = 32;
const OPERAND_PARENT: usize = 8;
const OPERAND_VALUE: Range<usize> = 16..32;
const MEMORY_OPERAND_SIZE: usize = 88;

const PHI: u16 = 0;
const REGISTER_OPERAND: u8 = 0;
const VIRTUAL: u32 = 1 << 31;
const BUNDLED_WITH_PREVIOUS: u32 = 1 << 2;
const BUNDLED_WITH_NEXT: u32 = 1 << 3;
/// The low bits of an instruction's extras say what they are.
const ONE_MEMORY_OPERAND: usize = 0;
const SEVERAL_EXTRAS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MachineFunction(pub(super) usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MachineBlock(pub(super) usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct MachineInstruction(pub(super) usize);

/// The class of each virtual register, which is printed wherever the register is.
#[derive(Clone, Copy)]
pub struct Classes {
    first: usize,
    count: usize,
}

#[inline(always)]
fn read<T: Copy>(object: usize, offset: usize) -> T {
    // SAFETY: this file passes only live objects and their own fields, which `is_as_expected` tries.
    unsafe { field(object, offset as isize) }
}

#[inline(always)]
fn fold_words(hash: u64, object: usize, bytes: Range<usize>) -> u64 {
    let (mut hash, mut at) = (hash, bytes.start);
    while at < bytes.end {
        (hash, at) = (fold(hash, read(object, at)), at + 8);
    }
    hash
}

fn members(list: usize) -> impl Iterator<Item = usize> {
    let after = move |member: &usize| Some(read(*member, NEXT)).filter(|&next| next != list);
    std::iter::successors(after(&list), after)
}

impl MachineFunction {
    pub(super) fn block_list(self) -> usize {
        self.0 + support().layout.blocks
    }

    pub fn blocks(self) -> impl Iterator<Item = MachineBlock> {
        members(self.block_list()).map(MachineBlock)
    }

    /// Whether every part names its owner where the layout says.
    pub fn is_as_expected(self, function: Value) -> bool {
        let is_line_of = |line: MachineInstruction, block: MachineBlock| {
            read::<usize>(line.0, LINE_PARENT) == block.0
                && line.operands().all(|it| read::<usize>(it, OPERAND_PARENT) == line.0)
        };
        read::<usize>(self.0, 0) == function.address()
            && self.class_table().is_some()
            && self.blocks().all(|block| {
                read::<usize>(block.0, BLOCK_PARENT) == self.0
                    && block.lines().all(|line| is_line_of(line, block))
            })
    }

    /// The table follows a set of one element, whose size depends on whether LLVM has assertions.
    fn class_table(self) -> Option<usize> {
        static OFFSET: OnceLock<Option<usize>> = OnceLock::new();
        let registers: usize = read(self.0, REGISTERS);
        let find = || {
            let distances = [8, 16].map(|at| read::<usize>(registers, at).wrapping_sub(registers));
            distances.into_iter().find(|&distance| distance < 64).map(|element| element + 16)
        };
        Some(registers + (*OFFSET.get_or_init(find))?)
    }

    pub fn classes(self) -> Classes {
        self.class_table().map_or(Classes { first: 0, count: 0 }, |table| Classes {
            first: read(table, 0),
            count: read::<u32>(table, std::mem::offset_of!(SmallVector<u8>, size)) as usize,
        })
    }
}

impl MachineBlock {
    pub fn lines(self) -> impl Iterator<Item = MachineInstruction> {
        members(self.0 + LINES).map(MachineInstruction)
    }

    pub fn number(self) -> usize {
        read::<u32>(self.0, NUMBER) as usize
    }

    /// The block of the IR that it was made for.
    pub fn ir_block(self) -> Option<Value> {
        read(self.0, IR_BLOCK)
    }

    /// A hash of all that its heading prints, but for its number.
    pub fn digest(self) -> u64 {
        let count = read::<u32>(self.0, SUCCESSORS + 8) as usize;
        let mut hash = read::<u32>(self.0, CALL_FRAME_SIZE).into();
        hash = fold_words(hash, read(self.0, SUCCESSORS), 0..count * 8);
        for vector in [PROBABILITIES, LIVE_INS] {
            let items = read::<usize>(self.0, vector)..read(self.0, vector + 8);
            hash = items.step_by(4).fold(hash, |hash, at| fold(hash, read::<u32>(at, 0).into()));
        }
        fold_words(hash, self.0, BLOCK_DETAILS..support().layout.block_end)
    }
}

impl MachineInstruction {
    #[inline(always)]
    fn operands(self) -> impl ExactSizeIterator<Item = usize> {
        let (first, count) = (read::<usize>(self.0, OPERANDS), read::<u32>(self.0, OPERAND_COUNT));
        (0..(count & 0xff_ffff) as usize).map(move |index| first + index * OPERAND_SIZE)
    }

    pub(super) fn block(self) -> MachineBlock {
        MachineBlock(read(self.0, LINE_PARENT))
    }

    /// Its low 16 bits.
    pub(super) fn opcode(self) -> u16 {
        read(read(self.0, DESCRIPTION), 0)
    }

    pub fn is_phi(self) -> bool {
        self.opcode() == PHI
    }

    pub fn location(self) -> Option<Metadata> {
        read(self.0, support().layout.extras + 8)
    }

    /// Whether it is bundled with the instruction before it, and with the one after it.
    pub fn bundling(self) -> [bool; 2] {
        [BUNDLED_WITH_PREVIOUS, BUNDLED_WITH_NEXT].map(|bit| read::<u32>(self.0, FLAGS) & bit != 0)
    }

    /// A hash of what a move leaves alone. LLVM soon uses an erased instruction's address again.
    pub fn signature(self) -> u64 {
        let first = self.operands().next().map_or(0, |operand| read::<u32>(operand, 4));
        fold(fold(read(self.0, DESCRIPTION), first.into()), self.operands().len() as u64)
    }

    /// A hash of all that it prints.
    #[inline]
    pub fn digest(self, classes: Classes) -> u64 {
        let layout = &support().layout;
        let description = read(self.0, DESCRIPTION);
        let mut hash = fold_words(description, self.0, OPERAND_COUNT..layout.instruction_size);
        for operand in self.operands() {
            hash = fold(hash, read(operand, 0));
            let index = (read::<u32>(operand, 4) ^ VIRTUAL) as usize;
            if read::<u8>(operand, 0) != REGISTER_OPERAND {
                hash = fold_words(hash, operand, OPERAND_VALUE);
            } else if index < classes.count {
                hash = fold(hash, read(classes.first, index * 16));
            }
        }
        let extras: usize = read(self.0, layout.extras);
        let memory = |hash, operand| fold_words(hash, operand, 0..MEMORY_OPERAND_SIZE);
        match (extras & 3, extras & !3) {
            (_, 0) => hash,
            (ONE_MEMORY_OPERAND, operand) => memory(hash, operand),
            (SEVERAL_EXTRAS, list) => (0..read::<u32>(list, 0) as usize)
                .fold(hash, |hash, index| memory(hash, read(list, 16 + index * 8))),
            _ => hash,
        }
    }
}
