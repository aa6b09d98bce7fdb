//! What attributes and metadata say of a call, or of a value.

use super::{Edit, Line, When};
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Attribute, Opcode, Type};
use crate::trace::{Id, Kind};

/// The attributes that speak only of a value.
pub const VALUE_ATTRIBUTES: [&str; 7] = [
    "noundef",
    "nonnull",
    "align",
    "range",
    "nofpclass",
    "dereferenceable",
    "dereferenceable_or_null",
];

/// What a call is known not to do.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub always_returns: bool,
    pub never_unwinds: bool,
    pub is_speculatable: bool,
    pub reads_nothing: bool,
    pub writes_no_argument: bool,
    /// Of the memory that the module can name, it writes only what its arguments point to.
    pub writes_nothing_else: bool,
    pub writes_nothing_hidden: bool,
}

impl Limits {
    pub fn of(attributes: &[Attribute]) -> Limits {
        let find = |name: &str| attributes.iter().find(|it| it.text.starts_with(name));
        let memory = find("memory(").and_then(|it| it.argument.as_deref()).unwrap_or("readwrite");
        let parts = memory.split(',').map(|part| part.split_once(':').unwrap_or(("", part)));
        let parts: Vec<_> = parts.map(|(place, access)| (place.trim(), access.trim())).collect();
        let writes = |place: &str| {
            let access = |place: &str| parts.iter().find(|part| part.0 == place);
            access(place).or(access("")).is_some_and(|part| part.1.contains("write"))
        };
        let mut others =
            parts.iter().filter(|part| !matches!(part.0, "argmem" | "inaccessiblemem"));
        Limits {
            always_returns: find("willreturn").is_some(),
            never_unwinds: find("nounwind").is_some(),
            is_speculatable: find("speculatable").is_some() && find("convergent").is_none(),
            reads_nothing: parts.iter().all(|part| !part.1.contains("read")),
            writes_no_argument: !writes("argmem"),
            writes_nothing_else: others.all(|part| !part.1.contains("write")),
            writes_nothing_hidden: !writes("inaccessiblemem"),
        }
    }

    fn and(self, other: Limits) -> Limits {
        Limits {
            always_returns: self.always_returns | other.always_returns,
            never_unwinds: self.never_unwinds | other.never_unwinds,
            is_speculatable: self.is_speculatable | other.is_speculatable,
            reads_nothing: self.reads_nothing | other.reads_nothing,
            writes_no_argument: self.writes_no_argument | other.writes_no_argument,
            writes_nothing_else: self.writes_nothing_else | other.writes_nothing_else,
            writes_nothing_hidden: self.writes_nothing_hidden | other.writes_nothing_hidden,
        }
    }

    pub fn writes_nothing(self) -> bool {
        self.writes_no_argument && self.writes_nothing_else && self.writes_nothing_hidden
    }
}

/// Those of [`VALUE_ATTRIBUTES`], each name once, with a space before each.
pub fn value_attributes<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> String {
    let (mut names, mut text) = (Vec::new(), String::new());
    for Attribute { name, text: written, .. } in attributes {
        if VALUE_ATTRIBUTES.contains(&name.as_str()) && !names.contains(&name) {
            names.push(name);
            text.extend([" ", written]);
        }
    }
    text
}

impl Edit<'_> {
    pub fn limits(&self, call: &Line) -> Limits {
        let has_bundles = call.instruction().call().is_none_or(|it| !it.bundles.is_empty());
        if has_bundles && !self.calls(call, "llvm.assume") {
            return Limits::default();
        }
        let callee = call.callee().filter(|&id| self.trace.kind(id) == Kind::Function);
        let groups = [Some(call.operands), callee.map(|id| self.views[0].content(id).operands)];
        let groups = groups.into_iter().flatten().filter_map(|operands| self.group_among(operands));
        groups.fold(Limits::default(), |limits, group| limits.and(group.limits))
    }

    /// Whether the callee's name starts with `prefix`.
    pub fn calls(&self, line: &Line, prefix: &str) -> bool {
        let callee = line.callee().filter(|&id| self.trace.kind(id) == Kind::Function);
        callee.is_some_and(|id| self.views[When::After].name(id).starts_with(prefix))
    }

    /// Whether the call or its callee gives an argument an attribute that starts with `text`.
    pub fn argument_has(&self, call: &Line, index: usize, text: &str) -> bool {
        let has = |attributes: &[Attribute]| attributes.iter().any(|it| it.text.starts_with(text));
        let declared = || self.header(call.callee()?);
        call.instruction().call().is_some_and(|it| has(&it.argument_attributes[index]))
            || declared()
                .is_some_and(|it| it.parameters.get(index).is_some_and(|it| has(&it.attributes)))
    }

    pub fn parameter_attributes(&self, argument: Id) -> Vec<Attribute> {
        let index = self.views[When::Before].arguments(self.function).position(|it| it == argument);
        let attributes =
            || Some(self.header(self.function)?.parameters.get(index?)?.attributes.to_vec());
        attributes().unwrap_or_default()
    }

    /// What the old state promises of an argument or a result, as the attributes of a parameter.
    pub fn promises(&self, id: Id) -> String {
        let Some((line, _)) = self.definition(id, When::Before) else {
            let attributes = self.parameter_attributes(id);
            return value_attributes(&attributes);
        };
        match line.opcode() {
            Opcode::Freeze => " noundef".to_owned(),
            Opcode::Alloca => self.alloca_promises(&line),
            Opcode::Load => {
                line.marks().filter_map(|(kind, node)| self.promise(kind, node)).collect()
            }
            _ => {
                let callee = line.callee().and_then(|callee| self.header(callee));
                let declared = callee.iter().flat_map(|header| header.return_attributes.iter());
                let own = line.instruction().call().into_iter();
                let all = own.flat_map(|call| call.return_attributes.iter()).chain(declared);
                // The object may have been freed since.
                value_attributes(all.filter(|it| !it.name.starts_with("dereferenceable")))
            }
        }
    }

    fn alloca_promises(&self, line: &Line) -> String {
        if *line.ty() != Type::Ptr(0) || self.is_null_valid() {
            return " noundef".to_owned();
        }
        // The old code was free to align it as the new code does.
        let latest = self.definition(line.id, When::After).map_or(line.clone(), |(line, _)| line);
        let mut text =
            format!(" noundef nonnull align {}", latest.instruction().align.unwrap_or(1));
        let alloca = line.instruction().alloca().filter(|alloca| alloca.count.is_none());
        if let Some(size @ 1..) = alloca.and_then(|alloca| self.size_of(alloca.allocated)) {
            text += &format!(" dereferenceable({size})");
        }
        text
    }

    fn promise(&self, kind: &str, node: Id) -> Option<String> {
        if matches!(kind, "nonnull" | "noundef") {
            return Some(format!(" {kind}"));
        }
        let text = matches!(kind, "range" | "align").then(|| self.node_text(node))?;
        let words = tokens(&text).filter(|it| matches!(it.kind, TokenKind::Word | TokenKind::Int));
        match (kind, &words.map(|token| token.text).collect::<Vec<_>>()[..]) {
            ("align", [_, bytes]) => Some(format!(" align {bytes}")),
            ("range", [ty, low, _, high]) if *ty != "i1" => {
                Some(format!(" range({ty} {low}, {high})"))
            }
            _ => None,
        }
    }
}
