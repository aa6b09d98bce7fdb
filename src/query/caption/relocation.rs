//! Captions for BPF's passes, which turn access chains into relocations.

use super::spell::escaped;
use super::story::Story;
use crate::lens::relocation_caption;
use crate::passes::{Pass, Role};
use crate::trace::to_ir::Snapshots;

pub fn caption(story: &Story) -> Option<String> {
    let pass = story.trace.pass(story.rewrite);
    if !matches!(Pass::named(pass).role, Role::BpfAccessChains | Role::BpfTypes) {
        return None;
    }
    let is_new_call = |id| story.is_born(id) && story.after.callee(id).is_some();
    let (_, passthrough) = story.replacements().find(|&(_, by)| is_new_call(by))?;
    let snapshots = Snapshots::default();
    let module = snapshots.module(story.after, &[story.rewrite.function?]);
    let said = relocation_caption(&module, &module.functions[0], passthrough.0)?;
    Some(escaped(&said))
}
