//! The caption for accesses that move to another address space. Their GEPs are cloned under the
//! same names, so no single change tells it.

use super::spell::list;
use super::story::Story;
use crate::ir::Opcode;
use crate::text::counted;
use crate::trace::{ChangeKind, Id, View};

pub fn caption(story: &Story) -> Option<String> {
    let spaces = |id| space(story.before, id).zip(space(story.after, id));
    let moves: Vec<_> = story
        .lasting(ChangeKind::Modify)
        .filter_map(spaces)
        .filter(|(old, new)| old != new)
        .collect();
    let &(old, new) = moves.first().filter(|first| moves.iter().all(|other| other == *first))?;
    let is_gep = |id: &Id| story.after.opcode(*id) == Opcode::GetElementPtr;
    let geps: Vec<Id> = story.born.iter().copied().filter(is_gep).collect();
    let through = match geps[..] {
        [] => String::new(),
        _ => format!(", through the new {}", list(story.after, &geps)),
    };
    let operations = counted(moves.len(), "memory operation");
    Some(format!("{operations}: addrspace({old}) -> addrspace({new}){through}"))
}

/// Of the address of a load or a store.
fn space(view: View<'_>, id: Id) -> Option<&str> {
    let is_access = matches!(view.opcode(id), Opcode::Load | Opcode::Store);
    let (_, address) = is_access.then(|| view.template(id).rsplit_once(", ptr "))??;
    address.strip_prefix("addrspace(").map_or(Some("0"), |rest| rest.split(')').next())
}
