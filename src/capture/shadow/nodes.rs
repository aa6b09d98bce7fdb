//! The live entities, by id. They lie together, apart from LLVM's own objects, and the place of one
//! that has gone is used again while it is still in the cache.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::fingerprint::STALE;
use super::lists::Place;
use super::watch::Line;
use crate::llvm::{Flow, Type, Value, ValueHandle, prefetch};
use crate::trace::wire::Content;
use crate::trace::{Id, Kind};

const ABSENT: u32 = u32::MAX;

/// An entity as the trace has it, and as LLVM had it when it was last read.
pub struct Node {
    pub kind: Kind,
    /// `None` for a debug record or a list.
    pub value: Option<Value>,
    pub address: usize,
    /// The address of a debug record's variable.
    pub subject: usize,
    pub function: Id,
    pub fingerprint: u64,
    pub name_fingerprint: u64,
    /// Users print it too, so they are read again if a pass changes it in place.
    pub ty: Option<Type>,
    pub content: Content,
    /// Whether the trace has a change to it, after which new content is a change too.
    pub has_history: bool,
    pub is_defined: bool,
    /// `content` has the name that `name_fingerprint` stands for.
    pub is_name_read: bool,
    /// Its name is a number.
    pub has_label: bool,
    pub flow: Flow,
    pub place: Place,
    /// Its index among its function's `lines`.
    pub line: Option<u32>,
    /// Whatever had it as an operand when last read. Some may have moved on.
    pub users: SmallVec<[Id; 4]>,
    pub body: Option<Box<Body>>,
    pub _handle: Option<ValueHandle>,
}

/// What only a function has.
#[derive(Default)]
pub struct Body {
    pub is_kept: bool,
    pub is_dirty: bool,
    pub next_label: u32,
    pub lines: Vec<Line>,
    /// A function pass may change the attributes or alignment of the globals that it uses.
    pub globals: FxHashSet<Id>,
}

impl Node {
    pub fn new(kind: Kind, function: Id) -> Node {
        Node {
            kind,
            value: None,
            address: 0,
            subject: 0,
            function,
            fingerprint: STALE,
            name_fingerprint: STALE,
            ty: None,
            content: Content::default(),
            has_history: false,
            is_defined: false,
            is_name_read: false,
            has_label: false,
            flow: Flow::Straight,
            place: Place::default(),
            line: None,
            users: SmallVec::new(),
            body: None,
            _handle: None,
        }
    }
}

#[derive(Default)]
pub struct Nodes {
    /// By id. Only what can change or go has a node.
    places: Vec<u32>,
    nodes: Vec<Option<Node>>,
    free: Vec<u32>,
}

impl Nodes {
    pub fn next_id(&self) -> Id {
        Id(self.places.len() as u32)
    }

    /// Takes the next id, for an entity that has no node yet.
    pub fn declare(&mut self) -> Id {
        let id = self.next_id();
        self.places.push(ABSENT);
        id
    }

    pub fn insert(&mut self, id: Id, node: Node) {
        let place = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(None);
            self.nodes.len() as u32 - 1
        });
        self.nodes[place as usize] = Some(node);
        self.places[id.index()] = place;
    }

    pub fn remove(&mut self, id: Id) -> Option<Node> {
        let place = std::mem::replace(&mut self.places[id.index()], ABSENT);
        let node = self.nodes.get_mut(place as usize)?.take();
        self.free.push(place);
        node
    }

    #[inline]
    pub fn prefetch(&self, id: Id) {
        let node = self.nodes.as_ptr().wrapping_add(self.places[id.index()] as usize) as usize;
        (node..node + size_of::<Node>()).step_by(64).for_each(prefetch);
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<&Node> {
        self.nodes.get(self.places[id.index()] as usize)?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, id: Id) -> Option<&mut Node> {
        self.nodes.get_mut(self.places[id.index()] as usize)?.as_mut()
    }
}
