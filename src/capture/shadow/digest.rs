//! The fingerprints of a block's lines, side by side. Nearly every block is unchanged at the end
//! of a pass, and this shows it without visiting a node, and with the next lines already on their
//! way from memory.

use super::fingerprint::{self, STALE};
use super::{NIL, Shadow};
use crate::llvm::{Hint, SideTables, Value, prefetch};
use crate::trace::{Id, Kind};

/// A copy of what the shadow has for a block. Its addresses are compared, and never followed.
pub struct Digest {
    pub id: Id,
    block: usize,
    label: u64,
    name: Name,
    lines: Box<[Line]>,
    /// The number of instructions and debug records.
    pub size: usize,
}

/// An instruction with the debug records before it.
struct Line {
    address: usize,
    fingerprint: u64,
    attachments: Hint,
    name: Name,
}

#[derive(Default)]
struct Name {
    fingerprint: u64,
    hint: Hint,
}

/// How many blocks ahead each stage of prefetching works.
const LINES_AHEAD: usize = 6;
const VALUES_AHEAD: usize = 3;
const NAMES_AHEAD: usize = 1;

impl Shadow {
    /// Notes that the digest of the block that is, or holds, `id` no longer copies the shadow.
    pub(super) fn outdate_digest(&mut self, id: Id) {
        let Some(node) = self.get(id) else { return };
        let block = match node.kind {
            Kind::Instruction | Kind::DebugRecord => node.place.parent,
            _ => id,
        };
        self.has_digest[block.index()] = false;
    }

    pub(super) fn digest(&mut self, id: Id) -> Digest {
        let (mut lines, mut records, mut size) = (Vec::new(), 0, 0);
        for node in self.members(id).map(|member| self.node(member)) {
            size += 1;
            if node.kind == Kind::DebugRecord {
                records = fingerprint::with_record(records, node.address, node.fingerprint);
                continue;
            }
            lines.push(Line {
                address: node.address,
                fingerprint: node.fingerprint ^ std::mem::take(&mut records),
                attachments: Hint::default(),
                name: Name { fingerprint: node.name_fingerprint, ..Name::default() },
            });
        }
        self.has_digest[id.index()] = records == 0;
        let node = self.node(id);
        let name = Name { fingerprint: node.name_fingerprint, ..Name::default() };
        Digest { id, block: node.address, label: node.fingerprint, name, lines: lines.into(), size }
    }

    /// Whether `digests` are of exactly the blocks of `function`, in order, here and in LLVM.
    pub(super) fn digests_cover(&self, digests: &[Digest], id: Id, function: Value) -> bool {
        let addresses = digests.iter().enumerate().map(|(index, digest)| {
            digests.get(index + 2 * LINES_AHEAD).inspect(|ahead| prefetch(ahead.block + 32));
            digest.block
        });
        self.has_digest[id.index()] && addresses.eq(function.blocks().map(Value::address))
    }

    /// One digest for each block that the shadow has in `function`, reusing those in `old`.
    pub(super) fn reorder_digests(&mut self, mut old: Vec<Digest>, function: Id) -> Vec<Digest> {
        old.sort_by_key(|digest| digest.id);
        let mut digests = Vec::with_capacity(old.len());
        for id in self.members(function) {
            digests.push(match old.binary_search_by_key(&id, |digest| digest.id) {
                Ok(index) => std::mem::replace(&mut old[index], Digest::blank(id, 0)),
                Err(_) => Digest::blank(id, self.node(id).address),
            });
        }
        self.has_digest[function.index()] = true;
        digests
    }

    /// Whether `block` is still what `digests[0]` says. The others are the blocks that come next.
    pub(super) fn is_unchanged(&self, block: Value, digests: &mut [Digest]) -> bool {
        let (tables, with_names) = (self.tables, !self.is_glancing);
        look_ahead(digests, tables, with_names);
        let digest = &mut digests[0];
        let is_named = |value: Value, name: &mut Name| {
            !with_names
                || tables.hash_name(value, &mut name.hint, fingerprint::of_name) == name.fingerprint
        };
        if !self.has_digest[digest.id.index()]
            || digest.label != fingerprint::of_label(block)
            || !is_named(block, &mut digest.name)
        {
            return false;
        }
        let mut lines = digest.lines.iter_mut();
        let is_same = block.instructions().all(|instruction| {
            let Some(line) = lines.next() else { return false };
            let records = instruction.debug_records().fold(0, |earlier, record| {
                fingerprint::with_record(earlier, record.address(), fingerprint::of_record(record))
            });
            line.address == instruction.address()
                && line.fingerprint ^ records
                    == fingerprint::of_instruction(instruction, tables, &mut line.attachments)
                && is_named(instruction, &mut line.name)
        });
        is_same && lines.next().is_none()
    }
}

impl Digest {
    /// One that no block matches.
    fn blank(id: Id, block: usize) -> Digest {
        debug_assert_ne!(id, NIL);
        Digest { id, block, label: STALE, name: Name::default(), lines: Box::default(), size: 0 }
    }

    pub fn is_of(&self, block: Value) -> bool {
        self.block == block.address()
    }
}

fn look_ahead(digests: &[Digest], tables: SideTables, with_names: bool) {
    const CACHE_LINE: usize = 64;
    const MOST_LINES: usize = 32;
    let lines = |ahead: usize| {
        let lines = digests.get(ahead).map_or(&[][..], |digest| &digest.lines);
        &lines[..lines.len().min(MOST_LINES)]
    };
    let far = lines(LINES_AHEAD).as_ptr_range();
    (far.start as usize..far.end as usize).step_by(CACHE_LINE).for_each(prefetch);
    for line in lines(VALUES_AHEAD) {
        // Operands lie before an instruction.
        (0..3).for_each(|index| prefetch(line.address - CACHE_LINE + index * CACHE_LINE));
        tables.prefetch_attachments(line.attachments);
    }
    if with_names {
        let names = |ahead: usize| {
            let of_block = digests.get(ahead).map(|digest| digest.name.hint);
            of_block.into_iter().chain(lines(ahead).iter().map(|line| line.name.hint))
        };
        names(VALUES_AHEAD).for_each(|hint| tables.prefetch_name_bucket(hint));
        names(NAMES_AHEAD).for_each(|hint| tables.prefetch_name(hint));
    }
}
