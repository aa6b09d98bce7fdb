//! Reads the records that a trace has millions of. They are in postcard's format, as all are, but
//! reading them through serde would take longer than all else in opening a trace.

use smallvec::SmallVec;

use super::wire::{Change, Content, Edit, Part, Record, Rewrite, Slot};
use super::{Id, ListId, SlotId, StackId, TextId};

/// The bytes that are not yet read. Each method gives `None` if they do not hold what it reads.
pub struct Payload<'a>(pub &'a [u8]);

impl<'a> Payload<'a> {
    /// A record's tag and payload.
    #[inline]
    pub fn tagged(&mut self) -> Option<(u32, &'a [u8])> {
        let (tag, length) = (self.number()?, self.number()?);
        Some((tag, self.0.split_off(..length as usize)?))
    }

    #[inline]
    pub fn define(&mut self) -> Option<Record> {
        let (id, name, template) = (Id(self.number()?), self.text()?, self.text()?);
        Some(Record::Define(id, Content { name, template, operands: self.operands()? }))
    }

    #[inline]
    pub fn slot(&mut self) -> Option<Slot> {
        let (entity, parent) = (Id(self.number()?), Id(self.number()?));
        Some(Slot { entity, parent, after: self.optional()?.map(SlotId) })
    }

    pub fn rewrite(&mut self) -> Option<Rewrite> {
        Some(Rewrite {
            function: self.optional()?.map(Id),
            changes: self.changes()?,
            lead: self.number()?,
            noise: self.optional()?.map(TextId),
            parts: (0..self.number()?).map(|_| self.part()).collect::<Option<_>>()?,
        })
    }

    pub fn changes(&mut self) -> Option<Vec<Change>> {
        const SMALLEST_CHANGE: usize = 5;
        let count = self.number()? as usize;
        let mut changes = Vec::with_capacity(count.min(self.0.len() / SMALLEST_CHANGE));
        for _ in 0..count {
            changes.push(Change {
                entity: Id(self.number()?),
                edit: self.edit()?,
                observed: self.flag()?,
                stack: self.optional()?.map(StackId),
                noise: self.flag()?,
            });
        }
        Some(changes)
    }

    #[inline(always)]
    fn edit(&mut self) -> Option<Edit> {
        Some(match self.number()? {
            0 => Edit::Insert(SlotId(self.number()?)),
            1 => Edit::Move(SlotId(self.number()?)),
            2 => Edit::Erase,
            3 => Edit::Replace(Id(self.number()?)),
            4 => Edit::Modify(self.text()?, self.operands()?),
            5 => Edit::Rename(self.text()?),
            6 => Edit::ModifyWide(self.text()?, ListId(self.number()?)),
            _ => return None,
        })
    }

    fn part(&mut self) -> Option<Part> {
        let (length, lead) = (self.number()?, self.number()?);
        Some(Part { length, lead, noise: self.optional()?.map(TextId) })
    }

    #[inline(always)]
    fn operands(&mut self) -> Option<SmallVec<[Id; 6]>> {
        let mut operands = SmallVec::new();
        for _ in 0..self.number()? {
            operands.push(Id(self.number()?));
        }
        Some(operands)
    }

    #[inline(always)]
    fn text(&mut self) -> Option<TextId> {
        self.number().map(TextId)
    }

    #[inline(always)]
    fn optional(&mut self) -> Option<Option<u32>> {
        if self.flag()? { self.number().map(Some) } else { Some(None) }
    }

    #[inline(always)]
    fn flag(&mut self) -> Option<bool> {
        self.0.split_off_first().filter(|&&byte| byte <= 1).map(|&byte| byte == 1)
    }

    #[inline(always)]
    fn number(&mut self) -> Option<u32> {
        let mut number = 0_u64;
        for shift in [0, 7, 14, 21, 28] {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return number.try_into().ok();
            }
        }
        None
    }
}
