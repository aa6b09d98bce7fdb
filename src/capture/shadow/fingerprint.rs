//! Hashes of what an entity prints, which tell without printing whether it has changed.

use std::hash::{BuildHasher, Hasher};

use rustc_hash::{FxBuildHasher, FxHasher};

use crate::llvm::{
    Class, DebugRecord, GlobalList, Hint, Metadata, MetadataKind, SideTables, Value,
};

/// Equals no real fingerprint, so the next look reads the entity again.
pub const STALE: u64 = 0;

/// A block or an instruction, with its debug records and its links, but not its name.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp(u64);

impl Stamp {
    pub const STALE: Stamp = Stamp(STALE);
    /// Few instructions have `metadata` operands, and only a visit to each operand would tell.
    const TAKES_METADATA: u64 = 2;

    pub fn of(line: Value, tables: SideTables) -> Stamp {
        let is_instruction = line.class() == Class::Instruction;
        let takes_metadata = is_instruction && wrapped_operands(line).next().is_some();
        Stamp::taken(line, takes_metadata, tables, &mut Hint::default())
    }

    #[inline]
    pub fn holds_for(self, line: Value, tables: SideTables, hint: &mut Hint) -> bool {
        self != Stamp::STALE
            && self == Stamp::taken(line, self.0 & Stamp::TAKES_METADATA != 0, tables, hint)
    }

    #[inline(always)]
    fn taken(line: Value, takes_metadata: bool, tables: SideTables, hint: &mut Hint) -> Stamp {
        let mut hasher = FxHasher::default();
        line.links().into_iter().for_each(|link| mix(&mut hasher, link));
        let hash = if line.class() == Class::Block {
            hasher.finish() ^ of_label(line) << 2
        } else {
            let Some(block) = line.parent() else { return Stamp::STALE };
            mix(&mut hasher, block.address());
            for record in line.debug_records() {
                mix(&mut hasher, record.address());
                mix(&mut hasher, of_record(record) as usize);
            }
            finish_instruction(line, hasher, takes_metadata, tables, hint)
        };
        Stamp(hash & !Stamp::TAKES_METADATA | u64::from(takes_metadata) << 1 | 1)
    }
}

/// All that an instruction prints but its name.
pub fn of_instruction(instruction: Value, tables: SideTables, hint: &mut Hint) -> u64 {
    finish_instruction(instruction, FxHasher::default(), true, tables, hint)
}

fn wrapped_operands(instruction: Value) -> impl Iterator<Item = Metadata> {
    let count = if instruction.is_call() { usize::MAX } else { 0 };
    instruction.operands().take(count).flatten().filter_map(Value::wrapped_metadata)
}

#[inline(always)]
fn finish_instruction(
    instruction: Value,
    mut hasher: FxHasher,
    may_take_metadata: bool,
    tables: SideTables,
    hint: &mut Hint,
) -> u64 {
    instruction.describe_instruction(|word| mix(&mut hasher, word));
    for block in instruction.incoming_blocks() {
        mix(&mut hasher, block.map_or(0, Value::address));
    }
    if may_take_metadata {
        wrapped_operands(instruction).for_each(|metadata| describe(metadata, &mut hasher));
    }
    finish_user(instruction, hasher, tables, hint)
}

/// All that a global's own line prints but its name.
pub fn of_global(global: Value, list: GlobalList, tables: SideTables) -> u64 {
    let mut hasher = FxHasher::default();
    global.describe_global(list, |word| mix(&mut hasher, word));
    mix(&mut hasher, global.ty().address());
    finish_user(global, hasher, tables, &mut Hint::default())
}

/// The values within a constant, down to globals and data.
pub fn of_constant(constant: Value) -> u64 {
    let (mut hasher, mut pending) = (FxHasher::default(), vec![constant]);
    while let Some(value) = pending.pop() {
        mix(&mut hasher, value.address());
        match value.class() {
            Class::BlockAddress => pending.extend(value.addressed_block().into_iter().flatten()),
            Class::Composite => pending.extend(value.operands().flatten()),
            _ => {}
        }
    }
    hasher.finish()
}

/// All that a block or an argument has besides its name.
#[inline]
pub fn of_label(value: Value) -> u64 {
    (value.ty().address() as u64) << 2 | u64::from(value.has_name()) << 1 | 1
}

#[inline]
pub fn of_name(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

pub fn of_record(record: DebugRecord) -> u64 {
    let mut hasher = FxHasher::default();
    mix(&mut hasher, record.kind() as usize);
    record.operands().flatten().for_each(|operand| describe(operand, &mut hasher));
    hasher.finish() | 1
}

/// Only where a node `holds_values` must its operands be read, since those can change in place.
pub fn of_node(node: Metadata, holds_values: bool) -> u64 {
    let mut hasher = FxHasher::default();
    mix(&mut hasher, node.header());
    for operand in node.operands() {
        match operand {
            Some(operand) if holds_values => describe(operand, &mut hasher),
            _ => mix(&mut hasher, operand.map_or(0, Metadata::address)),
        }
    }
    hasher.finish()
}

#[inline(always)]
fn finish_user(user: Value, mut hasher: FxHasher, tables: SideTables, hint: &mut Hint) -> u64 {
    for operand in user.operands() {
        mix(&mut hasher, operand.map_or(0, Value::address));
    }
    // A sum, since attachments come in no particular order.
    let mut rest = u64::from(user.has_name());
    tables.for_each_attachment(user, hint, |kind, node| {
        rest = rest.wrapping_add(scramble(node.address() as u64 ^ u64::from(kind) << 48));
    });
    mix(&mut hasher, rest as usize);
    hasher.finish() | 1
}

/// Feeds `hasher` an operand's identity. A wrapper keeps its address when its value is replaced.
fn describe(metadata: Metadata, hasher: &mut FxHasher) {
    mix(hasher, metadata.address());
    match metadata.kind() {
        MetadataKind::Value => mix(hasher, metadata.value().map_or(0, |value| value.address())),
        MetadataKind::Arguments => {
            metadata.operands().iter().flatten().for_each(|&argument| describe(argument, hasher))
        }
        _ => {}
    }
}

/// The hasher is linear, so nearby addresses could cancel out if they went in as they are.
#[inline]
fn mix(hasher: &mut FxHasher, word: usize) {
    hasher.write_u64(scramble(word as u64));
}

#[inline]
fn scramble(word: u64) -> u64 {
    let product = u128::from(word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
