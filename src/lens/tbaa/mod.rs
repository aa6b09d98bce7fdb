//! Type-based alias analysis: the struct path of each tag, and which accesses may alias.

mod access;
pub mod alias;
mod draw_focus;
mod draw_overview;
pub mod draw_walk;
pub mod fault;
mod json;
pub mod node;
#[cfg(test)]
mod tests;
pub mod walk;

pub use json::json;

use rustc_hash::FxHashSet;

use super::LensInput;
use crate::ir::{Function, Placed, Position};
use crate::text::Picture;
use access::{is_access, is_tagged, neighbours};

/// The passes that remove or move an access on the word of alias analysis.
const CLIENTS: [&str; 7] = ["GVN", "InstCombine", "NewGVN", "DSE", "LICM", "EarlyCSE", "MemCpyOpt"];

/// An access, in the function as it is or, if the step erased it, as it was.
#[derive(Clone, Copy)]
struct Focus<'a> {
    function: &'a Function,
    position: Position,
}

pub fn fits<'a>(input: LensInput<'a>) -> bool {
    let Some(step) = input.step else {
        return find(input, input.cursor).is_some_and(|focus| is_tagged(focus.placed()));
    };
    let tells_apart = |focus: Focus| {
        let (others, _) = neighbours(input.module, focus.function, focus.position);
        others.iter().any(|other| other.verdict.is_no_alias())
    };
    let has_left = |focus: &Focus| {
        let key = focus.placed().key;
        let block = |function: &'a Function| {
            Some(&function.blocks()[function.position_of(key)?.block].name)
        };
        block(step.before).is_some_and(|was| block(input.function) != Some(was))
    };
    CLIENTS.iter().any(|client| step.pass.starts_with(client))
        && changed_access(input).filter(has_left).is_some_and(tells_apart)
}

pub fn draw(input: LensInput) -> Picture {
    let mut picture = Picture::default();
    let (cursor, marked) = (find(input, input.cursor), find(input, input.marked));
    let accesses = [marked, cursor].map(|focus| Some(focus?.placed()).filter(|it| is_access(it)));
    if let [Some(first), Some(second)] = accesses
        && first.key != second.key
    {
        draw_focus::draw_pair(&mut picture, input, [first, second]);
    } else if let Some(focus) = cursor
        .filter(|focus| is_tagged(focus.placed()))
        .or_else(|| changed_access(input))
        .or_else(|| if input.is_whole { None } else { nearest(input, cursor) })
    {
        draw_focus::draw_one(&mut picture, input, focus);
    }
    if input.is_whole {
        draw_overview::draw_overview(&mut picture, input);
    }
    picture
}

impl<'a> Focus<'a> {
    fn placed(self) -> &'a Placed {
        &self.function[self.position]
    }
}

fn find(input: LensInput, key: Option<u32>) -> Option<Focus> {
    input
        .states()
        .find_map(|function| Some(Focus { function, position: function.position_of(key?)? }))
}

/// The step's main access that has a tag, or had one.
fn changed_access(input: LensInput) -> Option<Focus> {
    let step = input.step?;
    let both = step.before.instructions().chain(input.function.instructions());
    let changed: FxHashSet<u32> = step.changed.iter().copied().collect();
    let both = both.map(|(_, placed)| placed).filter(|placed| changed.contains(&placed.key));
    let tagged: FxHashSet<u32> = both.filter(|it| is_tagged(it)).map(|it| it.key).collect();
    find(input, step.changed.iter().copied().find(|key| tagged.contains(key)))
}

/// The first tagged access from the cursor on, or else the last before it.
fn nearest<'a>(input: LensInput<'a>, cursor: Option<Focus<'a>>) -> Option<Focus<'a>> {
    let function = cursor.map_or(input.function, |cursor| cursor.function);
    let tagged = || function.instructions().filter(|(_, it)| is_tagged(it)).map(|(at, _)| at);
    let next = tagged().find(|&at| cursor.is_none_or(|cursor| at >= cursor.position));
    Some(Focus { function, position: next.or_else(|| tagged().last())? })
}
