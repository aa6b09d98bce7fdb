//! Calls that are not run: what they see and write.

use rustc_hash::FxHashMap;

use super::computer::Computer;
use super::store::Byte;
use super::{Conduct, Datum, End, Event, Scalar, Snapshot};
use crate::ir::Text;
use crate::semantics::{
    Called, Cause, Domain, Kind, Lane, Logic, Machine, Parameter, Reply, Site, Step, Value,
    broken_promise,
};

const EVENT_LIMIT: usize = 100_000;
/// Later events come without memory.
const SNAPSHOT_LIMIT: usize = 256;

#[derive(Default)]
pub struct Events {
    pub list: Vec<Event>,
    counts: FxHashMap<Text, usize>,
}

impl<'r> Computer<'r> {
    pub fn note(
        &self,
        events: &mut Events,
        step: &Step,
        callee: Text,
        arguments: Vec<Datum>,
        memory: Snapshot,
    ) {
        let site = step.site();
        events.list.push(Event {
            callee,
            arguments,
            result: None,
            memory,
            effects: site.map(|site| site.effects),
            library: site.is_some_and(|site| site.library),
        });
        if events.list.len() == EVENT_LIMIT {
            self.stop(End::OutOfFuel);
        }
    }

    /// Makes up what a call does.
    pub fn improvise(
        &self,
        events: &mut Events,
        step: &Step,
        site: &Site,
        called: &Called<Self>,
    ) -> Reply<Self> {
        let callee = match &site.callee {
            Some(name) if !site.is_function => name.clone(),
            Some(name) if name.starts_with("llvm.") => format!("@{name}").into(),
            _ => self
                .store
                .borrow()
                .get(called.callee.object.id)
                .map_or("an address".into(), |object| object.name.clone()),
        };
        let count = events.counts.entry(callee.clone()).or_default();
        let nth = std::mem::replace(count, *count + 1);
        if site.effects.writes() || site.effects.no_return {
            self.world.borrow_mut().writers.insert(callee.clone());
        }
        if !self.world.borrow().writers.contains(&callee) {
            return Reply {
                value: self.pure_result(step, site, called, &callee, nth),
                unwinds: self.no(),
                halts: self.no(),
            };
        }
        if site.library && !site.keeps_memory {
            self.raise_doubt(Cause::new(
                "call",
                "LLVM knows what this function does, but irstep does not",
            ));
        }
        let arguments = site
            .arguments
            .iter()
            .zip(&called.arguments)
            .map(|(each, value)| self.argument(each, value));
        let memory = if events.list.len() < SNAPSHOT_LIMIT {
            self.seen_by(step, site, called)
        } else {
            Snapshot::default()
        };
        self.note(events, step, callee.clone(), arguments.collect(), memory);

        let remembered = self.world.borrow().conducts.get(&(callee.clone(), nth)).copied();
        let conduct = remembered.unwrap_or_else(|| self.conduct(step, site, &callee, nth));
        self.world.borrow_mut().conducts.insert((callee.clone(), nth), conduct);
        if conduct.unwinds {
            self.note_exception(&callee, called);
        }
        let name = Text::from(format!("{callee}#{}", nth + 1));
        if conduct.clobbers {
            let ids: Vec<u32> = self.store.borrow().outer_objects().map(|(id, _)| id).collect();
            ids.into_iter().for_each(|id| self.clobber(&name, id));
            self.store.borrow_mut().clobbered_by = Some(name.clone());
        }
        for (index, (parameter, value)) in site.arguments.iter().zip(&called.arguments).enumerate()
        {
            if let [Kind::Pointer(_)] = parameter.shape.lanes[..] {
                self.write_through(step, site, &format!("{name}.{index}"), parameter, value[0]);
            }
        }
        let value = if conduct.halts || conduct.unwinds {
            self.no_result(step)
        } else {
            let value = self.result(step, site, called, &callee, nth);
            if let Some(event) = events.list.last_mut().filter(|_| !value.is_empty()) {
                event.result = Some(self.datum(&step.shape, &value));
            }
            value
        };
        Reply { value, unwinds: self.truth(conduct.unwinds), halts: self.truth(conduct.halts) }
    }

    /// Stands in for the result of a call that gives none.
    pub fn no_result(&self, step: &Step) -> Value<Self> {
        step.shape
            .lanes
            .iter()
            .map(|kind| self.lane_of(self.number(kind.width(), 0), self.yes()))
            .collect()
    }

    fn argument(&self, parameter: &Parameter, value: &[Lane<Self>]) -> Datum {
        let mut datum = self.datum(&parameter.shape, value);
        let promises = &parameter.promises;
        // The callee can tell only what such a pointer leads to.
        if let [Scalar::Pointer { free, .. }] = &mut datum.lanes[..] {
            *free |= promises.by_value.is_some()
                || promises.no_alias && promises.no_capture && promises.no_write;
        }
        datum
    }

    fn seen_by(&self, step: &Step, site: &Site, called: &Called<Self>) -> Snapshot {
        let mut snapshot = self.snapshot();
        let mut hidden = Vec::new();
        let is_unrestricted = !step.access.has_alias_metadata();
        for (index, (parameter, value)) in site.arguments.iter().zip(&called.arguments).enumerate()
        {
            let promises = &parameter.promises;
            if !matches!(parameter.shape.lanes[..], [Kind::Pointer(_)]) {
                continue;
            }
            if promises.by_value.is_none()
                && (promises.no_read || promises.initializes > 0 || promises.dead_on_unwind)
            {
                hidden.push(value[0].object.id);
            } else if promises.by_value.is_some() || site.effects.arguments.read && is_unrestricted
            {
                self.show_behind(&mut snapshot, Some(index), value[0], promises.by_value);
            }
        }
        if site.effects.other.read && is_unrestricted {
            self.show_world(&mut snapshot, true, hidden);
        }
        snapshot
    }

    fn conduct(&self, step: &Step, site: &Site, callee: &Text, nth: usize) -> Conduct {
        let whim = self.world.borrow().whim(callee, nth);
        let (effects, own) = (site.effects, self.interpreter.program.effects);
        let is_unknown = site.is_function && !site.library;
        let throws = matches!(callee.as_str(), "@__cxa_throw" | "@__cxa_rethrow");
        let unwinds = !effects.no_unwind
            && (throws || whim.unwinds && is_unknown && step.successors.len() == 2);
        let may_halt = is_unknown && !site.defined && !effects.will_return && !own.will_return;
        let may_clobber =
            is_unknown && effects.other.write && own.other.write && own.arguments.write;
        Conduct {
            unwinds,
            halts: !unwinds && (effects.no_return || whim.halts && may_halt),
            // A callee's own `noalias` parameters are not followed.
            clobbers: whim.clobbers
                && may_clobber
                && !self.is_in_callee.get()
                && !step.access.has_alias_metadata(),
        }
    }

    /// Lets the call write the bytes behind an argument. The world remembers how many, under `name`.
    fn write_through(
        &self,
        step: &Step,
        site: &Site,
        name: &str,
        parameter: &Parameter,
        at: Lane<Self>,
    ) {
        let room = self.room_behind(at);
        let mut is_forbidden = room == 0 || self.extent(at.object).constant.value;
        let known = {
            let world = self.world.borrow();
            world.find_region(name).and_then(|id| world.regions[id as usize].size)
        };
        let size = known.unwrap_or_else(|| {
            let promises = &parameter.promises;
            broken_promise(self, &self.interpreter.program, at.object, true, |when, _| {
                is_forbidden |= when.value
            });
            is_forbidden |= promises.no_write
                || promises.by_value.is_some()
                || !site.effects.arguments.write
                || site.keeps_memory;
            let wanted = match at.object.is_local() {
                true => super::world::PAGE,
                false if self.is_plain() => 0,
                false => self.world.borrow().dice(name).below(2) * 64,
            };
            let size = if is_forbidden { 0 } else { wanted.max(promises.initializes).min(room) };
            // An answer of none is kept too, since another version of the function may pass another object.
            self.world.borrow_mut().set_object(name, None, size);
            size
        });
        let size = size.min(room);
        if size > 0 && !is_forbidden {
            let region = self.world.borrow_mut().region(name);
            self.check_aliasing(at, size, true, &step.access);
            self.overwrite(at, size, |bytes| {
                (0..).zip(bytes).for_each(|(offset, byte)| *byte = Byte::Unread { region, offset })
            });
        }
    }
}
