//! Sums up what was heard of each address during one pass.

use rustc_hash::FxHashMap;

use crate::llvm::Value;
use crate::llvm::machine::{Deed, Heard, MachineInstruction};
use crate::llvm::unwind::Stack;

/// When something was heard, counted within the pass, and from where.
pub type Witness = Option<(usize, Stack)>;

#[derive(Clone, Copy, Default)]
pub struct Fate {
    /// The first removal, which is that of the instruction that was here before the pass.
    pub removal: Witness,
    /// The last insertion, which is that of the instruction that is here now.
    pub insertion: Witness,
    pub new_opcode: Witness,
    pub source: Option<Value>,
    /// Those two are different instructions.
    pub is_reborn: bool,
    /// The signature of what was taken out, until something is put in.
    taken_out: Option<u64>,
}

pub struct Fates(FxHashMap<MachineInstruction, Fate>);

impl Fates {
    pub fn of(heard: Vec<Heard>) -> Fates {
        let mut fates: FxHashMap<MachineInstruction, Fate> = FxHashMap::default();
        for (time, Heard { line, deed, signature, stack }) in heard.into_iter().enumerate() {
            let (fate, witness) = (fates.entry(line).or_default(), Some((time, stack)));
            match deed {
                Deed::NewOpcode => fate.new_opcode = witness,
                Deed::Remove => {
                    fate.taken_out = Some(signature);
                    fate.removal = fate.removal.or(witness.filter(|_| !fate.is_reborn));
                }
                Deed::Insert(source) => {
                    fate.is_reborn |= fate.taken_out.take() != Some(signature);
                    (fate.insertion, fate.source) = (witness, source);
                }
            }
        }
        Fates(fates)
    }

    pub fn of_line(&self, line: MachineInstruction) -> Fate {
        self.0.get(&line).copied().unwrap_or_default()
    }
}
