//! The causes of a refusal that irstep tells apart.

use super::stack::Frame;
use crate::query::guards::Guard;
use crate::trace::{Id, Step};

/// Each is inferred from the trace: the kernel does not say which check it missed.
pub enum Cause {
    /// One step took these checks or masks from the access. There is at least one.
    Lost(Vec<Guard>),
    /// The step made one access out of several, so that its address is now chosen at run time.
    Joined {
        step: Step,
        accesses: Vec<Id>,
    },
    /// The step made one condition of two tests for null, and the back end works that out with `or`.
    Combined {
        check: Id,
        step: Step,
    },
    /// The IR has the check first, and a machine pass put the instruction before it.
    Hoisted {
        check: Id,
        step: Step,
    },
    /// The source has no check.
    Unchecked,
    /// It has one, after the access.
    Late(Id),
    /// Its check bounds a signed value from above only.
    Signed(Id),
    /// Its check lets too much through.
    Loose(Id),
    /// Its check compares with a variable, which may itself be too large.
    Relative(Id),
    /// Only a remainder bounds it, and the kernel knows no range for one.
    Remainder(Id),
    /// A size may be 0. If there is a check for that, the kernel learns nothing from it.
    Empty(Option<Id>),
    /// It checks one read of a variable, and uses another.
    Reread(Id),
    /// A helper that may move the packet came after its check.
    Stale {
        check: Id,
        helper: String,
    },
    /// The check is of 32 bits, and the back end made it on a copy of the register.
    Narrow(Id),
    /// The check is still there, and the kernel does not connect it with the access.
    Unseen(Id),
    /// `is_declared` if the variables alone are too large, without what the back end spills.
    Stack {
        frames: Vec<Frame>,
        is_declared: bool,
    },
    Unknown,
}

impl Cause {
    pub fn step(&self) -> Option<Step> {
        match self {
            Cause::Lost(guards) => Some(guards[0].step),
            Cause::Joined { step, .. }
            | Cause::Hoisted { step, .. }
            | Cause::Combined { step, .. } => Some(*step),
            _ => None,
        }
    }

    /// `llvm`, `source`, or nobody that is known.
    pub fn blame(&self) -> Option<&'static str> {
        use Cause::*;
        match self {
            Lost(_) | Joined { .. } | Combined { .. } | Hoisted { .. } | Narrow(_) => Some("llvm"),
            Unchecked | Late(_) | Signed(_) | Loose(_) | Reread(_) | Stale { .. } => Some("source"),
            Relative(_) | Remainder(_) | Empty(None) => Some("source"),
            Stack { is_declared, .. } => is_declared.then_some("source"),
            Empty(Some(_)) | Unseen(_) | Unknown => None,
        }
    }
}
