//! Writes control flow as `select`s: the ways that lie ahead, and the ways into a phi's block.
//!
//! A branch on poison is undefined behaviour, and a `select` on it is poison, which stands in for that.

use super::super::reading::{Line, When};
use super::graph::{Body, Entrance, Graph, NOW, NodeId, Scope, ScopeId};
use super::{Hop, Reach, Way};
use crate::ir::{Opcode, Type};
use crate::trace::{HOLE, Id};

const CASE_LIMIT: usize = 64;
const ENTRANCE_LIMIT: usize = 16;
/// How many phis deep a question looks into the past.
const PAST_LIMIT: usize = 2;

pub const BOOL: Type = Type::Int(1);

impl Graph<'_, '_> {
    /// `text` has a `?` for each operand.
    pub fn glue(&mut self, ty: &Type, text: &str, operands: &[NodeId]) -> NodeId {
        let text = text.replace('?', HOLE.encode_utf8(&mut [0; 4]));
        self.add(ty.clone(), Body::Text(text, operands.to_vec()))
    }

    fn select(
        &mut self,
        ty: &Type,
        condition: NodeId,
        value: NodeId,
        other: Option<NodeId>,
    ) -> Body {
        let last = other.map_or("poison".to_owned(), |_| HOLE.to_string());
        let operands = [condition, value].into_iter().chain(other).collect();
        Body::Text(format!("select i1 {HOLE}, {ty} {HOLE}, {ty} {last}"), operands)
    }

    fn both(&mut self, first: Option<NodeId>, second: NodeId) -> NodeId {
        first.map_or(second, |first| {
            self.glue(&BOOL, "select i1 ?, i1 ?, i1 false", &[first, second])
        })
    }

    /// Whether a conditional branch goes to `label`.
    pub fn takes(
        &mut self,
        branch: &Line,
        label: Id,
        when: When,
        scope: ScopeId,
        fuel: u8,
    ) -> Option<NodeId> {
        let (condition, ty) = branch.inputs().next()?;
        let is_first = branch.labels().next()? == label;
        let cases = branch.cases(self.edit.views[when]);
        let cases = cases.filter(|&(_, target)| (target == Some(label)) != is_first);
        let cases: Vec<&str> = cases.map(|(case, _)| case).collect();
        (branch.is_branch() && cases.len() <= CASE_LIMIT).then_some(())?;
        let value = self.mention(condition, when, ty, scope, fuel);
        if branch.labels().all(|target| target == label) {
            return Some(self.glue(&BOOL, &format!("icmp eq {ty} ?, ?"), &[value, value]));
        }
        if branch.opcode() == Opcode::Br {
            return Some(if is_first {
                value
            } else {
                self.glue(&BOOL, "xor i1 ?, true", &[value])
            });
        }
        let (test, join) = if is_first { ("ne", "and i1 ?, ?") } else { ("eq", "or i1 ?, ?") };
        let mut taken = None;
        for case in cases {
            let fits = self.glue(&BOOL, &format!("icmp {test} {ty} ?, {case}"), &[value]);
            taken = Some(taken.map_or(fits, |others| self.glue(&BOOL, join, &[others, fits])));
        }
        taken
    }

    /// The number of the end that a state reaches, or the value that it gives to `phi` on the way.
    /// It is poison where the state takes none of `ways`.
    pub fn outcome(
        &mut self,
        ways: &[Way],
        when: When,
        phi: Option<(Id, &Type)>,
    ) -> Option<NodeId> {
        let (ty, fuel) = (phi.map_or(&Type::Int(8), |(_, ty)| ty), self.reach.depth());
        let mut entered: Vec<(ScopeId, Hop, ScopeId)> = Vec::new();
        let mut outcome = None;
        for way in ways.iter().rev() {
            let (mut scope, mut taken) = (NOW, None);
            for &hop in way.hops {
                if let Some(branch) = hop.branch {
                    let turn =
                        self.takes(&self.edit.line(branch, when), hop.to, when, scope, fuel)?;
                    taken = Some(self.both(taken, turn));
                }
                let known = entered.iter().find(|known| (known.0, known.1) == (scope, hop));
                scope = known.map(|known| known.2).unwrap_or_else(|| {
                    self.scopes.push(Scope::Ahead { parent: scope, hop });
                    entered.push((scope, hop, self.scopes.len() - 1));
                    self.scopes.len() - 1
                });
            }
            let value = match phi {
                Some((phi, _)) => self.mention(phi, when, ty, scope, fuel),
                None => self.glue(ty, &format!("or i8 0, {}", way.end), &[]),
            };
            outcome = Some(taken.map_or(value, |taken| {
                let select = self.select(ty, taken, value, outcome);
                self.add(ty.clone(), select)
            }));
        }
        Some(outcome.unwrap_or_else(|| {
            self.glue(ty, &format!("select i1 true, {ty} poison, {ty} poison"), &[])
        }))
    }

    /// A phi is its input from the edge by which its block was last entered, and that edge is free.
    pub fn open_phi(&mut self, index: NodeId, phi: &Line, block: Id, fuel: u8) -> Option<()> {
        let (when, scope) = (self.nodes[index].when, self.nodes[index].scope);
        let past: Vec<_> = self.past(scope).collect();
        let is_near = past.len() < self.reach.scaled(PAST_LIMIT)
            && past.iter().all(|&(seen, _)| seen != block);
        (is_near && (when == When::Before || self.edit.keeps_flow)).then_some(())?;
        let mut choice: Option<Body> = None;
        let entrances = self.entrances_of(block, scope)?;
        let inputs: Option<Vec<Id>> =
            entrances.iter().map(|&(_, from, _)| phi.incoming(from)).collect();
        let ty = self.nodes[index].ty.clone();
        for (&(behind, _, taken), input) in entrances.iter().zip(inputs?) {
            let value = self.mention(input, when, &ty, behind, fuel);
            let others = choice.map(|others| self.add(ty.clone(), others));
            choice = Some(self.select(&ty, taken, value, others));
        }
        self.nodes[index].body = choice?;
        Some(())
    }

    /// The blocks whose entrances `scope` lies behind, innermost first, each with its guard.
    pub fn past(&self, mut scope: ScopeId) -> impl Iterator<Item = (Id, NodeId)> {
        std::iter::from_fn(move || {
            let Scope::Behind { parent, block, guard, .. } = self.scopes[scope] else {
                return None;
            };
            scope = parent;
            Some((block, guard))
        })
    }

    fn entrances_of(&mut self, block: Id, parent: ScopeId) -> Option<Vec<Entrance>> {
        if let Some(known) = self.entrances.get(&(parent, block)) {
            return Some(known.clone());
        }
        let sources: Vec<Id> = self.edit.flows[When::Before].predecessors(block).collect();
        (sources.len() <= ENTRANCE_LIMIT).then_some(())?;
        let outer = self.past(parent).next().map(|(_, guard)| guard);
        let edge = self.add(Type::Int(4), Body::Free(" noundef".to_owned()));
        let mut entrances = Vec::new();
        for (number, &from) in sources.iter().enumerate() {
            let test = if number + 1 == sources.len() { "uge" } else { "eq" };
            let taken = self.glue(&BOOL, &format!("icmp {test} i4 ?, {number}"), &[edge]);
            let guard = self.both(outer, taken);
            self.scopes.push(Scope::Behind { parent, block, from, guard });
            entrances.push((self.scopes.len() - 1, from, taken));
            // A phi that gives way to a `select` needs its branch at once.
            if self.reach >= Reach::Conditions || !self.edit.keeps_flow {
                self.assume_way_in(block, from, self.scopes.len() - 1);
            }
        }
        self.entrances.insert((parent, block), entrances.clone());
        Some(entrances)
    }
}
