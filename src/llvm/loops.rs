//! Finds the loop that a loop pass is about to run on, which the log gives only by name.

use std::cell::Cell;
use std::sync::LazyLock;

use super::Caller;
use super::layout::{self, Field, read};

/// The pass manager's frame lies within this many words of the hook.
const SEARCHED_WORDS: usize = 192;

static HEAP_START: LazyLock<usize> = LazyLock::new(heap_end);

thread_local! {
    static ANNOUNCED: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Inside a compiler the live loop is known by its address, and nothing is searched.
pub(super) fn announce(live_loop: Option<usize>) {
    ANNOUNCED.set(live_loop);
}

/// Call before LLVM allocates: only what lies above this point is ever read.
pub(super) fn note_heap_start() {
    LazyLock::force(&HEAP_START);
}

fn heap_end() -> usize {
    // SAFETY: an increment of 0 only asks.
    unsafe { libc::sbrk(0) as usize }
}

/// The block addresses, header first, of all that looks like a loop among what `caller` has at hand.
/// They are only candidates: nothing may be read through them.
pub fn loops_at_hand(caller: Caller<'_>) -> impl Iterator<Item = &[usize]> {
    let heap = *HEAP_START..heap_end();
    let size = layout::number(Field::LoopBlocks) as usize + 16;
    let is_readable = move |start: usize, end: usize| {
        start.is_multiple_of(8) && heap.start <= start && start < end && end <= heap.end
    };
    let announced = ANNOUNCED.get().map(|live_loop| {
        // SAFETY: the loop is live until its pass runs.
        unsafe {
            let [start, end]: [usize; 2] = read(live_loop, Field::LoopBlocks);
            std::slice::from_raw_parts(start as *const usize, (end - start) / 8)
        }
    });
    let searched = if announced.is_some() { 0 } else { SEARCHED_WORDS };
    let found = (0..searched).filter_map(move |index| {
        let candidate = Some(caller.word(index))
            .filter(|&word| is_readable(word, word.saturating_add(size)))?;
        // SAFETY: all of the heap up to its break is mapped.
        unsafe {
            let [start, end]: [usize; 2] = read(candidate, Field::LoopBlocks);
            is_readable(start, end)
                .then(|| std::slice::from_raw_parts(start as *const usize, (end - start) / 8))
        }
    });
    announced.into_iter().chain(found)
}
