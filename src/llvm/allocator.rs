//! Sees instructions and blocks being born, by standing between LLVM and its allocator.
//!
//! This is the only way to learn who made an instruction: its maker has usually returned by the
//! time that any other hook fires. Most allocations are something else, so each call site is
//! watched until it has shown whether it makes values. Looks can deceive: GVN's expressions start
//! with an opcode and a type too. So no pointer is followed out of a site's blocks until one of
//! them has been found in a list.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use anyhow::{Context as _, Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::api::{address_of, field};
use super::hooks::{replace_slot, trampoline};
use super::layout::{Field, bit, place};
use super::memory::Memory;
use super::unwind::{self, Stack};
use super::value::{operand_count, use_size};
use super::{Caller, Class, Context, Image, Value};

const SMALLEST_INSTRUCTION: usize = 72;
const LARGEST_INSTRUCTION: usize = 8192;
/// As much of a new block as is read to tell whether it holds a value.
const INSPECTED_BYTES: usize = 128;
/// A site that has made this many other things, and no value, is left alone.
const MISSES_TO_IGNORE: u8 = 4;
const FILTER_SIZE: usize = 1 << 14;

const IMPORTS: [&str; 5] = ["malloc", "_Znwm", "free", "_ZdlPv", "_ZdlPvm"];

/// What looks like a value that LLVM has made. It may already be freed.
#[derive(Clone, Copy)]
pub struct NewValue {
    value: Value,
    block: usize,
    serial: u64,
}

pub enum Placement {
    /// Freed, claimed, or no instruction or block after all.
    Gone,
    /// In no list yet.
    Loose,
    /// An instruction in a block, or a block in a function.
    Listed(Value),
}

/// What a call of the allocator is known to make.
#[derive(Clone, Copy, PartialEq)]
enum Site {
    /// This many things, none of which looked like a value.
    Missed(u8),
    Plausible,
    MakesValues,
}

#[derive(Clone, Copy)]
struct Allocation {
    serial: u64,
    size: usize,
    site: usize,
    stack: Stack,
}

#[derive(Default)]
struct Tracker {
    sites: FxHashMap<usize, Site>,
    live: FxHashMap<usize, Allocation>,
    unexamined: Vec<(usize, u64)>,
    serial: u64,
    /// A library with its own `operator new` calls `malloc` from there.
    operator_new: usize,
    context: usize,
    types: FxHashSet<usize>,
    memory: Option<Memory>,
}

thread_local! {
    static TRACKER: RefCell<Tracker> = RefCell::default();
    static IS_TRACKING: Cell<bool> = const { Cell::new(false) };
    static IS_PAUSED: Cell<bool> = const { Cell::new(false) };
}

/// Counts the live allocations by a hash of their address, so that most frees need no look-up.
/// Only the thread that tracks writes to it.
static FILTER: [AtomicU32; FILTER_SIZE] = [const { AtomicU32::new(0) }; FILTER_SIZE];

static ORIGINALS: [AtomicUsize; IMPORTS.len()] = [const { AtomicUsize::new(0) }; IMPORTS.len()];

/// Points a library's import slots at the hooks. A plugin needs this too, since it may free what LLVM made.
pub fn install(image: &Image) -> Result<()> {
    let hooks = [
        malloc_entry as *const (),
        new_entry as *const (),
        release::<2> as *const (),
        release::<3> as *const (),
        release::<4> as *const (),
    ];
    let memory = Memory::open()?;
    TRACKER.with_borrow_mut(|tracker| {
        tracker.operator_new = address_of("_Znwm").unwrap_or(0);
        tracker.memory = Some(memory);
    });
    let mut slots = image.import_slots(&IMPORTS);
    // Frees first: an allocation that is tracked must never be freed unseen.
    slots.sort_by_key(|&(_, import)| std::cmp::Reverse(import));
    for (slot, import) in slots {
        let name = CString::new(IMPORTS[import])?;
        // SAFETY: the slot lies in the library's data, and gets a function of the same type.
        unsafe {
            // A compiler binds its slots only when they are first used.
            let original = match field(slot, 0) {
                own if (image.base..image.end()).contains(&own) => {
                    libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) as usize
                }
                bound => bound,
            };
            ensure!(original != 0, "its allocator is not found");
            ORIGINALS[import].store(original, Ordering::Relaxed);
            replace_slot(slot, hooks[import]).context("its import table cannot be written")?;
        }
    }
    Ok(())
}

/// Starts or stops noting births in `context`.
pub fn track(context: Option<Context>) {
    IS_TRACKING.set(context.is_some());
    if let Some(context) = context {
        TRACKER.with_borrow_mut(|tracker| tracker.context = context.0 as usize);
    }
}

/// What LLVM makes during `work` is the recorder's, and no birth.
pub fn unobserved(work: impl FnOnce()) {
    let was_paused = IS_PAUSED.replace(true);
    work();
    IS_PAUSED.set(was_paused);
}

/// Adds the values made since the last call, oldest first.
pub fn take_newborns(new_values: &mut Vec<NewValue>) {
    TRACKER.with_borrow_mut(|tracker| {
        for index in 0..tracker.unexamined.len() {
            let (block, serial) = tracker.unexamined[index];
            let Some(&allocation) = tracker.live.get(&block).filter(|live| live.serial == serial)
            else {
                continue;
            };
            match tracker.examine(block, allocation) {
                Some(value) => new_values.push(NewValue { value, block, serial }),
                None => drop(tracker.forget(block)),
            }
        }
        tracker.unexamined.clear();
    });
}

/// The stack that made `value`. Each birth is given once.
pub fn claim_birth(value: Value) -> Option<Stack> {
    // From LLVM 22 on, even an instruction with no operands has room for a pointer before it.
    let blocks = [value.allocation(), value.address() - 8];
    TRACKER.with_borrow_mut(|tracker| {
        Some(blocks.into_iter().find_map(|it| tracker.forget(it))?.stack)
    })
}

impl NewValue {
    pub fn standing(self) -> Placement {
        TRACKER.with_borrow_mut(|tracker| {
            let live = tracker.live.get(&self.block).filter(|live| live.serial == self.serial);
            let Some(&allocation) = live else { return Placement::Gone };
            let standing = tracker.standing(self, allocation);
            if matches!(standing, Placement::Gone) {
                tracker.forget(self.block);
            }
            standing
        })
    }
}

fn counter(block: usize) -> &'static AtomicU32 {
    &FILTER[(block >> 4) % FILTER_SIZE]
}

fn count(block: usize, change: i32) {
    let count = counter(block).load(Ordering::Relaxed);
    counter(block).store(count.wrapping_add_signed(change), Ordering::Relaxed);
}

impl Tracker {
    fn note(&mut self, block: usize, size: usize, caller: Caller) {
        let mut site = caller.return_address();
        if site.wrapping_sub(self.operator_new) < 64 {
            site = unwind::second_return_address(caller).unwrap_or(site);
        }
        if self.sites.get(&site) == Some(&Site::Missed(MISSES_TO_IGNORE)) {
            return;
        }
        // SAFETY: the block is new. What a freed instruction left in it must not pass for a live one.
        unsafe { (block as *mut u8).write_bytes(0, size.min(INSPECTED_BYTES)) };
        self.serial += 1;
        if self
            .live
            .insert(
                block,
                Allocation { serial: self.serial, size, site, stack: unwind::capture(caller) },
            )
            .is_none()
        {
            count(block, 1);
        }
        self.unexamined.push((block, self.serial));
    }

    fn forget(&mut self, block: usize) -> Option<Allocation> {
        self.live.remove(&block).inspect(|_| count(block, -1))
    }

    /// Finds the value in a block, and lets its site's record show the result.
    fn examine(&mut self, block: usize, allocation: Allocation) -> Option<Value> {
        let found = self.value_in(block, allocation.size);
        let site = self.sites.entry(allocation.site).or_insert(Site::Missed(0));
        *site = match (*site, found) {
            (Site::Missed(_), Some(_)) => Site::Plausible,
            (Site::Missed(misses), None) => Site::Missed((misses + 1).min(MISSES_TO_IGNORE)),
            (known, _) => known,
        };
        found.and_then(NonZeroUsize::new).map(Value)
    }

    fn standing(&mut self, new_value: NewValue, allocation: Allocation) -> Placement {
        let NewValue { value, block, .. } = new_value;
        let links = place(value.address(), Field::Links);
        let Some(previous) = word_within(block, allocation.size, links) else {
            return Placement::Gone;
        };
        if self.sites.get(&allocation.site) != Some(&Site::MakesValues) {
            if previous == 0 {
                return Placement::Loose;
            }
            if self.read(previous.wrapping_add(8)) != Some(links) {
                return Placement::Gone;
            }
            self.sites.insert(allocation.site, Site::MakesValues);
        }
        match value.class() {
            Class::Instruction | Class::Block if previous == 0 => Placement::Loose,
            Class::Instruction | Class::Block => Placement::Listed(value),
            _ => Placement::Gone,
        }
    }

    /// A value follows its uses, which point at it, or one pointer to them, or nothing.
    fn value_in(&mut self, block: usize, size: usize) -> Option<usize> {
        let word = |address| word_within(block, size, address);
        // A call's table of operand bundles comes before its uses.
        let after_uses = [0, 24, 40, 56, 72].into_iter().filter_map(|table| {
            let uses = block + table;
            let owner = word(place(uses, Field::UseOwner))
                .filter(|owner| *owner > uses && owner % 8 == 0)?;
            (uses + operand_count(word(owner)? as u64) * use_size() == owner).then_some(owner)
        });
        let is_bare =
            |header: usize| header != 0 && operand_count(header as u64) == 0 && size <= 96;
        let after_pointer = word(block + 8)
            .filter(|&header| header as u64 & bit(Field::HasHungOffUses) != 0 || is_bare(header))
            .map(|_| block + 8);
        let bare = word(block).filter(|&header| is_bare(header)).map(|_| block);
        let mut candidates = after_uses.chain(after_pointer).chain(bare);
        candidates
            .find(|&value| word(place(value, Field::ValueType)).is_some_and(|ty| self.is_type(ty)))
    }

    /// A type starts with its context.
    fn is_type(&mut self, address: usize) -> bool {
        self.types.contains(&address)
            || (address != 0
                && self.read(address) == Some(self.context)
                && self.types.insert(address))
    }

    fn read(&self, address: usize) -> Option<usize> {
        self.memory.as_ref()?.word(address)
    }
}

/// `block` must still be allocated.
fn word_within(block: usize, size: usize, address: usize) -> Option<usize> {
    // SAFETY: the word lies within the block.
    (block..block + size).contains(&address).then(|| unsafe { field(address, 0) })
}

trampoline!(malloc_entry => allocate::<0>);
trampoline!(new_entry => allocate::<1>);

fn original(import: usize) -> usize {
    ORIGINALS[import].load(Ordering::Relaxed)
}

unsafe extern "C" fn allocate<const IMPORT: usize>(
    size: usize,
    _: usize,
    _: usize,
    caller: Caller,
) -> usize {
    // SAFETY: both allocating imports have this type.
    let block = unsafe {
        std::mem::transmute::<usize, extern "C" fn(usize) -> usize>(original(IMPORT))(size)
    };
    let could_be_value =
        (SMALLEST_INSTRUCTION..=LARGEST_INSTRUCTION).contains(&size) && size.is_multiple_of(8);
    if could_be_value && IS_TRACKING.get() && !IS_PAUSED.get() && block != 0 {
        TRACKER.with_borrow_mut(|tracker| tracker.note(block, size, caller));
    }
    block
}

unsafe extern "C" fn release<const IMPORT: usize>(block: usize, size: usize) {
    if counter(block).load(Ordering::Relaxed) != 0 {
        TRACKER.with_borrow_mut(|tracker| {
            if let Some(allocation) = tracker.forget(block)
                && matches!(tracker.sites.get(&allocation.site), None | Some(Site::Missed(_)))
            {
                tracker.examine(block, allocation);
            }
        });
    }
    // SAFETY: the freeing imports take a block, and one of them its size too.
    unsafe {
        std::mem::transmute::<usize, extern "C" fn(usize, usize)>(original(IMPORT))(block, size)
    }
}
