//! Attributes of functions, parameters and calls.

use std::ops::Deref;

use super::{Text, Type};

/// A keyword with perhaps an argument: `nonnull`, `align 4`, `byval(%T)`, `"key"="value"`, `#0`.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub text: Text,
    pub name: Text,
    /// Without its parentheses or quotes.
    pub argument: Option<Text>,
    /// The argument of `byval`, `elementtype` and their kin.
    pub ty: Option<Type>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes(pub(super) Vec<Attribute>);

impl Attribute {
    /// The number of `#0`.
    pub fn group(&self) -> Option<u32> {
        self.text.strip_prefix('#')?.parse().ok()
    }
}

impl Attributes {
    pub fn find(&self, name: &str) -> Option<&Attribute> {
        self.iter().find(|attribute| attribute.name == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The argument of `align 4` or `dereferenceable(8)`.
    pub fn number(&self, name: &str) -> Option<u64> {
        self.find(name)?.argument.as_ref()?.trim().parse().ok()
    }

    /// The argument of `elementtype(T)` or `byval(T)`.
    pub fn ty(&self, name: &str) -> Option<&Type> {
        self.find(name)?.ty.as_ref()
    }

    /// Removes the first attribute whose name is `wanted`.
    pub(super) fn take(&mut self, wanted: impl Fn(&str) -> bool) -> Option<Attribute> {
        let index = self.iter().position(|attribute| wanted(&attribute.name))?;
        Some(self.0.remove(index))
    }
}

impl Deref for Attributes {
    type Target = [Attribute];

    fn deref(&self) -> &[Attribute] {
        &self.0
    }
}
