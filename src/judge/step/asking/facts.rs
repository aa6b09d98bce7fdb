//! What the old code has found out by the time that it reaches a point.

use super::super::reading::{Line, Place, Role, When};
use super::branches::BOOL;
use super::graph::{Graph, NOW, NodeId, Scope, ScopeId};
use super::{Bound, Given, Limit, Point};
use crate::ir::{Opcode, Type};
use crate::trace::Id;

/// How many instructions may lie between a value and a condition on it.
const DISTANCE: u8 = 3;
const USERS_PER_VALUE: usize = 400;
const FACTS_PER_VALUE: usize = 4;
const FACT_LIMIT: usize = 10;
const BRANCHES_PER_EDGE: usize = 4;

impl Graph<'_, '_> {
    /// Of the mentions from `first` on.
    pub fn assume_facts(&mut self, first: usize, stated: &mut Vec<(Given, ScopeId)>) {
        let ahead = self.edit.certain_from(self.point.place).map(|(line, _)| line);
        // A later access would do too, but it is usually the very one in question.
        let assumed = ahead.filter(|line| self.edit.calls(line, "llvm.assume"));
        let ahead: Vec<Id> =
            assumed.map(|line| line.id).filter(|&id| !self.edit.is_touched(id)).collect();
        for index in first..self.mentions.len() {
            let (value, ty, scope) = self.mentions[index].clone();
            let (point, ahead) = match self.scopes[scope] {
                Scope::Behind { block, from, .. } => (Point::on_edge(from, block), &[][..]),
                _ => (self.point, &ahead[..]),
            };
            let bounds = self.bounds.iter().chain(self.hypothesis.filter(|_| scope != NOW));
            let bounds = bounds.filter(|bound| bound.value == value).cloned().map(Given::Bound);
            for fact in Vec::from_iter(bounds.chain(self.facts_about(value, &ty, point, ahead))) {
                let has_room =
                    stated.len() < self.reach.scaled(FACT_LIMIT) || matches!(fact, Given::Bound(_));
                if has_room && !stated.contains(&(fact.clone(), scope)) {
                    self.assume(&fact, scope);
                    stated.push((fact, scope));
                }
            }
        }
    }

    /// Assumes the branches that led from the dominator of `block` to its edge from `from`.
    pub fn assume_way_in(&mut self, block: Id, from: Id, scope: ScopeId) {
        let flow = &self.edit.flows[When::Before];
        let top = flow.dominator(block);
        let above = |&(from, _): &(Id, Id)| {
            Some((flow.dominator(from).filter(|_| Some(from) != top)?, from))
        };
        let edges = std::iter::successors(Some((from, block)), above).enumerate();
        let taken = edges
            .take(4 * BRANCHES_PER_EDGE)
            .filter(|&(index, (up, down))| index == 0 || flow.edge_dominates(up, down, from));
        let turns = taken.filter_map(|(_, (up, down))| Some((flow.terminator(up)?, down)));
        let turns = turns.filter(|&(branch, _)| self.edit.line(branch, When::Before).is_branch());
        for (branch, label) in turns.take(BRANCHES_PER_EDGE).collect::<Vec<_>>() {
            self.assume(&Given::Turn(branch, label), scope);
        }
    }

    fn assume(&mut self, fact: &Given, scope: ScopeId) -> Option<()> {
        let fuel = self.reach.depth().min(self.reach.scaled(DISTANCE.into()) as u8 + 1);
        let (origin, condition): (Id, NodeId) = match *fact {
            Given::Turn(branch, label) => (
                branch,
                self.takes(
                    &self.edit.line(branch, When::Before),
                    label,
                    When::Before,
                    scope,
                    fuel,
                )?,
            ),
            Given::Assumed(call) => {
                let condition = self.edit.line(call, When::Before).operand(0)?;
                (call, self.mention(condition, When::Before, &BOOL, scope, fuel))
            }
            Given::Accessed(access, pointer) => {
                let pointer = self.mention(pointer, When::Before, &Type::Ptr(0), scope, fuel);
                (access, self.glue(&BOOL, "icmp ne ptr ?, null", &[pointer]))
            }
            Given::Bound(ref bound) => (bound.value, self.keeps(bound, scope)),
        };
        let guard = self.past(scope).next().filter(|_| scope != NOW);
        let holds = guard.map_or(condition, |(_, guard)| {
            self.glue(&BOOL, "select i1 ?, i1 ?, i1 true", &[guard, condition])
        });
        let call = self.glue(&Type::Void, "call void @llvm.assume(i1 ?)", &[holds]);
        self.nodes[call].origin = Some(origin);
        self.assumptions.push((call, fact.clone()));
        Some(())
    }

    pub fn keeps(&mut self, bound: &Bound, scope: ScopeId) -> NodeId {
        let (Bound { value, ty, test, limit }, fuel) = (bound, self.reach.depth());
        let value = self.mention(*value, When::Before, ty, scope, fuel);
        let Limit::Value(limit) = *limit else {
            let zero = if *ty == Type::Ptr(0) { "null" } else { "0" };
            return self.glue(&BOOL, &format!("icmp {test} {ty} ?, {zero}"), &[value]);
        };
        let limit = self.mention(limit, When::Before, ty, scope, fuel);
        self.glue(&BOOL, &format!("icmp {test} {ty} ?, ?"), &[value, limit])
    }

    /// Follows the uses of `value`, so that the cost is not that of the way from the entry.
    fn facts_about(&self, value: Id, ty: &Type, point: Point, ahead: &[Id]) -> Vec<Given> {
        let (edit, flow) = (self.edit, &self.edit.flows[When::Before]);
        let mut needs_access = *ty == Type::Ptr(0)
            && !edit.is_null_valid()
            && !edit.promises(value).contains("nonnull");
        let (mut facts, mut values) = (Vec::new(), vec![(value, 0)]);
        let (mut next, mut allowance) = (0, self.reach.scaled(USERS_PER_VALUE));
        while let Some(&(used, distance)) = values.get(next).filter(|_| allowance > 0) {
            next += 1;
            for user in edit.users(used, When::Before) {
                let Some(place) = edit.place(user, When::Before) else { continue };
                let is_past = flow.precedes(place, point.place);
                if !is_past && (ahead.is_empty() || place.block != point.place.block) {
                    continue;
                }
                allowance = allowance.saturating_sub(1);
                let line = edit.line(user, When::Before);
                if line.is_branch() {
                    facts.extend(
                        self.label_taken(&line, place, point)
                            .map(|label| (place, Given::Turn(user, label))),
                    );
                } else if edit.role(&line) == Role::Pure {
                    let keeps_null = line.opcode() != Opcode::GetElementPtr
                        || needs_access && line.instruction().has_flag("inbounds");
                    if distance < self.reach.scaled(DISTANCE.into())
                        && keeps_null
                        && values.iter().all(|&(seen, _)| seen != user)
                    {
                        values.push((user, distance + 1));
                    }
                } else if !is_past && !ahead.contains(&user) {
                } else if edit.calls(&line, "llvm.assume") && line.operand(0) == Some(used) {
                    facts.push((place, Given::Assumed(user)));
                } else if needs_access
                    && self.excludes_null(&line, used)
                    && edit.object_of(used, When::Before) == edit.object_of(value, When::Before)
                {
                    needs_access = false;
                    facts.push((place, Given::Accessed(user, used)));
                }
            }
        }
        // All of them dominate the point, so they lie on one line. The nearest come first.
        facts.sort_by_cached_key(|(place, _)| *place);
        let most = self.reach.scaled(FACTS_PER_VALUE);
        let rank =
            |place: Place| facts.iter().filter(|(other, _)| flow.precedes(place, *other)).count();
        let mut ranked: Vec<_> =
            facts.iter().take(8 * most).map(|(place, fact)| (rank(*place), fact.clone())).collect();
        ranked.sort_by_key(|(rank, fact)| (!matches!(fact, Given::Accessed(..)), *rank));
        ranked.into_iter().take(most).map(|(_, fact)| fact).collect()
    }

    fn label_taken(&self, branch: &Line, place: Place, point: Point) -> Option<Id> {
        if place.block == point.place.block {
            return point.towards;
        }
        let flow = &self.edit.flows[When::Before];
        branch.labels().find(|&label| flow.edge_dominates(place.block, label, point.place.block))
    }

    fn excludes_null(&self, line: &Line, pointer: Id) -> bool {
        let has = |index: usize, text: &str| self.edit.argument_has(line, index, text);
        let demands = |index: usize| {
            has(index, "dereferenceable(") || has(index, "nonnull") && has(index, "noundef")
        };
        let bundles = line.instruction().call().map_or(&[][..], |call| call.bundles);
        let is_pointer = line.inputs().any(|(id, ty)| id == pointer && *ty == Type::Ptr(0));
        is_pointer
            && (line.plain_address() == Some(pointer)
                || line.callee() == Some(pointer)
                || line
                    .arguments()
                    .enumerate()
                    .any(|(index, (id, ..))| id == pointer && demands(index))
                || self.edit.calls(line, "llvm.assume")
                    && bundles.iter().any(|it| {
                        it.tag == "nonnull" && line.operand(it.operands.start) == Some(pointer)
                    }))
    }
}
