//! Captions for rewrites of single values: replacements, edits, moves and dead code.

use super::spell::{expression, list, name, nested, statement, subject, values};
use super::story::Story;
use super::{edit, memory, structural};
use crate::ir::Opcode;
use crate::text::counted;
use crate::trace::{ChangeKind, Id, Kind, View};

/// The most characters that one side of an arrow spends on writing out its operands.
const SIDE_LIMIT: usize = 64;

pub fn caption(story: &Story) -> Option<String> {
    let id = story.lead.entity;
    match story.lead.kind {
        ChangeKind::Replace(by) => Some(replaced(story, id, by)),
        ChangeKind::Insert => match story.replacements().find(|&(_, by)| by == id) {
            Some((old, _)) => Some(replaced(story, old, id)),
            None => inserted(story, id),
        },
        ChangeKind::Erase => erased(story, id),
        ChangeKind::Modify => decided(story, id).or_else(|| modified(story, id)),
        ChangeKind::Move => hoisted(story, id),
        ChangeKind::Rename => None,
    }
}

fn replaced(story: &Story, old: Id, mut new: Id) -> String {
    let (before, after) = (story.before, story.after);
    for (next_old, next_new) in story.replacements() {
        if next_old == new && !after.is_undefined(next_new) {
            new = next_new;
        }
    }
    let subject = subject(before, old);
    let (was, is) = (side(before, old, &|id| story.is_gone(id)), name(after, new));
    let is_replaced = |&(other, by): &(Id, Id)| {
        other != old && story.is_gone(other) && !after.is_undefined(by) && has_result(before, other)
    };
    let more = match story.replacements().filter(is_replaced).count() {
        0 => String::new(),
        more => format!("; {} replaced", counted(more, "more value")),
    };
    let opcode = before.opcode(old);
    if story.trace.kind(old) != Kind::Instruction {
        format!("replace {} with {is}{more}", statement(before, old))
    } else if story.is_born(new) && story.trace.kind(new) == Kind::Instruction {
        let is = side(after, new, &|id| story.is_born(id));
        if was != is {
            return format!("{subject}{was} -> {is}{more}");
        }
        match edit::difference((before, old), (after, new)) {
            Some(difference) => format!("{subject}{was}{difference}{more}"),
            None => format!("{subject}{was} is made anew{more}"),
        }
    } else if opcode == Opcode::Phi && inputs(before, old).all(|it| it == new || it == old) {
        format!("{subject}phi of one value -> {is}{more}")
    } else if matches!(is.as_str(), "true" | "false") {
        format!("{subject}{was} is always {is}{more}")
    } else if after.opcode(new) == opcode && values(before, old).eq(values(after, new)) {
        format!("{subject}{} reuses {is}{more}", expression(before, old))
    } else {
        format!("{subject}{was} -> {is}{more}")
    }
}

fn inputs(view: View<'_>, phi: Id) -> impl Iterator<Item = Id> {
    values(view, phi).step_by(2)
}

/// An instruction, with the operands that come or go with it written out if they fit.
fn side(view: View, id: Id, opens: &dyn Fn(Id) -> bool) -> String {
    let whole = nested(view, id, opens);
    if whole.len() <= SIDE_LIMIT { whole } else { expression(view, id) }
}

fn has_result(view: View, id: Id) -> bool {
    view.trace.kind(id) == Kind::Instruction && !view.name(id).is_empty()
}

fn inserted(story: &Story, id: Id) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let opcode = after.opcode(id);
    if !story.is_born(id) || opcode == Opcode::Unknown {
        return None;
    }
    let is = side(after, id, &|id| story.is_born(id));
    let is_resultless =
        |old: &&Id| before.opcode(**old) != Opcode::Unknown && !has_result(before, **old);
    let old: Vec<Id> = story.gone.iter().filter(is_resultless).copied().collect();
    Some(match old[..] {
        [old] => match side(before, old, &|id| story.is_gone(id)) {
            was if was == is => match edit::difference((before, old), (after, id)) {
                Some(difference) => format!("{was}{difference}"),
                None => format!("{was} is made anew"),
            },
            was => format!("{was} -> {is}"),
        },
        [] if has_result(after, id) => {
            format!("insert {} = {is} in {}", name(after, id), name(after, after.parent(id)?))
        }
        [] => format!("insert {is} in {}", name(after, after.parent(id)?)),
        [first, ..] => format!("{} and {} more -> {is}", expression(before, first), old.len() - 1),
    })
}

fn erased(story: &Story, id: Id) -> Option<String> {
    let before = story.before;
    let mut others = story.of_kind(&story.gone, Kind::Instruction);
    others.retain(|&other| other != id);
    let is_access = matches!(before.opcode(id), Opcode::Load | Opcode::Store);
    let more = match others.len() {
        0 => String::new(),
        1 if is_access && values(before, id).last() == Some(others[0]) => {
            " and its address".to_owned()
        }
        _ if others.iter().all(|&other| has_result(before, other)) => {
            format!(", along with {}", list(before, &others))
        }
        count => format!(", and {count} more"),
    };
    let doom = memory::doomed_alloca(story, id).unwrap_or_default();
    // A call or a store may go for many reasons; a value with no effect goes for want of users.
    let has_effect =
        !has_result(before, id) || matches!(before.opcode(id), Opcode::Call | Opcode::Invoke);
    let is_written =
        || others.iter().any(|&it| !has_result(before, it) && !before.is_lifetime_marker(it));
    let dead = match before.opcode(id) {
        _ if has_effect => "",
        Opcode::Alloca if is_written() => "unread ",
        _ => "unused ",
    };
    story.is_gone(id).then(|| format!("delete {dead}{}{more}{doom}", statement(before, id)))
}

/// A comparison that gives way to a constant one use at a time, so that no replacement is heard.
fn decided(story: &Story, user: Id) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let mut edits = values(before, user).zip(values(after, user)).filter(|(old, new)| old != new);
    let (test, answer) = edits.next()?;
    let is_instruction = |&id: &Id| story.trace.kind(id) == Kind::Instruction;
    let is_decided = matches!(before.opcode(test), Opcode::ICmp | Opcode::FCmp)
        && matches!(after.template(answer), "true" | "false")
        && before.template(user) == after.template(user)
        && edits.all(|edit| edit == (test, answer))
        && story.lasting(ChangeKind::Modify).filter(is_instruction).eq([user]);
    is_decided.then(|| {
        let place = match has_result(after, user) {
            true => name(after, user),
            false => format!("the {}", after.opcode(user).keyword()),
        };
        let (subject, was) = (subject(before, test), side(before, test, &|id| story.is_gone(id)));
        format!("{subject}{was} becomes {} in {place}", name(after, answer))
    })
}

fn modified(story: &Story, id: Id) -> Option<String> {
    let (before, after) = (story.before, story.after);
    if story.is_born(id) || story.is_gone(id) {
        return None;
    }
    let was = side(before, id, &|id| story.is_gone(id));
    let is = side(after, id, &|id| story.is_born(id));
    let is_tree = was != expression(before, id) || is != expression(after, id);
    let [old_test, new_test] = [before, after].map(|view| values(view, id).next());
    let has_new_test = before.opcode(id) == Opcode::Br
        && new_test.is_some_and(|test| story.is_born(test) && has_result(after, test))
        && values(before, id).skip(1).eq(values(after, id).skip(1));
    let mut text = match is_tree && was != is && story.trace.kind(id) == Kind::Instruction {
        _ if has_new_test => format!(
            "{} branches on {}, not on {}",
            name(after, after.parent(id)?),
            expression(after, new_test?),
            expression(before, old_test?)
        ),
        true if has_result(before, id) => format!("{}: {was} -> {is}", name(before, id)),
        true => format!("{was} -> {is}"),
        false => edit::caption(before, after, id),
    };
    let others = story.lasting(ChangeKind::Modify);
    let others = others.filter(|&it| it != id && story.trace.kind(it) != Kind::DebugRecord);
    match others.collect::<Vec<_>>()[..] {
        [] => {}
        [other] => text.extend(["; ", &edit::caption(before, after, other)]),
        ref others => text.extend(["; ", &counted(others.len(), "more edit")]),
    }
    Some(text)
}

fn hoisted(story: &Story, id: Id) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let what = statement(before, id);
    story.remarks().find_map(|remark| match story.trace.text(remark.name) {
        "Hoisted" => Some(format!("hoist {what} out of {}", structural::the_loop(story))),
        "InstSunk" => Some(format!("sink {what} into {}", name(after, after.parent(id)?))),
        _ => None,
    })
}

pub fn moved(before: View, after: View, id: Id) -> String {
    let what = statement(before, id);
    match (before.parent(id), after.parent(id)) {
        (Some(from), Some(to)) if from != to => {
            format!("move {what} from {} to {}", name(before, from), name(after, to))
        }
        (_, Some(parent)) => {
            let mut rest = after.children(parent).skip_while(|&it| it != id).skip(1);
            match rest.find(|&it| after.trace.kind(it) != Kind::DebugRecord) {
                Some(next) if after.name(next).is_empty() => {
                    format!("move {what} before {}", statement(after, next))
                }
                Some(next) => format!("move {what} before {}", name(after, next)),
                None => format!("move {what} to the end"),
            }
        }
        _ => format!("move {what}"),
    }
}
