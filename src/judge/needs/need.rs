//! What is said of a rewrite's reasons, as plain data.

use serde::Serialize;

use crate::judge::step::Method;
use crate::query::lineage::Origin;
use crate::trace::Id;

#[derive(Clone, Debug)]
pub struct Reasons {
    pub needs: Vec<Need>,
    pub standing: Standing,
    /// How many comparisons the step decides, and how many of those have their reason.
    pub decided: usize,
    pub explained: usize,
}

/// Whether the needs are enough. The surest comes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Proved,
    Tested,
    /// With what stood in the way.
    Open(String),
}

#[derive(Clone, Debug)]
pub struct Need {
    pub kind: Kind,
    /// In the IR's own words, such as `nsw`.
    pub fact: String,
    /// The instruction, argument, global or function that carries it, and its text.
    pub on: Id,
    pub line: String,
    /// What it tells, in lower case, with code in backticks and no full stop.
    pub says: String,
    /// What goes wrong without it.
    pub counterexample: String,
    /// The interpreter has run the counterexample.
    pub is_confirmed: bool,
    /// As in `f.c:3:14`.
    pub location: Option<String>,
    pub since: Origin,
    /// What had it first, of `on` and its ancestors.
    pub first_on: Id,
    /// The rule of the source language that it stands for.
    pub in_source: Option<String>,
}

/// In the order in which needs are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Uninitialized,
    Progress,
    Unreachable,
    Branch,
    Assumption,
    Callers,
    Alias,
    Access,
    Induction,
    Flag,
    Attribute,
    Metadata,
    Definition,
    Constant,
}

impl Standing {
    pub fn is_enough(&self) -> bool {
        !matches!(self, Standing::Open(_))
    }
}

impl From<Method> for Standing {
    fn from(method: Method) -> Standing {
        if method == Method::Tests { Standing::Tested } else { Standing::Proved }
    }
}
