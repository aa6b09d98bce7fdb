//! Says in one line what a step did to machine code.

mod flow;
mod registers;
mod selection;
mod spell;

use crate::ir::machine::{Line, frame_of};
use crate::text::counted;
use crate::trace::{ChangeId, ChangeKind, Id, Ids, Kind, Rewrite, Trace, View};
pub use spell::statement;
use spell::{edited, few, several};

/// The entities that a step changes, by what it does to them.
#[derive(Default)]
struct Changed {
    inserted: Vec<Id>,
    erased: Vec<Id>,
    modified: Vec<Id>,
    moved: Vec<Id>,
}

struct Act<'a> {
    before: View<'a>,
    after: View<'a>,
    lines: Changed,
    blocks: Changed,
}

impl<'a> Act<'a> {
    fn new(trace: &'a Trace, changes: Ids<ChangeId>) -> Act<'a> {
        let [before, after] = [changes.start, changes.end].map(|it| trace.at(it.before()));
        let mut act = Act { before, after, lines: Changed::default(), blocks: Changed::default() };
        for change in &trace.changes()[changes] {
            let changed = match trace.kind(change.entity) {
                Kind::Instruction => &mut act.lines,
                Kind::Block => &mut act.blocks,
                _ => continue,
            };
            match change.kind {
                ChangeKind::Insert => changed.inserted.push(change.entity),
                ChangeKind::Erase => changed.erased.push(change.entity),
                ChangeKind::Modify => changed.modified.push(change.entity),
                ChangeKind::Move => changed.moved.push(change.entity),
                ChangeKind::Replace(_) | ChangeKind::Rename => {}
            }
        }
        act
    }

    fn old(&self, id: Id) -> Line<'a> {
        self.before.machine_line(id)
    }

    fn new_line(&self, id: Id) -> Line<'a> {
        self.after.machine_line(id)
    }

    fn home(view: View<'a>, id: Id) -> &'a str {
        view.parent(id).map_or("", |block| view.name(block))
    }

    /// For lines that enter or leave bundles, and are otherwise as they were.
    fn bundled(&self) -> Option<String> {
        let count = |to: bool| {
            let is_inside = |line: Line| line.bundling != [false; 2];
            let has_changed =
                |id: &&Id| is_inside(self.old(**id)) != to && is_inside(self.new_line(**id)) == to;
            self.lines.modified.iter().filter(has_changed).count()
        };
        let home = Act::home(self.after, *self.lines.modified.first()?);
        let (verb, count) = [("bundle", count(true)), ("unbundle", count(false))]
            .into_iter()
            .find(|it| it.1 > 0)?;
        let is_more = |id: &Id| self.new_line(*id).opcode != "BUNDLE";
        let more: Vec<Id> = self.lines.inserted.iter().copied().filter(is_more).collect();
        let with = if more.is_empty() {
            String::new()
        } else {
            format!(", with {}", several(self.after, &more))
        };
        Some(format!("{verb} {} in {home}{with}", counted(count, "instruction")))
    }

    /// What happens to its lines, with no word of why.
    fn plainly(&self) -> Option<String> {
        let Changed { inserted, erased, modified, moved } = &self.lines;
        let (before, after) = (self.before, self.after);
        let mut phrases = Vec::new();
        match (&erased[..], &inserted[..]) {
            ([], []) => {}
            (_, []) => phrases.push(format!("erase {}", several(before, erased))),
            ([], [first, ..]) => {
                let purpose = match self.new_line(*first).flags {
                    flags if flags.contains("frame-setup") => "build the frame with",
                    flags if flags.contains("frame-destroy") => "take the frame down with",
                    _ => "insert",
                };
                let home = Act::home(after, *first);
                phrases.push(format!("{purpose} {} in {home}", several(after, inserted)));
            }
            _ => {
                phrases.push(format!("{} -> {}", several(before, erased), several(after, inserted)))
            }
        }
        if let [first, rest @ ..] = &moved[..] {
            let (from, to) = (Act::home(before, *first), Act::home(after, *first));
            phrases.push(match (before.parent(*first) == after.parent(*first), rest) {
                (true, []) => format!("move {} within {to}", statement(after, *first)),
                (true, _) => format!("reorder {to}: {} move", counted(moved.len(), "instruction")),
                (false, _) => format!("move {} from {from} to {to}", several(after, moved)),
            });
        }
        if let [first, rest @ ..] = &modified[..] {
            let (old, new) = (self.old(*first), self.new_line(*first));
            let placed =
                old.frame_objects().next().filter(|_| new.frame_objects().next().is_none());
            let more =
                if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
            let edit = edited(before, after, *first) + &more;
            phrases.push(
                placed.map_or(edit.clone(), |object| format!("{object} gets its address: {edit}")),
            );
        }
        (!phrases.is_empty()).then(|| phrases.join("; "))
    }
}

/// Works for a step and for one of its parts.
pub fn caption(trace: &Trace, rewrite: &Rewrite) -> String {
    let count = rewrite.changes().len();
    if rewrite.noise.is_some() {
        let more = if count > 1 { format!(", and {} more", count - 1) } else { String::new() };
        return change_caption(trace, rewrite.lead) + &more;
    }
    let act = Act::new(trace, rewrite.changes());
    selection::caption(&act, rewrite)
        .or_else(|| flow::caption(&act))
        .or_else(|| registers::caption(&act, trace.pass(rewrite)))
        .or_else(|| act.bundled())
        .or_else(|| act.plainly())
        .unwrap_or_else(|| change_caption(trace, rewrite.lead))
}

pub fn change_caption(trace: &Trace, index: ChangeId) -> String {
    let (change, id) = (&trace.changes()[index], trace.changes()[index].entity);
    let [before, after] = [index.before(), index.after()].map(|moment| trace.at(moment));
    match (change.kind, trace.kind(id)) {
        (ChangeKind::Insert, Kind::Function) => format!("begin {}", statement(after, id)),
        (ChangeKind::Insert, Kind::Block) => format!("add {}", after.name(id)),
        (ChangeKind::Insert, _) => {
            format!("insert {} in {}", statement(after, id), Act::home(after, id))
        }
        (ChangeKind::Erase, _) => format!("erase {}", statement(before, id)),
        (ChangeKind::Move, Kind::Block) => format!("move {}", after.name(id)),
        (ChangeKind::Move, _) => {
            format!("move {} to {}", statement(after, id), Act::home(after, id))
        }
        (ChangeKind::Rename, _) => format!("renumber {} as {}", before.name(id), after.name(id)),
        (_, Kind::Function) => heading(before, after, id),
        (_, Kind::Block) => format!("{}: {}", after.name(id), new_lines(before, after, id)),
        _ => edited(before, after, id),
    }
}

fn heading(before: View, after: View, function: Id) -> String {
    let [old, new] = [before, after].map(|it| frame_of(it.template(function)).collect::<Vec<_>>());
    let changed = || new.iter().zip(&old).filter(|(new, old)| new != old);
    let dead = changed().filter(|(new, _)| new.ends_with("dead")).count();
    let added = new.len().saturating_sub(old.len());
    let place = |slot: &str| slot.split_once("at location").map(|(_, place)| place.to_owned());
    if changed().any(|(new, old)| place(new).is_some() && place(new) != place(old)) {
        let live = new.iter().filter(|it| !it.ends_with("dead")).count();
        format!("lay out the frame, which has {}", counted(live, "slot"))
    } else if added > 0 {
        format!("add {} to the frame", counted(added, "slot"))
    } else if dead > 0 {
        format!("drop {} from the frame", counted(dead, "slot"))
    } else {
        new_lines(before, after, function)
    }
}

/// The lines of a heading that are new, or else those that are gone.
fn new_lines(before: View, after: View, id: Id) -> String {
    let [old, new] = [before, after].map(|view| view.line(id));
    let only_in = |own: &str, other: &str| {
        let other: rustc_hash::FxHashSet<&str> = other.lines().collect();
        let lines = own.lines().filter(|line| !other.contains(line));
        let brief = |line: &str| match line.strip_prefix("# Machine code for function ") {
            Some(rest) => format!("properties: {}", rest.rsplit(": ").next().unwrap_or(rest)),
            None => line.trim().to_owned(),
        };
        lines.map(brief).collect::<Vec<_>>()
    };
    match only_in(&new, &old) {
        come if come.is_empty() => format!("drop {}", few(only_in(&old, &new))),
        come => few(come),
    }
}
