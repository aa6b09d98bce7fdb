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
