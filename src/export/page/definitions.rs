//! What a line needs outside its function, so that a copy of the function is a whole module.
//! Other functions and variables are only declared: their contents were not asked for.

use rustc_hash::FxHashSet;

use super::data::Definition;
use crate::ir::declaration::{function_declaration, variable_declaration};
use crate::text::plain_lines;
use crate::trace::{Id, Kind, View};

/// The entities whose names or contents are in the line of `id`, or are needed to read it.
pub fn mentioned(view: View, id: Id) -> Vec<Id> {
    let trace = view.trace;
    let (mut all, mut seen) = (vec![id], FxHashSet::from_iter([id]));
    let mut next = 0;
    while let Some(&user) = all.get(next) {
        next += 1;
        for &operand in view.content(user).operands {
            let kind = trace.kind(operand);
            let is_needed = match trace.kind(user) {
                Kind::Metadata => true,
                _ if user == id => kind != Kind::Metadata || !leads_to_debug_info(view, operand),
                Kind::Constant => true,
                Kind::Function => kind == Kind::Attributes,
                _ => break,
            };
            all.extend((is_needed && seen.insert(operand)).then_some(operand));
        }
    }
    all
}

fn leads_to_debug_info(view: View, node: Id) -> bool {
    let (mut pending, mut seen) = (vec![node], FxHashSet::default());
    while let Some(id) = pending.pop() {
        if view.trace.kind(id) != Kind::Metadata || !seen.insert(id) {
            continue;
        }
        if view.template(id).trim_start_matches("distinct ").starts_with("!DI") {
            return true;
        }
        pending.extend(view.content(id).operands);
    }
    false
}

/// `None` for what is written in place. Types come early, since LLVM must know their sizes.
pub fn definition(view: View, id: Id) -> Option<Definition> {
    let (place, text) = match view.trace.kind(id) {
        Kind::Module => {
            let targets = view.template(id).lines().filter(|line| line.starts_with("target "));
            (0, targets.collect::<Vec<_>>().join("\n"))
        }
        Kind::Type => (1, view.line(id)),
        Kind::Comdat => (2, view.line(id)),
        Kind::Global => (3, variable_declaration(&view.line(id))),
        Kind::Function => (4, function_declaration(&view.line(id))),
        Kind::Attributes => (5, view.line(id)),
        Kind::Metadata => (6, view.line(id)),
        _ => return None,
    };
    (!text.is_empty()).then(|| Definition(place, id.0, plain_lines(&text).into_owned()))
}
