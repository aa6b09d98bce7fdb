//! From a terminal's key events to the table's actions.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::view::keys::{Action, action_named};

pub fn action_of(key: KeyEvent) -> Option<Action> {
    action_named(&name_of(key))
}

/// Esc and Ctrl-C, which close a window or stop a search and do nothing more.
pub fn is_interrupt(key: KeyEvent) -> bool {
    key.code == KeyCode::Esc || control(key) == Some('c')
}

/// The letter that was pressed with Ctrl.
pub fn control(key: KeyEvent) -> Option<char> {
    key.code.as_char().filter(|_| key.modifiers.contains(KeyModifiers::CONTROL))
}

fn name_of(key: KeyEvent) -> String {
    match key.code {
        KeyCode::Char(letter) if key.modifiers.contains(KeyModifiers::CONTROL) => {
            format!("^{}", letter.to_ascii_uppercase())
        }
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(letter) => letter.to_string(),
        KeyCode::Backspace => "Bksp".to_owned(),
        KeyCode::PageDown => "PgDn".to_owned(),
        KeyCode::PageUp => "PgUp".to_owned(),
        KeyCode::F(number) => format!("F{number}"),
        code => format!("{code:?}"),
    }
}
