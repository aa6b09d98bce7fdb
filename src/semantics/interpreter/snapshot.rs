//! What a caller or callee can see of memory, and how two runs differ in that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::computer::Computer;
use super::store::{Byte, Contents, LOCAL};
use super::{Fault, World};
use crate::semantics::{Freedom, Lane};

/// How many bytes behind a pointer are kept.
const WINDOW: u64 = 256;

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// The world's objects that were written, as they are and as they were. None if none can be seen.
    written: Option<BTreeMap<u32, (Contents, Contents)>>,
    hidden: BTreeSet<u32>,
    /// The bytes behind each argument or, with no number, the result. Objects may differ between runs.
    windows: Vec<(Option<usize>, Vec<Byte>)>,
    origins: Arc<Vec<Arc<Fault>>>,
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub place: String,
    pub before: String,
    pub after: String,
    /// Where the poison in `after` was made.
    pub fault: Option<Fault>,
}

impl Computer<'_> {
    /// Sees nothing yet.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { origins: self.origins.borrow().clone(), ..Snapshot::default() }
    }

    /// Adds the world's objects. A callee does not see internal globals or `noalias` memory.
    pub fn show_world(
        &self,
        snapshot: &mut Snapshot,
        to_callee: bool,
        hidden: impl IntoIterator<Item = u32>,
    ) {
        let (store, world) = (self.store.borrow(), self.world.borrow());
        let written = snapshot.written.insert(BTreeMap::new());
        snapshot.hidden.extend(hidden);
        for (id, object) in store.outer_objects() {
            if !object.alive
                || to_callee && (object.is_internal() || world.regions[id as usize].is_private)
            {
                snapshot.hidden.insert(id);
            } else if let Some(original) = &object.original {
                written.insert(id, (object.contents.clone(), original.clone()));
            }
        }
    }

    pub fn show_behind(
        &self,
        snapshot: &mut Snapshot,
        argument: Option<usize>,
        at: Lane<Self>,
        limit: Option<u64>,
    ) {
        let room = self.room_behind(at).min(limit.unwrap_or(WINDOW)).min(WINDOW);
        if room > 0 {
            snapshot.windows.push((argument, self.bytes_at(at, room).collect()));
        }
    }

    /// How many bytes of a live object follow the pointer.
    pub fn room_behind(&self, at: Lane<Self>) -> u64 {
        let store = self.store.borrow();
        let object = store
            .get(at.object.id)
            .filter(|object| object.alive && !at.poison.value && at.bits.free == 0);
        object.map_or(0, |object| object.size.saturating_sub(at.bits.value as u64))
    }
}

impl World {
    /// The first bytes of `after` that `before` does not allow.
    pub fn difference(&mut self, before: &Snapshot, after: &Snapshot) -> Option<Difference> {
        for (argument, old) in &before.windows {
            let Some((_, new)) = after.windows.iter().find(|(other, _)| other == argument) else {
                continue;
            };
            let pairs = old.iter().copied().zip(new.iter().copied());
            let name = argument.map_or("result".into(), |index| format!("argument {}", index + 1));
            if let Some(found) = self.first_difference(&name, pairs, after) {
                return Some(found);
            }
        }
        let (olds, news) = (before.written.as_ref()?, after.written.as_ref()?);
        let ids: BTreeSet<u32> = olds.keys().chain(news.keys()).copied().collect();
        ids.iter().filter(|id| !before.hidden.contains(id) && !after.hidden.contains(id)).find_map(
            |id| {
                let (old, new) = match (olds.get(id), news.get(id)) {
                    (Some((old, _)), Some((new, _)))
                    | (Some((old, new)), None)
                    | (None, Some((new, old))) => (old, new),
                    (None, None) => return None,
                };
                let size = old.written.len().max(new.written.len()) as u64;
                let name = self.regions[*id as usize].name.clone();
                self.first_difference(
                    &name,
                    (0..size).map(|offset| (old.byte(offset), new.byte(offset))),
                    after,
                )
            },
        )
    }

    fn first_difference(
        &mut self,
        name: &str,
        pairs: impl Iterator<Item = (Byte, Byte)>,
        after: &Snapshot,
    ) -> Option<Difference> {
        let mut pairs = pairs.enumerate();
        let (offset, first) = pairs.find(|(_, (old, new))| !self.allows(*old, *new))?;
        let more =
            pairs.map(|(_, pair)| pair).take(7).take_while(|(old, new)| !self.allows(*old, *new));
        let (old, new): (Vec<Byte>, Vec<Byte>) = [first].into_iter().chain(more).unzip();
        let fault = match new[0] {
            Byte::Poison(origin @ 1..) => {
                after.origins.get(origin as usize - 1).map(|fault| Fault::clone(fault))
            }
            _ => None,
        };
        Some(Difference {
            place: format!("{name}+{offset}"),
            before: self.spell(&old),
            after: self.spell(&new),
            fault,
        })
    }

    fn allows(&mut self, old: Byte, new: Byte) -> bool {
        let is_unset = matches!(
            old,
            Byte::Data { why: Some(Freedom::Undef | Freedom::Padding), free: 1.., .. }
        );
        if old == new || old == Byte::UNDEF || is_unset && matches!(new, Byte::Poison(_)) {
            return true;
        }
        match (self.settle(old), self.settle(new)) {
            (Byte::Poison(_), _) => true,
            (_, Byte::Poison(_)) => false,
            (Byte::Data { why: Some(Freedom::Address), .. }, _)
            | (_, Byte::Data { why: Some(Freedom::NanBits), .. }) => true,
            (Byte::Pointer { id, .. }, _)
                if id & LOCAL != 0 || self.regions[id as usize].is_mergeable =>
            {
                true
            }
            (old, new) => {
                let free = if let Byte::Data { free, .. } = old { free } else { 0 };
                free == u8::MAX
                    || self.number(old).map(|value| value | free)
                        == self.number(new).map(|value| value | free)
            }
        }
    }

    /// None for a part of a local object's address.
    fn number(&self, byte: Byte) -> Option<u8> {
        match byte {
            Byte::Data { value, .. } => Some(value),
            Byte::Pointer { id, index, offset, .. } => Some(
                (self.regions.get(id as usize)?.address?.wrapping_add(offset) >> (8 * index)) as u8,
            ),
            _ => None,
        }
    }

    /// Neighbouring bytes, as one value.
    fn spell(&mut self, bytes: &[Byte]) -> String {
        let mut bytes: Vec<Byte> = bytes.iter().map(|&byte| self.settle(byte)).collect();
        match bytes[0] {
            Byte::Poison(_) => return "poison".into(),
            Byte::UNDEF => return "undef".into(),
            Byte::Pointer { id, offset, .. } => {
                return match self.regions.get(id as usize) {
                    Some(region) if offset == 0 => format!("&{}", region.name),
                    Some(region) => format!("&{}{:+}", region.name, offset.cast_signed()),
                    None => "a local's address".into(),
                };
            }
            _ => {}
        }
        if !self.big_endian {
            bytes.reverse();
        }
        let number = bytes
            .iter()
            .fold(0_u64, |number, &byte| number << 8 | u64::from(self.number(byte).unwrap_or(0)));
        let spare = 64 - 8 * bytes.len();
        format!("i{} {}", 8 * bytes.len(), (number << spare).cast_signed() >> spare)
    }
}
