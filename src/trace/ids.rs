//! The trace's own integers. LLVM reuses addresses, so nothing outside the worker holds a pointer.

use serde::{Deserialize, Serialize};

macro_rules! index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(
            Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
        )]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

index! {
    /// Names one entity for a whole trace, even after a pass erases it.
    Id
}
index! {
    /// An interned string. The default is the empty string.
    TextId
}
index! {
    /// A position in a list, which one entity holds for a span of time.
    SlotId
}
index! {
    /// An interned call stack.
    StackId
}
index! {
    /// A point in time: the number of changes made so far. Change `i` leads from moment `i` to `i + 1`.
    Moment
}

impl Id {
    /// Holds the lines at the top of the module: source file name, data layout, triple, assembly.
    pub const MODULE: Id = Id(0);
    pub const VARIABLES: Id = Id(1);
    pub const ALIASES: Id = Id(2);
    pub const IFUNCS: Id = Id(3);
    pub const FUNCTIONS: Id = Id(4);
    pub const NAMED_METADATA: Id = Id(5);
    /// How many entities exist before the first record.
    pub const RESERVED: u32 = 6;
}
