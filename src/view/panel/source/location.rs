//! Reads where a line of IR came from out of its debug info.

use std::sync::Arc;

use crate::ir::{Metadata, Module, Node, Text};
use crate::trace::{Id, View};

/// Broken metadata may have cycles.
const DEEPEST: usize = 256;

#[derive(Clone)]
pub struct Frame {
    /// A `DIFile`.
    pub file: Option<Arc<Node>>,
    pub function: Option<Text>,
    /// Both count from 1; 0 means that LLVM has none.
    pub line: usize,
    pub column: usize,
}

/// The place that `location` names, then the call that it was inlined at, and so on outwards.
pub fn frames(module: &Module, view: View, location: Id) -> Vec<Frame> {
    let follow = |node: &Node, field: &str| module.node(node.field(field)?);
    let chain = |first: Option<Arc<Node>>, field: &'static str| {
        std::iter::successors(first, move |node| follow(node, field)).take(DEEPEST)
    };
    let frame = |node: Arc<Node>| {
        let number = |field| node.field(field)?.int()?.try_into().ok();
        let scopes = || chain(Some(node.clone()), "scope");
        let subprogram = scopes().find(|scope| scope.is("DISubprogram"));
        Frame {
            file: scopes().find_map(|scope| follow(&scope, "file")),
            function: subprogram.and_then(|node| Some(node.field("name")?.string()?.into())),
            line: number("line").unwrap_or(0),
            column: number("column").unwrap_or(0),
        }
    };
    let first = view.name(location).parse().ok().and_then(|number| module.node_by_id(number));
    chain(first, "inlinedAt").map(frame).collect()
}

impl Frame {
    /// A string field of its file.
    pub fn file_field(&self, name: &str) -> Option<&str> {
        self.file.as_ref()?.field(name).and_then(Metadata::string)
    }

    pub fn file_name(&self) -> &str {
        self.file_field("filename").unwrap_or("<no file>")
    }

    /// `scale.c:7:12`
    pub fn position(&self) -> String {
        let name = self.file_name().rsplit(['/', '\\']).next().unwrap_or_default();
        match (self.line, self.column) {
            (0, _) => name.to_owned(),
            (line, 0) => format!("{name}:{line}"),
            (line, column) => format!("{name}:{line}:{column}"),
        }
    }
}
