//! The two hash tables in which a context keeps its values' names and attached metadata.
//!
//! LLVM's look-ups in them miss the cache, and would be most of the cost of comparing a function.
//! So they are read in place, starting from where the value was found last time. A library whose
//! tables are not recognized is asked through its functions instead.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::sync::OnceLock;

use super::api::{SmallVector, field};
use super::layout::{self, Field};
use super::memory::Memory;
use super::{Context, Metadata, Value};

/// Where a value was last found in a table. Any number is safe.
#[derive(Clone, Copy, Default)]
pub struct Hint(u32);

#[derive(Clone, Copy)]
pub struct SideTables {
    names: Option<Table<NAME_BUCKET>>,
    attachments: Option<Table<ATTACHMENT_BUCKET>>,
}

/// The address of an `llvm::DenseMap` keyed by values, whose buckets have `BUCKET` bytes.
#[derive(Clone, Copy)]
struct Table<const BUCKET: usize>(usize, Style);

/// How a table tells which buckets are in use.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    /// Its words are the buckets, the number in use and their number. The others have special keys.
    Marked,
    /// Its words are the buckets, a bitmap, and the two numbers.
    Bitmap,
}

const NAME_BUCKET: usize = 16;
const ATTACHMENT_BUCKET: usize = 40;
const EMPTY_KEY: usize = usize::MAX << 12;
const ERASED_KEY: usize = (usize::MAX - 1) << 12;
/// A name's length and its value come before its bytes.
const NAME_BYTES: usize = 16;
const SEARCHED_BYTES: usize = 4096;

/// Where the two tables lie within a context.
static OFFSETS: OnceLock<[Option<(usize, Style)>; 2]> = OnceLock::new();

/// Finds the tables, given a function that has a name and its small module's only attachment.
pub(super) fn calibrate(context: Context, function: Value) {
    let Ok(memory) = Memory::open() else { return };
    let state = memory.words(state_of(context), SEARCHED_BYTES / 8);
    let mut attached = 0;
    function.for_each_attachment(|_, node| attached = node.address());
    let mut length = 0;
    // SAFETY: LLVM says where the name lies and how long it is. It is read only through `memory`.
    let name = unsafe { (super::api::api().value_name)(function, &mut length) } as usize;
    let function = function.address();
    let are_names = |entries: &[&[usize]]| {
        let entry = name - NAME_BYTES;
        entries.contains(&&[function, entry][..])
            && memory.word(entry) == Some(length)
            && entries.iter().all(|entry| memory.words(entry[1], 2).get(1) == Some(&entry[0]))
    };
    let are_attachments = |entries: &[&[usize]]| {
        matches!(entries, &[&[key, list, size, ..]] if key == function
            && size as u32 == 1
            && memory.words(list, 2).get(1) == Some(&attached))
    };
    OFFSETS.get_or_init(|| {
        [
            find_table(&memory, &state, NAME_BUCKET, are_names),
            find_table(&memory, &state, ATTACHMENT_BUCKET, are_attachments),
        ]
    });
}

/// The offset in `state` of the table whose entries `are_right`. All of them are judged: a
/// table of smaller buckets, read as this one, may run on into it and seem to hold some.
fn find_table(
    memory: &Memory,
    state: &[usize],
    bucket_size: usize,
    are_right: impl Fn(&[&[usize]]) -> bool,
) -> Option<(usize, Style)> {
    let is_table = |&[first, second, third]: &[usize; 3], style| {
        let (used, count) = match style {
            Style::Marked => (second as u32 as usize, third as u32 as usize),
            Style::Bitmap => (third as u32 as usize, third >> 32),
        };
        count.is_power_of_two() && (16..=256).contains(&count) && {
            let buckets = memory.words(first, count * bucket_size / 8);
            let bitmap = memory.words(second, count.div_ceil(64));
            let is_used = |&(index, bucket): &(usize, &[usize])| match style {
                Style::Marked => ![EMPTY_KEY, ERASED_KEY].contains(&bucket[0]),
                Style::Bitmap => {
                    bitmap.get(index / 64).is_some_and(|it| it >> (index % 64) & 1 != 0)
                }
            };
            let entries = buckets.chunks(bucket_size / 8).enumerate().filter(is_used);
            let entries: Vec<&[usize]> = entries.map(|(_, bucket)| bucket).collect();
            entries.len() == used && are_right(&entries)
        }
    };
    [Style::Marked, Style::Bitmap].into_iter().find_map(|style| {
        Some((state.array_windows().position(|words| is_table(words, style))? * 8, style))
    })
}

fn state_of(context: Context) -> usize {
    // SAFETY: a context is one pointer to its state.
    unsafe { field(context.0 as usize, 0) }
}

/// Asks the processor to load what lies at `address`, which may be anything.
#[inline]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}

impl SideTables {
    pub fn of(context: Context) -> SideTables {
        let offsets = OFFSETS.get().copied().unwrap_or_default();
        let [names, attachments] = offsets;
        SideTables {
            names: names.map(|(offset, style)| Table(state_of(context) + offset, style)),
            attachments: attachments
                .map(|(offset, style)| Table(state_of(context) + offset, style)),
        }
    }

    /// Whether no slow look-up is left. A value that has an index to its attachments needs none.
    pub fn are_recognized(self) -> bool {
        self.names.is_some() && (self.attachments.is_some() || layout::has(Field::AttachmentIndex))
    }

    /// Hashes what [`Value::name`] returns, without a copy.
    #[inline(always)]
    pub fn hash_name(self, value: Value, hint: &mut Hint, hash: fn(&[u8]) -> u64) -> u64 {
        if !value.has_name() {
            return hash(&[]);
        }
        let Some(bucket) = self.names.and_then(|table| table.find(value, hint)) else {
            return hash(&value.name());
        };
        // SAFETY: the bucket of a value points to its name, as `calibrate` saw.
        hash(unsafe {
            let name: usize = field(bucket, 8);
            std::slice::from_raw_parts((name + NAME_BYTES) as *const u8, field(name, 0))
        })
    }

    /// The kinds and nodes that are attached to a value, in no particular order. An instruction's
    /// location may be left out.
    #[inline(always)]
    pub fn for_each_attachment(
        self,
        value: Value,
        hint: &mut Hint,
        mut each: impl FnMut(u32, Metadata),
    ) {
        let Some(bucket) = self.attachments.and_then(|table| table.find(value, hint)) else {
            return value.for_each_attachment(each);
        };
        // SAFETY: the bucket of a value holds a vector of kinds and nodes, as `calibrate` saw.
        unsafe {
            let vector = &*((bucket + 8) as *const SmallVector<[usize; 2]>);
            for index in 0..vector.size as usize {
                let attachment = vector.data.add(index) as usize;
                each(field(attachment, 0), field(attachment, 8));
            }
        }
    }

    #[inline]
    pub fn prefetch_attachments(self, hint: Hint) {
        if let Some(table) = self.attachments {
            prefetch(table.hinted(hint));
            prefetch(table.hinted(hint) + ATTACHMENT_BUCKET - 1);
        }
    }

    /// The first of two steps: [`SideTables::prefetch_name`] is quick once this is done.
    #[inline]
    pub fn prefetch_name_bucket(self, hint: Hint) {
        self.names.inspect(|table| prefetch(table.hinted(hint)));
    }

    #[inline]
    pub fn prefetch_name(self, hint: Hint) {
        if let Some(table) = self.names.filter(|table| table.buckets().1 > 0) {
            // SAFETY: the bucket lies in the table. Its word may be stale, and is only prefetched.
            prefetch(unsafe { field::<usize>(table.hinted(hint), 8) }.wrapping_add(NAME_BYTES));
        }
    }
}

impl<const BUCKET: usize> Table<BUCKET> {
    /// The address of the first, and their number, which is 0 or a power of two.
    #[inline]
    fn buckets(self) -> (usize, u32) {
        let count = if self.1 == Style::Marked { 16 } else { 20 };
        // SAFETY: `calibrate` found these two fields here.
        unsafe { (field(self.0, 0), field(self.0, count)) }
    }

    #[inline]
    fn hinted(self, hint: Hint) -> usize {
        let (first, count) = self.buckets();
        first + (hint.0 & count.saturating_sub(1)) as usize * BUCKET
    }

    /// The bucket whose key is `value`.
    #[inline(always)]
    fn find(self, value: Value, hint: &mut Hint) -> Option<usize> {
        if self.buckets().1 == 0 {
            return None;
        }
        if self.key(*hint) != value.address() {
            *hint = self.search(value.address())?;
        }
        Some(self.hinted(*hint))
    }

    /// With a wrong guess at LLVM's hash, a value is just not found.
    #[inline(never)]
    fn search(self, address: usize) -> Option<Hint> {
        let mixed = address.wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mut hint = Hint(match self.1 {
            Style::Marked => (address as u32 >> 4) ^ (address as u32 >> 9),
            Style::Bitmap => (mixed ^ mixed >> 31) as u32,
        });
        let mut step = 0;
        while self.key(hint) != address {
            step += 1;
            if self.key(hint) == EMPTY_KEY || step > self.buckets().1 {
                return None;
            }
            hint.0 = hint.0.wrapping_add(if self.1 == Style::Marked { step } else { 1 });
        }
        Some(hint)
    }

    /// The table must have buckets.
    #[inline(always)]
    fn key(self, hint: Hint) -> usize {
        // SAFETY: the bucket lies in the table and starts with its key, and a bitmap has its bit.
        unsafe {
            let index = (hint.0 & (self.buckets().1 - 1)) as isize;
            let is_free = self.1 == Style::Bitmap
                && field::<u8>(field(self.0, 8), index / 8) >> (index % 8) & 1 == 0;
            if is_free { EMPTY_KEY } else { field::<usize>(self.hinted(hint), 0) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_that_lies_just_before_the_right_one_is_not_taken_for_it() {
        const WORDS: usize = ATTACHMENT_BUCKET / 8;
        const KEY: usize = 0x1230;
        let neighbour = 16 * 3 + 2;
        let mut heap = vec![0; neighbour];
        heap.extend([EMPTY_KEY, 0, 0, 0, 0].repeat(16));
        heap[neighbour + WORDS] = KEY;
        heap[neighbour + 2 * WORDS] = ERASED_KEY;
        let address = |index: usize| &raw const heap[index] as usize;
        let state = [address(0), 1, 16, address(neighbour), 1 | 1 << 32, 16];

        let memory = Memory::open().unwrap();
        let holds_key = |entries: &[&[usize]]| entries.iter().any(|entry| entry[0] == KEY);
        assert_eq!(
            find_table(&memory, &state, ATTACHMENT_BUCKET, holds_key),
            Some((24, Style::Marked))
        );
        assert_eq!(find_table(&memory, &state[..3], ATTACHMENT_BUCKET, holds_key), None);
    }
}
