//! Hashes a block or an instruction as it lies in memory. Every line is hashed after every pass, so
//! all that depends on its kind and on the release is worked out once.

use std::sync::OnceLock;

use super::describe::{unprinted_bits, within_word};
use super::{Class, Extra, OPERAND_COUNT_MASK, Value, use_size};
use crate::llvm::api::field;
use crate::llvm::layout::{Field, bit, has, number};

/// Hashes of a line, with what tells whether it has more to it.
pub struct Digest {
    /// All that it prints but its name, its attachments and what its `metadata` operands hold.
    pub content: u64,
    /// Its links and its parent.
    pub place: u64,
    pub may_have_attachments: bool,
    pub may_have_records: bool,
}

/// What to read of one kind of value.
struct Form {
    is_block: bool,
    is_phi: bool,
    has_lists: bool,
    header: u64,
    fields: [(isize, u64); 3],
    /// The word and the bits that say whether it has attachments.
    attachments: (isize, u64),
    hung_off: u64,
    bundles: u64,
    count_shift: u32,
    use_size: usize,
    offsets: [isize; 5],
}

/// By the value's first byte.
static FORMS: [OnceLock<Form>; 256] = [const { OnceLock::new() }; 256];

/// Folds `word` into `hash`. The turn keeps the high bits of earlier words from being lost.
#[inline(always)]
pub fn fold(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(26) ^ word).wrapping_mul(0xf135_7aea_2e62_a9c5)
}

impl Value {
    #[inline(always)]
    pub fn digest(self) -> Digest {
        let (address, header) = (self.address(), self.header());
        let form = FORMS[header as u8 as usize].get_or_init(|| self.form());
        let [ty, links, parent, location, marker] = form.offsets;
        // SAFETY: the form names only fields that this kind of value has, and its uses are live.
        unsafe {
            let word = |offset: isize| field::<u64>(address, offset);
            let place = fold(fold(0, word(links)), word(links + 8));
            let mut content = fold(fold(0, header & form.header), word(ty));
            if form.is_block {
                return Digest {
                    content,
                    place,
                    may_have_attachments: false,
                    may_have_records: false,
                };
            }
            let mut fields = fold(0, word(location));
            for (offset, mask) in form.fields {
                fields = fold(fields, word(offset) & mask);
            }
            let count = (header >> form.count_shift) as usize & OPERAND_COUNT_MASK;
            let is_hung_off = header & form.hung_off != 0;
            let first =
                if is_hung_off { word(-8) as usize } else { address - count * form.use_size };
            let mut operand = first;
            while operand != first + count * form.use_size {
                content = fold(content, field(operand, 0));
                operand += form.use_size;
            }
            if form.has_lists || header & form.bundles != 0 {
                fields = self.fold_lists(fields, form.is_phi);
            }
            Digest {
                content: fold(content, fields),
                place: fold(place, word(parent)),
                may_have_attachments: word(form.attachments.0) & form.attachments.1 != 0,
                may_have_records: word(marker) != 0,
            }
        }
    }

    #[inline(never)]
    fn fold_lists(self, mut hash: u64, is_phi: bool) -> u64 {
        if is_phi {
            let blocks = self.incoming_blocks().map(|block| block.map_or(0, Value::address));
            return blocks.fold(hash, |hash, block| fold(hash, block as u64));
        }
        self.describe_lists(|word| hash = fold(hash, word as u64));
        hash
    }

    #[cold]
    fn form(self) -> Form {
        let (class, extra, _) = self.classify();
        assert!(matches!(class, Class::Block | Class::Instruction));
        let mut fields = extra.fields().map(within_word);
        let offsets = [
            Field::ValueType,
            Field::Links,
            Field::InstructionParent,
            Field::Location,
            Field::DebugMarker,
        ];
        Form {
            is_block: class == Class::Block,
            is_phi: extra == Extra::Phi,
            has_lists: matches!(extra, Extra::Phi | Extra::Switch | Extra::Integers),
            header: if class == Class::Block { bit(Field::HasName) } else { !unprinted_bits() },
            fields: std::array::from_fn(|_| fields.next().unwrap_or_default()),
            attachments: match has(Field::AttachmentIndex) {
                true => within_word((Field::AttachmentIndex, u32::MAX.into())),
                false => (0, bit(Field::HasAttachments)),
            },
            hung_off: bit(Field::HasHungOffUses),
            bundles: bit(Field::HasBundles),
            count_shift: number(Field::OperandCount) as u32,
            use_size: use_size(),
            offsets: offsets.map(number),
        }
    }
}
