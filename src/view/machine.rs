//! How a line of machine code is shown: the roles of its words, its names, and what is left out.

use super::names::readable;
use super::theme::Role;
use crate::ir::machine_words::{Clutter, Word, WordKind, Words};
use crate::ir::name::demangle_embedded;
use crate::text::one_line;
use crate::trace::{Id, Kind, Trace};

/// Lines of a function's heading that say only that there is nothing to say.
const EMPTY_HEADINGS: [&str; 4] =
    ["", "save/restore points:", "save points are empty", "restore points are empty"];

/// The weight of an edge that is always taken.
const CERTAIN: f64 = 0x8000_0000_u32 as f64;

/// `line` is a line of the machine entity `id`.
pub fn words<'a>(trace: &Trace, id: Id, line: &'a str) -> Words<'a> {
    Words::of(line, !matches!(trace.kind(id), Kind::Block | Kind::Function))
}

pub fn is_empty_heading(line: &str) -> bool {
    EMPTY_HEADINGS.contains(&line)
}

/// One for each word. Implicit operands and memory operands recede, but for the names in them.
pub fn roles(words: &Words) -> Vec<Role> {
    let mut asides = words.clutter();
    asides.retain(|&(_, clutter)| clutter == Clutter::Aside);
    let role = |word: &Word| match word.kind {
        WordKind::Slot => Role::String,
        WordKind::Symbol => Role::Global,
        WordKind::Virtual | WordKind::IrName => Role::Local,
        _ if asides.iter().any(|(range, _)| word.is_within(range)) => Role::Metadata,
        WordKind::Opcode => Role::Opcode,
        WordKind::Flag => Role::Modifier,
        WordKind::Physical => Role::Type,
        WordKind::Block => Role::Label,
        WordKind::Number => Role::Constant,
        WordKind::Quoted => Role::String,
        WordKind::Class | WordKind::Metadata | WordKind::Weight => Role::Metadata,
        WordKind::Other => Role::Dim,
    };
    words.all.iter().map(role).collect()
}

/// With its names demangled, and a successor's weight as a percentage.
pub fn spelling(trace: &Trace, word: &Word) -> String {
    let (sigil, name) = word.text.split_at(word.text.starts_with(['@', '&', '%']).into());
    match word.kind {
        WordKind::Symbol if let Some(label) = trace.label_in_code(name) => {
            format!("{sigil}{}", one_line(&label))
        }
        WordKind::IrName if let Some((start, name)) = word.text.split_once('.') => {
            format!("{start}.{}", readable(name, demangle_embedded))
        }
        WordKind::Symbol | WordKind::Block | WordKind::Slot => {
            format!("{sigil}{}", readable(name, demangle_embedded))
        }
        WordKind::Weight if let Ok(weight) = u32::from_str_radix(&word.text[2..], 16) => {
            format!("{:.1}%", f64::from(weight) * 100.0 / CERTAIN).replace(".0%", "%")
        }
        _ => word.text.to_owned(),
    }
}

/// How much clutter, up to `most`, can go from a line without hiding all of its edit or of a match.
pub fn spare(
    own: &Words,
    most: Clutter,
    edited: Option<&Words>,
    sought: Option<&str>,
) -> Option<Clutter> {
    let degrees = [Clutter::Liveness, Clutter::Aside, Clutter::Detail, Clutter::Debug];
    degrees.into_iter().filter(|&degree| degree <= most).find(|&degree| {
        let short = own.without(degree);
        edited.is_none_or(|other| other.without(degree) != short)
            && sought.is_none_or(|it| short.contains(it))
    })
}
