//! Captions for rewrites of single values: replacements, edits, moves and dead code.

use super::expression::{Flags, expression};
use super::fold::{Fold, Side};
use super::rest::{self, Told};
use super::spell::{full_name, has_result, list, name, statement, subject, tally, values};
use super::story::Story;
use super::{edit, memory, structural};
use crate::ir::Opcode;
use crate::trace::{ChangeKind, Id, Kind, View};

/// How many insertions are looked through for the value that is extracted.
const MOST_INSERTIONS: usize = 64;

pub fn caption(story: &Story) -> Option<String> {
    let id = story.lead.entity;
    match story.lead.kind {
        ChangeKind::Replace(by) => Some(replaced(story, id, by)),
        ChangeKind::Insert => match served(story, id) {
            Some((old, by)) => Some(replaced(story, old, by)),
            None => inserted(story, id),
        },
        ChangeKind::Erase => erased(story, id),
        ChangeKind::Modify => decided(story, id).or_else(|| modified(story, id)),
        ChangeKind::Move => hoisted(story, id),
        ChangeKind::Rename => None,
    }
}

/// The replacement that instruction `id` is made for.
fn served(story: &Story, id: Id) -> Option<(Id, Id)> {
    let is_part = |&(_, by): &(Id, Id)| story.is_born(by) && Side::after(story, by).writes_out(id);
    story.replacements().find(|&(_, by)| by == id).or_else(|| story.replacements().find(is_part))
}

fn replaced(story: &Story, old: Id, new: Id) -> String {
    let (before, after, new) = (story.before, story.after, story.lasting_successor(new));
    match story.trace.kind(old) {
        Kind::Instruction if let Some(root) = rewired_root(story, new) => root,
        Kind::Instruction => {
            let fold = Fold::new(story, old, new);
            let stays = match before.opcode(old) {
                Opcode::Call | Opcode::Invoke if after.parent(old).is_some() => "; the call stays",
                _ => "",
            };
            let rest = rest::clauses(story, &Told::of(old, &fold));
            format!("{}{stays}{rest}", replacement(story, old, new, &fold))
        }
        Kind::Argument if matches!(story.trace.kind(new), Kind::Constant | Kind::Global) => {
            format!("argument {} is always {}", name(before, old), name(after, new))
        }
        Kind::Global if name(before, old) == name(after, new) => {
            format!("replace global {} with {}", full_name(before, old), full_name(after, new))
        }
        _ => format!("replace {} with {}", statement(before, old), name(after, new)),
    }
}

/// Where the value that replaces another does not last, the act is the edit to the expression above.
fn rewired_root(story: &Story, new: Id) -> Option<String> {
    let is_instruction = |&id: &Id| story.trace.kind(id) == Kind::Instruction;
    if !is_instruction(&new) || story.after.parent(new).is_some() {
        return None;
    }
    let mut edited = story.lasting(ChangeKind::Modify).filter(is_instruction);
    modified(story, edited.find(|&id| story.before.opcode(id).is_binary())?)
}

/// What becomes of instruction `old`, and nothing else.
pub fn replacement(story: &Story, old: Id, new: Id, fold: &Fold) -> String {
    let (before, after) = (story.before, story.after);
    let (subject, opcode, [was, is]) = (subject(before, old), before.opcode(old), fold.sides());
    let plain = || expression(before, old);
    let inputs = || values(before, old).step_by(2).map(|input| story.successor(input));
    if fold.new.writes_out(new) {
        match fold.looks_unchanged() {
            true => format!("{subject}{}", remade(story, old, new)),
            false if story.is_born(new) => {
                format!("{subject}{was} -> {is}{}", elsewhere(story, old, new).unwrap_or_default())
            }
            false => format!("{subject}{was} -> {is}, by an edit to {}", name(before, new)),
        }
    } else if opcode == Opcode::Phi && inputs().all(|it| it == new || it == old) {
        format!("{subject}phi of one value -> {is}")
    } else if matches!(is.as_str(), "true" | "false") {
        format!("{subject}{was} is always {is}")
    } else if after.opcode(new) == opcode && values(before, old).eq(values(after, new)) {
        format!("{subject}{} reuses {is}", plain())
    } else if was_inserted(before, old, new) {
        format!("{subject}{} -> {is}, the value inserted there", plain())
    } else if after.opcode(new) == opcode && !fold.old.mentions(new) {
        format!("{subject}{was} reuses {}", statement(after, new))
    } else {
        format!("{subject}{was} -> {is}")
    }
}

/// Where the new value is computed, if that is another place, such as before the loop.
fn elsewhere(story: &Story, old: Id, new: Id) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let block = after.parent(new).filter(|&block| before.parent(old) != Some(block))?;
    let is_phi = before.opcode(old) == Opcode::Phi || after.opcode(new) == Opcode::Phi;
    (!is_phi).then(|| format!(", in {}", name(after, block)))
}

/// Of an instruction that gives way to one that reads the same.
fn remade(story: &Story, old: Id, new: Id) -> String {
    let (before, after) = (story.before, story.after);
    let was = expression(before, old);
    let block = after.parent(new).filter(|&block| before.parent(old) != Some(block));
    let place = block.map(|block| format!(" in {}", name(after, block))).unwrap_or_default();
    match edit::difference((before, old), (after, new)) {
        Some(difference) if block.is_none() => format!("{was}{difference}"),
        _ => format!("{was} is made anew{place}"),
    }
}

fn was_inserted(view: View, extraction: Id, value: Id) -> bool {
    let is_insertion =
        |&id: &Id| matches!(view.opcode(id), Opcode::InsertValue | Opcode::InsertElement);
    let whole = |&id: &Id| values(view, id).next().filter(is_insertion);
    let mut insertions = std::iter::successors(whole(&extraction), whole).take(MOST_INSERTIONS);
    matches!(view.opcode(extraction), Opcode::ExtractValue | Opcode::ExtractElement)
        && insertions.any(|id| values(view, id).nth(1) == Some(value))
}

pub fn inserted(story: &Story, id: Id) -> Option<String> {
    let (before, after) = (story.before, story.after);
    if !story.is_born(id) || after.opcode(id) == Opcode::Unknown {
        return None;
    }
    let is_resultless =
        |&old: &Id| before.opcode(old) != Opcode::Unknown && !has_result(before, old);
    let mut olds: Vec<Id> = story.gone.iter().copied().filter(is_resultless).collect();
    olds.sort_by_key(|&old| before.is_lifetime_marker(old));
    let Some(&old) = olds.first() else {
        let side = Side::after(story, id);
        let result = if has_result(after, id) { name(after, id) + " = " } else { String::new() };
        let (is, block) = (side.write(Flags::Hidden), name(after, after.parent(id)?));
        let rest = rest::clauses(story, &Told { subject: id, sides: vec![&side] });
        return Some(format!("insert {result}{is} in {block}{rest}"));
    };
    let fold = Fold::new(story, old, id);
    let ([was, is], rest) = (fold.sides(), rest::clauses(story, &Told::of(old, &fold)));
    Some(match fold.looks_unchanged() {
        true => remade(story, old, id) + &rest,
        false => format!("{was} -> {is}{rest}"),
    })
}

fn erased(story: &Story, id: Id) -> Option<String> {
    let before = story.before;
    let kind = if story.trace.kind(id) == Kind::Global { Kind::Global } else { Kind::Instruction };
    let mut others = story.of_kind(&story.gone, kind);
    others.retain(|&other| other != id);
    let is_access = matches!(before.opcode(id), Opcode::Load | Opcode::Store);
    let more = match others.len() {
        0 => String::new(),
        1 if is_access && values(before, id).last() == Some(others[0]) => {
            " and its address".to_owned()
        }
        _ if others.iter().all(|&other| !before.name(other).is_empty()) => {
            format!(", along with {}", list(before, &others))
        }
        _ => format!(", along with {}", tally(before, &others)),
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
        let [was, is] = Fold::new(story, test, answer).sides();
        format!("{}{was} becomes {is} in {place}", subject(before, test))
    })
}

pub fn modified(story: &Story, id: Id) -> Option<String> {
    let (before, after) = (story.before, story.after);
    if story.is_born(id) || story.is_gone(id) {
        return None;
    }
    if story.trace.kind(id) != Kind::Instruction {
        let rest = rest::clauses(story, &Told { subject: id, sides: Vec::new() });
        return Some(edit::caption(before, after, id) + &rest);
    }
    let fold = Fold::new(story, id, id);
    let [old_test, new_test] = [before, after].map(|view| values(view, id).next());
    let has_new_test = before.opcode(id) == Opcode::Br
        && new_test.is_some_and(|test| story.is_born(test) && has_result(after, test))
        && values(before, id).skip(1).eq(values(after, id).skip(1));
    let is_rewired = expression(before, id) != expression(after, id)
        && !edit::swaps_arms(before, after, id)
        && (before.opcode(id) != Opcode::Phi || fold.new.is_tree() || fold.old.is_tree());
    let text = if has_new_test {
        let [was, is] = Fold::new(story, old_test?, new_test?).sides();
        format!("{} branches on {is}, not on {was}", name(after, after.parent(id)?))
    } else if (is_rewired || fold.new.is_tree()) && !fold.looks_unchanged() {
        let [was, is] = fold.sides();
        format!("{}{was} -> {is}", subject(before, id))
    } else {
        edit::caption(before, after, id)
    };
    Some(text + &rest::clauses(story, &Told::of(id, &fold)))
}

fn hoisted(story: &Story, id: Id) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let what = statement(before, id);
    let said = story.remarks().find_map(|remark| match story.trace.text(remark.name) {
        "Hoisted" => Some(format!("hoist {what} out of {}", structural::the_loop(story))),
        "InstSunk" => Some(format!("sink {what} into {}", name(after, after.parent(id)?))),
        _ => None,
    });
    let is_lasting = before.parent(id).and(after.parent(id)).is_some();
    let text = said.or_else(|| is_lasting.then(|| moved(before, after, id)))?;
    Some(text + &rest::other_moves(story, id))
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
