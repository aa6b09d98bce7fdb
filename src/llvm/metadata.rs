//! Metadata and debug records, read in place: before LLVM 22 the C API cannot read a record, and
//! it reads a node only by making a value of each operand.

use std::cell::Cell;
use std::num::NonZeroUsize;

use smallvec::SmallVec;

use super::api::{SmallVector, api, field};
use super::layout::{self, Field, place, read};
use super::{Value, log};

/// The kind of a `!dbg` attachment, which is the same in every context.
pub const DEBUG_ATTACHMENT: u32 = 0;

/// A pointer to an `llvm::Metadata`. A node that is not temporary lives as long as its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Metadata(NonZeroUsize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetadataKind {
    String,
    /// A constant or a local value.
    Value,
    /// A `!DIArgList`.
    Arguments,
    Expression,
    Location,
    /// Any other node.
    Node,
}

thread_local! {
    /// By the first byte, whose numbering differs between versions.
    static KINDS: [Cell<Option<MetadataKind>>; 256] = const { [const { Cell::new(None) }; 256] };
}

const DISTINCT: usize = 1;
const TEMPORARY: usize = 2;

/// The bits of `word` from the position that `field` gives.
#[inline]
fn shifted(word: usize, field: Field) -> usize {
    word >> layout::number(field)
}

/// Lets a table of nodes be searched by an address that may be none of theirs.
impl std::borrow::Borrow<NonZeroUsize> for Metadata {
    fn borrow(&self) -> &NonZeroUsize {
        &self.0
    }
}

impl Metadata {
    pub fn address(self) -> usize {
        self.0.get()
    }

    #[inline]
    pub fn kind(self) -> MetadataKind {
        KINDS.with(|kinds| {
            let known = &kinds[self.header() as u8 as usize];
            known.get().unwrap_or_else(|| {
                known.set(Some(self.ask_kind()));
                self.kind()
            })
        })
    }

    #[cold]
    fn ask_kind(self) -> MetadataKind {
        // SAFETY: takes any metadata. The numbers are those of `LLVMMetadataKind`.
        match unsafe { (api().metadata_kind)(self) } {
            0 | 3 => MetadataKind::String,
            1 | 2 => MetadataKind::Value,
            5 => MetadataKind::Location,
            6 => MetadataKind::Expression,
            _ if isize::from(self.header() as u8) == layout::number(Field::ArgumentListKind) => {
                MetadataKind::Arguments
            }
            _ => MetadataKind::Node,
        }
    }

    /// The class, the storage and the small fields, such as a location's line and column.
    pub fn header(self) -> usize {
        // SAFETY: all metadata starts with this word.
        unsafe { field(self.address(), 0) }
    }

    /// A location's key-instruction group and rank, where the release has them.
    pub fn location_atom(self) -> usize {
        // SAFETY: it is only called on locations.
        let atom = || unsafe { read(self.address(), Field::LocationAtom) };
        if layout::has(Field::LocationAtom) { atom() } else { 0 }
    }

    fn storage(self) -> usize {
        shifted(self.header(), Field::Storage) & 0x7f
    }

    pub fn is_distinct(self) -> bool {
        self.storage() == DISTINCT
    }

    /// A node that is temporary, or waits for one, may yet be freed.
    pub fn is_settled(self) -> bool {
        // SAFETY: only called on nodes, whose header counts the unresolved operands.
        self.storage() != TEMPORARY
            && unsafe { read::<u32>(self.address(), Field::NodeUnresolved) == 0 }
    }

    /// A node's operands or a list's arguments, in stored order.
    pub fn operands(self) -> SmallVec<[Option<Metadata>; 24]> {
        let vector = |address: usize| {
            // SAFETY: only given the address of a vector of metadata.
            let vector = unsafe { &*(address as *const SmallVector<Option<Metadata>>) };
            (vector.data as usize, vector.size as usize)
        };
        let (first, count) = match self.kind() {
            MetadataKind::String | MetadataKind::Value => return SmallVec::new(),
            MetadataKind::Arguments => vector(place(self.address(), Field::MetadataPayload)),
            _ => {
                // SAFETY: every node has this header before it.
                let bits: usize = unsafe { read(self.address(), Field::NodeHeader) };
                if shifted(bits, Field::NodeIsLarge) & 1 != 0 {
                    vector(place(self.address(), Field::NodeVector))
                } else {
                    let room = (shifted(bits, Field::NodeRoom) & 15) * 8;
                    let count = shifted(bits, Field::NodeOperandCount) & 15;
                    (place(self.address(), Field::NodeHeader) - room, count)
                }
            }
        };
        // SAFETY: the operands are plain pointers, and are copied at once.
        SmallVec::from_slice(unsafe { std::slice::from_raw_parts(first as *const _, count) })
    }

    pub fn value(self) -> Option<Value> {
        if self.kind() != MetadataKind::Value {
            return None;
        }
        // SAFETY: a wrapper of this kind has the field.
        unsafe { read(self.address(), Field::MetadataPayload) }
    }

    /// LLVM's print, which outside a module writes other nodes as `<0x…>`, and locations in full.
    pub fn print(self) -> String {
        // SAFETY: the metadata is live, and a null module is allowed.
        log::capture(|stream| unsafe {
            (api().print_metadata)(self, stream, std::ptr::null_mut(), false)
        })
    }
}

/// A pointer to an `llvm::DbgRecord`. Nothing reports its deletion, so it is good only until LLVM
/// runs again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct DebugRecord(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RecordKind {
    Declare,
    Value,
    Assign,
    DeclareValue,
    Label,
}

impl DebugRecord {
    /// # Safety
    /// `marker` must be null or a live `DbgMarker`.
    pub(super) unsafe fn of_marker(marker: usize) -> impl Iterator<Item = DebugRecord> {
        let sentinel = place(marker, Field::MarkerRecords);
        let next = move |node: usize| {
            // SAFETY: the marker holds the sentinel of a circular list, whose nodes are the records.
            Some(unsafe { field(node, 8) }).filter(|&next| next != sentinel).map(DebugRecord)
        };
        std::iter::successors((marker != 0).then(|| next(sentinel)).flatten(), move |record| {
            next(record.0)
        })
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn kind(self) -> RecordKind {
        // SAFETY: every record has a kind, and a variable record has a location type.
        unsafe {
            match (read::<u8>(self.0, Field::RecordIsLabel) == 0)
                .then(|| read::<u8>(self.0, Field::RecordType))
            {
                None => RecordKind::Label,
                Some(0) => RecordKind::Declare,
                Some(1) => RecordKind::Value,
                Some(2) => RecordKind::Assign,
                Some(_) => RecordKind::DeclareValue,
            }
        }
    }

    /// In printed order.
    pub fn operands(self) -> impl Iterator<Item = Option<Metadata>> {
        use Field::*;
        let fields: &[Field] = match self.kind() {
            RecordKind::Label => &[RecordLabel, RecordLocation],
            RecordKind::Assign => &[
                RecordValue,
                RecordVariable,
                RecordExpression,
                RecordAssignment,
                RecordAddress,
                RecordAddressExpression,
                RecordLocation,
            ],
            _ => &[RecordValue, RecordVariable, RecordExpression, RecordLocation],
        };
        // SAFETY: these are the metadata fields of that kind of record.
        fields.iter().map(move |&field| unsafe { read(self.0, field) })
    }

    /// The variable or label that it describes.
    pub fn subject(self) -> Option<Metadata> {
        self.operands().nth(usize::from(self.kind() != RecordKind::Label))?
    }
}
