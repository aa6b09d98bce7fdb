//! Where each release keeps the fields of machine IR that differ between releases, on x86-64.

#[derive(Clone, Copy)]
pub struct MachineLayout {
    /// The links of a function's list of blocks.
    pub blocks: usize,
    /// Where a block's last printed field ends.
    pub block_end: usize,
    /// The word that leads to an instruction's memory operands. Its debug location follows.
    pub extras: usize,
    pub instruction_size: usize,
    /// The listener that a function tells of each insertion and removal.
    pub delegate: usize,
}

const LLVM_22: MachineLayout =
    MachineLayout { blocks: 320, block_end: 264, extras: 48, instruction_size: 72, delegate: 648 };
const LLVM_23: MachineLayout =
    MachineLayout { blocks: 296, block_end: 336, extras: 64, instruction_size: 80, ..LLVM_22 };

impl MachineLayout {
    pub fn of(major: u32) -> Option<MachineLayout> {
        match major {
            22 => Some(LLVM_22),
            23 => Some(LLVM_23),
            _ => None,
        }
    }
}
