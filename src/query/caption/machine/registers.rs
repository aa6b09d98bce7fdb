//! Captions for steps that are about a register: it is assigned, split, spilled, reloaded or merged.

use rustc_hash::FxHashSet;

use super::Act;
use super::spell::{edited, few, several, statement};
use crate::ir::machine::{Line, is_virtual};
use crate::passes::machine::allocates_registers;
use crate::trace::Id;

/// No more of a step's new lines are read than this.
const MOST_DEEDS: usize = 64;

pub fn caption(act: &Act, pass: &str) -> Option<String> {
    let mut seen = FxHashSet::default();
    let all = act.lines.modified.iter().flat_map(|&id| act.old(id).renamings(&act.new_line(id)));
    let renamings: Vec<(&str, &str)> =
        all.map(|(_, old, new)| (old, new)).filter(|it| seen.insert(*it)).collect();
    assignment(act, &renamings)
        .or_else(|| allocation(act, &renamings).filter(|_| allocates_registers(pass)))
        .or_else(|| lowered_phi(act))
        .or_else(|| tie(act, &renamings))
        .or_else(|| merger(act, &renamings))
}

fn copies(count: usize) -> String {
    if count == 1 { "1 copy".to_owned() } else { format!("{count} copies") }
}

fn distinct<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let mut seen = FxHashSet::default();
    few(words.filter(|it| seen.insert(*it)).map(str::to_owned).collect())
}

fn assignment(act: &Act, renamings: &[(&str, &str)]) -> Option<String> {
    let &(register, _) = renamings.first().filter(|(_, new)| !is_virtual(new))?;
    // An operand that names a part of the register gets only that part.
    let whole = act.lines.modified.iter().find_map(|&id| {
        let (old, new) = (act.old(id), act.new_line(id));
        let mut pairs = old.operands.iter().zip(&new.operands);
        pairs.find(|(old, new)| old.bare == register && new.bare != register)?.1.register
    });
    let parts = || distinct(renamings.iter().filter(|it| it.0 == register).map(|it| it.1));
    let mut text = format!("assign {register} to {}", whole.map_or_else(parts, str::to_owned));
    let others = renamings.iter().filter(|it| it.0 != register).map(|it| it.0);
    if others.clone().next().is_some() {
        text += &format!(", with {}", distinct(others));
    }
    match &act.lines.erased[..] {
        [] => {}
        all if all.iter().all(|&id| act.old(id).is_copy()) => {
            text += &format!(", which saves {}", copies(all.len()))
        }
        all => text += &format!("; erase {}", several(act.before, all)),
    }
    if !act.lines.inserted.is_empty() {
        text += &format!("; insert {}", several(act.after, &act.lines.inserted));
    }
    Some(text)
}

/// The stack slot that a line stores to, or loads from, where it has no name in the IR.
fn slot<'a>(line: &Line<'a>, direction: &str) -> Option<&'a str> {
    let is_accessed = |slot: &&str| line.memory.contains(&format!(" {direction} {slot}"));
    line.frame_objects().find(is_accessed)
}

fn allocation(act: &Act, renamings: &[(&str, &str)]) -> Option<String> {
    let former = |register: &'_ str| renamings.iter().find(|it| it.1 == register).map(|it| it.0);
    let is_folded = act.lines.erased.iter().take(4).any(|&it| !act.old(it).is_copy());
    // Each with the blocks in which it happens.
    let mut deeds: Vec<(String, Vec<&str>)> = Vec::new();
    let (mut ends, mut homes) = (Vec::new(), Vec::new());
    for &id in act.lines.inserted.iter().take(MOST_DEEDS) {
        let (line, home) = (act.new_line(id), Act::home(act.after, id));
        let (result, input) = (line.defs().next().filter(|_| line.results > 0), line.uses().next());
        let own = |it: &str| former(it).unwrap_or(it).to_owned();
        let fold =
            |what, slot| format!("fold a {what} of {slot} into {}", statement(act.after, id));
        let deed = match (slot(&line, "into"), slot(&line, "from"), result, input) {
            (Some(slot), None, _, Some(input)) if !is_folded || former(input).is_some() => {
                format!("spill {} to {slot}", own(input))
            }
            (None, Some(slot), Some(result), None) if !is_folded || former(result).is_some() => {
                let new = former(result).map(|_| format!(" as {result}")).unwrap_or_default();
                format!("reload {} from {slot}{new}", own(result))
            }
            (Some(slot), ..) => fold("spill", slot),
            (_, Some(slot), ..) => fold("reload", slot),
            (.., Some(result), Some(input)) if line.is_copy() => {
                ends.extend([result, input]);
                homes.push(home);
                continue;
            }
            (.., Some(result), _) => {
                let old = former(result).map(|it| format!("{it} as ")).unwrap_or_default();
                format!("rematerialize {old}{}", statement(act.after, id))
            }
            _ => format!("insert {}", statement(act.after, id)),
        };
        match deeds.iter_mut().find(|(known, _)| *known == deed) {
            Some((_, homes)) => homes.push(home),
            None => deeds.push((deed, vec![home])),
        }
    }
    let told =
        |(deed, homes): (String, Vec<&str>)| format!("{deed} in {}", distinct(homes.into_iter()));
    let unread =
        act.lines.inserted.len().saturating_sub(MOST_DEEDS) + deeds.len().saturating_sub(3);
    let mut phrases: Vec<String> = deeds.into_iter().take(3).map(told).collect();
    phrases.extend((unread > 0).then(|| format!("and {unread} more")));
    let (olds, news) = (renamings.iter().map(|it| it.0), renamings.iter().map(|it| it.1));
    let with = format!(", with {} in {}", copies(homes.len()), distinct(homes.iter().copied()));
    match (renamings.is_empty(), homes.is_empty()) {
        (false, false) => {
            phrases.insert(0, format!("split {} off {}{with}", distinct(news), distinct(olds)))
        }
        (false, true) if phrases.is_empty() => {
            phrases.push(format!("split {} off {}", distinct(news), distinct(olds)))
        }
        (true, false) => {
            phrases.insert(0, format!("split a value into {}{with}", distinct(ends.into_iter())))
        }
        _ => {}
    }
    (!phrases.is_empty()).then(|| phrases.join("; "))
}

fn lowered_phi(act: &Act) -> Option<String> {
    let is_copy = |&id: &Id| matches!(act.new_line(id).opcode, "COPY" | "IMPLICIT_DEF");
    let (erased, inserted) = (&act.lines.erased, &act.lines.inserted);
    let is_lowering = !erased.is_empty() && erased.iter().all(|&id| act.old(id).is_phi());
    (is_lowering && !inserted.is_empty() && inserted.iter().all(is_copy))
        .then(|| format!("turn {} into {}", several(act.before, erased), copies(inserted.len())))
}

/// A copy gives a result the value that its instruction overwrites.
fn tie(act: &Act, renamings: &[(&str, &str)]) -> Option<String> {
    let ([copy], [user], []) =
        (&act.lines.inserted[..], &act.lines.modified[..], &act.lines.erased[..])
    else {
        return None;
    };
    let line = act.new_line(*copy);
    let (result, input) = (line.defs().next()?, line.uses().next()?);
    (line.is_copy() && act.new_line(*user).defs().any(|it| it == result)).then(|| match renamings {
        [] => format!("copy {input} to {result}, and {}", edited(act.before, act.after, *user)),
        _ => format!("copy {input} to {result}, for {} to overwrite", statement(act.after, *user)),
    })
}

fn merger(act: &Act, renamings: &[(&str, &str)]) -> Option<String> {
    let (erased, inserted) = (&act.lines.erased, &act.lines.inserted);
    if renamings.is_empty()
        || !inserted.is_empty()
        || erased.is_empty() && act.lines.modified.len() == 1
    {
        return None;
    }
    let (olds, news) =
        (distinct(renamings.iter().map(|it| it.0)), distinct(renamings.iter().map(|it| it.1)));
    let (idle, others): (Vec<Id>, Vec<Id>) =
        erased.iter().partition(|&&id| act.old(id).is_copy_like());
    let merge = format!("merge {olds} into {news}, which saves {}", copies(idle.len()));
    Some(match (idle.is_empty(), others.is_empty()) {
        (true, true) => {
            format!("use {news} for {olds} in {} instructions", act.lines.modified.len())
        }
        (true, false) => {
            format!("use {news} for {olds}, and erase {}", several(act.before, erased))
        }
        (false, true) => merge,
        (false, false) => format!("{merge}; erase {}", several(act.before, &others)),
    })
}
