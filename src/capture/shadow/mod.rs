//! The worker's picture of the module as the trace has it. Each hook compares part of that picture
//! with LLVM's real objects, and reports the differences as changes.
//!
//! - `listener` decides what to look at when a hook fires, and `passes` when a pass ends;
//! - `leads` follows a change to the edits that usually go with it, and `authors` hears who makes them;
//! - `fault` looks when LLVM has crashed or run out of time;
//! - `narration` looks where irstep's own pass says that a step ends;
//! - `locals`, `scan`, `debug_records`, `globals`, `constants` and `metadata` look;
//! - `nodes` holds what they last saw, `addresses` finds it, and `lists` keeps its order;
//! - `fingerprint` and `watch` tell quickly what needs no look;
//! - `template`, `wide` and `names` give it text, and `report` sends it to the supervisor;
//! - `machine` does all this for machine code;
//! - `verify` asks the verifier, and `expectations` LLVM's printer.

mod addresses;
mod authors;
mod constants;
mod debug_records;
mod expectations;
mod fault;
mod fingerprint;
mod globals;
mod leads;
mod listener;
mod lists;
mod locals;
mod machine;
mod metadata;
mod names;
mod narration;
mod nodes;
mod passes;
mod report;
mod scan;
mod template;
mod verify;
mod watch;
mod wide;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::llvm::check::HookSupport;
use crate::llvm::unwind::Stack;
use crate::llvm::{Hint, Metadata, Module, SideTables, Value, ValueHandle};
use crate::protocol::{Event, Sender};
use crate::trace::{Id, Kind, Options, StackId, TextId};
use nodes::{Body, Node};

/// Ends a list, and stands for "no function". The module is a member of nothing.
const NIL: Id = Id::MODULE;
type Operands = SmallVec<[Id; 6]>;

pub struct Shadow {
    module: Module,
    sender: Rc<RefCell<Sender>>,
    nodes: nodes::Nodes,
    tables: SideTables,
    ids: addresses::ByAddress<Id>,
    /// By the addresses of a debug record and of its variable.
    record_ids: FxHashMap<(usize, usize), Id>,
    texts: FxHashMap<Box<str>, TextId>,
    stacks: FxHashMap<Stack, StackId>,
    text_count: u32,
    slot_count: u32,
    next_global_label: u32,
    change_count: usize,
    has_started: bool,
    /// The `--function` names.
    wanted: Vec<String>,
    /// At a pass's end nothing is half built, so nothing may be put off.
    is_settled: bool,
    /// Looking up names is half the cost of a comparison, so a first glance at a function skips them.
    is_glancing: bool,
    /// Functions with changes since the last pass boundary.
    dirty: Vec<Id>,
    /// Values that something refers to, but that are not yet in their list.
    unplaced: Vec<Id>,
    editable: constants::Editable,
    spelling: template::Cache,
    metadata: metadata::Table,
    hooks: listener::State,
    leads: leads::Leads,
    authors: authors::Authors,
    passes: passes::Passes,
    narration: narration::State,
    machines: machine::Machines,
    /// With `verify_each`, the count of changes when the module was last verified.
    verified_at: Option<usize>,
}

/// Why a change is known to have happened.
#[derive(Clone, Copy)]
enum Cause {
    Inferred,
    Observed(Option<Stack>),
}

impl Shadow {
    /// Reports the whole input, as the changes that come before the first step.
    pub fn of_input(
        module: Module,
        numbers: FxHashMap<Metadata, u32>,
        support: HookSupport,
        options: &Options,
        sender: Rc<RefCell<Sender>>,
    ) -> Shadow {
        let mut shadow = Shadow {
            module,
            sender,
            nodes: nodes::Nodes::default(),
            tables: SideTables::of(module.context()),
            ids: addresses::ByAddress::default(),
            record_ids: FxHashMap::default(),
            texts: FxHashMap::from_iter([("".into(), TextId::default())]),
            stacks: FxHashMap::default(),
            text_count: 0,
            slot_count: 0,
            next_global_label: 0,
            change_count: 0,
            has_started: false,
            wanted: options.functions.clone(),
            is_settled: true,
            is_glancing: false,
            dirty: Vec::new(),
            unplaced: Vec::new(),
            editable: constants::Editable::default(),
            spelling: template::Cache::new(module),
            metadata: metadata::Table::new(numbers),
            hooks: listener::State::new(support),
            leads: leads::Leads::default(),
            authors: authors::Authors::default(),
            passes: passes::Passes::new(options),
            narration: narration::State::default(),
            machines: machine::Machines::default(),
            verified_at: options.verify_each.then_some(0),
        };
        for _ in 0..Id::RESERVED {
            let list = shadow.nodes.declare();
            shadow.nodes.insert(list, Node::new(Kind::Module, NIL));
        }
        shadow.scan_module();
        shadow.take_dirty();
        shadow.announce_unplaced();
        (shadow.has_started, shadow.is_settled) = (true, false);
        shadow.sender.borrow_mut().send(&Event::Start);
        shadow
    }

    #[inline]
    fn get(&self, id: Id) -> Option<&Node> {
        self.nodes.get(id)
    }

    #[inline]
    fn node(&self, id: Id) -> &Node {
        self.get(id).expect("only a live entity is looked at")
    }

    #[inline]
    fn node_mut(&mut self, id: Id) -> &mut Node {
        self.nodes.get_mut(id).expect("only a live entity is looked at")
    }

    fn body_mut(&mut self, function: Id) -> Option<&mut Body> {
        self.nodes.get_mut(function)?.body.as_deref_mut()
    }

    #[inline]
    fn known(&self, value: Value) -> Option<Id> {
        self.ids.get(&value.address()).copied()
    }

    /// Whether the steps of `function` are recorded.
    fn is_kept(&self, function: Id) -> bool {
        self.wanted.is_empty()
            || self
                .get(function)
                .and_then(|node| node.body.as_ref())
                .is_some_and(|body| body.is_kept)
    }

    /// A new entity for `value`, which is watched from now on.
    fn adopt(&mut self, value: Value, kind: Kind, function: Id, origin: Option<Id>) -> Id {
        let id = self.declare(kind, function, origin);
        let mut node = Node::new(kind, if kind == Kind::Function { id } else { function });
        (node.value, node.address) = (Some(value), value.address());
        node.flow = value.flow();
        node.body = (kind == Kind::Function).then(Box::default);
        node._handle = Some(ValueHandle::new(value, id.0));
        self.nodes.insert(id, node);
        self.ids.insert(value.address(), id);
        id
    }

    fn forget(&mut self, id: Id) {
        if self.get(id).is_some() {
            self.unwatch(id);
        }
        let Some(node) = self.nodes.remove(id) else { return };
        if node.kind != Kind::DebugRecord {
            self.ids.remove(&node.address);
        } else if self.record_ids.get(&(node.address, node.subject)) == Some(&id) {
            self.record_ids.remove(&(node.address, node.subject));
        }
    }

    /// Whether the trace has `value` as it is, given its fingerprint.
    fn is_current(&mut self, id: Id, value: Value, fingerprint: u64) -> bool {
        let (is_glancing, tables) = (self.is_glancing, self.tables);
        let node = self.node_mut(id);
        if is_glancing && node.fingerprint == fingerprint {
            return true;
        }
        let name = tables.hash_name(value, &mut Hint::default(), fingerprint::of_name);
        node.is_name_read &= std::mem::replace(&mut node.name_fingerprint, name) == name;
        node.is_name_read && node.fingerprint == fingerprint
    }

    /// Runs `look` without comparing the names of lines that are otherwise unchanged.
    fn glancing<T>(&mut self, is_glancing: bool, look: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.is_glancing, is_glancing);
        let result = look(self);
        self.is_glancing = before;
        result
    }

    fn set_fingerprint(&mut self, id: Id, fingerprint: u64) {
        self.node_mut(id).fingerprint = fingerprint;
        self.outdate(id);
    }

    fn mark_dirty(&mut self, function: Id) {
        if self.body_mut(function).is_some_and(|body| !std::mem::replace(&mut body.is_dirty, true))
        {
            self.dirty.push(function);
        }
    }

    fn take_dirty(&mut self) -> Vec<Id> {
        let mut dirty = std::mem::take(&mut self.dirty);
        dirty.retain(|&function| {
            self.body_mut(function).map(|body| body.is_dirty = false).is_some()
        });
        dirty
    }
}
