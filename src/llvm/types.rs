//! LLVM's types, as far as recording needs them. `edit` adds their shapes and sizes.

use std::ffi::CStr;
use std::num::NonZeroUsize;

use super::Context;
use super::api::api;

/// Types live as long as their context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(NonZeroUsize);

impl Type {
    pub fn address(self) -> usize {
        self.0.get()
    }

    /// An `LLVMTypeKind`.
    pub(super) fn kind(self) -> i32 {
        // SAFETY: takes any type.
        unsafe { (api().type_kind)(self) }
    }

    pub fn is_void(self) -> bool {
        self.kind() == 0
    }

    pub fn is_label(self) -> bool {
        self.kind() == 7
    }

    pub(super) fn is_metadata(self) -> bool {
        self.kind() == 14
    }

    pub fn is_function(self) -> bool {
        self.kind() == 9
    }

    /// A struct, array or target type, whose print may name a struct.
    pub fn can_hold_structs(self) -> bool {
        matches!(self.kind(), 10 | 11 | 20)
    }

    pub fn is_variadic(self) -> bool {
        // SAFETY: the type is a function type.
        self.is_function() && unsafe { (api().is_variadic)(self) != 0 }
    }
}

impl Context {
    pub fn type_named(self, name: &CStr) -> Option<Type> {
        // SAFETY: the context is live, and the name is a C string.
        unsafe { (api().type_named)(self.0, name.as_ptr()) }
    }
}
