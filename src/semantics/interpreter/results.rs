//! What a call that is not run gives back.

use std::hash::Hasher;

use super::computer::Computer;
use super::invent::Dice;
use super::{Datum, Scalar, soft_float};
use crate::ir::Text;
use crate::semantics::{Called, Domain, Freedom, Kind, Logic, Site, Step, Value, allocated_size};

/// A call that cannot write is known by a digest of its arguments, which is at least this.
pub const FIRST_DIGEST: usize = 1 << 30;

impl Computer<'_> {
    /// The result of a call that may be dropped or repeated, and so depends on its arguments alone.
    pub fn pure_result(
        &self,
        step: &Step,
        site: &Site,
        called: &Called<Self>,
        callee: &Text,
        nth: usize,
    ) -> Value<Self> {
        let mut digest = Dice::new(0, ());
        let mut freedom = None;
        for (parameter, value) in site.arguments.iter().zip(&called.arguments) {
            // A pass may hand it another pointer to the same bytes.
            for (lane, _) in
                value.iter().zip(&parameter.shape.lanes).filter(|(_, kind)| !kind.is_pointer())
            {
                digest.write(&self.big(lane.bits).to_bytes_le());
                freedom = freedom.max(lane.bits.freedom());
            }
            if self.known(self.any_poison(value)) != Some(false) {
                freedom = Some(Freedom::Undef);
            }
        }
        let digest = FIRST_DIGEST | (digest.finish() as usize % FIRST_DIGEST);
        {
            let results = &mut self.world.borrow_mut().results;
            if let Some(given) = results.get(&(callee.clone(), nth)).cloned() {
                results.entry((callee.clone(), digest)).or_insert(given);
            }
        }
        let mut value = self.result(step, site, called, callee, digest);
        value.iter_mut().for_each(|lane| lane.bits = lane.bits.loosened(freedom));
        value
    }

    pub fn result(
        &self,
        step: &Step,
        site: &Site,
        called: &Called<Self>,
        callee: &Text,
        nth: usize,
    ) -> Value<Self> {
        if step.shape.lanes.is_empty() {
            return Value::new();
        }
        let known = self.exception_result(step, called, callee);
        let mut value = known.or_else(|| self.estimate(step, site, called)).unwrap_or_else(|| {
            let key = (callee.clone(), nth);
            let remembered = self.world.borrow().results.get(&key).cloned();
            let datum = remembered.unwrap_or_else(|| self.new_result(step, site, called, key));
            // Before the object is brought in, which lets an earlier call overwrite it.
            if let [Scalar::Pointer { object: Some(name), .. }] = &datum.lanes[..]
                && site.gives_new_object
            {
                let mut world = self.world.borrow_mut();
                let id = world.region(name);
                world.regions[id as usize].is_private = true;
            }
            self.value(&step.shape.lanes, &datum)
        });
        if site.library {
            value
                .iter_mut()
                .for_each(|lane| lane.bits = lane.bits.loosened(Some(Freedom::Library)));
        }
        value
    }

    fn new_result(
        &self,
        step: &Step,
        site: &Site,
        called: &Called<Self>,
        key: (Text, usize),
    ) -> Datum {
        let size = allocated_size(self, &self.interpreter.program, site, called)
            .map(|size| size.value as u64);
        let mut facts = step.facts.as_deref().cloned().unwrap_or_default();
        facts.dereferenceable_or_null = facts.dereferenceable_or_null.max(size.unwrap_or(0));
        let mut world = self.world.borrow_mut();
        let dice = world.dice((&key.0, key.1 as u64));
        let datum = match size {
            Some(0x8000_0000..) => Datum::new(&step.shape, vec![Scalar::NULL]),
            _ => world.invent_datum(dice, &step.shape, &facts),
        };
        // LLVM takes `allocsize` to be the whole size.
        if let (Some(size), [Scalar::Pointer { object: Some(name), .. }]) = (size, &datum.lanes[..])
        {
            let id = world.region(name);
            world.regions[id as usize].size = Some(size);
        }
        world.results.insert(key, datum.clone());
        datum
    }

    fn estimate(&self, step: &Step, site: &Site, called: &Called<Self>) -> Option<Value<Self>> {
        let [Kind::Float(kind)] = step.shape.lanes[..] else { return None };
        if !site.library || site.arguments.iter().any(|each| each.shape.lanes != step.shape.lanes) {
            return None;
        }
        let operands: Vec<u128> =
            called.arguments.iter().map(|value| value[0].bits.value).collect();
        let bits = soft_float::estimate(site.callee.as_ref()?, kind, &operands)?;
        let poison =
            called.arguments.iter().fold(self.no(), |any, value| self.or(any, value[0].poison));
        Some(Value::from_buf([self.lane_of(self.number(kind.bits(), bits), poison)]))
    }
}
