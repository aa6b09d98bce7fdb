//! Hashes of what an entity prints, which tell without printing whether it has changed.

use std::hash::{BuildHasher, Hasher};

use rustc_hash::{FxBuildHasher, FxHasher};

use crate::llvm::{
    Class, DebugRecord, GlobalList, Hint, Metadata, MetadataKind, SideTables, Value, fold,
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

    #[inline(always)]
    pub fn holds_for(self, line: Value, tables: SideTables, hint: &mut Hint) -> bool {
        self != Stamp::STALE
            && self == Stamp::taken(line, self.0 & Stamp::TAKES_METADATA != 0, tables, hint)
    }

    #[inline(always)]
    fn taken(line: Value, takes_metadata: bool, tables: SideTables, hint: &mut Hint) -> Stamp {
        let digest = line.digest();
        let mut hash = digest.content.wrapping_add(digest.place.rotate_left(32));
        if digest.may_have_attachments {
            hash = fold(hash, of_attachments(line, tables, hint));
        }
        if takes_metadata || digest.may_have_records {
            hash = fold(hash, of_metadata_uses(line, takes_metadata));
        }
        Stamp(hash & !3 | u64::from(takes_metadata) << 1 | 1)
    }
}

/// All that an instruction prints but its name.
pub fn of_instruction(instruction: Value, tables: SideTables) -> u64 {
    let digest = instruction.digest();
    let mut hasher = FxHasher::default();
    wrapped_operands(instruction).for_each(|metadata| describe(metadata, &mut hasher));
    if digest.may_have_attachments {
        hasher.write_u64(of_attachments(instruction, tables, &mut Hint::default()));
    }
    scramble(fold(digest.content, hasher.finish())) | 1
}

/// An instruction's debug records, and what its `metadata` operands hold.
#[inline(never)]
fn of_metadata_uses(instruction: Value, takes_metadata: bool) -> u64 {
    let mut hasher = FxHasher::default();
    for record in instruction.debug_records() {
        mix(&mut hasher, record.address());
        hasher.write_u64(of_record(record));
    }
    if takes_metadata {
        wrapped_operands(instruction).for_each(|metadata| describe(metadata, &mut hasher));
    }
    hasher.finish()
}

fn wrapped_operands(instruction: Value) -> impl Iterator<Item = Metadata> {
    let operands = instruction.is_call().then(|| instruction.operands());
    operands.into_iter().flatten().flatten().filter_map(Value::wrapped_metadata)
}

/// A sum, since attachments come in no particular order.
#[inline(always)]
fn of_attachments(value: Value, tables: SideTables, hint: &mut Hint) -> u64 {
    let mut sum = 0_u64;
    tables.for_each_attachment(value, hint, |kind, node| {
        sum = sum.wrapping_add(scramble(node.address() as u64 ^ u64::from(kind) << 48));
    });
    sum
}

/// All that a global's own line prints but its name.
pub fn of_global(global: Value, list: GlobalList, tables: SideTables) -> u64 {
    let mut hasher = FxHasher::default();
    global.describe_global(list, |word| mix(&mut hasher, word));
    mix(&mut hasher, global.ty().address());
    global.operands().for_each(|operand| mix(&mut hasher, operand.map_or(0, Value::address)));
    if global.has_attachments() {
        hasher.write_u64(of_attachments(global, tables, &mut Hint::default()));
    }
    hasher.finish() | 1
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
