//! The ways from one anchor to the next, in one state.

use super::super::asking::Hop;
use super::super::proof::Reliance;
use super::super::reading::{Line, Place, Role, When};
use super::{Shown, Simulation, Stuck, open, require};
use crate::ir::Opcode;
use crate::trace::Id;

const HOP_LIMIT: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// The start of a block that both states have, after its phis.
    Block(Id),
    /// An anchor, or a terminator that does more than jump.
    Line(Id, Place),
    /// Undefined behaviour is certain.
    Undefined,
}

#[derive(Clone, Debug)]
pub struct Route {
    pub hops: Vec<Hop>,
    pub end: End,
}

impl End {
    pub fn block(self) -> Option<Id> {
        match self {
            End::Block(block) | End::Line(_, Place { block, .. }) => Some(block),
            End::Undefined => None,
        }
    }
}

impl Simulation<'_, '_> {
    /// Goes on from `start`. The loose lines before the first hop are added to `loose`.
    pub(super) fn advance(
        &mut self,
        mut hops: Vec<Hop>,
        mut start: Place,
        when: When,
        loose: &mut Vec<Id>,
    ) -> Shown<Route> {
        loop {
            let mut passed = Vec::new();
            let stop = self.edit.lines_from(start, when).find(|(line, _)| {
                let role = self.edit.role(line);
                let is_stop = self.edit.is_anchor(line.id, role)
                    || when == When::Before && self.is_undefined(line);
                if !is_stop && !matches!(role, Role::Pure | Role::Phi) {
                    passed.push(line.clone());
                }
                is_stop
            });
            let Some((line, place)) = stop else { return open("a block has no terminator") };
            if line.opcode() == Opcode::Unreachable && (when == When::After && passed.is_empty())
                || when == When::Before && self.is_doomed(start)
            {
                return Ok(Route { hops, end: End::Undefined });
            }
            if hops.is_empty() {
                loose.extend(passed.iter().map(|line| line.id));
            } else {
                let is_idle = |line: &Line| match when {
                    When::Before => self.may_drop(line),
                    When::After => line.opcode() == Opcode::Freeze,
                };
                require(
                    passed.iter().all(is_idle),
                    "it adds, drops or moves an access as it changes the branches",
                )?;
            }
            let is_terminator = line.opcode().is_terminator();
            let Some(to) = is_terminator.then(|| self.edit.only_target(line.id, when)).flatten()
            else {
                return Ok(Route { hops, end: End::Line(line.id, place) });
            };
            if let Some(end) = self.hop(&mut hops, Hop { from: place.block, to, branch: None })? {
                return Ok(Route { hops, end });
            }
            start = Place::start_of(to);
        }
    }

    pub(super) fn enter(&mut self, mut hops: Vec<Hop>, hop: Hop, when: When) -> Shown<Route> {
        match self.hop(&mut hops, hop)? {
            Some(end) => Ok(Route { hops, end }),
            None => self.advance(hops, Place::start_of(hop.to), when, &mut Vec::new()),
        }
    }

    fn hop(&self, hops: &mut Vec<Hop>, hop: Hop) -> Shown<Option<End>> {
        require(
            hops.len() < HOP_LIMIT && hops.iter().all(|it| it.to != hop.to),
            "it changes a loop",
        )?;
        hops.push(hop);
        Ok(self.edit.is_common(hop.to).then_some(End::Block(hop.to)))
    }

    pub(super) fn branch_at(&self, end: End, when: When) -> Option<Line<'_>> {
        let End::Line(id, _) = end else { return None };
        Some(self.edit.line(id, when)).filter(Line::is_branch)
    }

    /// The routes that go on from the end of `route`, if one can pass it.
    pub(super) fn extend(&mut self, route: &Route, when: When) -> Shown<Option<Vec<Route>>> {
        match route.end {
            End::Block(block) if !self.edit.keeps_flow => {
                let start = Place::start_of(block);
                let lines: Vec<Id> =
                    self.edit.lines_from(start, when).map(|(line, _)| line.id).collect();
                self.check_uses(&lines, |_| true)?;
                if when == When::After {
                    let count = self.edit.displaced.len();
                    let pure: Vec<Id> = lines
                        .into_iter()
                        .filter(|&id| self.edit.is_common(id) && self.edit.floats(id))
                        .collect();
                    self.edit.displaced.extend(pure);
                    if self.edit.displaced.len() > count {
                        return Err(Stuck::Again);
                    }
                }
                Ok(Some(vec![self.advance(route.hops.clone(), start, when, &mut Vec::new())?]))
            }
            End::Line(id, place) => {
                let Some(branch) = self.branch_at(route.end, when) else { return Ok(None) };
                let mut labels: Vec<Id> = branch.labels().collect();
                labels.sort_unstable();
                labels.dedup();
                let hops =
                    labels.into_iter().map(|to| Hop { from: place.block, to, branch: Some(id) });
                hops.map(|hop| self.enter(route.hops.clone(), hop, when))
                    .collect::<Shown<_>>()
                    .map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Notes the undefined behaviour that the old branches could lead to, and the new ones cannot.
    pub(super) fn note_doomed_ways(&mut self) {
        let edit = &self.edit;
        let is_live =
            |id: Id| edit.only_target(id, When::Before).is_none() && self.runs(id, When::Before);
        let branches = edit.touched.iter().filter_map(|&id| edit.definition(id, When::Before));
        let mut doomed = Vec::new();
        for (branch, place) in branches.filter(|(line, _)| line.is_branch() && is_live(line.id)) {
            let last = edit.flows[When::After].terminator(place.block);
            let kept = Vec::from_iter(
                last.iter().flat_map(|&id| edit.line(id, When::After).labels().collect::<Vec<_>>()),
            );
            let lost = branch.labels().filter(|label| !kept.contains(label)).map(Place::start_of);
            for start in lost.filter(|&start| last.is_some() && self.is_doomed(start)) {
                let mut ahead = edit.certain_from(start).map(|(line, _)| line);
                doomed.extend(ahead.find(|line| self.is_undefined(line)).map(|line| line.id));
            }
        }
        doomed.into_iter().for_each(|id| self.relies_on(Reliance::Doomed(id)));
    }

    /// Whether the old code cannot get from `start` past the end of its block.
    fn is_doomed(&self, start: Place) -> bool {
        let edit = &self.edit;
        let last = edit.flows[When::Before].terminator(start.block);
        let is_dead_end =
            last.is_some_and(|id| edit.views[When::Before].opcode(id) == Opcode::Unreachable);
        let ahead = edit.certain_from(start).take_while(|(line, place)| {
            place.block == start.block
                && (is_dead_end
                    || self.is_undefined(line)
                    || !edit.is_anchor(line.id, edit.role(line)))
        });
        ahead.into_iter().any(|(line, _)| self.is_undefined(&line))
    }

    fn is_undefined(&self, line: &Line) -> bool {
        let constant = |id: Option<Id>| self.edit.constant(id?);
        let is_null = |text: &str| {
            text == "null"
                && !self.edit.is_null_valid()
                && line.inputs().last().is_some_and(|(_, ty)| ty.address_space() == Some(0))
        };
        match line.opcode() {
            Opcode::Unreachable => true,
            Opcode::Br | Opcode::Switch => {
                matches!(constant(line.operand(0)), Some("poison" | "undef"))
            }
            Opcode::Call => {
                constant(line.operand(0)) == Some("false") && self.edit.calls(line, "llvm.assume")
            }
            _ => {
                constant(line.plain_address()).is_some_and(|text| text == "poison" || is_null(text))
            }
        }
    }
}
