//! Follows memory backwards from a load, along every path, to what was stored or loaded there last.

use super::super::asking::Point;
use super::super::proof::{Argument, Reliance};
use super::super::reading::{Line, Place, Role, When};
use super::alias::Address;
use super::values::{Claim, Induction};
use super::{Shown, Simulation, open, require};
use crate::ir::Opcode;
use crate::trace::{Id, TextId};

/// How many lines one step may pass in search of writes.
const SCAN_LIMIT: usize = 50_000;

/// At the end of `block`, `value` refines what the old code holds at `address`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Contents {
    address: Address,
    block: Id,
    value: Id,
    /// A load of it. All loads of a variable that have one template are served by the same.
    load: Id,
    /// The state in which `value` may be a load of the same memory.
    source: When,
}

impl Simulation<'_, '_> {
    pub(super) fn follow_load(
        &mut self,
        load: &Line,
        place: Place,
        value: Id,
        induction: &mut Induction,
    ) -> Shown {
        let Some(address) = load.plain_address().and_then(|it| self.address(it, When::Before))
        else {
            return open("its address cannot be followed");
        };
        let is_variable = self.variable_accesses(address.base).is_some();
        let key: (Id, TextId) = (address.base, load.template);
        let stand_in = if is_variable {
            *self.places.first_loads.entry(key).or_insert(load.id)
        } else {
            load.id
        };
        let is_promoted = is_variable && !self.edit.is_common(address.base);
        self.round.proof.rests_on(
            if is_promoted { Argument::Promoted } else { Argument::SameContents },
            load.id,
        );
        let contents =
            Contents { address, block: place.block, value, load: stand_in, source: When::After };
        self.follow_contents(contents, place, induction)
    }

    /// Shows that nothing writes a load's memory between its old place and its new, later one.
    pub(super) fn check_sunk_load(&mut self, load: &Line, place: Place) -> Shown {
        let Some(address) = load.plain_address().and_then(|it| self.address(it, When::Before))
        else {
            return open("its address cannot be followed");
        };
        let contents = Contents {
            address,
            block: place.block,
            value: load.id,
            load: load.id,
            source: When::Before,
        };
        let mut induction = Induction::default();
        self.follow_contents(contents, place, &mut induction)?;
        self.conclude(induction, load.ty())
    }

    pub(super) fn follow_contents(
        &mut self,
        contents: Contents,
        from: Place,
        induction: &mut Induction,
    ) -> Shown {
        let Contents { address, block, value, load, source } = contents;
        let load = self.edit.line(load, When::Before);
        let made = self.edit.definition(value, source).filter(|(_, place)| place.block == block);
        let base = self
            .edit
            .definition(address.base, When::Before)
            .filter(|(_, place)| place.block == block);
        let stop = |it: &Option<(Line, Place)>| {
            it.as_ref()
                .filter(|(line, _)| line.opcode() != Opcode::Phi)
                .map(|(_, place)| place.rank)
        };
        let lowest = stop(&made).max(stop(&base)).filter(|&rank| rank < from.rank);
        let history = self.edit.history.clone();
        let slots = history.slots(block);
        let range = lowest.unwrap_or(0)..from.rank.min(slots.len());
        let accesses = self.variable_accesses(address.base);
        let ranks: Box<dyn Iterator<Item = usize>> = match &accesses {
            Some(accesses) => {
                let end = accesses.partition_point(|&it| it < Place { block, rank: range.end });
                let earlier = accesses[..end].iter().rev();
                Box::new(
                    earlier
                        .take_while(|it| it.block == block && it.rank >= range.start)
                        .map(|it| it.rank),
                )
            }
            None => Box::new(range.clone().rev()),
        };
        let moment = self.edit.views[When::Before].moment;
        for rank in
            ranks.filter(|&rank| slots[rank].is_held_at(moment) && Some(rank) != stop(&base))
        {
            self.places.scanned += usize::from(accesses.is_none());
            require(self.places.scanned < SCAN_LIMIT, "too much code lies between two accesses")?;
            let line = self.edit.line(slots[rank].entity, When::Before);
            if !matches!(self.edit.role(&line), Role::Effect | Role::Terminator) {
                continue;
            }
            let point = Point::at(Place { block, rank });
            let target =
                self.edit.written_pointer(&line).and_then(|it| self.address(it, When::Before));
            match line.inputs().next() {
                _ if source == When::Before || target != Some(address) => {}
                Some((stored, ty)) if line.opcode() == Opcode::Store && ty == load.ty() => {
                    if accesses.is_none() {
                        self.relies_on(Reliance::Source { access: line.id, load: load.id });
                    }
                    induction.need(Claim::Value(stored, value), point);
                    return Ok(());
                }
                _ if self.edit.calls(&line, "llvm.lifetime.") && self.covers(&line, &load) => {
                    self.note_unset(contents);
                    induction.need(Claim::Defined(value), point);
                    return Ok(());
                }
                _ => {}
            }
            require(
                accesses.is_none() && !self.may_write(&line, &load, address),
                "the memory may be written in between",
            )?;
        }
        match (&made, &base) {
            (Some((line, place)), _) if lowest == Some(place.rank) => {
                self.check_source(line, &load, contents)
            }
            (_, Some((line, place))) if lowest == Some(place.rank) => {
                self.note_unset(contents);
                induction.need(Claim::Defined(value), Point::at(*place));
                require(
                    line.opcode() == Opcode::Alloca && source == When::After,
                    "the address is made after the value",
                )
            }
            _ => self.follow_edges(
                contents,
                [base, made].map(|it| it.map(|(line, _)| line)),
                induction,
            ),
        }
    }

    fn note_unset(&mut self, contents: Contents) {
        if !self.edit.views[When::After].is_undefined(contents.value) {
            self.relies_on(Reliance::Unset { holder: contents.address.base, from: None });
        }
    }

    /// Older releases give a marker a size, and may mark a part.
    fn covers(&self, marker: &Line, load: &Line) -> bool {
        let size = || self.edit.constant(marker.operand(0)?)?.parse::<i64>().ok();
        marker.arguments().count() == 1
            || size()
                .zip(self.edit.size_of(load.ty()))
                .is_some_and(|(size, read)| size as u64 >= read)
    }

    fn follow_edges(
        &mut self,
        contents: Contents,
        [base, made]: [Option<Line>; 2],
        induction: &mut Induction,
    ) -> Shown {
        const REASON: &str = "on some path the memory holds another value";
        let flow = self.edit.flows[When::Before].clone();
        let is_plain_phi =
            |line: &Line| line.opcode() == Opcode::Phi && line.instruction().flags.is_empty();
        require(
            contents.block != flow.entry && base.iter().chain(&made).all(is_plain_phi),
            REASON,
        )?;
        for from in flow.predecessors(contents.block) {
            let value = made.as_ref().map_or(Some(contents.value), |phi| phi.incoming(from));
            let address = base.as_ref().map_or(Some(contents.address), |phi| {
                self.address(phi.incoming(from)?, When::Before)?.beyond(contents.address.offset)
            });
            let Some((value, address)) = value.zip(address) else { return open(REASON) };
            let claim = Claim::Contents(Contents { address, block: from, value, ..contents });
            induction.need(claim, Point::on_edge(from, contents.block));
        }
        Ok(())
    }

    /// Whether the line that makes the value is a load of the same memory, and adds no poison.
    fn check_source(&mut self, source: &Line, load: &Line, contents: Contents) -> Shown {
        if contents.source == When::Before {
            return Ok(());
        }
        let address = source.plain_address().and_then(|it| self.address(it, When::After));
        let is_variable = self.variable_accesses(contents.address.base).is_some();
        let adds_poison = |kind: &&str| {
            source.mark(kind).is_some() && (is_variable || source.mark(kind) != load.mark(kind))
        };
        let is_same = source.is_plain_load()
            && source.ty() == load.ty()
            && address == Some(contents.address)
            && self.edit.agrees(contents.address.base)
            && (source.mark("noundef").is_some()
                || !["range", "nonnull", "align"].iter().any(adds_poison))
            && (!self.edit.is_moved(source.id) || self.keeps_effects());
        if is_same && !is_variable && source.id != load.id {
            self.relies_on(Reliance::Source { access: source.id, load: load.id });
        }
        require(is_same, "the value is not the one that the memory holds")
    }

    /// Whether memory is the same in both states between anchors too.
    pub(super) fn keeps_effects(&self) -> bool {
        let edit = &self.edit;
        edit.touched.iter().filter(|&&id| edit.is_moved(id)).all(|&id| {
            When::BOTH
                .iter()
                .filter_map(|&when| edit.definition(id, when))
                .all(|(line, _)| edit.role(&line) != Role::Effect)
        })
    }
}
