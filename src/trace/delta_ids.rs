//! From format version 2, ids are stored relative to their neighbours, which they mostly are close
//! to. The same rewrite in two places then has the same bytes, and compresses as such.

use std::borrow::Cow;

use super::Id;
use super::wire::{Change, Edit, Record, Rewrite};

/// An operand further than this from its user is stored whole: it is likely a constant or a global.
const NEAR: u32 = 1 << 13;

/// The numbers that the next ones are counted from.
#[derive(Default)]
pub struct Bases {
    defined: u32,
    placed: u32,
    parent: u32,
    slot_count: u32,
    changed: u32,
    taken: u32,
}

impl Bases {
    pub fn encode<'a>(&mut self, record: &'a Record) -> Cow<'a, Record> {
        let mut record = Cow::Borrowed(record);
        if let Record::Define(..) | Record::Slot(_) | Record::Context(_) | Record::Rewrite(_) =
            *record
        {
            self.convert::<true>(record.to_mut());
        }
        record
    }

    pub fn decode(&mut self, record: &mut Record) {
        self.convert::<false>(record);
    }

    fn convert<const ENCODES: bool>(&mut self, record: &mut Record) {
        match record {
            Record::Define(id, content) => {
                self.defined = offset::<ENCODES>(&mut id.0, self.defined);
                content.operands.iter_mut().for_each(|id| operand::<ENCODES>(id, self.defined));
            }
            Record::Slot(slot) => {
                self.placed = offset::<ENCODES>(&mut slot.entity.0, self.placed);
                self.parent = offset::<ENCODES>(&mut slot.parent.0, self.parent);
                if let Some(after) = &mut slot.after {
                    offset::<ENCODES>(&mut after.0, self.slot_count);
                }
                self.slot_count += 1;
            }
            Record::Context(changes) | Record::Rewrite(Rewrite { changes, .. }) => {
                changes.iter_mut().for_each(|change| self.convert_change::<ENCODES>(change))
            }
            _ => {}
        }
    }

    fn convert_change<const ENCODES: bool>(&mut self, change: &mut Change) {
        self.changed = offset::<ENCODES>(&mut change.entity.0, self.changed);
        match &mut change.edit {
            Edit::Insert(slot) | Edit::Move(slot) => {
                self.taken = offset::<ENCODES>(&mut slot.0, self.taken)
            }
            Edit::Replace(by) => operand::<ENCODES>(by, self.changed),
            Edit::Modify(_, operands) => {
                operands.iter_mut().for_each(|id| operand::<ENCODES>(id, self.changed))
            }
            Edit::Erase | Edit::Rename(_) | Edit::ModifyWide(..) => {}
        }
    }
}

/// Converts `field` in place, and returns the number that it stands for.
fn offset<const ENCODES: bool>(field: &mut u32, base: u32) -> u32 {
    if ENCODES {
        std::mem::replace(field, distance(*field, base))
    } else {
        *field = at_distance(*field, base);
        *field
    }
}

/// The limit on a trace's size keeps every id below 2³¹, which leaves a bit to tell near from far.
fn operand<const ENCODES: bool>(Id(field): &mut Id, user: u32) {
    *field = match ENCODES {
        true if distance(*field, user) < NEAR => distance(*field, user) << 1,
        true => *field << 1 | 1,
        false if *field & 1 == 0 => at_distance(*field >> 1, user),
        false => *field >> 1,
    };
}

/// Zigzag: the differences 0, -1, 1, -2 are 0, 1, 2, 3.
fn distance(number: u32, base: u32) -> u32 {
    let difference = number.wrapping_sub(base).cast_signed();
    (difference << 1 ^ difference >> 31).cast_unsigned()
}

fn at_distance(distance: u32, base: u32) -> u32 {
    base.wrapping_add(distance >> 1 ^ (distance & 1).wrapping_neg())
}
