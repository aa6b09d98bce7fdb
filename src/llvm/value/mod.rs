//! LLVM's values. The C API is too slow to compare every instruction after every pass, and lacks
//! getters, so the hot fields are read in place. `layout` proves their places at start-up.

mod attributes;
mod describe;
mod digest;
mod lists;
mod wide;

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::api::{api, counted_bytes, field, take_message, with_vector};
use super::layout::{self, Field, bit, read};
use super::{DEBUG_ATTACHMENT, GlobalList, Metadata, Type};
pub(super) use attributes::attribute_kind;
pub use digest::fold;

/// A pointer to an `llvm::Value`, good until LLVM deletes the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(super) NonZeroUsize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Argument,
    Block,
    Instruction,
    Global(GlobalList),
    BlockAddress,
    /// A constant that has operands, and so can change or go.
    Composite,
    /// A number, `null`, `poison`, a string and the like.
    Data,
    InlineAssembly,
    Metadata,
    /// A node of MemorySSA.
    Analysis,
}

/// Which fields an instruction has beyond the common ones.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extra {
    None,
    Alloca,
    SourceType,
    SyncScope,
    FastMath,
    Call,
    Invoke,
    CallBranch,
    Integers,
    Phi,
    Switch,
}

/// What the blocks that an instruction names are to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Straight,
    Phi,
    Terminator,
}

/// Wider counts would need more than 4 GiB of uses.
pub(super) const OPERAND_COUNT_MASK: usize = (1 << 27) - 1;

/// By the value's first byte, whose numbering differs between versions.
static CLASSES: [OnceLock<(Class, Extra, Flow)>; 256] = [const { OnceLock::new() }; 256];

#[inline]
pub(super) fn operand_count(header: u64) -> usize {
    (header >> layout::number(Field::OperandCount)) as usize & OPERAND_COUNT_MASK
}

#[inline]
pub(super) fn use_size() -> usize {
    layout::number(Field::UseSize) as usize
}

impl Value {
    pub fn address(self) -> usize {
        self.0.get()
    }

    #[inline]
    pub fn class(self) -> Class {
        self.classify().0
    }

    #[inline]
    pub fn flow(self) -> Flow {
        self.classify().2
    }

    #[inline]
    fn classify(self) -> (Class, Extra, Flow) {
        *CLASSES[self.header() as u8 as usize].get_or_init(|| self.ask_class())
    }

    /// The numbers of `LLVMValueKind` differ between releases, so each class is asked for by name.
    #[cold]
    fn ask_class(self) -> (Class, Extra, Flow) {
        let api = api();
        let classes = [
            (api.as_argument, Class::Argument),
            (api.as_block, Class::Block),
            (api.as_instruction, Class::Instruction),
            (api.as_function, Class::Global(GlobalList::Functions)),
            (api.as_alias, Class::Global(GlobalList::Aliases)),
            (api.as_ifunc, Class::Global(GlobalList::IFuncs)),
            (api.as_variable, Class::Global(GlobalList::Variables)),
            (api.as_block_address, Class::BlockAddress),
            (api.as_inline_assembly, Class::InlineAssembly),
        ];
        // SAFETY: each takes any live value, but for the count, which is asked of a constant.
        let (class, opcode, is_terminator) = unsafe {
            let class = match classes.into_iter().find(|(cast, _)| cast(self).is_some()) {
                Some((_, class)) => class,
                None if (api.type_of)(self).is_metadata() => Class::Metadata,
                None if (api.as_constant)(self).is_none() => Class::Analysis,
                None if (api.operand_count)(self) == 0 => Class::Data,
                None => Class::Composite,
            };
            (class, (api.opcode)(self), (api.as_terminator)(self).is_some())
        };
        // The numbers are those of `LLVMOpcode`, and the start-up check has a specimen of each.
        let extra = match opcode {
            26 => Extra::Alloca,
            29 => Extra::SourceType,
            27 | 28 | 55..=57 => Extra::SyncScope,
            9 | 11 | 13 | 16 | 19 | 35..=38 | 43 | 46 | 66 => Extra::FastMath,
            45 => Extra::Call,
            5 => Extra::Invoke,
            67 => Extra::CallBranch,
            52..=54 => Extra::Integers,
            44 => Extra::Phi,
            3 => Extra::Switch,
            _ => Extra::None,
        };
        let flow = if is_terminator { Flow::Terminator } else { Flow::Straight };
        (class, extra, if extra == Extra::Phi { Flow::Phi } else { flow })
    }

    #[inline]
    fn header(self) -> u64 {
        // SAFETY: every value starts with this word.
        unsafe { field(self.address(), 0) }
    }

    #[inline]
    pub fn ty(self) -> Type {
        // SAFETY: every value has a type here.
        unsafe { read(self.address(), Field::ValueType) }
    }

    #[inline]
    pub fn has_name(self) -> bool {
        self.header() & bit(Field::HasName) != 0
    }

    /// Empty for an unnamed value.
    pub fn name(self) -> SmallVec<[u8; 64]> {
        if !self.has_name() {
            return SmallVec::new();
        }
        // SAFETY: LLVM returns the name's bytes and their number, and they are copied at once.
        unsafe { counted_bytes(|length| (api().value_name)(self, length)) }.into()
    }

    /// Metadata is numbered as if the module had no other function, which spares a walk of them all.
    pub fn print_function(self) -> String {
        assert_eq!(self.class(), Class::Global(GlobalList::Functions));
        // SAFETY: the value is a function, and needs no annotation writer.
        super::log::capture(|stream| unsafe {
            (api().print_function)(self, stream, std::ptr::null_mut(), false, false)
        })
    }

    /// LLVM's print of a constant with its type. Slow for anything else.
    pub fn print(self) -> String {
        // SAFETY: the value is live, and the string is ours.
        unsafe { take_message((api().print_value)(self)) }
    }

    #[inline]
    fn first_use(self) -> usize {
        let header = self.header();
        if header & bit(Field::HasHungOffUses) == 0 {
            return self.address() - operand_count(header) * use_size();
        }
        // SAFETY: such a user keeps the address of its uses just before itself.
        unsafe { field(self.address(), -8) }
    }

    /// An operand is `None` while an instruction is being built or taken apart.
    #[inline]
    pub fn operands(self) -> impl ExactSizeIterator<Item = Option<Value>> + DoubleEndedIterator {
        let first = self.first_use();
        // SAFETY: each use starts with its value; a value that is no user has a count of 0.
        (0..operand_count(self.header()))
            .map(move |index| unsafe { field(first + index * use_size(), 0) })
    }

    /// Where a phi's blocks lie, or a switch's case values where those are not operands.
    pub(super) fn after_uses(self) -> usize {
        let room = if self.classify().1 == Extra::Phi { Field::PhiRoom } else { Field::SwitchRoom };
        // SAFETY: it is only called on those two.
        self.first_use() + unsafe { read::<u32>(self.address(), room) } as usize * use_size()
    }

    /// Empty for anything but a phi.
    #[inline]
    pub fn incoming_blocks(self) -> impl Iterator<Item = Option<Value>> {
        let is_phi = self.classify().1 == Extra::Phi;
        let (first, count) =
            if is_phi { (self.after_uses(), operand_count(self.header())) } else { (0, 0) };
        // SAFETY: a phi has one block for each operand.
        (0..count).map(move |index| unsafe { field(first + index * 8, 0) })
    }

    /// Where the allocation that holds this instruction or block starts.
    pub(super) fn allocation(self) -> usize {
        match self.header() {
            // LLVM leaves a block's bits for uses as the allocator gave them.
            _ if self.class() == Class::Block => self.address(),
            header if header & bit(Field::HasHungOffUses) != 0 => self.address() - 8,
            header if header & bit(Field::HasBundles) != 0 => self.descriptor().0,
            _ => self.first_use(),
        }
    }

    /// The bytes that hold an instruction's uses, and those that say where it lies.
    pub(super) fn uses_and_place(self) -> [std::ops::Range<usize>; 2] {
        let (uses, at) = (self.first_use(), |field| layout::place(self.address(), field));
        [
            uses..uses + self.operands().len() * use_size(),
            at(Field::Links)..at(Field::InstructionParent) + 8,
        ]
    }

    /// The place and size of a call's table of operand bundles.
    fn descriptor(self) -> (usize, usize) {
        // SAFETY: a user with a descriptor keeps its size just before the uses.
        let size: usize = unsafe { field(self.first_use(), -8) };
        (self.first_use() - 8 - size, size)
    }

    /// The constant size of an alloca, which LLVM prints or leaves out according to its value.
    pub fn constant_array_size(self) -> Option<Value> {
        let size = (self.classify().1 == Extra::Alloca).then(|| self.operands().next())???;
        (size.class() == Class::Data).then_some(size)
    }

    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self.classify().1, Extra::Call | Extra::Invoke | Extra::CallBranch)
    }

    pub fn is_comparison(self) -> bool {
        // SAFETY: takes any value. The numbers are `LLVMICmp` and `LLVMFCmp`.
        matches!(unsafe { (api().opcode)(self) }, 42 | 43)
    }

    /// The address of a call's attributes, which equal lists share.
    pub fn attribute_list(self) -> Option<usize> {
        // SAFETY: every call has the field.
        self.is_call().then(|| unsafe { read(self.address(), Field::CallAttributes) })
    }

    /// The type of what a global holds.
    pub fn value_type(self) -> Type {
        assert!(matches!(self.class(), Class::Global(_)));
        // SAFETY: every global has one.
        unsafe { read(self.address(), Field::GlobalValueType) }
    }

    pub(super) fn module_address(self) -> usize {
        // SAFETY: only called on globals, which keep their module here.
        unsafe { read(self.address(), Field::GlobalParent) }
    }

    /// An instruction's `!dbg`.
    #[inline]
    pub(super) fn location(self) -> Option<Metadata> {
        let is_instruction = self.class() == Class::Instruction;
        // SAFETY: an instruction keeps its location in place.
        is_instruction.then(|| unsafe { read(self.address(), Field::Location) })?
    }

    /// Whether it has any besides its location.
    #[inline]
    pub fn has_attachments(self) -> bool {
        if !layout::has(Field::AttachmentIndex) {
            return self.header() & bit(Field::HasAttachments) != 0;
        }
        let has_index = match self.class() {
            Class::Global(list) => list != GlobalList::Aliases,
            class => class == Class::Instruction,
        };
        // SAFETY: these classes have the field.
        has_index && unsafe { read::<u32>(self.address(), Field::AttachmentIndex) != 0 }
    }

    /// Kinds and nodes in printed order, an instruction's `!dbg` first.
    pub fn for_each_attachment(self, mut each: impl FnMut(u32, Metadata)) {
        self.location().into_iter().for_each(|location| each(DEBUG_ATTACHMENT, location));
        if self.has_attachments() {
            // SAFETY: LLVM fills in the vector with kinds and nodes.
            unsafe {
                let fill = |vector| (api().attachments)(self, vector);
                with_vector(fill, |all| all.iter().for_each(|&(kind, node)| each(kind, node)));
            }
        }
    }

    /// What a `metadata` operand holds.
    pub fn wrapped_metadata(self) -> Option<Metadata> {
        let is_wrapper = self.class() == Class::Metadata;
        // SAFETY: that is the one field of such a value.
        is_wrapper.then(|| unsafe { read(self.address(), Field::WrappedMetadata) })?
    }

    /// The function and the block of a `blockaddress`.
    pub fn addressed_block(self) -> [Option<Value>; 2] {
        assert_eq!(self.class(), Class::BlockAddress);
        // SAFETY: the value is a block address.
        unsafe { [(api().address_function)(self), (api().address_block)(self)] }
    }
}
