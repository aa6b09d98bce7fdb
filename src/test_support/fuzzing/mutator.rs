//! Changes what a file says and keeps it well formed, so that a fuzzer gets past checksums and syntax.

use std::hash::BuildHasher;

use anyhow::{Context, Result};
use rustc_hash::FxBuildHasher;
use serde_json::Value;

use crate::trace::file;
use crate::trace::wire::Record;

/// libFuzzer's own: it takes a buffer, the size of its contents and the most that they may grow to.
pub type MutateBytes = fn(&mut [u8], usize, usize) -> usize;

/// How many bytes a record or a string may gain at once.
const GROWTH: usize = 32;

pub struct Mutator {
    state: u64,
    mutate_bytes: MutateBytes,
}

impl Mutator {
    pub fn new(seed: u32, mutate_bytes: MutateBytes) -> Mutator {
        Mutator { state: seed.into(), mutate_bytes }
    }

    /// Takes and returns what [`MutateBytes`] does.
    pub fn trace(self, room: &mut [u8], size: usize, most: usize) -> usize {
        self.in_place(room, size, most, Mutator::changed_trace)
    }

    pub fn index(self, room: &mut [u8], size: usize, most: usize) -> usize {
        self.in_place(room, size, most, Mutator::changed_json)
    }

    /// Now and then it is the bytes that change, to try the container too.
    fn in_place(
        mut self,
        room: &mut [u8],
        size: usize,
        most: usize,
        change: fn(&mut Mutator, &[u8]) -> Result<Vec<u8>>,
    ) -> usize {
        let changed = (self.below(20) > 0).then(|| change(&mut self, &room[..size]).ok()).flatten();
        let Some(changed) = changed.filter(|it| it.len() <= most.min(room.len())) else {
            return (self.mutate_bytes)(room, size, most);
        };
        room[..changed.len()].copy_from_slice(&changed);
        changed.len()
    }

    fn changed_trace(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut records = file::records(bytes)?;
        let (at, other) = (self.place_in(&records)?, self.place_in(&records)?);
        match self.below(12) {
            0 => records.swap(at, other),
            1 => records.insert(other, records[at].clone()),
            2 => drop(records.remove(at)),
            // It is a few bytes of the file, and all of a pane.
            3 if let Some(it) = records.iter_mut().find(|it| matches!(it, Record::Assembly(_))) => {
                *it = self.changed_record(it)?
            }
            _ => records[at] = self.changed_record(&records[at])?,
        }
        file::of_records(&records)
    }

    fn changed_record(&mut self, record: &Record) -> Result<Record> {
        const TRIES: usize = 8;
        let mut payload = Vec::new();
        let tag = record.encode(&mut payload)?;
        let changed = (0..TRIES).find_map(|_| Record::decode(tag, &self.changed(&payload)).ok()?);
        changed.context("no change left the record well formed")
    }

    fn changed_json(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut whole: Value = serde_json::from_slice(bytes)?;
        let other = self.part_of(&mut whole).clone();
        match self.part_of(&mut whole) {
            part if std::mem::discriminant(part) == std::mem::discriminant(&other) => *part = other,
            Value::Array(items) => match (self.place_in(items)?, self.below(2)) {
                (at, 0) => drop(items.remove(at)),
                (at, _) => items.push(items[at].clone()),
            },
            Value::Object(fields) => match self.below(2) {
                0 => fields.retain(|_, _| self.below(6) > 0),
                _ => drop(fields.insert("back_end".to_owned(), (self.below(2) > 0).into())),
            },
            Value::String(text) => {
                *text = String::from_utf8_lossy(&self.changed(text.as_bytes())).into_owned()
            }
            Value::Bool(flag) => *flag = !*flag,
            part => *part = [0, 1, u32::MAX.into(), u64::MAX][self.below(4)].into(),
        }
        Ok(serde_json::to_vec(&whole)?)
    }

    fn part_of<'a>(&mut self, value: &'a mut Value) -> &'a mut Value {
        let count = value.as_array().map(Vec::len).or(value.as_object().map(|it| it.len()));
        let Some(count) = count.filter(|&count| count > 0 && self.below(6) > 0) else {
            return value;
        };
        let inner = match value {
            Value::Object(fields) => fields.values_mut().nth(self.below(count)),
            items => items.get_mut(self.below(count)),
        };
        self.part_of(inner.expect("it has so many"))
    }

    fn changed(&self, bytes: &[u8]) -> Vec<u8> {
        let mut room = [bytes, &[0; GROWTH]].concat();
        let size = (self.mutate_bytes)(&mut room, bytes.len(), bytes.len() + GROWTH);
        room.truncate(size);
        room
    }

    fn place_in<T>(&mut self, items: &[T]) -> Result<usize> {
        (!items.is_empty()).then(|| self.below(items.len())).context("there is nothing to change")
    }

    fn below(&mut self, limit: usize) -> usize {
        self.state = FxBuildHasher.hash_one(self.state.wrapping_add(1));
        self.state as usize % limit
    }
}
