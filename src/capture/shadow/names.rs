//! The names that the trace shows, and the labels that stand in where LLVM has none.

use super::{Cause, NIL, Node, Shadow};
use crate::ir::name::quote;
use crate::llvm::Value;
use crate::trace::wire::Content;
use crate::trace::{Id, Kind, TextId};

impl Shadow {
    /// The name to show for `id` now, and whether that is final. An unnamed value keeps one label
    /// for life. A value that has given its name away is usually about to go, and keeps it till then.
    pub(super) fn current_name(&mut self, id: Id, value: Value) -> (TextId, bool) {
        if self.node(id).is_name_read {
            return (self.node(id).content.name, true);
        }
        let (name, is_final) = self.name_of(id, value);
        self.node_mut(id).is_name_read = is_final;
        (name, is_final)
    }

    pub(super) fn name_of(&mut self, id: Id, value: Value) -> (TextId, bool) {
        let name = value.name();
        if !name.is_empty() {
            self.node_mut(id).has_label = false;
            return (self.intern(&quote(&name)), true);
        }
        let node = self.node(id);
        if node.has_label || value.ty().is_void() {
            return (node.content.name, true);
        }
        if node.content.name != TextId::default() && !self.is_settled {
            return (node.content.name, false);
        }
        let scope =
            if matches!(node.kind, Kind::Global | Kind::Function) { NIL } else { node.function };
        let counter = match self.nodes.get_mut(scope).and_then(|scope| scope.body.as_mut()) {
            Some(body) => &mut body.next_label,
            None => &mut self.next_global_label,
        };
        *counter += 1;
        let label = (*counter - 1).to_string();
        let label = self.intern(&label);
        let node = self.node_mut(id);
        node.has_label = true;
        if !node.is_defined {
            node.content.name = label;
        }
        (label, true)
    }

    /// A body that is seen for the first time gets the numbers that LLVM would print.
    pub(super) fn label_in_order(&mut self, value: Value, function: Id) {
        for local in
            value.blocks().flat_map(|block| [block].into_iter().chain(block.instructions()))
        {
            let id = self.local_id(local, function);
            if local.name().is_empty() && !self.node(id).is_defined {
                self.name_of(id, local);
            }
        }
    }

    /// Gives a name to each value that is referred to but is still in no list.
    pub(super) fn announce_unplaced(&mut self) {
        for id in std::mem::take(&mut self.unplaced) {
            if let Some(&Node { value: Some(value), is_defined: false, .. }) = self.get(id) {
                let name = self.name_of(id, value).0;
                self.update(id, Content { name, ..Content::default() }, Cause::Inferred);
            }
        }
    }
}
