//! Ctrl-C and its like, while a command has work to end in good order.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{SigId, flag, low_level};

/// The first signal is only noted; a second one ends irstep at once.
pub struct Interrupts {
    signal: Arc<AtomicUsize>,
    handlers: Vec<SigId>,
}

impl Interrupts {
    pub fn catch() -> Result<Interrupts> {
        let (signal, is_caught) = (Arc::default(), Arc::new(AtomicBool::new(false)));
        let mut handlers = Vec::new();
        for number in [SIGINT, SIGTERM] {
            handlers.push(flag::register_conditional_default(number, Arc::clone(&is_caught))?);
            handlers.push(flag::register(number, Arc::clone(&is_caught))?);
            handlers.push(flag::register_usize(number, Arc::clone(&signal), number as usize)?);
        }
        Ok(Interrupts { signal, handlers })
    }

    /// The number of the signal, once one has come.
    pub fn caught(&self) -> Option<i32> {
        Some(self.signal.load(Ordering::Relaxed) as i32).filter(|&number| number != 0)
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        self.handlers.drain(..).for_each(|handler| _ = low_level::unregister(handler));
    }
}
