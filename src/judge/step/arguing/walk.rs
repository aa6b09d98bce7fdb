//! Walks both states side by side through the blocks that differ.

use rustc_hash::FxHashSet;

use super::super::asking::{Goal, Hop, Point, Way};
use super::super::proof::Argument;
use super::super::reading::{Line, Place, Role, When};
use super::routes::{End, Route};
use super::values::has_no_new_flags;
use super::{Shown, Simulation, Stuck, require};
use crate::ir::Opcode;
use crate::trace::Id;

const ROUTE_LIMIT: usize = 32;
/// How often routes are made longer before their ends must meet.
const EXTENSION_LIMIT: usize = 8;

const PATHS_DIFFER: &str = "its paths cannot be matched with the old ones";

/// A moment at which the two states are known to agree.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Start {
    At([Place; 2]),
    /// On an edge, given by its two blocks.
    Edge([(Id, Id); 2]),
}

impl Simulation<'_, '_> {
    /// `lines` are those that differ, or that use a value that does.
    pub(super) fn walk(&mut self, lines: &[Id]) -> Shown {
        let mut pending = self.find_starts(lines)?;
        let mut seen = FxHashSet::default();
        while let Some(start) = pending.pop() {
            if seen.insert(start) {
                self.walk_from(start, &mut pending)?;
            }
        }
        if !self.edit.keeps_flow {
            self.round.proof.rests_on(Argument::SamePaths, self.edit.function);
        }
        Ok(())
    }

    /// The edges from blocks that are the same into blocks that are not.
    fn find_starts(&mut self, lines: &[Id]) -> Shown<Vec<Start>> {
        let (edit, mut blocks) = (&self.edit, Vec::new());
        for when in When::BOTH {
            for (line, place) in lines.iter().filter_map(|&id| edit.definition(id, when)) {
                match edit.role(&line) {
                    Role::Phi if edit.is_common(line.id) => blocks.push(place.block),
                    Role::Phi => {}
                    Role::Pure if !edit.is_common(line.id) || edit.floats(line.id) => {}
                    _ => self.round.dirty.entry(place.block).or_default().push(place.rank),
                }
            }
        }
        self.round.dirty.values_mut().for_each(|ranks| ranks.sort_unstable());
        self.check_loop_marks(lines)?;
        blocks.extend(self.round.dirty.keys());
        blocks.sort_unstable();
        blocks.dedup();
        let entries = edit.flows.each_ref().map(|flow| flow.entry);
        let is_entry_dirty = entries.iter().any(|entry| self.round.dirty.contains_key(entry));
        let mut starts = Vec::from_iter(
            (is_entry_dirty || entries[0] != entries[1])
                .then_some(Start::At(entries.map(Place::start_of))),
        );
        for block in blocks {
            let sources = edit.flows[When::Before].predecessors(block);
            let clean = sources.filter(|from| !self.round.dirty.contains_key(from));
            starts.extend(clean.map(|from| Start::Edge([(from, block); 2])));
        }
        Ok(starts)
    }

    /// A loop's metadata goes with its last jump, which may be another one now.
    fn check_loop_marks(&self, lines: &[Id]) -> Shown {
        let jumps = |when: When| {
            let lines = lines.iter().filter_map(move |&id| self.edit.definition(id, when));
            lines
                .map(|(line, _)| line)
                .filter(|line| matches!(line.opcode(), Opcode::Br | Opcode::Switch))
        };
        let old: Vec<Line> =
            jumps(When::Before).filter(|it| it.mark("llvm.loop").is_some()).collect();
        jumps(When::After).try_for_each(|new| {
            let same = old.iter().find(|it| it.mark("llvm.loop") == new.mark("llvm.loop"));
            self.check_marks(&new, same.map_or(&[], std::slice::from_ref))
        })
    }

    fn walk_from(&mut self, start: Start, pending: &mut Vec<Start>) -> Shown {
        let mut loose = [Vec::new(), Vec::new()];
        let (point, old, new) = match start {
            Start::At(places) => {
                let [old, new] = self.skip_same_lines(places);
                let route = self.advance(Vec::new(), old, When::Before, &mut loose[0])?;
                if route.end == End::Undefined && route.hops.is_empty() {
                    if self.round.dirty.get(&old.block).and_then(|it| it.last()) >= Some(&old.rank)
                    {
                        self.round.proof.rests_on(Argument::Undefined, old.block);
                    }
                    return Ok(());
                }
                self.check_kept_calls(&loose[0])?;
                (Point::at(old), route, self.advance(Vec::new(), new, When::After, &mut loose[1])?)
            }
            Start::Edge(edges) => {
                let [old, new] = edges.map(|(from, to)| Hop { from, to, branch: None });
                let point = Point::on_edge(old.from, old.to);
                (
                    point,
                    self.enter(Vec::new(), old, When::Before)?,
                    self.enter(Vec::new(), new, When::After)?,
                )
            }
        };
        self.compare_loose_lines(loose, point)?;
        let mut routes = [vec![old], vec![new]];
        for ends in self.match_routes(&mut routes, point)? {
            self.compare_phis(&routes, ends, point)?;
            match ends {
                [End::Block(block), _] if self.round.dirty.contains_key(&block) => {
                    pending.push(Start::At([Place::start_of(block); 2]));
                }
                [End::Line(old, first), End::Line(new, second)] => {
                    self.pass_anchors([old, new], [first, second], pending)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn skip_same_lines(&self, places: [Place; 2]) -> [Place; 2] {
        let Place { block, rank } = places[0];
        let ranks = self.round.dirty.get(&block).map_or(&[][..], Vec::as_slice);
        let dirty = ranks.get(ranks.partition_point(|&it| it < rank)).copied();
        let last = |when: When| {
            Some(self.edit.place(self.edit.flows[when].terminator(block)?, when)?.rank)
        };
        let next = [dirty, last(When::Before), last(When::After)].into_iter().flatten().min();
        match next {
            Some(next) if places[0] == places[1] && next > rank => [Place { block, rank: next }; 2],
            _ => places,
        }
    }

    fn pass_anchors(
        &mut self,
        ids: [Id; 2],
        places: [Place; 2],
        pending: &mut Vec<Start>,
    ) -> Shown {
        let [old, new] = When::BOTH.map(|when| self.edit.line(ids[when], when));
        if !old.is_branch() {
            self.compare_anchors(&old, &new, Point::at(places[0]))?;
        }
        if old.opcode().is_terminator() {
            require(old.labels().count() == new.labels().count(), PATHS_DIFFER)?;
            require(!old.instruction().opaque, "a terminator is not understood")?;
            let edge = |(old, new)| Start::Edge([(places[0].block, old), (places[1].block, new)]);
            pending.extend(old.labels().zip(new.labels()).map(edge));
        } else {
            pending.push(Start::At(places.map(|place| Place { rank: place.rank + 1, ..place })));
        }
        Ok(())
    }

    /// Whether the states are at one point of the program at these ends, and two branches go alike.
    fn meet(&mut self, ends: [End; 2]) -> bool {
        let [End::Line(old, place), End::Line(new, _)] = ends else { return ends[0] == ends[1] };
        let (old, new) = (self.edit.line(old, When::Before), self.edit.line(new, When::After));
        if !old.is_branch() || !new.is_branch() {
            let is_remade = !self.edit.is_common(old.id) && !self.edit.is_common(new.id);
            return old.is_branch() == new.is_branch()
                && (old.id == new.id || is_remade && old.opcode() == new.opcode());
        }
        let conditions = old.inputs().next().zip(new.inputs().next());
        conditions.is_some_and(|((first, ty), (second, _))| {
            let is_same = first == second && self.edit.agrees(first);
            let is_swapped = old.opcode() == Opcode::Br
                && old.labels().zip(new.labels().skip(1)).any(|(old, new)| old == new);
            let may_be_same =
                old.labels().eq(new.labels()) || self.edit.replaced.contains(&first) && !is_swapped;
            let is_related =
                old.id == new.id || !self.edit.is_common(old.id) && !self.edit.is_common(new.id);
            is_related
                && old.form.body == new.form.body
                && old.inputs().skip(1).eq(new.inputs().skip(1))
                && (is_same
                    || may_be_same
                        && self
                            .trying(|this| this.refines([first, second], ty, Point::at(place)))
                            .is_ok())
        })
    }

    /// Makes routes longer until every new one ends where an old one does, under the same conditions.
    /// Gives the pairs of ends that can be reached.
    fn match_routes(&mut self, routes: &mut [Vec<Route>; 2], point: Point) -> Shown<Vec<[End; 2]>> {
        let mut stuck = Stuck::Open(PATHS_DIFFER.into());
        for _ in 0..EXTENSION_LIMIT {
            let [old, new] = routes.each_ref().map(|routes| distinct_ends(routes));
            let candidates = old.iter().flat_map(|&old| new.iter().map(move |&new| [old, new]));
            let mut pairs: Vec<[End; 2]> = Vec::new();
            for ends in candidates {
                if pairs.iter().all(|it| it[0] != ends[0] && it[1] != ends[1]) && self.meet(ends) {
                    pairs.push(ends);
                }
            }
            let is_single = routes
                .iter()
                .all(|it| it.len() == 1 && it[0].hops.iter().all(|hop| hop.branch.is_none()));
            if old.is_empty() || is_single && !pairs.is_empty() {
                return Ok(pairs);
            }
            let is_unmet = |route: &Route, when: When| {
                route.end != End::Undefined && pairs.iter().all(|it| it[when] != route.end)
            };
            let mut is_longer = false;
            for when in When::BOTH {
                let is_due = |this: &Self, route: &Route| {
                    let is_changed =
                        |it: Line| this.edit.is_touched(it.id) || this.edit.is_changed(it.id);
                    is_unmet(route, when) && this.branch_at(route.end, when).is_some_and(is_changed)
                };
                is_longer |= self.extend_all(&mut routes[when], when, is_due)?;
            }
            if is_longer {
                continue;
            }
            if pairs.len() == new.len() {
                match self.ask(&Goal::Routes(ways(routes, &pairs), None), point, &[]) {
                    Ok(()) => return Ok(pairs),
                    Err(why) => stuck = why,
                }
            }
            if !self.extend_all(&mut routes[0], When::Before, |_, it| is_unmet(it, When::Before))?
                && !self
                    .extend_all(&mut routes[1], When::After, |_, it| is_unmet(it, When::After))?
            {
                break;
            }
        }
        Err(stuck)
    }

    fn extend_all(
        &mut self,
        routes: &mut Vec<Route>,
        when: When,
        is_due: impl Fn(&Self, &Route) -> bool,
    ) -> Shown<bool> {
        let mut is_longer = false;
        for route in std::mem::take(routes) {
            let longer = if is_due(self, &route) { self.extend(&route, when)? } else { None };
            is_longer |= longer.is_some();
            routes.extend(longer.unwrap_or(vec![route]));
            require(routes.len() <= ROUTE_LIMIT, "it changes a branch with too many ways")?;
        }
        Ok(is_longer)
    }

    /// Shows that the phis which either state passes on its way to `ends` still agree there.
    fn compare_phis(&mut self, routes: &[Vec<Route>; 2], ends: [End; 2], point: Point) -> Shown {
        let chosen = When::BOTH.map(|when| {
            Vec::from_iter(routes[when].iter().filter(|it| it.end == ends[when]).cloned())
        });
        let Some(arrival) = ends[When::After].block() else { return Ok(()) };
        let is_single = routes.iter().all(|routes| routes.len() == 1);
        let is_same_way =
            is_single && chosen[0][0].hops == chosen[1][0].hops && chosen[0][0].hops.len() == 1;
        let mut phis = Vec::new();
        for when in When::BOTH {
            for hop in chosen[when].iter().flat_map(|route| &route.hops) {
                let lines = self.edit.lines_from(Place::start_of(hop.to), when);
                phis.extend(
                    lines
                        .take_while(|(line, _)| line.opcode() == Opcode::Phi)
                        .map(|(line, _)| line.id),
                );
            }
        }
        phis.sort_unstable();
        phis.dedup();
        for id in phis {
            let Some((phi, place)) =
                self.edit.definition(id, When::After).filter(|_| self.edit.agrees(id))
            else {
                continue;
            };
            let is_unseen = !self.edit.flows[When::After].dominates(place.block, arrival);
            if is_unseen || is_same_way && !self.edit.is_touched(id) && !self.edit.is_changed(id) {
                continue;
            }
            let old = self.edit.line(id, When::Before);
            require(
                has_no_new_flags(&phi, Some(&old)) && old.ty() == phi.ty(),
                "a phi gains a flag",
            )?;
            let inputs = When::BOTH.map(|when| self.input_on(id, &chosen[when][0].hops, when));
            let shown = match inputs {
                [Some(old), Some(new)] if is_single => self.refines([old, new], phi.ty(), point),
                _ => self.ask(
                    &Goal::Routes(ways(&chosen, &[ends]), Some((id, phi.ty()))),
                    point,
                    &[],
                ),
            };
            if shown.is_err() && self.edit.keeps_flow && self.refutations < super::REFUTATION_LIMIT
            {
                return self.diverge(id);
            }
            shown?;
        }
        Ok(())
    }

    /// The value that `id` has after `hops`, if it is one that existed before them.
    fn input_on(&self, mut id: Id, hops: &[Hop], when: When) -> Option<Id> {
        for (index, hop) in hops.iter().enumerate().rev() {
            if let Some((line, _)) =
                self.edit.definition(id, when).filter(|(_, place)| place.block == hop.to)
            {
                let is_plain = index + 1 == hops.len() || line.instruction().flags.is_empty();
                id =
                    line.incoming(hop.from).filter(|_| line.opcode() == Opcode::Phi && is_plain)?;
            }
        }
        Some(id)
    }
}

fn distinct_ends(routes: &[Route]) -> Vec<End> {
    let mut ends = Vec::new();
    for route in routes {
        if route.end != End::Undefined && !ends.contains(&route.end) {
            ends.push(route.end);
        }
    }
    ends
}

/// An old end that no new route has gets a number of its own, so it must be shown not to be reached.
fn ways<'a>(routes: &'a [Vec<Route>; 2], pairs: &[[End; 2]]) -> [Vec<Way<'a>>; 2] {
    When::BOTH.map(|when| {
        let defined = routes[when].iter().filter(|route| route.end != End::Undefined);
        let number = |route: &Route| {
            pairs.iter().position(|it| it[when] == route.end).unwrap_or(pairs.len())
        };
        defined.map(|route| Way { hops: &route.hops, end: number(route) }).collect()
    })
}
