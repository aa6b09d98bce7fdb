//! Nodes of debug info: C types for the most part, but also variables and locations.

use std::sync::Arc;

use crate::ir::{Metadata, Module, NESTING_LIMIT, Node};

/// A node of debug info, with the module that its references lead into.
#[derive(Clone)]
pub struct DebugNode<'a> {
    module: &'a Module<'a>,
    node: Arc<Node>,
}

impl<'a> DebugNode<'a> {
    pub fn new(module: &'a Module<'a>, metadata: &Metadata) -> Option<Self> {
        module.node(metadata).map(|node| DebugNode { module, node })
    }

    pub fn follow(&self, field: &str) -> Option<Self> {
        Self::new(self.module, self.node.field(field)?)
    }

    /// The nodes of a field that holds a tuple.
    pub fn list(&self, field: &str) -> Vec<Self> {
        let tuple = self.follow(field);
        let operands = tuple.iter().flat_map(|tuple| &tuple.node.operands);
        operands.filter_map(|operand| Self::new(self.module, operand)).collect()
    }

    pub fn element(&self, index: u32) -> Option<Self> {
        Self::new(self.module, self.follow("elements")?.node.operands.get(index as usize)?)
    }

    pub fn text(&self, field: &str) -> &str {
        self.node.field(field).and_then(|it| it.string().or(it.word())).unwrap_or("")
    }

    pub fn number(&self, field: &str) -> u64 {
        self.node.field(field).and_then(Metadata::int).unwrap_or(0) as u64
    }

    pub fn name(&self) -> &str {
        self.text("name")
    }

    /// Without `DW_TAG_` and `_type`.
    pub fn tag(&self) -> &str {
        self.text("tag").trim_start_matches("DW_TAG_").trim_end_matches("_type")
    }

    /// Such as `!DIExpression()`.
    pub fn is_empty(&self) -> bool {
        self.node.text.ends_with("()")
    }

    /// Tells nodes apart for as long as their module lives.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.node).addr()
    }

    /// The fields and base classes that begin at a whole byte, each with that byte.
    pub fn members(&self) -> Vec<(u64, Self)> {
        let is_stored = |member: &Self| {
            matches!(member.tag(), "member" | "inheritance")
                && !member.is_bitfield()
                && !["DIFlagStaticMember", "DIFlagVirtual"]
                    .iter()
                    .any(|flag| member.node.has_flag("flags", flag))
        };
        let members = self.list("elements").into_iter().filter(is_stored);
        members.map(|member| (member.number("offset") / 8, member)).collect()
    }

    pub fn is(&self, kind: &str) -> bool {
        self.node.is(kind)
    }

    pub fn is_record(&self) -> bool {
        matches!(self.tag(), "structure" | "union")
    }

    pub fn is_bitfield(&self) -> bool {
        self.node.has_flag("flags", "DIFlagBitField")
    }

    pub fn bytes(&self) -> u32 {
        (self.number("size") / 8) as u32
    }

    pub fn base(&self) -> Option<Self> {
        self.follow("baseType")
    }

    /// This type and those that it is built on. A cycle is cut off.
    pub fn layers(&self) -> impl Iterator<Item = Self> + use<'a> {
        std::iter::successors(Some(self.clone()), Self::base).take(NESTING_LIMIT)
    }

    pub fn is_qualifier(&self) -> bool {
        matches!(self.tag(), "const" | "volatile" | "restrict" | "member")
    }

    /// Keeps a typedef.
    pub fn unqualified(&self) -> Option<Self> {
        self.layers().find(|layer| !layer.is_qualifier())
    }

    /// Through typedefs, qualifiers and a member.
    pub fn bare(&self) -> Option<Self> {
        self.layers().find(|layer| !layer.is_qualifier() && layer.tag() != "typedef")
    }

    pub fn dimensions(&self) -> Vec<u32> {
        self.list("elements").iter().map(|range| range.number("count") as u32).collect()
    }

    /// How many elements an array's dimensions hold, from dimension `first` on.
    pub fn count_from(&self, first: usize) -> u32 {
        self.dimensions().into_iter().skip(first).fold(1, u32::wrapping_mul)
    }

    /// As C writes it, but for an array's first `skipped` dimensions.
    pub fn spell(&self, mut skipped: usize) -> String {
        let (mut before, mut after) = (String::new(), String::new());
        for layer in self.layers() {
            let keyword = match layer.tag() {
                "member" | "restrict" => continue,
                "const" | "volatile" | "atomic" => {
                    if layer.base().is_none_or(|base| base.tag() != "pointer") {
                        before += &format!("{} ", layer.tag());
                    }
                    continue;
                }
                "pointer" => {
                    after.insert(0, '*');
                    continue;
                }
                "array" => {
                    if after.starts_with('*') {
                        after = format!("({after})");
                    }
                    for count in layer.dimensions().into_iter().skip(std::mem::take(&mut skipped)) {
                        after +=
                            &if count == u32::MAX { "[]".into() } else { format!("[{count}]") };
                    }
                    continue;
                }
                "structure" => "struct ",
                "union" => "union ",
                "enumeration" => "enum ",
                _ if layer.is("DISubroutineType") => "function ",
                _ => "",
            };
            return join(format!("{before}{keyword}{}", layer.name()).trim_end(), &after);
        }
        join(&format!("{before}void"), &after)
    }
}

fn join(name: &str, declarator: &str) -> String {
    let space = if declarator.starts_with(['*', '(']) { " " } else { "" };
    format!("{name}{space}{declarator}")
}

impl PartialEq for DebugNode<'_> {
    /// LLVM merges equal nodes unless they are distinct.
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.node, &other.node)
            || (!self.node.distinct && self.node.text == other.node.text)
    }
}
