//! Global variables, aliases and ifuncs.

use super::{Attachment, Attributes, Metadata, Text, Type, Value, metadata};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Global {
    pub text: Text,
    pub name: Text,
    /// `global`, `constant`, `alias` or `ifunc`.
    pub kind: Text,
    pub linkage: Option<Text>,
    /// The type of what it holds.
    pub ty: Type,
    /// For an alias or ifunc, its target.
    pub initializer: Option<Value>,
    /// All other keywords: `align 4`, `addrspace(1)`, `section "x"`, attributes and groups.
    pub attributes: Attributes,
    pub attachments: Vec<Attachment>,
}

impl Global {
    pub fn attachment(&self, kind: &str) -> Option<&Metadata> {
        metadata::attached(&self.attachments, kind)
    }
}
