//! Small edits to a function, and edited copies of it as a module that stands alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::lexer::{Token, TokenKind, respelled, tokens};
use crate::ir::name::{is_number, spell};
use crate::ir::{Attributes, Block, Entry, Function, Header, Instruction, Metadata, Module};
use crate::ir::{Placed, Position};
use crate::judge::refine::Side;

#[derive(Clone, Default)]
pub struct Patch {
    /// What stands in the place of a line.
    pub lines: BTreeMap<Position, Vec<String>>,
    /// Attributes for the parameter of that index.
    pub attributes: Option<(usize, String)>,
    /// One more, with its type.
    pub parameter: Option<String>,
}

impl Patch {
    pub fn of_line(position: Position, lines: Vec<String>) -> Patch {
        Patch { lines: [(position, lines)].into(), ..Patch::default() }
    }

    pub fn before(function: &Function, position: Position, mut lines: Vec<String>) -> Patch {
        lines.push(function[position].text.to_string());
        Patch::of_line(position, lines)
    }

    /// Has `users` use `new` in place of the local `name`.
    pub fn rewiring(
        function: &Function,
        users: impl IntoIterator<Item = Position>,
        name: &str,
        new: &str,
    ) -> Patch {
        let old = format!("%{}", spell(name));
        let swap = |token: Token| (token.text == old).then(|| new.to_owned());
        let lines = users.into_iter().map(|it| (it, vec![respelled(&function[it].text, swap)]));
        Patch { lines: lines.collect(), ..Patch::default() }
    }

    /// The function has no debug records, and each new line has the key of the line that was there.
    pub fn applied_to(&self, function: &Function) -> Function {
        let edited = |(block, old): (usize, &Block)| {
            let mut lines = Vec::new();
            for (index, line) in old.instructions.iter().enumerate() {
                let new = |text: &String| Placed::new(line.key, Instruction::parse(&**text).into());
                match self.lines.get(&Position { block, index }) {
                    Some(texts) => lines.extend(texts.iter().map(new)),
                    None => lines.extend(line.debug_record().is_none().then(|| line.clone())),
                }
            }
            Block::new(old.name.clone(), lines)
        };
        let header = match (&self.attributes, &self.parameter) {
            (None, None) => function.header.clone(),
            _ => {
                let name = spell(function.name());
                Arc::new(Header::parse(signature(&function.header, &name, Some(self))))
            }
        };
        Function::new(header, function.blocks().iter().enumerate().map(edited).collect())
    }
}

/// A module of copies of one function. Other functions are only declared, variables are external,
/// and there is no debug info.
pub struct Copies<'a> {
    side: Side<'a>,
    /// Unnamed values get this before their number, since an edit would upset the numbering.
    prefix: String,
    text: String,
}

impl<'a> Copies<'a> {
    pub fn of(side: Side<'a>) -> Self {
        let function = side.function;
        let lines = function.instructions().filter_map(|(_, line)| line.name.as_deref());
        let parameters = function.header.parameters.iter().map(|it| it.name.as_str());
        let blocks = function.blocks().iter().map(|it| it.name.as_str());
        let names: Vec<&str> = lines.chain(parameters).chain(blocks).collect();
        let mut prefix = "v".to_owned();
        while names.iter().any(|name| name.strip_prefix(&prefix).is_some_and(is_number)) {
            prefix.push('_');
        }
        Copies { side, prefix, text: String::new() }
    }

    /// What the copies call a local of the original, as LLVM spells it.
    pub fn local(&self, name: &str) -> String {
        if is_number(name) { format!("{}{name}", self.prefix) } else { spell(name).into_owned() }
    }

    /// `text` with the original's names in place of the copies'.
    pub fn in_own_names(&self, text: &str) -> String {
        respelled(text, |token| {
            let number = token.text.strip_prefix('%')?.strip_prefix(&self.prefix)?;
            is_number(number).then(|| format!("%{number}"))
        })
    }

    pub fn add(&mut self, name: &str, patch: &Patch) {
        let function = self.side.function;
        let mut lines = vec![signature(&function.header, name, Some(patch)) + " {"];
        for block in patch.applied_to(function).blocks() {
            lines.push(format!("{}:", self.local(&block.name)));
            lines.extend(block.instructions.iter().map(|line| format!("  {}", line.text)));
        }
        lines.push("}".to_owned());
        self.add_text(&lines);
    }

    /// A function that is written with the original's names.
    pub fn add_text(&mut self, lines: &[String]) {
        let Side { module, function } = self.side;
        let rename = |token: Token| {
            let number = token.text.strip_prefix('%').filter(|it| is_number(it))?;
            function.def_use().definition(number).map(|_| format!("%{}", self.local(number)))
        };
        let lines =
            lines.iter().map(|it| respelled(&without_debug_info(module, it), rename) + "\n");
        let text: String = lines.collect();
        self.text.extend(["\n", &text]);
    }

    /// The copies, with what they refer to. `own` are their names.
    pub fn module(&self, own: &[String], data_layout: &str) -> String {
        let module = self.side.module;
        let mut seen: FxHashSet<String> = own.iter().map(|name| format!("@{name}")).collect();
        let (mut pending, mut found) = (vec![self.text.clone()], FxHashMap::<_, String>::default());
        while let Some(text) = pending.pop() {
            for token in tokens(&text).filter(|it| it.text.starts_with(['%', '@', '#', '!'])) {
                if seen.insert(token.text.to_owned())
                    && let Some(line) = definition(module, &token)
                {
                    found.entry(token.kind).or_default().extend([&*line, "\n"]);
                    pending.push(line);
                }
            }
        }
        let targets = [("datalayout", data_layout), ("triple", &module.triple)];
        let targets = targets.iter().filter(|(_, value)| !value.is_empty());
        let targets: String =
            targets.map(|(it, value)| format!("target {it} = \"{value}\"\n")).collect();
        let mut of = |kind| found.remove(&kind).unwrap_or_default();
        let parts = [
            targets,
            of(TokenKind::Local),
            of(TokenKind::Global),
            self.text.trim_start().to_owned(),
            of(TokenKind::AttributeGroup),
            of(TokenKind::MetadataId),
        ];
        let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        // Unnamed globals must be numbered in order.
        respelled(&parts.join("\n"), |token| {
            token
                .text
                .strip_prefix('@')
                .filter(|it| is_number(it))
                .map(|it| format!("@unnamed.{it}"))
        })
    }
}

/// The line that defines or declares what `token` names, unless that is a local.
fn definition(module: &Module, token: &Token) -> Option<String> {
    let (name, source) = (token.name(), module.source());
    let entry = match token.kind {
        TokenKind::Local => Entry::Type(&name),
        TokenKind::AttributeGroup => Entry::AttributeGroup(name.parse().ok()?),
        TokenKind::MetadataId => Entry::Node(name.parse().ok()?),
        TokenKind::Global => return declaration(module, token.text, &name),
        _ => return None,
    };
    let text = without_debug_info(module, &source.text(entry)?);
    let start = match token.kind {
        TokenKind::AttributeGroup => format!("attributes {} = ", token.text),
        _ => format!("{} = ", token.text),
    };
    Some(if text.starts_with(&start) { text } else { start + &text })
}

fn declaration(module: &Module, reference: &str, name: &str) -> Option<String> {
    if let Some(header) = module.header(name) {
        return Some(signature(&header, &reference[1..], None));
    }
    // A patch may be the first to call it.
    if name == "llvm.assume" {
        return Some("declare void @llvm.assume(i1)".to_owned());
    }
    let global = module.global(name)?;
    let linkage = global.linkage.as_deref().unwrap_or_default();
    let is_final = matches!(linkage, "" | "private" | "internal" | "available_externally")
        || linkage.ends_with("_odr");
    let is_constant = global.kind == "constant";
    let value = global.initializer.as_ref().filter(|_| is_constant && is_final);
    let kept = |names: &[&str]| {
        let kept = global.attributes.iter().filter(|it| names.contains(&it.name.as_str()));
        kept.map(|it| it.text.to_string()).collect::<Vec<_>>()
    };
    let mut words = vec![reference.to_owned(), "=".to_owned()];
    words.extend(value.is_none().then(|| declared_linkage(linkage, "external").to_owned()));
    words.extend(kept(&["thread_local", "addrspace"]));
    words.push(if is_constant { "constant" } else { "global" }.to_owned());
    let is_variable = is_constant || global.kind == "global";
    words.push(if is_variable { global.ty.to_string() } else { "[0 x i8]".to_owned() });
    words.extend(value.map(ToString::to_string));
    Some([words.join(" ")].into_iter().chain(kept(&["align"])).collect::<Vec<_>>().join(", "))
}

/// The address of a weak symbol may be null.
fn declared_linkage<'a>(linkage: &'a str, usual: &'a str) -> &'a str {
    if linkage == "extern_weak" { linkage } else { usual }
}

/// The header of an external function: with a patch a definition, and otherwise a declaration.
fn signature(header: &Header, name: &str, patch: Option<&Patch>) -> String {
    let spelled = |attributes: &Attributes| {
        attributes.iter().map(|it| format!(" {}", it.text)).collect::<String>()
    };
    let mut parameters = Vec::new();
    for (index, parameter) in header.parameters.iter().enumerate() {
        let mut text = format!("{}{}", parameter.ty, spelled(&parameter.attributes));
        let added = patch.and_then(|it| it.attributes.as_ref()).filter(|(at, _)| *at == index);
        text.extend(added.map(|(_, attributes)| format!(" {attributes}")));
        text.extend(patch.map(|_| format!(" %{}", spell(&parameter.name))));
        parameters.push(text);
    }
    parameters.extend(patch.and_then(|it| it.parameter.clone()));
    parameters.extend(header.variadic.then(|| "...".to_owned()));
    let mut text = match (patch, header.linkage.as_deref()) {
        (Some(_), _) => "define".to_owned(),
        (None, linkage) => {
            format!("declare {}", declared_linkage(linkage.unwrap_or_default(), "")).trim().into()
        }
    };
    text.extend(header.calling_convention.iter().map(|it| format!(" {it}")));
    let (result, parameters) = (&header.return_type, parameters.join(", "));
    text += &format!("{} {result} @{name}({parameters})", spelled(&header.return_attributes));
    let kept = header.attributes.iter().filter(|it| it.group().is_some() || it.name == "addrspace");
    text.extend(kept.map(|it| format!(" {}", it.text)));
    if patch.is_some() {
        text.extend(header.gc.iter().map(|it| format!(" gc \"{it}\"")));
        text.extend(header.personality.iter().map(|it| format!(" personality {} {it}", it.ty)));
    }
    text
}

/// Drops each attachment and each element of a tuple that is a node of debug info.
fn without_debug_info(module: &Module, text: &str) -> String {
    let is_debug = |token: &Token| {
        let id = token.name().parse().ok().filter(|_| token.kind == TokenKind::MetadataId);
        id.and_then(|id| module.node(&Metadata::Ref(id))).is_some_and(|node| node.kind.is_some())
    };
    let all: Vec<Token> = tokens(text).collect();
    let (mut out, mut from) = (String::new(), 0);
    for (index, token) in all.iter().enumerate().filter(|(_, token)| is_debug(token)) {
        let (start, filler) = match all[..index] {
            [.., comma, kind] if comma.text == "," && kind.kind == TokenKind::MetadataName => {
                (comma.start, "")
            }
            [.., comma] if comma.text == "," => (comma.start, ""),
            _ => (token.start, "null"),
        };
        out.extend([&text[from..start], filler]);
        from = token.end();
    }
    out + &text[from..]
}
