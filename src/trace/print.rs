//! Prints a whole module, or some of its functions, as text that LLVM reads back.

use rustc_hash::{FxHashMap, FxHashSet};

use super::subsequence::longest_increasing;
use super::{Id, Kind, TextId, View, is_number};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Numbering {
    /// Each unnamed value has its label for life. One that is out of order is quoted, as in
    /// `%"7"`, since LLVM reads only numbers that rise.
    #[default]
    Stable,
    /// Unnamed values, metadata and attribute groups are counted from 0.
    Fresh,
}

#[derive(Clone, Copy, Default)]
pub struct PrintOptions<'a> {
    pub numbering: Numbering,
    /// Print these functions and nothing else.
    pub only: Option<&'a [Id]>,
}

impl View<'_> {
    pub fn print(self, options: PrintOptions) -> String {
        let mut printer = Printer {
            view: self,
            numbering: options.numbering,
            names: FxHashMap::default(),
            seen: FxHashSet::default(),
            used: Vec::new(),
            counts: FxHashMap::default(),
            templates: Vec::new(),
            out: String::new(),
        };
        let lists = [Id::VARIABLES, Id::ALIASES, Id::IFUNCS, Id::FUNCTIONS];
        printer.label(&lists.iter().flat_map(|&list| self.children(list)).collect::<Vec<_>>());
        // A `blockaddress` anywhere can name a block, so all labels come first.
        let all: Vec<Id> = self.children(Id::FUNCTIONS).collect();
        printer.label_locals(options.only.unwrap_or(&all));
        match options.only {
            Some(functions) => {
                printer.functions(functions);
                printer.out.trim_start().to_owned()
            }
            None => printer.module(),
        }
    }

    /// The named types that the line of `id` spells, and those inside them.
    pub fn types_in(self, id: Id) -> Vec<Id> {
        used_types(self, &[self.content(id).template])
    }
}

struct Printer<'a> {
    view: View<'a>,
    numbering: Numbering,
    /// Only those that differ from the trace's.
    names: FxHashMap<Id, String>,
    seen: FxHashSet<Id>,
    /// The metadata, attribute groups, comdats and constants that the printed lines refer to.
    used: Vec<Id>,
    counts: FxHashMap<Kind, usize>,
    templates: Vec<TextId>,
    out: String,
}

impl Printer<'_> {
    fn module(mut self) -> String {
        let view = self.view;
        for list in [Id::VARIABLES, Id::ALIASES, Id::IFUNCS] {
            self.section(view.children(list).collect());
        }
        let named: Vec<Id> = view.children(Id::NAMED_METADATA).collect();
        named.iter().for_each(|&id| self.note_uses(id));
        self.functions(&view.children(Id::FUNCTIONS).collect::<Vec<_>>());
        self.section(self.used_of(Kind::Attributes));
        self.section(named);
        self.section(self.used_of(Kind::Metadata));
        let body = std::mem::replace(&mut self.out, view.line(Id::MODULE) + "\n");
        self.section(used_types(view, &self.templates));
        self.section(self.used_of(Kind::Comdat));
        self.out + &body
    }

    fn label_locals(&mut self, functions: &[Id]) {
        let view = self.view;
        for &function in functions {
            let arguments = view.arguments(function);
            let body = view
                .children(function)
                .flat_map(|block| [block].into_iter().chain(view.children(block)));
            self.label(
                &arguments.chain(body).filter(|&id| !view.name(id).is_empty()).collect::<Vec<_>>(),
            );
        }
    }

    fn functions(&mut self, functions: &[Id]) {
        let view = self.view;
        for &function in functions {
            self.out.push('\n');
            if view.trace.is_machine(function) {
                self.out.push_str(&view.print_machine(function));
                continue;
            }
            self.line(function);
            if view.children(function).next().is_some() {
                self.out.push_str(" {");
                self.body(function);
                self.out.push('}');
            }
            self.out.push('\n');
        }
    }

    fn body(&mut self, function: Id) {
        let view = self.view;
        for (index, block) in view.children(function).enumerate() {
            if index > 0 || !self.is_implicit_entry(function, block) {
                self.out.push('\n');
                self.line(block);
            }
            self.out.push('\n');
            for id in view.children(block) {
                self.out.push_str(if view.trace.kind(id) == Kind::DebugRecord {
                    "    "
                } else {
                    "  "
                });
                self.line(id);
                self.out.push('\n');
            }
        }
    }

    /// LLVM leaves out an entry block's label where its reader would give it the same number.
    fn is_implicit_entry(&self, function: Id, block: Id) -> bool {
        let last = self.view.arguments(function).filter_map(|id| self.number(id)).next_back();
        self.number(block) == Some(last.map_or(0, |last| last.saturating_add(1)))
    }

    fn number(&self, id: Id) -> Option<u32> {
        self.names.get(&id).map_or(self.view.name(id), String::as_str).parse().ok()
    }

    /// Makes the names of one scope, given in printed order, fit for LLVM's reader.
    fn label(&mut self, ids: &[Id]) {
        let view = self.view;
        let mut taken = FxHashSet::default();
        let mut unnamed = Vec::new();
        // Inside a rewrite, a value that is about to go may still show the name that it gave away.
        for &id in ids {
            let name = view.name(id);
            if is_number(name) || !taken.insert(name) {
                unnamed.push(id);
            }
        }
        if self.numbering == Numbering::Fresh {
            self.names
                .extend(unnamed.iter().enumerate().map(|(number, &id)| (id, number.to_string())));
            return;
        }
        let (numbered, twins): (Vec<Id>, Vec<Id>) =
            unnamed.iter().partition(|&&id| is_number(view.name(id)));
        let numbers: Vec<u32> =
            numbered.iter().map(|&id| view.name(id).parse().unwrap_or(0)).collect();
        for (&id, rises) in numbered.iter().zip(longest_increasing(&numbers)) {
            if !rises {
                self.names.insert(id, format!("\"{}\"", view.name(id)));
            }
        }
        for id in twins {
            self.names.insert(id, format!("\"{}#{}\"", view.name(id).trim_matches('"'), id.0));
        }
    }

    fn section(&mut self, ids: Vec<Id>) {
        if !ids.is_empty() {
            self.out.push('\n');
        }
        for id in ids {
            self.line(id);
            self.out.push('\n');
        }
    }

    fn line(&mut self, id: Id) {
        self.note_uses(id);
        let Printer { view, names, out, .. } = self;
        view.write_line(id, out, &mut |id, out| {
            out.push_str(names.get(&id).map_or(view.name(id), String::as_str))
        });
    }

    fn note_uses(&mut self, user: Id) {
        let content = self.view.content(user);
        self.templates.push(content.template);
        let mut pending: Vec<Id> = content.operands.iter().rev().copied().collect();
        while let Some(id) = pending.pop() {
            let kind = self.view.trace.kind(id);
            let is_shared =
                matches!(kind, Kind::Metadata | Kind::Attributes | Kind::Comdat | Kind::Constant);
            if !is_shared || !self.seen.insert(id) {
                continue;
            }
            self.used.push(id);
            if self.numbering == Numbering::Fresh
                && matches!(kind, Kind::Metadata | Kind::Attributes)
            {
                let count = self.counts.entry(kind).or_default();
                self.names.insert(id, count.to_string());
                *count += 1;
            }
            let content = self.view.content(id);
            self.templates.push(content.template);
            pending.extend(content.operands.iter().rev());
        }
    }

    fn used_of(&self, kind: Kind) -> Vec<Id> {
        let mut ids: Vec<Id> =
            self.used.iter().copied().filter(|&id| self.view.trace.kind(id) == kind).collect();
        ids.sort_by_cached_key(|&id| self.number(id));
        ids
    }
}

/// Values are holes in a template, so each `%name` that is left is a type.
pub(super) fn used_types(view: View, templates: &[TextId]) -> Vec<Id> {
    let own = view.section().entities();
    let types = view.trace.types.iter().filter(|&&id| own.contains(id));
    let mut unused: FxHashMap<&str, Id> = types.map(|&id| (view.name(id), id)).collect();
    let mut pending: Vec<TextId> =
        templates.iter().copied().collect::<FxHashSet<_>>().into_iter().collect();
    let mut used = Vec::new();
    while let Some(template) = pending.pop() {
        for id in type_names(view.trace.text(template)).filter_map(|name| unused.remove(name)) {
            used.push(id);
            pending.push(view.content(id).template);
        }
    }
    used.sort_by_key(|&id| (!is_number(view.name(id)), id));
    used
}

fn type_names(template: &str) -> impl Iterator<Item = &str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-$._".contains(c);
    template.match_indices('%').filter_map(move |(at, _)| {
        let rest = &template[at + 1..];
        let end = match rest.strip_prefix('"') {
            Some(quoted) => quoted.find('"')? + 2,
            None => rest.find(|c| !is_plain(c)).unwrap_or(rest.len()),
        };
        Some(&rest[..end])
    })
}
