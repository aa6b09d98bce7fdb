//! The values that a question is about, grown backwards from its goal.
//!
//! A value that the edit leaves alone is one node for both states, and has its old meaning. That is
//! sound because the new value refines it, and no instruction turns a refined operand into a worse result.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::super::reading::{Edit, Line, Role, VALUE_MARKS, When, Window};
use super::{Bound, Given, Hop, Point, Reach};
use crate::ir::{Opcode, Type};
use crate::trace::{HOLE, Id, Kind};

/// Past these sizes, unchanged values and then all values are left free.
const WIDENING_LIMIT: usize = 100;
const NODE_LIMIT: usize = 600;
const WINDOW_LIMIT: usize = 24;

/// The unknown function that takes an argument in a question about its attributes.
pub const OBSERVER: &str = "@argument.user";

pub type NodeId = usize;
pub type ScopeId = usize;
/// A way into a block: its scope, the block that it comes from, and whether it was taken.
pub type Entrance = (ScopeId, Id, NodeId);

/// The run of the function as it stands at the question's point.
pub const NOW: ScopeId = 0;

pub struct Node {
    pub ty: Type,
    pub origin: Option<Id>,
    pub when: When,
    pub scope: ScopeId,
    pub body: Body,
    /// Each copy of it may have another value, so the two functions cannot both hold it.
    pub chooses: bool,
    /// How many more unchanged definitions may be opened below it.
    pub fuel: u8,
}

pub enum Body {
    /// With the attributes of its parameter.
    Free(String),
    Constant(Id),
    /// An instruction, with a hole for each operand.
    Text(String, Vec<NodeId>),
}

/// A stretch of the run in which some instructions have other values than they have now.
#[derive(Clone, Copy)]
pub enum Scope {
    Now,
    /// Later, once a state has taken a hop.
    Ahead {
        parent: ScopeId,
        hop: Hop,
    },
    /// Earlier, when `block` was last entered, if that was from `from`. Then `guard` is true.
    Behind {
        parent: ScopeId,
        block: Id,
        from: Id,
        guard: NodeId,
    },
}

pub struct Graph<'a, 't> {
    pub edit: &'a Edit<'t>,
    pub point: Point,
    pub reach: Reach,
    pub nodes: Vec<Node>,
    pub scopes: Vec<Scope>,
    /// The lines that each function runs in this order, on one memory.
    pub sequences: [Vec<NodeId>; 2],
    pub assumptions: Vec<(NodeId, Given)>,
    pub bounds: &'a [Bound],
    /// The bound that is in question, and so is known only of earlier rounds.
    pub hypothesis: Option<&'a Bound>,
    /// The old `freeze`s that have their meaning here.
    pub chosen: Vec<Id>,
    /// The old values that were named, for which facts are sought.
    pub mentions: Vec<(Id, Type, ScopeId)>,
    /// Of each block whose phis are opened.
    pub entrances: FxHashMap<(ScopeId, Id), Vec<Entrance>>,
    choices: &'a [Id],
    window: Option<Window>,
    known: FxHashMap<(Id, When, ScopeId), NodeId>,
    pending: VecDeque<NodeId>,
}

impl<'a, 't> Graph<'a, 't> {
    pub fn new(edit: &'a Edit<'t>, point: Point, reach: Reach, choices: &'a [Id]) -> Self {
        Graph {
            edit,
            point,
            reach,
            nodes: Vec::new(),
            scopes: vec![Scope::Now],
            sequences: Default::default(),
            assumptions: Vec::new(),
            bounds: &[],
            hypothesis: None,
            chosen: Vec::new(),
            mentions: Vec::new(),
            entrances: FxHashMap::default(),
            choices,
            window: None,
            known: FxHashMap::default(),
            pending: VecDeque::new(),
        }
    }

    pub fn root(&mut self, id: Id, when: When, ty: &Type) -> NodeId {
        self.mention(id, when, ty, NOW, self.reach.depth())
    }

    /// The node of a line of one state, even if the states agree on its value.
    pub fn define(&mut self, id: Id, when: When, ty: &Type) -> NodeId {
        self.node((id, when, NOW), ty, self.reach.depth() + 1)
    }

    pub fn run(&mut self, window: &Window) {
        self.window = Some(window.clone());
        for when in When::BOTH {
            for (index, &id) in window.0[when].iter().enumerate() {
                let node = self.define(id, when, self.edit.line(id, when).ty());
                self.sequences[when].insert(index, node);
            }
        }
    }

    pub fn observe(&mut self, value: NodeId, when: When, attributes: &str) {
        let text =
            format!("call void (...) {OBSERVER}({}{attributes} {HOLE})", self.nodes[value].ty);
        let call = self.add(Type::Void, Body::Text(text, vec![value]));
        self.sequences[when].push(call);
    }

    pub fn add(&mut self, ty: Type, body: Body) -> NodeId {
        let (when, scope) = (When::Before, NOW);
        self.nodes.push(Node { ty, origin: None, when, scope, body, chooses: false, fuel: 0 });
        self.nodes.len() - 1
    }

    /// The value that `id` has in one state when it is named in `scope`.
    pub fn mention(&mut self, id: Id, when: When, ty: &Type, scope: ScopeId, fuel: u8) -> NodeId {
        if !matches!(self.edit.trace.kind(id), Kind::Instruction | Kind::Argument) {
            return self.add(ty.clone(), Body::Constant(id));
        }
        let is_old = when == When::Before || self.edit.is_shared(id);
        let mention = (id, ty.clone(), scope);
        if is_old
            && !matches!(self.scopes[scope], Scope::Ahead { .. })
            && !self.mentions.contains(&mention)
        {
            self.mentions.push(mention);
        }
        let home = self.edit.place(id, when).map(|place| place.block);
        match self.scopes[scope] {
            Scope::Ahead { parent, hop } if home == Some(hop.to) => {
                let line = self.edit.line(id, when);
                match line.incoming(hop.from).filter(|_| is_plain_phi(&line)) {
                    Some(input) => self.mention(input, when, ty, parent, fuel),
                    None => self.node((id, when, scope), ty, fuel),
                }
            }
            Scope::Ahead { parent, .. } => self.mention(id, when, ty, parent, fuel),
            // What dominates the block has not run since the block was entered.
            Scope::Behind { parent, block, .. }
                if home.is_none_or(|home| {
                    home != block && self.edit.flows[0].dominates(home, block)
                }) =>
            {
                self.mention(id, when, ty, parent, fuel)
            }
            _ => self.node((id, if is_old { When::Before } else { when }, scope), ty, fuel),
        }
    }

    fn node(&mut self, key: (Id, When, ScopeId), ty: &Type, fuel: u8) -> NodeId {
        if let Some(&index) = self.known.get(&key) {
            let node = &mut self.nodes[index];
            if fuel > node.fuel {
                node.fuel = fuel;
                self.pending.push_back(index);
            }
            return index;
        }
        let (id, when, scope) = key;
        let is_behind = !matches!(self.scopes[scope], Scope::Ahead { .. });
        let is_trusted = when == When::Before && is_behind && self.reach > Reach::Changes;
        let promises = if is_trusted { self.edit.promises(id) } else { String::new() };
        let index = self.add(ty.clone(), Body::Free(promises));
        let node = &mut self.nodes[index];
        (node.origin, node.when, node.scope, node.fuel) = (Some(id), when, scope, fuel);
        self.known.insert(key, index);
        self.pending.push_back(index);
        index
    }

    /// None if a line that must be there cannot be written.
    pub fn grow(&mut self) -> Option<()> {
        self.open_pending();
        // A condition names further values, which may have conditions of their own.
        let (mut stated, mut seen) = (Vec::new(), 0);
        for _ in 0..self.reach.links() {
            let first = std::mem::replace(&mut seen, self.mentions.len());
            self.assume_facts(first, &mut stated);
            self.open_pending();
        }
        let is_written = |&node: &NodeId| matches!(self.nodes[node].body, Body::Text(..));
        let fits = self.sequences.iter().all(|lines| lines.len() <= WINDOW_LIMIT);
        (fits && self.sequences.iter().flatten().all(is_written)).then_some(())
    }

    fn open_pending(&mut self) {
        while let Some(node) = self.pending.pop_front() {
            if matches!(self.nodes[node].body, Body::Free(_)) && self.nodes.len() < NODE_LIMIT {
                self.open(node);
            }
        }
    }

    /// Gives a free value its definition, where that is sound and wanted.
    fn open(&mut self, index: NodeId) -> Option<()> {
        let Node { origin, when, scope, fuel, .. } = self.nodes[index];
        let (line, place) = self.edit.definition(origin?, when)?;
        let is_ahead = matches!(self.scopes[scope], Scope::Ahead { .. });
        let is_listed = |window: &Window| scope == NOW && window.0[when].contains(&line.id);
        let is_own = when == When::After || is_ahead || !self.edit.is_shared(line.id);
        let is_goal = fuel > self.reach.depth() && scope == NOW;
        let is_due = is_own || is_goal || self.window.as_ref().is_some_and(is_listed);
        let fuel = match is_due {
            true => fuel.min(self.reach.depth()),
            false => fuel
                .checked_sub(1)
                .filter(|_| self.nodes.len() < self.reach.scaled(WIDENING_LIMIT))?,
        };
        let chooses = when == When::Before && may_choose(&line);
        let opens = match self.edit.role(&line) {
            _ if self.window.as_ref().is_some_and(is_listed) => true,
            Role::Phi
                if is_plain_phi(&line) && !is_ahead && (is_own || self.reach >= Reach::Phis) =>
            {
                return self.open_phi(index, &line, place.block, fuel);
            }
            Role::Pure => is_due || !chooses,
            Role::Trapping => scope == NOW,
            Role::Fresh if line.opcode() == Opcode::Freeze => {
                let is_offered = scope == NOW && self.choices.contains(&line.id);
                self.chosen.extend(is_offered.then_some(line.id));
                when == When::After || is_offered
            }
            Role::Reading | Role::Effect if is_own && scope == NOW && self.window.is_none() => {
                let window = self.edit.keeps_flow.then(|| self.edit.window_around(place))?;
                let is_small = window.0.iter().all(|lines| lines.len() <= WINDOW_LIMIT);
                (is_small && is_listed(&window)).then(|| self.run(&window)).is_some()
            }
            _ => false,
        };
        self.nodes[index].body = opens.then(|| self.text_of(&line, when, scope, fuel))??;
        self.nodes[index].chooses = chooses;
        Some(())
    }

    fn text_of(&mut self, line: &Line, when: When, scope: ScopeId, fuel: u8) -> Option<Body> {
        (!line.instruction().opaque).then_some(())?;
        let mut pieces = line.form.body.split(HOLE);
        let (mut text, mut operands) = (String::from_iter(pieces.next()), Vec::new());
        for (hole, piece) in pieces.enumerate() {
            let operand = *line.operands.get(hole)?;
            match line.type_in(hole) {
                None => text += &self.edit.group_among(&[operand])?.text,
                Some(Type::Label | Type::Metadata | Type::Token | Type::Unknown) => return None,
                Some(ty) => {
                    operands.push(self.mention(operand, when, ty, scope, fuel));
                    text.push(HOLE);
                }
            }
            text += piece;
        }
        for (kind, node) in line.marks().filter(|(kind, _)| VALUE_MARKS.contains(kind)) {
            text += &format!(", !{kind} {}", self.edit.node_text(node));
        }
        Some(Body::Text(text, operands))
    }
}

fn is_plain_phi(line: &Line) -> bool {
    line.opcode() == Opcode::Phi
        && line.instruction().flags.is_empty()
        && !line.instruction().opaque
}

/// Whether the same operands may give it two results.
fn may_choose(line: &Line) -> bool {
    let is_float = |ty: &Type| matches!(ty.scalar(), Type::Float(_));
    let only_moves = matches!(line.opcode(), Opcode::Select | Opcode::BitCast | Opcode::Load)
        && line.instruction().flags.is_empty();
    line.opcode() == Opcode::Freeze || is_float(line.ty()) && !only_moves
}
