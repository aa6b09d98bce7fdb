//! A module that is being made smaller, and its text.
//!
//! A cut only takes things away. The text makes up for it: a value whose line is gone becomes an
//! input, and one whose users are gone is handed to a function that LLVM cannot see into.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::declaration::{function_declaration, group_length, variable_declaration};
use crate::ir::lexer::{Token, TokenKind, tokens};
use crate::ir::{Function, Instruction, Module, Opcode, Text, Type};
use crate::trace::{Id, Kind, View};

/// A helper with these is neither deleted nor merged, and touches no memory that the test has.
const HARMLESS: &str = " nounwind willreturn memory(inaccessiblemem: readwrite)";

#[derive(Clone)]
pub struct Draft {
    pub items: Vec<Item>,
    pub bodies: Vec<Body>,
    pub are_helpers_harmless: bool,
}

/// A line outside any function's body.
#[derive(Clone)]
pub struct Item {
    /// Such as `@g`, `#0` or `target triple`.
    pub name: Text,
    pub text: Text,
    /// It is printed even if nothing refers to it.
    pub is_root: bool,
}

#[derive(Clone)]
pub struct Body {
    pub id: Id,
    /// With its sigil.
    pub name: String,
    /// The header before the name, and after the parameters.
    pub start: String,
    pub end: String,
    pub result: Type,
    /// Each ends in its name. The last may be `...`.
    pub parameters: Vec<String>,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Block {
    pub id: Id,
    pub name: Text,
    pub lines: Vec<Line>,
    /// It stays although the entry does not lead to it, as in the trace.
    pub is_orphan: bool,
}

#[derive(Clone)]
pub struct Line {
    pub id: Id,
    pub instruction: Arc<Instruction>,
    /// The type of its result, if that must have a user.
    pub observed: Option<Type>,
}

impl Draft {
    /// The bodies of `roots`, and what they need. `None` if the state is too broken to be read.
    pub fn of(view: View, roots: &[Id]) -> Option<Draft> {
        let text = view.excerpt_with_tags(roots);
        let module = Module::parse(text.as_str());
        let root_name = |&id: &Id| crate::ir::name::unquote(view.name(id)).into_owned();
        let ids: FxHashMap<String, Id> =
            roots.iter().map(root_name).zip(roots.iter().copied()).collect();
        let (mut bodies, mut items, mut is_in_body) = (Vec::new(), Vec::new(), false);
        for function in module.functions.iter().filter(|it| !it.blocks().is_empty()) {
            if let Some(&id) = ids.get(function.name()) {
                bodies.push(Body::of(view, id, &module, function)?);
            }
        }
        for line in text.lines() {
            let starts_body = line.starts_with("define ") && line.ends_with('{');
            if !is_in_body && !starts_body {
                items.extend(Item::of(line, |name| ids.contains_key(name)));
            }
            is_in_body = starts_body || (is_in_body && line != "}");
        }
        Some(Draft { items, bodies, are_helpers_harmless: true })
    }

    /// The names of the globals that some body or initializer mentions.
    pub fn referenced(&self) -> FxHashSet<&str> {
        let texts = self.bodies.iter().flat_map(Body::lines).map(|line| &*line.instruction.text);
        let variables = self.items.iter().filter(|item| item.text.starts_with('@'));
        let texts = texts.chain(variables.map(|item| &item.text[item.name.len()..]));
        let all = texts.filter(|text| text.contains('@')).flat_map(tokens);
        all.filter(|token| token.kind == TokenKind::Global).map(|token| token.text).collect()
    }

    pub fn text(&self) -> String {
        let (referenced, mut helpers) = (self.referenced(), Helpers::default());
        let bodies =
            self.bodies.iter().map(|it| it.text(referenced.contains(&*it.name), &mut helpers));
        let bodies: Vec<String> = bodies.collect();
        let mut unused: FxHashMap<&str, &Item> =
            self.items.iter().filter(|it| !it.is_root).map(|it| (&*it.name, it)).collect();
        let roots = self.items.iter().filter(|item| item.is_root).map(|item| &*item.text);
        let mut pending: Vec<&str> = bodies.iter().map(String::as_str).chain(roots).collect();
        while let Some(text) = pending.pop() {
            pending
                .extend(tokens(text).filter_map(|it| unused.remove(it.text)).map(|it| &*it.text));
        }
        let section = |starts: &[&str]| -> String {
            let used = self.items.iter().filter(|item| !unused.contains_key(&*item.name));
            let own = used.filter(|item| starts.iter().any(|start| item.text.starts_with(start)));
            own.map(|item| format!("{}\n", item.text)).collect()
        };
        let attributes = if self.are_helpers_harmless { HARMLESS } else { "" };
        let helpers =
            helpers.0.iter().filter(|(name, _)| self.items.iter().all(|it| it.name != **name));
        let helpers: String = helpers.map(|(_, text)| format!("{text}{attributes}\n")).collect();
        let before = [section(&["target"]), section(&["%"]), section(&["@"])];
        let after = [section(&["declare"]) + &helpers, section(&["attributes"]), section(&["!"])];
        let sections = before.into_iter().chain(bodies.iter().cloned()).chain(after);
        sections.filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

impl Item {
    fn of(line: &str, is_root: impl Fn(&str) -> bool) -> Option<Item> {
        let all: Vec<Token> = tokens(line).collect();
        let (first, second) = (all.first()?, all.get(1)?);
        let global = all.iter().find(|token| token.kind == TokenKind::Global);
        let is_alias = all.iter().any(|token| matches!(token.text, "alias" | "ifunc"));
        let (name, text, is_root) = match (first.kind, first.text) {
            (_, "target") => (&line[..second.end()], line.to_owned(), true),
            (_, "attributes") => (second.text, line.to_owned(), false),
            (_, "declare") => (global?.text, line.to_owned(), is_root(&global?.name())),
            (_, "define") => (global?.text, function_declaration(line), false),
            (TokenKind::Global, name) if is_alias => (name, variable_declaration(line), false),
            (TokenKind::Global, name) => (name, without_comdat(line), is_root(&first.name())),
            (TokenKind::MetadataName, name) => (name, line.to_owned(), true),
            (TokenKind::Local | TokenKind::MetadataId, name) => (name, line.to_owned(), false),
            _ => return None,
        };
        Some(Item { name: name.into(), text: text.into(), is_root })
    }
}

impl Body {
    fn of(view: View, id: Id, module: &Module, function: &Function) -> Option<Body> {
        let header = without_comdat(&function.header.text);
        let all: Vec<Token> = tokens(&header).collect();
        let name = all.iter().position(|token| token.kind == TokenKind::Global)?;
        let close = name + group_length(&all[name + 1..]);
        let (mut parameters, mut first, mut at) = (Vec::new(), name + 2, name + 2);
        while at < close {
            at += group_length(&all[at..]);
            if at >= close || all[at].text == "," {
                parameters.push(header[all[first].start..all[at - 1].end()].to_owned());
                (first, at) = (at + 1, at + 1);
            }
        }
        let (mut ids, mut blocks) = (view.code(id), Vec::new());
        for (index, block) in function.blocks().iter().enumerate() {
            let id = ids.next().filter(|&id| view.trace.kind(id) == Kind::Block)?;
            let lines = block.instructions.iter().zip(&mut ids).map(|(placed, id)| {
                let uses = placed.name.as_ref().map(|name| function.def_use().uses(name));
                let ty = module.result_type(placed);
                // To hand on an address would let it escape.
                let is_address = matches!(placed.opcode, Opcode::Alloca | Opcode::GetElementPtr);
                let is_observed = uses.is_some_and(|uses| !uses.is_empty())
                    && !is_address
                    && !placed.opcode.is_terminator()
                    && ty != Type::Token;
                Line {
                    id,
                    instruction: placed.instruction.clone(),
                    observed: is_observed.then_some(ty),
                }
            });
            let (lines, is_orphan) = (lines.collect(), !function.dominators().is_reachable(index));
            block.terminator()?;
            blocks.push(Block { id, name: block.name.clone(), lines, is_orphan });
        }
        Some(Body {
            id,
            name: all[name].text.to_owned(),
            start: header[..all[name].start].to_owned(),
            end: header[all[close].end()..].to_owned(),
            result: function.header.return_type.clone(),
            parameters,
            blocks,
        })
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.blocks.iter().flat_map(|block| &block.lines)
    }

    pub fn header(&self, parameters: &[String]) -> String {
        format!("{}{}({}){}", self.start, self.name, parameters.join(", "), self.end)
    }

    /// Each use of a local value, with its type.
    pub fn uses(&self) -> impl Iterator<Item = (&str, &Type)> {
        let operands = self.lines().flat_map(|line| &line.instruction.operands);
        let values = operands.filter(|value| value.ty != Type::Label);
        values.filter_map(|value| Some((value.local()?, &value.ty)))
    }

    /// A function that is called keeps its signature, and gets its inputs from calls.
    fn text(&self, is_called: bool, helpers: &mut Helpers) -> String {
        let results = self.lines().filter_map(|line| line.instruction.name.as_deref());
        let mut defined: FxHashSet<&str> =
            self.parameters.iter().map(|it| parameter_name(it)).chain(results).collect();
        let (mut parameters, mut code) = (self.parameters.clone(), String::new());
        for (name, ty) in self.uses().filter(|(name, _)| defined.insert(name)) {
            if is_called {
                let get = helpers.named("get", ty, |get| format!("declare {ty} {get}()"));
                code += &format!("  %{name} = call {ty} {get}()\n");
            } else {
                let end = parameters.iter().take_while(|it| *it != "...").count();
                parameters.insert(end, format!("{ty} %{name}"));
            }
        }
        let used: FxHashSet<&str> = self.uses().map(|(name, _)| name).collect();
        let mut out = self.header(&parameters) + " {\n";
        for (index, block) in self.blocks.iter().enumerate() {
            if self.blocks.len() > 1 {
                out += &format!("{}{}:\n", if index > 0 { "\n" } else { "" }, block.name);
            }
            out += &std::mem::take(&mut code);
            let mut calls = String::new();
            for Line { instruction, observed, .. } in &block.lines {
                if instruction.opcode.is_terminator() {
                    out += &calls;
                }
                out += &format!("  {}\n", instruction.text);
                let unused = instruction.name.as_deref().filter(|name| !used.contains(name));
                if let Some((name, ty)) = unused.zip(observed.as_ref()) {
                    let callee = helpers.named("use", ty, |it| format!("declare void {it}({ty})"));
                    calls += &format!("  call void {callee}({ty} %{name})\n");
                }
            }
        }
        out + "}\n"
    }
}

impl Line {
    pub fn set(&mut self, text: String) {
        self.instruction = Instruction::parse(text).into();
    }
}

impl Block {
    pub fn successors(&self) -> impl Iterator<Item = &str> {
        self.lines.last().into_iter().flat_map(|last| last.instruction.successors())
    }
}

/// Without its sigil.
pub fn parameter_name(parameter: &str) -> &str {
    parameter.rsplit('%').next().unwrap_or_default()
}

/// The names and declarations of the functions that give and take values.
#[derive(Default)]
struct Helpers(Vec<(String, String)>);

impl Helpers {
    fn named(&mut self, verb: &str, ty: &Type, declare: impl Fn(&str) -> String) -> String {
        let spelled = ty.to_string();
        let words = spelled.split(|it: char| !it.is_ascii_alphanumeric());
        let name = format!("@{verb}.{}", words.collect::<String>());
        if self.0.iter().all(|(known, _)| *known != name) {
            self.0.push((name.clone(), declare(&name)));
        }
        name
    }
}

/// No test needs one, and a declaration may have none.
fn without_comdat(line: &str) -> String {
    let all: Vec<Token> = tokens(line).collect();
    let Some(at) = all.iter().position(|token| token.text == "comdat").filter(|&at| at > 1) else {
        return line.to_owned();
    };
    let has_name = all.get(at + 1).is_some_and(|token| token.text == "(");
    let last = if has_name { at + group_length(&all[at + 1..]) } else { at };
    let before = if all[at - 1].text == "," { at - 2 } else { at - 1 };
    [&line[..all[before].end()], &line[all[last].end()..]].concat()
}
