//! The trace's own integers. LLVM reuses addresses, so nothing outside the worker holds a pointer.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Ids, Numbered};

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

        impl Numbered for $name {
            fn at(index: usize) -> Self {
                $name(index as u32)
            }

            fn position(self) -> usize {
                self.index()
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
    /// One version of the operands of a wide instruction.
    ListId
}
index! {
    /// A point in time: the number of changes made so far. Change `i` leads from moment `i` to `i + 1`.
    Moment
}

index! {
    /// One atomic edit.
    ChangeId
}
index! {
    /// One rewrite, from 0. People count [`Step`]s.
    RewriteId
}
index! {
    /// One pass run.
    RunId
}

/// The number that people see and type: 0 is the input, and 1 the first rewrite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Step(pub usize);

impl Step {
    pub const INPUT: Step = Step(0);
    pub const FIRST: Step = Step(1);

    pub fn rewrite(self) -> Option<RewriteId> {
        self.0.checked_sub(1).map(RewriteId::at)
    }

    /// The rewrite that follows it.
    pub fn next_rewrite(self) -> RewriteId {
        RewriteId::at(self.0)
    }
}

impl Numbered for Step {
    fn at(index: usize) -> Step {
        Step(index)
    }

    fn position(self) -> usize {
        self.0
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl FromStr for Step {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Step, Self::Err> {
        text.parse().map(Step)
    }
}

impl RewriteId {
    pub fn step(self) -> Step {
        Step(self.index() + 1)
    }

    pub fn step_before(self) -> Step {
        Step(self.index())
    }
}

impl ChangeId {
    pub fn before(self) -> Moment {
        Moment(self.0)
    }

    pub fn after(self) -> Moment {
        Moment(self.0 + 1)
    }
}

impl Moment {
    /// The change that leads on from it.
    pub fn next_change(self) -> ChangeId {
        ChangeId(self.0)
    }

    pub fn changes_until(self, later: Moment) -> Ids<ChangeId> {
        Ids::new(self.next_change(), later.next_change())
    }
}

impl Id {
    /// Holds the lines at the top of the module: source file name, data layout, triple, assembly.
    pub const MODULE: Id = Id(0);
    pub const VARIABLES: Id = Id(1);
    pub const ALIASES: Id = Id(2);
    pub const IFUNCS: Id = Id(3);
    pub const FUNCTIONS: Id = Id(4);
    pub const NAMED_METADATA: Id = Id(5);
    /// The module is also the list of these, which stand beside its functions.
    pub const MACHINE_FUNCTIONS: Id = Id::MODULE;
    /// How many entities exist before the first record.
    pub const RESERVED: u32 = 6;
}
