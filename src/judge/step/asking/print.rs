//! Prints a graph as two functions. Names follow the order of use, so equal questions read the same.

use std::fmt::Write;

use super::super::reading::When;
use super::graph::{Body, Graph, NodeId, OBSERVER};
use super::question::{Part, Question, Statement};
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Attribute, Opcode, Type};
use crate::trace::{HOLE, Id, Kind};

/// In bytes of text.
const INITIALIZER_LIMIT: usize = 8192;

struct Printer<'a, 't> {
    graph: &'a Graph<'a, 't>,
    /// A load or a call may read the constants that are named.
    reads_memory: bool,
    names: Vec<Option<usize>>,
    name_count: usize,
    parameters: Vec<Statement>,
    /// The globals that are named, each with its name here.
    symbols: Vec<(Id, String)>,
    when: When,
    is_written: Vec<bool>,
    body: Vec<Statement>,
}

pub fn question(graph: &Graph, results: Option<[NodeId; 2]>) -> Option<Question> {
    let edit = graph.edit;
    let origins = graph.sequences.iter().flatten().filter_map(|&node| graph.nodes[node].origin);
    let mut printer = Printer {
        graph,
        reads_memory: origins
            .into_iter()
            .any(|id| edit.views[0].opcode(id) != Opcode::Store && edit.is_moved(id)),
        names: vec![None; graph.nodes.len()],
        name_count: 0,
        parameters: Vec::new(),
        symbols: Vec::new(),
        when: When::Before,
        is_written: Vec::new(),
        body: Vec::new(),
    };
    let [source, target] =
        When::BOTH.map(|when| printer.function(when, results.map(|it| it[when])));
    let (source, target) = (source?, target?);
    let mut declarations = Vec::new();
    let own_count = printer.symbols.len();
    while let Some((id, name)) = printer.symbols.get(declarations.len()).cloned() {
        declarations.push(printer.declaration(id, &name, declarations.len() < own_count)?);
    }
    if source.iter().any(|line| line.text.contains(OBSERVER)) {
        declarations.push(format!("declare void {OBSERVER}(...)"));
    }
    Some(Question {
        preamble: Default::default(),
        declarations,
        parameters: printer.parameters,
        result: results.map_or(Type::Void, |[old, _]| graph.nodes[old].ty.clone()).to_string(),
        modes: edit.modes(),
        source,
        target,
    })
}

impl Printer<'_, '_> {
    fn function(&mut self, when: When, result: Option<NodeId>) -> Option<Vec<Statement>> {
        let graph = self.graph;
        (self.when, self.is_written) = (when, vec![false; graph.nodes.len()]);
        let assumptions = if when == When::Before { &graph.assumptions[..] } else { &[] };
        for &node in assumptions.iter().map(|(call, _)| call).chain(&graph.sequences[when]) {
            self.value(node, 0)?;
        }
        let text = match result {
            Some(node) => format!("ret {} {}", graph.nodes[node].ty, self.value(node, 0)?),
            None => "ret void".to_owned(),
        };
        self.body.push(Statement { text, origin: None, ty: Type::Void, part: Part::Run });
        Some(std::mem::take(&mut self.body))
    }

    /// Writes what a node needs, and gives its name.
    fn value(&mut self, index: NodeId, depth: usize) -> Option<String> {
        let graph = self.graph;
        let node = &graph.nodes[index];
        // Only code that never runs can use its own result.
        (depth <= graph.nodes.len()).then_some(())?;
        match &node.body {
            Body::Constant(id) => return self.constant(*id),
            Body::Free(attributes) if self.names[index].is_none() => {
                let text = format!("{}{attributes} {}", node.ty, self.name(index));
                self.parameters.push(self.statement(index, text));
            }
            Body::Text(pattern, operands) if !self.is_written[index] => {
                let is_old = node.chooses || graph.sequences[When::Before].contains(&index);
                (self.when == When::Before || !is_old).then_some(())?;
                let sequence = &graph.sequences[self.when];
                let earlier =
                    sequence.iter().position(|&it| it == index).and_then(|at| at.checked_sub(1));
                if let Some(at) = earlier {
                    self.value(sequence[at], depth + 1)?;
                }
                let mut pieces = pattern.split(HOLE);
                let mut text = String::from_iter(pieces.next());
                for (&operand, piece) in operands.iter().zip(pieces) {
                    text.extend([&self.value(operand, depth + 1)?, piece]);
                }
                if node.ty != Type::Void {
                    text = format!("{} = {text}", self.name(index));
                }
                self.is_written[index] = true;
                self.body.push(self.statement(index, text));
            }
            _ => {}
        }
        Some(if node.ty == Type::Void { String::new() } else { self.name(index) })
    }

    fn statement(&self, index: NodeId, text: String) -> Statement {
        let (graph, node) = (self.graph, &self.graph.nodes[index]);
        let part = match graph.assumptions.iter().find(|(call, _)| *call == index) {
            Some((_, given)) => Part::Given(given.clone()),
            None if graph.sequences[self.when].contains(&index) => Part::Run,
            None if graph.past(node.scope).next().is_some() => Part::EarlierValue,
            None => Part::Value,
        };
        Statement { text, origin: node.origin, ty: node.ty.clone(), part }
    }

    fn name(&mut self, index: NodeId) -> String {
        let number = *self.names[index].get_or_insert(self.name_count);
        self.name_count = self.name_count.max(number + 1);
        format!("%v{number}")
    }

    fn constant(&mut self, id: Id) -> Option<String> {
        let view = self.graph.edit.views[When::After];
        match view.trace.kind(id) {
            Kind::Constant => self.spelled(id),
            Kind::Global | Kind::Function => Some(self.symbol(id)),
            _ => None,
        }
    }

    /// The template of `id`, with its operands. It stops at the first that is no constant.
    fn spelled(&mut self, id: Id) -> Option<String> {
        let view = self.graph.edit.views[When::After];
        let mut pieces = view.template(id).split(HOLE);
        let mut text = String::from_iter(pieces.next());
        for (&operand, piece) in view.content(id).operands.iter().zip(pieces) {
            text.extend([&self.constant(operand)?, piece]);
        }
        Some(text)
    }

    /// A function that is only declared keeps a name that LLVM may know.
    fn symbol(&mut self, id: Id) -> String {
        if let Some((_, name)) = self.symbols.iter().find(|(known, _)| *known == id) {
            return name.clone();
        }
        let view = self.graph.edit.views[When::After];
        let own = view.name(id);
        let is_word =
            own.bytes().all(|byte| byte.is_ascii_lowercase()) && !matches!(own, "src" | "tgt");
        let keeps =
            view.template(id).starts_with("declare") && (is_word || own.starts_with("llvm."));
        let name = if keeps { format!("@{own}") } else { format!("@g{}", self.symbols.len()) };
        self.symbols.push((id, name.clone()));
        name
    }

    fn declaration(&mut self, id: Id, name: &str, is_named_by_code: bool) -> Option<String> {
        let (edit, view) = (self.graph.edit, self.graph.edit.views[When::After]);
        let words = |attributes: &[Attribute]| {
            attributes.iter().flat_map(|it| [" ", &it.text]).collect::<String>()
        };
        if let Some(header) = edit.header(id) {
            let mut text = "declare".to_owned();
            let linkage = header.linkage.iter().filter(|&linkage| linkage == "extern_weak");
            linkage.chain(&header.calling_convention).for_each(|word| text.extend([" ", word]));
            let parameters =
                header.parameters.iter().map(|it| format!("{}{}", it.ty, words(&it.attributes)));
            let parameters: Vec<_> =
                parameters.chain(header.variadic.then(|| "...".to_owned())).collect();
            _ = write!(
                text,
                "{} {} {name}({})",
                words(&header.return_attributes),
                header.return_type,
                parameters.join(", ")
            );
            let is_unnamed = header.attributes.has("unnamed_addr");
            text += if is_unnamed { " unnamed_addr " } else { " " };
            text.extend(
                edit.group_among(view.content(id).operands).iter().map(|group| group.text.as_str()),
            );
            return Some(text);
        }
        let global = edit.variable(id)?;
        let linkage = global.linkage.as_deref().unwrap_or_default();
        let kept = ["thread_local", "unnamed_addr", "addrspace"];
        let marks = global.attributes.iter().filter(|it| kept.contains(&it.name.as_str()));
        let marks = words(&marks.cloned().collect::<Vec<_>>());
        let align =
            global.attributes.find("align").map_or(String::new(), |it| format!(", {}", it.text));
        let is_final = matches!(linkage, "" | "private" | "internal" | "linkonce_odr" | "weak_odr")
            && global.kind == "constant"
            && !global.attributes.has("externally_initialized")
            && global.initializer.as_ref().is_some_and(|it| it.text.len() <= INITIALIZER_LIMIT);
        if is_final
            && is_named_by_code
            && self.reads_memory
            && let Some(contents) = self.initializer(id)
        {
            return Some(format!(
                "{name} = private{marks} constant {} {contents}{align}",
                global.ty
            ));
        }
        let linkage = if linkage == "extern_weak" { linkage } else { "external" };
        Some(format!("{name} = {linkage}{marks} {} {}{align}", global.kind, global.ty))
    }

    fn initializer(&mut self, id: Id) -> Option<String> {
        let view = self.graph.edit.views[When::After];
        let template = view.template(id);
        let (head, _) = template.split_once(HOLE)?;
        // A hole that follows a comma is an attachment, and then the initializer is written out.
        let ends_type =
            tokens(head).last().is_some_and(|last| last.kind != TokenKind::MetadataName);
        ends_type.then(|| self.constant(*view.content(id).operands.first()?))?
    }
}
