//! Short ways to write a `Rule`.

/// A rule whose two examples differ in one place: `before [failing => repaired] after`.
macro_rules! rule {
    ($code:literal, $explain:expr, $text:literal, $messages:expr,
     $before:literal [$failing:literal => $repaired:literal] $after:literal) => {
        $crate::verifier::Rule {
            code: $code,
            text: $text,
            messages: &$messages,
            failing: concat!($before, $failing, $after),
            repaired: concat!($before, $repaired, $after),
            explain: $explain,
        }
    };
}
pub(super) use rule;

/// The first column of a constant table, which holds LLVM's words.
macro_rules! messages {
    ($table:ident) => {{
        let mut messages = [""; $table.len()];
        let mut index = 0;
        while index < messages.len() {
            messages[index] = $table[index].0;
            index += 1;
        }
        messages
    }};
}
pub(super) use messages;

/// A rule that is a table of [`Row`](super::table::Row)s, with examples as for [`rule`].
macro_rules! table_rule {
    ($code:literal, $text:literal, $before:literal [$failing:literal => $repaired:literal] $after:literal,
     $(($words:literal, $spot:expr, $fault:literal, $fix:literal),)+) => {
        $crate::verifier::Rule {
            code: $code,
            text: $text,
            messages: &[$($words),+],
            failing: concat!($before, $failing, $after),
            repaired: concat!($before, $repaired, $after),
            explain: |case| {
                use $crate::verifier::rules::table::{Spot::*, explain};
                explain(case, &[$(($words, $spot, $fault, $fix)),+])
            },
        }
    };
}
pub(super) use table_rule;
