//! Hears where passes begin and end, through the compiler's `PassInstrumentationCallbacks`.
//!
//! The flags that make LLVM log this are read before the pipeline starts, which is too early for irstep.

use std::cell::RefCell;

use anyhow::{Context, Result};

use super::units::Units;
use crate::llvm::api::{Opaque, SmallVector, bytes_at};
use crate::llvm::hooks::{tell, trampoline};
use crate::llvm::log::Line;
use crate::llvm::memory::Memory;
use crate::llvm::{Caller, Module};

/// The object starts with vectors of callbacks, which each have room for this many.
const INLINE: usize = 4;
const BEFORE: usize = 2;
const AFTER: usize = 3;
const INVALIDATED: usize = 4;

/// How the names of passes end that only run others. They have an end and no beginning, as in LLVM's log.
const MANAGERS: [&str; 4] =
    ["PassManager", "PassAdaptor", "DevirtSCCRepeatedPass", "ModuleInlinerWrapperPass"];
/// LLVM's log leaves these out too. They change nothing.
const UNLISTED: [&str; 4] =
    ["RequireAnalysisPass", "InvalidateAnalysisPass", "VerifierPass", "PrintModulePass"];

thread_local! {
    static UNITS: RefCell<Option<Units>> = const { RefCell::new(None) };
}

pub struct Callbacks(pub(super) Opaque);

/// How an `llvm::unique_function` says what to call, in the word after its three of storage.
#[derive(Clone, Copy)]
enum Form {
    /// Through a table, with a bit for "stored inline".
    Indirect = 4,
    /// Itself, followed by a word for what moves and destroys it.
    Direct = 5,
}

impl Callbacks {
    pub fn announce_during(&self, module: Module, run: impl FnOnce()) -> Result<()> {
        let memory = Memory::open()?;
        let form = [Form::Indirect, Form::Direct].into_iter().find(|&it| self.has(it, &memory));
        let form = form.context("its pass callbacks are not laid out as irstep expects")?;
        UNITS.set(Some(Units::new(module, memory)));
        let hooks = [
            (BEFORE, before_entry as *const ()),
            (AFTER, after_entry as *const ()),
            (INVALIDATED, invalidated_entry as *const ()),
        ];
        // SAFETY: the vectors were found where they are expected, and each hook takes what its
        // vector's callbacks take. The compiler gets its own back before it destroys them.
        unsafe {
            let earlier = hooks.map(|(index, hook)| self.add(index, form, hook as usize));
            run();
            for ((index, _), earlier) in hooks.into_iter().zip(earlier) {
                self.vector(index, form).write(earlier);
            }
        }
        Ok(())
    }

    fn vector(&self, index: usize, form: Form) -> *mut SmallVector<usize> {
        self.0.cast::<usize>().wrapping_add(index * (2 + INLINE * form as usize)).cast()
    }

    /// A vector that has not outgrown its room points right behind itself.
    fn has(&self, form: Form, memory: &Memory) -> bool {
        let is_inline = |index: usize| {
            let at = self.vector(index, form) as usize;
            let [data, counts] = memory.words(at, 2)[..] else { return None };
            let (size, capacity) = (counts & 0xffff_ffff, counts >> 32);
            let is_inline = data == at + 16 && capacity == INLINE;
            (size <= capacity && (is_inline || (INLINE + 1..1024).contains(&capacity)))
                .then_some(is_inline)
        };
        let found: Option<Vec<bool>> = (0..=INVALIDATED).map(is_inline).collect();
        found.is_some_and(|are_inline| are_inline[1..].contains(&true))
    }

    /// Puts `hook` nearest to the pass, and returns the vector as it was.
    ///
    /// # Safety
    /// The object must have that form, and `hook` the type of that vector's callbacks.
    unsafe fn add(&self, index: usize, form: Form, hook: usize) -> SmallVector<usize> {
        const STORED_INLINE: usize = 2;
        let entry = match form {
            Form::Indirect => {
                vec![0, 0, 0, Box::into_raw(Box::new(hook)) as usize | STORED_INLINE]
            }
            Form::Direct => vec![0, 0, 0, hook, 0],
        };
        // A build of LLVM with assertions adds a callback of its own for a while.
        let spare = vec![0; INLINE * entry.len()];
        let vector = self.vector(index, form);
        // SAFETY: as the caller promises. The new elements are never freed.
        unsafe {
            let earlier = vector.read();
            let own = std::slice::from_raw_parts(earlier.data, earlier.size as usize * entry.len());
            let all = if index == BEFORE { [own, &entry, &spare] } else { [&entry, own, &spare] };
            let (data, size) = (all.concat().leak().as_mut_ptr(), earlier.size + 1);
            vector.write(SmallVector { data, size, capacity: size + INLINE as u32 });
            earlier
        }
    }
}

trampoline!(before_entry => heard::<BEFORE>, caller in "r8");
trampoline!(after_entry => heard::<AFTER>, caller in "r8");
trampoline!(invalidated_entry => heard::<INVALIDATED>, caller in "r8");

unsafe extern "C" fn heard<const WHEN: usize>(
    _: Opaque,
    name: *const u8,
    length: usize,
    unit: usize,
    caller: Caller,
) {
    // SAFETY: LLVM passes the bytes of the pass's name, and their number.
    let pass = str::from_utf8(unsafe { bytes_at(name, length) }).unwrap_or("?");
    let class = pass.split('<').next().unwrap_or(pass);
    let is_among = |endings: &[&str]| endings.iter().any(|ending| class.ends_with(ending));
    if is_among(&UNLISTED) || (WHEN == BEFORE && is_among(&MANAGERS)) {
        return;
    }
    UNITS.with_borrow_mut(|units| {
        let Some(units) = units else { return };
        // SAFETY: unless the unit is gone, LLVM passes it in an `Any`.
        let unit = if WHEN == INVALIDATED { &[][..] } else { unsafe { units.name(unit) } };
        let line = match WHEN {
            BEFORE => Line::PassBegins { pass, unit },
            _ => Line::PassEnds { pass, unit },
        };
        tell(|listener| listener.logged(line, caller));
    });
}
