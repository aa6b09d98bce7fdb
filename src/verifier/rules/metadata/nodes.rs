//! Finds, names and describes metadata nodes and their parts.

use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Metadata, Node};
use crate::verifier::case::{Case, Subject};

/// A node, with its number unless it is written in place.
#[derive(Clone)]
pub struct NodeRef {
    pub id: Option<u32>,
    node: Arc<Node>,
}

impl Deref for NodeRef {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

impl NodeRef {
    pub fn of(case: &Case, metadata: &Metadata) -> Option<NodeRef> {
        Some(NodeRef { id: metadata.id(), node: case.module.node(metadata)? })
    }

    pub fn numbered(case: &Case, id: u32) -> Option<NodeRef> {
        NodeRef::of(case, &Metadata::Ref(id))
    }

    /// The tuple of a name such as `llvm.ident`.
    pub fn named(case: &Case, name: &str) -> Option<NodeRef> {
        Some(NodeRef { id: None, node: Arc::new(case.module.named_metadata(name)?) })
    }

    pub fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or("tuple")
    }

    /// For a sentence.
    pub fn name(&self) -> String {
        self.id.map_or_else(|| format!("the inline {}", self.kind()), |id| format!("`!{id}`"))
    }

    /// `!4 DISubprogram "f"`, for a table.
    pub fn summary(&self) -> String {
        let id = self.id.map(|id| format!("!{id} ")).unwrap_or_default();
        let name = self.field("name").or(self.field("filename")).and_then(Metadata::string);
        let name = name.map(|name| format!(" {name:?}")).unwrap_or_default();
        format!("{id}{}{name}", self.kind())
    }

    /// A field that is there and not `null`.
    pub fn get(&self, field: &str) -> Option<&Metadata> {
        self.field(field).filter(|value| **value != Metadata::Null)
    }

    pub fn follow(&self, case: &Case, field: &str) -> Option<NodeRef> {
        NodeRef::of(case, self.field(field)?)
    }

    pub fn children(&self, case: &Case) -> Vec<NodeRef> {
        self.operands.iter().filter_map(|operand| NodeRef::of(case, operand)).collect()
    }

    pub fn tag(&self) -> Option<&str> {
        self.field("tag")?.word()
    }

    /// The place of a tuple, or of the name that opens a specialized node, which can be very long.
    pub fn range(&self, case: &Case) -> Option<Range<usize>> {
        let whole = case.range_of(&self.text)?;
        let head = self.kind.as_ref().and(self.text.find('('));
        Some(whole.start..head.map_or(whole.end, |length| whole.start + length))
    }

    /// The operands as written, with their fields' names.
    pub fn written(&self) -> Vec<&str> {
        self.parts().into_iter().map(|part| &self.text[part]).collect()
    }

    pub fn operand_range(&self, case: &Case, index: usize) -> Option<Range<usize>> {
        let (start, parts) = (case.range_of(&self.text)?.start, self.parts());
        parts.get(index).map(|part| start + part.start..start + part.end).or(self.range(case))
    }

    /// That of the node, where the field is left out.
    pub fn field_range(&self, case: &Case, field: &str) -> Option<Range<usize>> {
        let is_field = |part: &&str| part.split(':').next().map(str::trim) == Some(field);
        self.operand_range(case, self.written().iter().position(is_field).unwrap_or(usize::MAX))
    }

    fn parts(&self) -> Vec<Range<usize>> {
        let (mut parts, mut part, mut depth) = (Vec::new(), None::<Range<usize>>, 0);
        for token in tokens(&self.text).filter(|token| token.kind != TokenKind::Comment) {
            depth -= i32::from(matches!(token.text, ")" | "}" | "]" | ">"));
            if depth < 1 || depth == 1 && token.text == "," {
                parts.extend(part.take());
            } else {
                part.get_or_insert(token.span()).end = token.end();
            }
            depth += i32::from(matches!(token.text, "(" | "{" | "[" | "<"));
        }
        parts
    }

    fn with_inline(self) -> Vec<NodeRef> {
        let inline = self.operands.iter().filter_map(|operand| match operand {
            Metadata::Node(node) => Some(NodeRef { id: None, node: node.clone() }),
            _ => None,
        });
        [self.clone()].into_iter().chain(inline.flat_map(NodeRef::with_inline)).collect()
    }
}

pub fn printed(case: &Case) -> Vec<NodeRef> {
    case.nodes().filter_map(|id| NodeRef::numbered(case, id)).collect()
}

/// The first answer for a node that LLVM printed or, where it led with none that has a number in
/// the file, for any node of the module.
pub fn find_node<T>(case: &Case, check: impl Fn(&NodeRef) -> Option<T>) -> Option<T> {
    let is_placed = matches!(case.subjects.first(), Some(Subject::Node(_)));
    printed(case).iter().find_map(&check).or_else(|| {
        let ids = (!is_placed).then(|| case.module.source().node_ids())?;
        let functions = case.module.functions.iter();
        let attached = functions
            .flat_map(|function| function.instructions())
            .flat_map(|(_, placed)| {
                let operands = placed.operands.iter().filter_map(|operand| operand.metadata());
                operands.chain(placed.attachments.iter().map(|attachment| &attachment.value))
            })
            .filter_map(|value| NodeRef::of(case, value).filter(|node| node.id.is_none()));
        let numbered = ids.into_iter().filter_map(|id| NodeRef::numbered(case, id));
        numbered.chain(attached).flat_map(NodeRef::with_inline).find_map(|node| check(&node))
    })
}

/// What something is, for a sentence.
pub fn describe(case: &Case, metadata: &Metadata) -> String {
    match metadata {
        Metadata::Null => "`null`".to_owned(),
        Metadata::String(text) => format!("the string `{:?}`", text.as_str()),
        Metadata::Value(value) => format!("the value `{} {value}`", value.ty),
        Metadata::Int(number) => format!("the number {number}"),
        Metadata::Word(word) => format!("`{word}`"),
        Metadata::Ref(_) | Metadata::Node(_) => match NodeRef::of(case, metadata) {
            Some(node) if node.id.is_some() => format!("the {} {}", node.kind(), node.name()),
            Some(node) => format!("an inline {}", node.kind()),
            None => "an undefined node".to_owned(),
        },
    }
}
