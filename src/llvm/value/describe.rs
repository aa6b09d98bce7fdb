//! The words that decide how a value prints, so that it can be compared without printing it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Class, Extra, Value, operand_count};
use crate::llvm::GlobalList;
use crate::llvm::api::{SmallVector, api, c_bytes, field};
use crate::llvm::layout::{Field, bit, has, number, place, read};

/// The bits of a value's first word that change while its print does not.
pub(super) fn unprinted_bits() -> u64 {
    bit(Field::HasHandle) | bit(Field::IsUsedByMetadata)
}

impl Extra {
    /// Those fields of a fixed size that this release has, each with a mask of its bits.
    pub(super) fn fields(self) -> impl Iterator<Item = (Field, u64)> {
        const WORD: u64 = u64::MAX;
        const INT: u64 = u32::MAX as u64;
        const CALL: [(Field, u64); 2] = [(Field::CallAttributes, WORD), (Field::CallType, WORD)];
        let fields: &[(Field, u64)] = match self {
            Extra::None | Extra::Integers | Extra::Switch => &[],
            Extra::FastMath | Extra::Phi => &[(Field::FastMath, INT)],
            Extra::Alloca => &[(Field::AllocatedType, WORD)],
            Extra::SourceType => &[(Field::SourceType, WORD)],
            Extra::SyncScope => &[(Field::SyncScope, 0xff)],
            Extra::Call => &[CALL[0], CALL[1], (Field::CallFastMath, INT)],
            Extra::Invoke => &CALL,
            Extra::CallBranch => &[CALL[0], CALL[1], (Field::IndirectTargets, INT)],
        };
        fields.iter().copied().filter(|&(field, _)| has(field))
    }
}

/// The offset of the aligned word that holds a field, and the field's bits in that word.
pub(super) fn within_word((field, mask): (Field, u64)) -> (isize, u64) {
    (number(field) & !7, mask << (8 * (number(field) & 7)))
}

impl Value {
    /// Feeds `word` all that an instruction prints, apart from its name, operands and metadata.
    pub fn describe_instruction(self, mut word: impl FnMut(usize)) {
        assert!(self.class() == Class::Instruction);
        let others = unprinted_bits() | bit(Field::HasName) | bit(Field::HasAttachments);
        word((self.header() & !others) as usize);
        word(self.ty().address());
        for (offset, mask) in self.classify().1.fields().map(within_word) {
            // SAFETY: this kind of instruction has the field.
            word((unsafe { field::<u64>(self.address(), offset) } & mask) as usize);
        }
        self.describe_lists(word);
    }

    /// The part of that whose length varies: a mask, indexes, case values or operand bundles.
    pub(super) fn describe_lists(self, mut word: impl FnMut(usize)) {
        let (address, header) = (self.address(), self.header());
        // SAFETY: each arm reads the fields that its kind of instruction has.
        unsafe {
            match self.classify().1 {
                Extra::Integers => {
                    let vector = &*(place(address, Field::Integers) as *const SmallVector<u32>);
                    (0..vector.size as usize)
                        .for_each(|index| word(*vector.data.add(index) as usize));
                }
                Extra::Switch if has(Field::SwitchRoom) => {
                    let cases = self.after_uses();
                    (0..operand_count(header).saturating_sub(2))
                        .for_each(|index| word(field(cases + index * 8, 0)));
                }
                _ if header & bit(Field::HasBundles) != 0 => {
                    let (bundles, size) = self.descriptor();
                    (0..size).step_by(8).for_each(|offset| word(field(bundles + offset, 0)));
                }
                _ => {}
            }
        }
    }

    /// Feeds `word` all that a global's own line prints, apart from its name, operands and metadata.
    pub fn describe_global(self, list: GlobalList, mut word: impl FnMut(usize)) {
        assert!(self.class() == Class::Global(list));
        let mut text = |bytes: &[u8]| word(FxBuildHasher.hash_one(bytes) as usize);
        let address = self.address();
        // SAFETY: each read is of a field that the globals of that list have.
        unsafe {
            if matches!(list, GlobalList::Functions | GlobalList::Variables) {
                text(c_bytes((api().section)(self)));
            }
            if list == GlobalList::Functions {
                text(c_bytes((api().collector)(self)));
                word(read(address, Field::FunctionAttributes));
                word(self.has_body().into());
                if has(Field::PreferredAlignment) {
                    let [shift, is_there]: [u8; 2] = read(address, Field::PreferredAlignment);
                    word(if is_there == 0 { 0 } else { usize::from(shift) + 1 });
                }
            }
            if list == GlobalList::Variables {
                word(read(address, Field::VariableAttributes));
                word((read::<u8>(address, Field::VariableFlags) & 3).into());
            }
            if list != GlobalList::Aliases {
                word(read(address, Field::GlobalComdat));
            }
            word(read::<u32>(address, Field::GlobalFlags) as usize);
        }
        word((self.header() & !(unprinted_bits() | bit(Field::HasLazyArguments))) as usize);
        word(self.value_type().address());
    }
}
