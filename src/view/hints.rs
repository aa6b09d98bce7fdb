//! Words that name keys. An export is drawn without them, since no key works there.

use std::cell::Cell;
use std::fmt::Display;

thread_local! {
    static ARE_SHOWN: Cell<bool> = const { Cell::new(true) };
}

/// Runs `draw` with every hint left out.
pub fn without<R>(draw: impl FnOnce() -> R) -> R {
    let before = ARE_SHOWN.replace(false);
    let drawn = draw();
    ARE_SHOWN.set(before);
    drawn
}

pub fn are_shown() -> bool {
    ARE_SHOWN.get()
}

/// `text`, which names a key, or nothing.
pub fn hint(text: impl Display) -> String {
    if are_shown() { text.to_string() } else { String::new() }
}

/// Keys in brackets, to follow the words for what they do.
pub fn aside(keys: impl Display) -> String {
    hint(format_args!(" ({keys})"))
}
