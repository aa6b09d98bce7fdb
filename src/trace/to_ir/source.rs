//! Finds in a trace the types, globals, attributes and metadata that a module asks for.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::held_name;
use crate::ir::name::spell;
use crate::ir::{Entry, Source, Text};
use crate::trace::{Id, Kind, Trace, View};

/// The types, attribute groups and metadata nodes among the first `indexed` entities, by section and name.
#[derive(Default)]
pub struct Definitions {
    indexed: u32,
    numbered: FxHashMap<(usize, Kind, u32), Id>,
    types: FxHashMap<(usize, String), Id>,
    /// Who had each name when they were last listed. Listing them is slow, and they seldom change.
    globals: FxHashMap<String, Id>,
}

impl Definitions {
    fn catch_up(&mut self, trace: &Trace) {
        let view = trace.at(trace.end());
        for id in (self.indexed..trace.entity_count()).map(Id) {
            let (kind, section) = (trace.kind(id), trace.section_of(id).index);
            let is_definition = matches!(kind, Kind::Metadata | Kind::Attributes | Kind::Type);
            match (kind, if is_definition { view.name(id) } else { "" }) {
                // While a recording goes on, its definition may not have come yet.
                (_, "") if is_definition && !trace.is_joined() && trace.outcome().is_none() => {
                    return;
                }
                (Kind::Type, name) => _ = self.types.insert((section, name.to_owned()), id),
                (kind @ (Kind::Metadata | Kind::Attributes), name) => {
                    self.numbered.extend(name.parse().map(|number| ((section, kind, number), id)))
                }
                _ => {}
            }
            self.indexed = id.0 + 1;
        }
    }
}

pub struct TraceSource<'a> {
    view: View<'a>,
    definitions: &'a RefCell<Definitions>,
    has_listed_globals: Cell<bool>,
}

impl<'a> TraceSource<'a> {
    pub fn new(view: View<'a>, definitions: &'a RefCell<Definitions>) -> Self {
        definitions.borrow_mut().catch_up(view.trace);
        TraceSource { view, definitions, has_listed_globals: Cell::new(false) }
    }

    pub fn global(&self, spelling: &str) -> Option<Id> {
        let (view, globals) = (self.view, &mut self.definitions.borrow_mut().globals);
        let is_current = |&id: &Id| view.name(id) == spelling && view.parent(id).is_some();
        if !globals.get(spelling).is_some_and(is_current) && !self.has_listed_globals.replace(true)
        {
            let lists = GLOBAL_LISTS.into_iter().chain([Id::FUNCTIONS]);
            for id in lists.flat_map(|list| view.children(list)) {
                match globals.get_mut(view.name(id)) {
                    Some(known) => *known = id,
                    None => _ = globals.insert(view.name(id).to_owned(), id),
                }
            }
        }
        globals.get(spelling).copied().filter(is_current)
    }
}

const GLOBAL_LISTS: [Id; 3] = [Id::VARIABLES, Id::ALIASES, Id::IFUNCS];

impl Source for TraceSource<'_> {
    fn text(&self, entry: Entry<'_>) -> Option<Text> {
        let (view, definitions) = (self.view, || self.definitions.borrow());
        let global = |name: &str, kind: Kind| {
            self.global(&spell(name)).filter(|&id| view.trace.kind(id) == kind)
        };
        let section = view.section().index;
        let id = match entry {
            Entry::Type(name) => definitions().types.get(&(section, spell(name).into())).copied(),
            Entry::Global(name) => global(name, Kind::Global),
            Entry::Function(name) => global(name, Kind::Function),
            Entry::AttributeGroup(number) => {
                definitions().numbered.get(&(section, Kind::Attributes, number)).copied()
            }
            Entry::Node(number) => {
                definitions().numbered.get(&(section, Kind::Metadata, number)).copied()
            }
            Entry::NamedMetadata(name) => {
                view.children(Id::NAMED_METADATA).find(|&id| view.name(id) == name)
            }
        };
        Some(view.line(id?).into())
    }

    fn global_names(&self) -> Vec<Text> {
        GLOBAL_LISTS
            .into_iter()
            .flat_map(|list| self.view.children(list))
            .map(|id| held_name(self.view.name(id)))
            .collect()
    }
}
