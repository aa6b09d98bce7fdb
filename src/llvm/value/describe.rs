//! The words that decide how a value prints, so that it can be compared without printing it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Class, Extra, Value, operand_count};
use crate::llvm::GlobalList;
use crate::llvm::api::{SmallVector, api, c_bytes, field};
use crate::llvm::layout::{Field, bit, has, place, read};

/// The bits of a value's first word that change while its print does not.
#[inline]
fn unprinted_bits() -> u64 {
    bit(Field::HasHandle) | bit(Field::IsUsedByMetadata)
}

impl Value {
    /// Feeds `word` all that an instruction prints, apart from its name, operands and metadata.
    #[inline(always)]
    pub fn describe_instruction(self, mut word: impl FnMut(usize)) {
        assert!(self.class() == Class::Instruction);
        let (address, header) = (self.address(), self.header());
        let others = unprinted_bits() | bit(Field::HasName) | bit(Field::HasAttachments);
        word((header & !others) as usize);
        word(self.ty().address());
        // SAFETY: each arm reads the fields that its kind of instruction has.
        unsafe {
            let int = |field| if has(field) { read::<u32>(address, field) as usize } else { 0 };
            match self.classify().1 {
                Extra::None => {}
                Extra::FastMath | Extra::Phi => word(int(Field::FastMath)),
                Extra::Alloca => word(read(address, Field::AllocatedType)),
                Extra::SourceType => word(read(address, Field::SourceType)),
                Extra::SyncScope => word(read::<u8>(address, Field::SyncScope).into()),
                extra @ (Extra::Call | Extra::Invoke | Extra::CallBranch) => {
                    word(read(address, Field::CallAttributes));
                    word(read(address, Field::CallType));
                    match extra {
                        Extra::Call => word(int(Field::CallFastMath)),
                        Extra::CallBranch => word(int(Field::IndirectTargets)),
                        _ => {}
                    }
                    if header & bit(Field::HasBundles) != 0 {
                        let (bundles, size) = self.descriptor();
                        (0..size).step_by(8).for_each(|offset| word(field(bundles + offset, 0)));
                    }
                }
                Extra::Integers => {
                    let vector = &*(place(address, Field::Integers) as *const SmallVector<u32>);
                    (0..vector.size as usize)
                        .for_each(|index| word(*vector.data.add(index) as usize));
                }
                Extra::Switch if !has(Field::SwitchRoom) => {}
                Extra::Switch => {
                    let cases = self.after_uses();
                    (0..operand_count(header).saturating_sub(2))
                        .for_each(|index| word(field(cases + index * 8, 0)));
                }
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
