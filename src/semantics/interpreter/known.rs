//! What a world knows, as data to show or to give to another world.

use super::world::{PAGE, Region};
use super::{Conduct, Datum, World};
use crate::ir::Text;
use crate::semantics::Shape;

/// One thing that a world has been given or has made up.
#[derive(Clone, Debug)]
pub enum Known {
    /// With no address, it may also be what a call wrote through an argument: `@f#1.0`.
    Object {
        name: Text,
        address: Option<u64>,
        size: u64,
    },
    Memory {
        name: Text,
        offset: u64,
        datum: Datum,
    },
    Result {
        callee: Text,
        nth: usize,
        datum: Datum,
    },
    Call {
        callee: Text,
        nth: usize,
        conduct: Conduct,
    },
}

impl World {
    pub fn know(&mut self, known: Known) {
        match known {
            Known::Object { name, address, size } => self.set_object(&name, address, size),
            Known::Memory { name, offset, datum } => self.set_memory(&name, offset, &datum),
            Known::Result { callee, nth, datum } => self.set_result(&callee, nth, datum),
            Known::Call { callee, nth, conduct } => {
                _ = self.conducts.insert((callee, nth), conduct)
            }
        }
    }

    /// With the seed and the arguments, this is enough to repeat the runs so far.
    pub fn known(&self) -> Vec<Known> {
        let mut known = Vec::new();
        for Region { name, address, size, scalars, .. } in &self.regions {
            known.extend(size.map(|size| Known::Object {
                name: name.clone(),
                address: *address,
                size,
            }));
            known.extend(scalars.iter().map(|(offset, kind, scalar)| {
                let datum = Datum::new(&Shape::scalar(*kind).into(), vec![scalar.clone()]);
                Known::Memory { name: name.clone(), offset: *offset, datum }
            }));
        }
        let mut calls: Vec<_> = self.results.keys().chain(self.conducts.keys()).collect();
        calls.sort_by_key(|(callee, nth)| (callee.as_str(), *nth));
        calls.dedup();
        for key @ &(ref callee, nth) in calls {
            let result = self.results.get(key).filter(|datum| !datum.lanes.is_empty());
            known.extend(result.map(|datum| Known::Result {
                callee: callee.clone(),
                nth,
                datum: datum.clone(),
            }));
            let is_news =
                |conduct: &&Conduct| [**conduct, self.whim(callee, nth)] != [Conduct::default(); 2];
            known.extend(self.conducts.get(key).filter(is_news).map(|&conduct| Known::Call {
                callee: callee.clone(),
                nth,
                conduct,
            }));
        }
        known
    }

    /// What was read or given beyond the arguments, as pairs of a place and what is there.
    pub fn facts(&self) -> Vec<(String, String)> {
        let call = |callee: &Text, nth: usize| match nth {
            ..super::results::FIRST_DIGEST => format!("{callee}, call {}", nth + 1),
            _ => callee.to_string(),
        };
        let facts = self.known().into_iter().filter_map(|known| match known {
            Known::Object { name, address: Some(_), size }
                if size != PAGE && !name.starts_with('@') =>
            {
                Some((name.to_string(), format!("{size} bytes")))
            }
            Known::Memory { name, offset, datum } => {
                Some((format!("{} at {name}+{offset}", datum.shape.ty), datum.to_string()))
            }
            Known::Result { callee, nth, datum } => {
                Some((call(&callee, nth), format!("returns {datum}")))
            }
            Known::Call { callee, nth, conduct } if conduct.halts => {
                Some((call(&callee, nth), "never returns".into()))
            }
            Known::Call { callee, nth, conduct } if conduct.unwinds => {
                Some((call(&callee, nth), "throws".into()))
            }
            _ => None,
        });
        facts.collect()
    }
}
