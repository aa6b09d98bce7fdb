//! Finds a struct by its name, among the types that a function's debug info leads to.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::NESTING_LIMIT;
use crate::lens::debug_node::DebugNode;

/// One pointer into a kernel leads to tens of thousands of nodes.
const MOST_NODES: usize = 4000;

/// A search that goes breadth first, and only as far as each question needs.
pub struct Records<'a> {
    pending: VecDeque<DebugNode<'a>>,
    seen: FxHashSet<usize>,
    found: FxHashMap<String, DebugNode<'a>>,
}

impl<'a> Records<'a> {
    pub fn new(roots: Vec<DebugNode<'a>>) -> Self {
        Records { pending: roots.into(), seen: FxHashSet::default(), found: FxHashMap::default() }
    }

    pub fn find(&mut self, name: &str) -> Option<DebugNode<'a>> {
        while !self.found.contains_key(name) && self.seen.len() < MOST_NODES {
            let node = self.pending.pop_front()?;
            if self.seen.insert(node.address()) {
                self.visit(node);
            }
        }
        self.found.get(name).cloned()
    }

    fn visit(&mut self, node: DebugNode<'a>) {
        let is_record = |node: &DebugNode| {
            matches!(node.tag(), "structure" | "class") && node.follow("elements").is_some()
        };
        let record = match node.tag() {
            // A struct without a name takes that of its typedef.
            "typedef" => node.base().filter(|base| base.name().is_empty()),
            _ => Some(node.clone()),
        };
        if let Some(record) = record.filter(is_record) {
            for name in [qualified_name(&node), record.text("identifier").to_owned()] {
                self.found.entry(name).or_insert_with(|| record.clone());
            }
        }
        self.pending.extend(["var", "type", "baseType"].iter().filter_map(|it| node.follow(it)));
        self.pending.extend(["types", "retainedNodes"].iter().flat_map(|it| node.list(it)));
        if node.is("DICompositeType") {
            self.pending.extend(node.members().iter().filter_map(|(_, member)| member.base()));
        }
    }
}

fn qualified_name(node: &DebugNode) -> String {
    let is_named_scope = |scope: &DebugNode| scope.is("DINamespace") || scope.is("DICompositeType");
    let scopes =
        std::iter::successors(Some(node.clone()), |it| it.follow("scope").filter(is_named_scope));
    let mut names: Vec<String> = scopes.take(NESTING_LIMIT).map(|it| it.name().into()).collect();
    names.reverse();
    names.join("::")
}
