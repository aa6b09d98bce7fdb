//! Finds in a trace the types, globals, attributes and metadata that a module asks for.

use std::cell::{OnceCell, RefCell};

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
    globals: OnceCell<FxHashMap<&'a str, Id>>,
}

impl<'a> TraceSource<'a> {
    pub fn new(view: View<'a>, definitions: &'a RefCell<Definitions>) -> Self {
        definitions.borrow_mut().catch_up(view.trace);
        TraceSource { view, definitions, globals: OnceCell::new() }
    }
}

const GLOBAL_LISTS: [Id; 3] = [Id::VARIABLES, Id::ALIASES, Id::IFUNCS];

impl Source for TraceSource<'_> {
    fn text(&self, entry: Entry<'_>) -> Option<Text> {
        let (view, definitions) = (self.view, self.definitions.borrow());
        let global = |name: &str, kind: Kind| {
            let lists = GLOBAL_LISTS.into_iter().chain([Id::FUNCTIONS]);
            let all = || {
                lists.flat_map(|list| view.children(list)).map(|id| (view.name(id), id)).collect()
            };
            self.globals
                .get_or_init(all)
                .get(spell(name).as_ref())
                .copied()
                .filter(|&id| view.trace.kind(id) == kind)
        };
        let section = view.section().index;
        let id = match entry {
            Entry::Type(name) => definitions.types.get(&(section, spell(name).into())).copied(),
            Entry::Global(name) => global(name, Kind::Global),
            Entry::Function(name) => global(name, Kind::Function),
            Entry::AttributeGroup(number) => {
                definitions.numbered.get(&(section, Kind::Attributes, number)).copied()
            }
            Entry::Node(number) => {
                definitions.numbered.get(&(section, Kind::Metadata, number)).copied()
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
