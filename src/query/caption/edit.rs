//! Captions for edits in place: operands, flags, attributes and metadata.

use super::expression::{and_more, expression};
use super::spell::{name, statement, subject, values};
use super::words::{self, Words};
use crate::ir::Opcode;
use crate::text::ordinal;
use crate::trace::{Id, Kind, View};

pub fn caption(before: View, after: View, id: Id) -> String {
    let kind = before.trace.kind(id);
    let difference = || difference((before, id), (after, id));
    let is_declaration = |view: View| view.template(id).starts_with("declare");
    if kind == Kind::Function && is_declaration(before) != is_declaration(after) {
        let what = if is_declaration(after) { "declaration" } else { "definition" };
        return format!("{} becomes a {what}", name(before, id));
    }
    if !matches!(kind, Kind::Instruction | Kind::DebugRecord) {
        let subject = if kind == Kind::Function { name(before, id) } else { statement(before, id) };
        return match difference() {
            Some(difference) => format!("{subject}{difference}"),
            None => format!("{subject} changes"),
        };
    }
    let subject = subject(before, id);
    let opcode = before.opcode(id);
    if let Some(text) = (opcode == Opcode::Phi).then(|| incoming(before, after, id)).flatten() {
        return subject + &text;
    }
    let [old, new] = [before, after].map(|view| values(view, id).collect::<Vec<_>>());
    if opcode == Opcode::Br && swaps_arms(before, after, id) {
        return format!("br {} swaps its labels", name(after, new[0]));
    }
    let (was, is) = (expression(before, id), expression(after, id));
    if was != is {
        return format!("{subject}{was} -> {is}");
    }
    let is_call = matches!(opcode, Opcode::Call | Opcode::Invoke);
    let what = match before.callee(id) {
        Some(callee) => format!("{} {}", opcode.keyword(), name(before, callee)),
        None if subject.is_empty() || is_call => was,
        None => opcode.keyword().to_owned(),
    };
    match difference() {
        // The source type is the same, or the expression would differ.
        Some(difference) if is_indexed(opcode) && old != new && is_of_widths(&difference) => {
            format!("{subject}{what}{difference} as the type of an index")
        }
        Some(difference) => format!("{subject}{what}{difference}"),
        None => match old.iter().zip(&new).find(|(old, new)| old != new) {
            Some((_, &new)) => format!("{subject}{what} uses the new {}", name(after, new)),
            None if before.content(id) == after.content(id) => {
                format!("{subject}{what} is edited and restored")
            }
            None => format!("{subject}{what} changes"),
        },
    }
}

/// Whether a branch or a select keeps its condition, and its arms change places.
pub fn swaps_arms(before: View, after: View, id: Id) -> bool {
    let [old, new] = [before, after].map(|view| values(view, id).take(4).collect::<Vec<_>>());
    matches!(before.opcode(id), Opcode::Br | Opcode::Select)
        && matches!(old[..], [test, yes, no] if new == [test, no, yes] && yes != no)
}

fn is_indexed(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::GetElementPtr | Opcode::ExtractElement | Opcode::InsertElement)
}

/// As ` has i64 in place of i32` is.
fn is_of_widths(difference: &str) -> bool {
    difference.strip_prefix(" has i").is_some_and(|rest| rest.starts_with(char::is_numeric))
}

/// How the ways into a phi change.
fn incoming(before: View, after: View, id: Id) -> Option<String> {
    let [old, new] = [before, after].map(|view| values(view, id).collect::<Vec<_>>());
    let [old, new] = [&old, &new].map(|ids| {
        let mut pairs = ids.as_chunks::<2>().0.to_vec();
        pairs.sort_unstable();
        pairs
    });
    let only = |view: View, these: &[[Id; 2]], those: &[[Id; 2]]| {
        let mut pairs = these.iter().filter(|pair| those.binary_search(pair).is_err());
        let spell =
            |&[value, block]: &[Id; 2]| format!("[{}, {}]", name(view, value), name(view, block));
        let spelled: Vec<String> = pairs.by_ref().take(4).map(spell).collect();
        spelled.join(" ") + &and_more(pairs.count())
    };
    match (only(before, &old, &new).as_str(), only(after, &new, &old).as_str()) {
        ("", "") if old.len() != new.len() => {
            Some(format!("phi has {} inputs, not {}", new.len(), old.len()))
        }
        ("", "") if values(before, id).eq(values(after, id)) => None,
        ("", "") => Some("phi's inputs are reordered".to_owned()),
        (lost, "") => Some(format!("phi loses {lost}")),
        ("", gained) => Some(format!("phi gains {gained}")),
        (lost, gained) => Some(format!("phi {lost} -> {gained}")),
    }
}

/// What one line has that the other lacks, to follow its subject: ` gains nuw, loses !tbaa; %p gains readonly`.
pub fn difference(before: (View, Id), after: (View, Id)) -> Option<String> {
    let [old, new] = [before, after].map(|(view, id)| words::expand(view, id));
    let (old, new) = (Words::of(&old), Words::of(&new));
    let mut clauses = Vec::from_iter(compare(&old.own, &new.own));
    let has_own = !clauses.is_empty();
    for (position, (old, new)) in old.arguments.iter().zip(&new.arguments).enumerate() {
        let subject = match new.last().filter(|last| last.starts_with('%')) {
            Some(name) => (*name).to_owned(),
            None => format!("the {} argument", ordinal(position)),
        };
        clauses.extend(compare(old, new).map(|clause| format!("{subject} {clause}")));
    }
    let text = clauses.join("; ");
    let joint = if has_own { " " } else { ": " };
    (!text.is_empty()).then(|| format!("{joint}{text}"))
}

fn compare(old: &[&str], new: &[&str]) -> Option<String> {
    let only = |these: &[&str], those: &[&str]| {
        let mut unmatched = those.to_vec();
        let words = these.iter().filter(|word| {
            unmatched
                .iter()
                .position(|it| it == *word)
                .map(|at| unmatched.swap_remove(at))
                .is_none()
        });
        words.copied().collect::<Vec<_>>().join(" ")
    };
    match (only(old, new).as_str(), only(new, old).as_str()) {
        ("", "") => None,
        (lost, "") => Some(format!("loses {lost}")),
        ("", gained) => Some(format!("gains {gained}")),
        (lost, gained)
            if [lost, gained].iter().all(|it| !it.trim_start_matches("align ").contains(' ')) =>
        {
            Some(format!("has {gained} in place of {lost}"))
        }
        (lost, gained) => Some(format!("gains {gained}, loses {lost}")),
    }
}
