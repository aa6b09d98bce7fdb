//! Functions, variables, aliases and ifuncs as symbols.

mod aliases;
mod forms;
mod linkage;
mod lists;

use std::ops::Range;

use super::Rule;
use super::places::word_in;
use crate::ir::{Attributes, Entry, Text};
use crate::verifier::case::{Case, Subject};

pub const RULES: &[Rule] = &[
    linkage::LINKAGE,
    linkage::COMMON,
    linkage::COMDAT,
    linkage::DLL_STORAGE,
    linkage::CONVENTION,
    aliases::ALIAS,
    aliases::IFUNC,
    lists::USED,
    lists::CONSTRUCTORS,
    lists::SPECIAL,
    forms::FUNCTION,
    forms::VARIABLE,
];

/// What functions and other globals have in common.
struct Symbol {
    name: Text,
    /// `function`, `global`, `constant`, `alias` or `ifunc`.
    kind: Text,
    linkage: Text,
    is_definition: bool,
    attributes: Attributes,
    range: Option<Range<usize>>,
}

impl Symbol {
    /// The first that LLVM prints.
    fn of(case: &Case) -> Option<Symbol> {
        case.subjects.iter().find_map(|subject| match subject {
            Subject::Global(name) => Symbol::named(case, name),
            Subject::Function(function) => Symbol::named(case, function.name()),
            _ => None,
        })
    }

    fn named(case: &Case, name: &str) -> Option<Symbol> {
        let linkage = |written: &Option<Text>| written.clone().unwrap_or("external".into());
        if let Some(global) = case.module.global(name) {
            return Some(Symbol {
                name: global.name.clone(),
                kind: global.kind.clone(),
                linkage: linkage(&global.linkage),
                is_definition: global.initializer.is_some(),
                attributes: global.attributes.clone(),
                range: case.range_of_entry(Entry::Global(name)),
            });
        }
        let header = case.module.header(name)?;
        Some(Symbol {
            name: header.name.clone(),
            kind: "function".into(),
            linkage: linkage(&header.linkage),
            is_definition: header.is_definition,
            attributes: header.attributes.clone(),
            range: case.range_of_entry(Entry::Function(name)),
        })
    }

    fn word(&self, case: &Case, word: &str) -> Option<Range<usize>> {
        word_in(case, self.range.clone(), &[word])
    }

    /// Why the object file will hold no definition of it, if so.
    fn absence(&self) -> Option<&'static str> {
        if self.linkage == "available_externally" {
            return Some("`available_externally`, so it is not emitted");
        }
        (!self.is_definition).then_some("only declared")
    }
}
