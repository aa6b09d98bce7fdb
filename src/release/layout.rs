//! Where each release keeps the fields that irstep reads in place, on x86-64.
//! `llvm/layout` proves every number here before it is used.

use std::ops::{Index, IndexMut};

use super::KNOWN;

/// The release has no such field or bit.
pub const NONE: isize = isize::MAX;

/// How many bytes a field may have moved in a release that has no table.
const DRIFT: isize = 64;

/// What a number counts, which tells the values that it could have.
#[derive(Clone, Copy)]
enum Unit {
    /// A position in a word.
    Bit,
    /// Bytes, in steps of this many.
    Bytes(usize),
}

const BIT: Unit = Unit::Bit;
const WORD: Unit = Unit::Bytes(8);
const INT: Unit = Unit::Bytes(4);
const BYTE: Unit = Unit::Bytes(1);

macro_rules! table {
    ($($(#[$about:meta])* $field:ident $unit:ident $numbers:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field {
            $($(#[$about])* $field,)*
        }

        const ROWS: &[(Field, Unit, [isize; KNOWN.len()])] = &[$((Field::$field, $unit, $numbers),)*];
    };
}

// The columns are LLVM 19, 20, 21, 22 and 23.
table! {
    // A value. The bits are those of its first word.
    ValueType            WORD [   8,    8,    8,    8,    8];
    OperandCount         BIT  [  32,   32,   32,   32,   32];
    HasHandle            BIT  [   8,    8,    8,    8,    8];
    HasLazyArguments     BIT  [  16,   16,   16,   16,   16];
    IsUsedByMetadata     BIT  [  59,   59,   59,   59,   60];
    HasName              BIT  [  60,   60,   60,   60,   61];
    HasAttachments       BIT  [  61,   61,   61,   61, NONE];
    HasHungOffUses       BIT  [  62,   62,   62,   62,   62];
    HasBundles           BIT  [  63,   63,   63,   63,   63];
    /// It is not zero in an instruction, function, variable or ifunc that has attachments.
    AttachmentIndex      INT  [NONE, NONE, NONE, NONE,   56];
    /// What a `metadata` operand holds.
    WrappedMetadata      WORD [  24,   24,   24,   24,   24];

    // A use, which starts with its value.
    UseSize              WORD [  32,   32,   32,   32,   32];
    UseOwner             WORD [  24,   24,   24,   24,   24];

    // An instruction.
    /// The two links of its list, the backward one first. A block has them in the same place.
    Links                WORD [  24,   24,   24,   24,   24];
    InstructionParent    WORD [  40,   40,   40,   40,   40];
    Location             WORD [  48,   48,   48,   48,   48];
    DebugMarker          WORD [  64,   64,   64,   64,   64];
    AllocatedType        WORD [  72,   72,   72,   72,   72];
    SourceType           WORD [  72,   72,   72,   72,   72];
    SyncScope            BYTE [  72,   72,   72,   72,   72];
    CallAttributes       WORD [  72,   72,   72,   72,   72];
    CallType             WORD [  80,   80,   80,   80,   80];
    IndirectTargets      INT  [  88,   88,   88,   88,   88];
    /// The vector that holds a shuffle's mask, or the indexes into an aggregate.
    Integers             WORD [  72,   72,   72,   72,   72];
    /// How many uses a phi has room for. Its blocks lie after them.
    PhiRoom              INT  [  72,   72,   72,   72,   76];
    /// The same for a switch, where its case values are not operands.
    SwitchRoom           INT  [NONE, NONE, NONE,   72,   72];
    /// Where these two are absent, the flags are in the first word.
    FastMath             INT  [NONE, NONE, NONE, NONE,   72];
    CallFastMath         INT  [NONE, NONE, NONE, NONE,   88];

    // A global.
    GlobalValueType      WORD [  24,   24,   24,   24,   24];
    GlobalFlags          INT  [  32,   32,   32,   32,   32];
    GlobalParent         WORD [  40,   40,   40,   40,   40];
    GlobalComdat         WORD [  48,   48,   48,   48,   48];
    FunctionAttributes   WORD [ 112,  120,  120,  120,  128];
    /// The alignment's logarithm, then a byte that says whether there is one.
    PreferredAlignment   BYTE [NONE, NONE, NONE, NONE,  116];
    VariableAttributes   WORD [  72,   72,   72,   72,   80];
    /// Its two lowest bits are `constant` and `externally_initialized`.
    VariableFlags        WORD [  80,   80,   80,   80,   88];

    // Metadata.
    /// The bits of the first word that tell unique, distinct and temporary nodes apart.
    Storage              BIT  [   8,    8,    8,    8,    8];
    /// Where a wrapper keeps its value, and a `!DIArgList` its vector.
    MetadataPayload      WORD [ 128,  128,  128,  128,  136];
    /// The first byte of a `!DIArgList`.
    ArgumentListKind     BYTE [   4,    4,    4,    4,    4];
    /// A word before a node, with its operands before that. The next three are its bits.
    NodeHeader           WORD [ -16,  -16,  -16,  -16,  -16];
    NodeIsLarge          BIT  [   1,    1,    1,    1,    1];
    NodeRoom             BIT  [   2,    2,    2,    2,    2];
    NodeOperandCount     BIT  [   6,    6,    6,    6,    6];
    /// The vector of a large node's operands.
    NodeVector           WORD [ -32,  -32,  -32,  -32,  -32];
    NodeUnresolved       INT  [  -8,   -8,   -8,   -8,   -8];
    /// A location's key-instruction group and rank.
    LocationAtom         WORD [NONE, NONE,   16,   16,   16];

    // A debug record, which starts with its two links.
    /// Where a marker keeps the links of its list of records.
    MarkerRecords        WORD [   8,    8,    8,    8,    8];
    RecordLocation       WORD [  24,   24,   24,   24,   24];
    RecordIsLabel        WORD [  32,   32,   32,   32,   32];
    RecordLabel          WORD [  40,   40,   40,   40,   40];
    RecordValue          WORD [  40,   40,   40,   40,   40];
    RecordAddress        WORD [  48,   48,   48,   48,   48];
    RecordAssignment     WORD [  56,   56,   56,   56,   56];
    RecordType           WORD [  64,   64,   64,   64,   64];
    RecordVariable       WORD [  72,   72,   72,   72,   72];
    RecordExpression     WORD [  80,   80,   80,   80,   80];
    RecordAddressExpression WORD [88,   88,   88,   88,   88];

    // Other objects.
    RemarkFunction       WORD [  16,   16,   16,   16,   16];
    RemarkName           WORD [  48,   48,   48,   48,   48];
    RemarkBlock          WORD [ 424,  424,  424,  424,  424];
    /// The start and the end of a loop's vector of blocks.
    LoopBlocks           WORD [  32,   32,   32,   32,   32];
    /// The start and the end of the vector that a `TypeFinder` fills.
    FoundTypes           WORD [  96,   96,   96,   96,   96];
    /// The two words through which a module reaches its own assembly.
    ModuleAssembly       WORD [  88,   88,   88,   88,   88];
}

impl Field {
    pub const COUNT: usize = ROWS.len();

    pub fn all() -> impl Iterator<Item = Field> {
        ROWS.iter().map(|&(field, ..)| field)
    }

    /// Every number that a release might have for it.
    pub fn candidates(self) -> impl Iterator<Item = isize> {
        let (_, unit, known) = ROWS[self as usize];
        let known = known.into_iter().filter(|&number| number != NONE);
        let (least, most) = (known.clone().min().unwrap_or(0), known.max().unwrap_or(0));
        // Further off lie other objects, which may hold anything.
        let numbers = match unit {
            Unit::Bit => (0..64).step_by(1),
            Unit::Bytes(step) if least < 0 => (-DRIFT..0).step_by(step),
            Unit::Bytes(step) => (0..most + DRIFT).step_by(step),
        };
        [NONE].into_iter().chain(numbers)
    }
}

/// One column of the table.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout([isize; Field::COUNT]);

impl Layout {
    pub fn of(major: u32) -> Option<Layout> {
        KNOWN.iter().position(|release| release.major == major).map(Layout::column)
    }

    pub fn oldest() -> Layout {
        Layout::column(0)
    }

    fn column(index: usize) -> Layout {
        Layout(std::array::from_fn(|row| ROWS[row].2[index]))
    }
}

impl Index<Field> for Layout {
    type Output = isize;

    fn index(&self, field: Field) -> &isize {
        &self.0[field as usize]
    }
}

impl IndexMut<Field> for Layout {
    fn index_mut(&mut self, field: Field) -> &mut isize {
        &mut self.0[field as usize]
    }
}
