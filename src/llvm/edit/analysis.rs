//! LLVM's own answers about memory, and its promotion of allocas to registers.

use std::cell::Cell;

use super::symbols::symbols;
use super::{Layout, Op, Shape};
use crate::llvm::api::Opaque;
use crate::llvm::{Class, Type, Value};

thread_local! {
    /// An `llvm::DominatorTree`: vectors and hash maps, which are empty when zeroed, with room to
    /// spare. Its destructor is not exported, so there is one, and each use frees the last one's nodes.
    static DOMINATORS: Opaque = Box::into_raw(Box::new([0usize; 64])).cast();
    /// The function that the tree was last calculated for.
    static DOMINATED: Cell<Option<Value>> = const { Cell::new(None) };
}

/// The utility behind `mem2reg`, for one function at a time. No pass manager takes part, so LLVM
/// logs nothing. Nothing in `edit` changes a block's edges, so one dominator tree serves a whole run.
pub struct Promoter(Value);

impl Promoter {
    /// Must not be kept while one of LLVM's passes runs.
    pub fn of(function: Value) -> Promoter {
        DOMINATED.set(None);
        Promoter(function)
    }

    /// Erases `allocas`, which must be promotable.
    pub fn promote(&self, allocas: &[Value]) {
        let function = self.0;
        assert!(allocas.iter().all(|it| it.is_promotable() && it.function() == Some(function)));
        // SAFETY: checked above. The tree is the function's, and the assumption cache is optional.
        DOMINATORS.with(|&tree| unsafe {
            if DOMINATED.replace(Some(function)) != Some(function) {
                (symbols().calculate_dominators)(tree, function);
            }
            (symbols().promote)(allocas.as_ptr(), allocas.len(), tree, std::ptr::null_mut());
        });
    }
}

impl Value {
    /// Whether this is an alloca that `mem2reg` takes as it is.
    pub fn is_promotable(self) -> bool {
        // SAFETY: the value is an alloca.
        matches!(self.op(), Op::Alloca { .. }) && unsafe { (symbols().is_promotable)(self) }
    }

    /// Whether a load through this pointer, just before the instruction `at`, cannot trap.
    pub fn is_safe_to_load(self, ty: Type, alignment: u64, at: Value) -> bool {
        assert!(matches!(self.ty().shape(), Shape::Pointer { .. }));
        assert_eq!(at.class(), Class::Instruction);
        let (layout, shift) = (Layout::of(at).data, alignment.ilog2() as u8);
        // SAFETY: checked above. An `Align` is its logarithm, and the analyses are optional.
        ty.has_fixed_size()
            && unsafe { (symbols().is_safe_to_load)(self, ty, shift, layout, at, 0, 0, 0) }
    }

    /// The alignment that this pointer is known to have.
    pub fn pointer_alignment(self, layout: Layout) -> u64 {
        assert!(matches!(self.ty().shape(), Shape::Pointer { .. }));
        // SAFETY: checked above. An `Align` is its logarithm.
        1 << unsafe { (symbols().pointer_alignment)(self, layout.data) }
    }

    /// Of two instructions in one block.
    pub fn comes_before(self, other: Value) -> bool {
        assert!([self, other].iter().all(|it| it.class() == Class::Instruction));
        assert!(self.parent().is_some() && self.parent() == other.parent());
        // SAFETY: checked above.
        unsafe { (symbols().comes_before)(self, other) }
    }

    pub fn may_write_memory(self) -> bool {
        // SAFETY: the value is an instruction.
        self.class() == Class::Instruction && unsafe { (symbols().may_write)(self) }
    }

    /// Whether this instruction can neither throw nor fail to return.
    pub fn always_continues(self) -> bool {
        // SAFETY: the value is an instruction.
        self.class() == Class::Instruction && unsafe { (symbols().always_continues)(self) }
    }
}
