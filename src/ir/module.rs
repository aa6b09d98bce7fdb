//! A module: some functions in full, and the rest read on demand from a [`Source`].

use std::borrow::Borrow;
use std::cell::RefCell;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Attributes, DataLayout, Function, Global, Header, Instruction, Layout, Metadata};
use super::{NESTING_LIMIT, Node, Span, Text, Type, read};

/// Serves the text of a module's definitions. The module remembers what it has read.
pub trait Source {
    /// The definition as LLVM prints it. For types, attribute groups and metadata, the part up to
    /// the `=` may be left out. For a function, the header is enough.
    fn text(&self, entry: Entry<'_>) -> Option<Text>;

    /// The names of the global variables, aliases and ifuncs, in the module's order.
    fn global_names(&self) -> Vec<Text>;

    fn span(&self, _entry: Entry<'_>) -> Option<Span> {
        None
    }

    /// The numbers of the nodes, ascending, if the source can list them.
    fn node_ids(&self) -> Vec<u32> {
        Vec::new()
    }
}

/// Names a definition outside function bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry<'a> {
    Type(&'a str),
    /// A variable, alias or ifunc.
    Global(&'a str),
    Function(&'a str),
    AttributeGroup(u32),
    Node(u32),
    NamedMetadata(&'a str),
}

/// `'s` is for a source that borrows; a module read from text is `'static`.
pub struct Module<'s> {
    /// The functions given in full, which need not be all: see [`Module::header`].
    pub functions: Vec<Arc<Function>>,
    /// Empty if the module names none.
    pub triple: Text,
    data_layout: DataLayout,
    source: Box<dyn Source + 's>,
    types: Cache<Text, Type>,
    globals: Cache<Text, Arc<Global>>,
    headers: Cache<Text, Arc<Header>>,
    groups: Cache<u32, Arc<Attributes>>,
    nodes: Cache<u32, Arc<Node>>,
    pub(super) layouts: RefCell<FxHashMap<Text, Layout>>,
}

impl Module<'static> {
    /// Reads a whole file. Spans are byte offsets into `text`.
    ///
    /// Without a `target datalayout` the defaults hold, though `opt` infers one from the triple.
    pub fn parse(text: impl Into<Text>) -> Module<'static> {
        read::module(&text.into())
    }
}

impl<'s> Module<'s> {
    /// `data_layout` and `triple` are the strings between the quotes.
    pub fn new(
        source: impl Source + 's,
        data_layout: &str,
        triple: &str,
        functions: Vec<Arc<Function>>,
    ) -> Module<'s> {
        let headers = functions.iter().rev().map(|function| &function.header);
        let headers = headers.map(|header| (header.name.clone(), Some(header.clone())));
        Module {
            headers: Cache(RefCell::new(headers.collect())),
            functions,
            triple: triple.into(),
            data_layout: DataLayout::parse(data_layout),
            source: Box::new(source),
            types: Cache::new(),
            globals: Cache::new(),
            groups: Cache::new(),
            nodes: Cache::new(),
            layouts: RefCell::default(),
        }
    }

    pub fn data_layout(&self) -> &DataLayout {
        &self.data_layout
    }

    /// For the text and the place of a definition.
    pub fn source(&self) -> &dyn Source {
        &*self.source
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().map(Arc::as_ref).find(|function| function.name() == name)
    }

    /// The header of any function, given in full or not.
    pub fn header(&self, name: &str) -> Option<Arc<Header>> {
        let read = || Some(read::header(&self.source.text(Entry::Function(name))?).into());
        self.headers.get(name, || name.into(), read)
    }

    pub fn global(&self, name: &str) -> Option<Arc<Global>> {
        let read = || Some(read::global(&self.source.text(Entry::Global(name))?).into());
        self.globals.get(name, || name.into(), read)
    }

    pub fn globals(&self) -> impl Iterator<Item = Arc<Global>> {
        self.source.global_names().into_iter().filter_map(|name| self.global(&name))
    }

    /// The node that `metadata` is or refers to.
    pub fn node(&self, metadata: &Metadata) -> Option<Arc<Node>> {
        match metadata {
            Metadata::Node(node) => Some(node.clone()),
            _ => self.node_by_id(metadata.id()?),
        }
    }

    pub fn node_by_id(&self, id: u32) -> Option<Arc<Node>> {
        let read = || Some(read::node(&self.source.text(Entry::Node(id))?).into());
        self.nodes.get(&id, || id, read)
    }

    /// The tuple of a name such as `llvm.dbg.cu`.
    pub fn named_metadata(&self, name: &str) -> Option<Node> {
        Some(read::node(&self.source.text(Entry::NamedMetadata(name))?))
    }

    /// `attributes`, with each `#0` replaced by what it stands for.
    pub fn expand(&self, attributes: &Attributes) -> Attributes {
        let mut expanded = Vec::new();
        for attribute in attributes.iter() {
            match attribute.group().and_then(|id| self.attribute_group(id)) {
                Some(group) => expanded.extend_from_slice(&group),
                None => expanded.push(attribute.clone()),
            }
        }
        Attributes(expanded)
    }

    /// The body of a named type. Any other type, and one that is opaque or undefined, stays as it is.
    pub fn resolve(&self, ty: &Type) -> Type {
        let body = |ty: &Type| match ty {
            Type::Named(name) => self.type_body(name),
            _ => None,
        };
        let chain = std::iter::successors(body(ty), body);
        chain.take(NESTING_LIMIT).last().unwrap_or_else(|| ty.clone())
    }

    /// Like [`Instruction::ty`], but also for an `extractvalue` from a named struct.
    pub fn result_type(&self, instruction: &Instruction) -> Type {
        match (&instruction.ty, instruction.indices(), &instruction.operands[..]) {
            (Type::Unknown, Some(indices), [aggregate]) => {
                let step = |ty: Type, &index: &u64| self.resolve(&ty).element(index).cloned();
                indices.iter().try_fold(aggregate.ty.clone(), step).unwrap_or_default()
            }
            (ty, ..) => ty.clone(),
        }
    }

    pub(super) fn type_body(&self, name: &Text) -> Option<Type> {
        let read = || read::type_body(&self.source.text(Entry::Type(name))?);
        self.types.get(name, || name.clone(), read)
    }

    fn attribute_group(&self, id: u32) -> Option<Arc<Attributes>> {
        let text = || self.source.text(Entry::AttributeGroup(id));
        self.groups.get(&id, || id, || Some(read::attribute_group(&text()?).into()))
    }
}

/// Remembers what was read, and what was not there.
struct Cache<K, V>(RefCell<FxHashMap<K, Option<V>>>);

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    fn new() -> Self {
        Cache(RefCell::default())
    }

    fn get<Q: Hash + Eq + ?Sized>(
        &self,
        key: &Q,
        owned_key: impl FnOnce() -> K,
        read: impl FnOnce() -> Option<V>,
    ) -> Option<V>
    where
        K: Borrow<Q>,
    {
        if let Some(known) = RefCell::borrow(&self.0).get(key) {
            return known.clone();
        }
        let value = read();
        self.0.borrow_mut().insert(owned_key(), value.clone());
        value
    }
}
