//! Captions for a function, or its body, that comes or goes.

use super::spell::{list, name, values};
use super::story::Story;
use crate::ir::{Header, Opcode};
use crate::trace::{Id, Kind, View};

pub fn caption(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let id = story.rewrite.function?;
    let has_body = |view: View| view.parent(id).is_some() && view.children(id).next().is_some();
    if story.born.is_empty() && story.gone.is_empty() || story.step.is_none() {
        return None;
    }
    let is_emptied = || {
        before.children(id).next().is_some_and(|entry| story.is_gone(entry))
            && after.lines(id).all(|line| after.opcode(line) == Opcode::Unreachable)
    };
    match (has_body(before), has_body(after)) {
        (false, true) => {
            let origin = story.born.iter().find_map(|&it| story.trace.origin(it));
            let old = origin.and_then(|origin| story.trace.function_of(origin));
            Some(match old.filter(|&old| after.children(old).next().is_none()) {
                Some(old) => format!(
                    "{}: {} -> {}{}",
                    name(before, old),
                    signature(before, old),
                    signature(after, id),
                    moved_loads(story, id).unwrap_or_default()
                ),
                None => format!("create {} {}", name(after, id), signature(after, id)),
            })
        }
        (true, true) if is_emptied() => Some(format!("empty the body of {}", name(before, id))),
        (true, false) if !story.is_gone(id) => {
            Some(format!("delete the body of {}", name(before, id)))
        }
        (had_body, false) if story.is_gone(id) => {
            let heir = story.replacements().find(|&(old, by)| old == id && !after.is_undefined(by));
            let functions = story.of_kind(&story.gone, Kind::Function);
            match heir {
                Some((_, by)) => {
                    Some(format!("replace {} with {}", name(before, id), name(after, by)))
                }
                None if had_body => Some(format!("delete unused {}", list(before, &functions))),
                None => None,
            }
        }
        _ => None,
    }
}

/// Where the callers now load what `function` used to load itself.
fn moved_loads(story: &Story, function: Id) -> Option<String> {
    let after = story.after;
    let is_new_load = |id| story.is_born(id) && after.opcode(id) == Opcode::Load;
    let calls = story.born.iter().copied().filter(|&call| {
        after.callee(call) == Some(function) && values(after, call).any(is_new_load)
    });
    let mut callers: Vec<Id> = calls.filter_map(|call| story.trace.function_of(call)).collect();
    callers.sort_unstable();
    callers.dedup();
    (!callers.is_empty()).then(|| format!("; the loads move to {}", list(after, &callers)))
}

/// `i32 (%a, %b)`
fn signature(view: View, function: Id) -> String {
    let header = Header::parse(view.line(function));
    let arguments = values(view, function).filter(|&id| view.trace.kind(id) == Kind::Argument);
    let arguments: Vec<String> = arguments.map(|id| name(view, id)).collect();
    format!("{} ({})", header.function_type().result, arguments.join(", "))
}
