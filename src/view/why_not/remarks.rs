//! The missed remarks that concern a survivor. A remark names a block and perhaps a source
//! location, but no instruction, so the tie is inferred.

use serde::Serialize;

use crate::ir::name::unquote;
use crate::judge::survivor::{Survivor, loops_around, sources};
use crate::query::caption::name;
use crate::query::location;
use crate::trace::{Id, Remark, RemarkKind, Step, View};
use crate::view::names::pass_name;

const MOST_REMARKS: usize = 6;
const REACH: usize = 3;

#[derive(Serialize)]
pub struct Said {
    pub after_step: Step,
    pub pass: String,
    pub message: String,
    /// The instruction, or "its loop".
    pub about: String,
}

/// The last time that each thing was said, those about instructions first.
pub fn about(view: View, survivor: Survivor) -> Vec<Said> {
    let (trace, function) = (view.trace, survivor.side.function);
    let id = Id(survivor.line().key);
    let lines = sources(function, survivor.position, REACH).into_iter().map(|it| &function[it]);
    let lines: Vec<_> = lines.filter(|it| it.load().is_some() || it.call().is_some()).collect();
    let around = loops_around(function, survivor.position.block).into_iter().next();
    let blocks = trace.function_of(id).into_iter().flat_map(|it| view.children(it)).enumerate();
    let in_loop = blocks.filter(|(index, _)| around.as_ref().is_some_and(|it| it.blocks[*index]));
    let in_loop: Vec<Id> = in_loop.map(|(_, block)| block).collect();
    let subject = |remark: &Remark| {
        let then = trace.at(trace.after_step(remark.step)?);
        let (kind, message) = (trace.text(remark.name), trace.text(remark.message));
        let line = lines.iter().find(|line| {
            let id = Id(line.key);
            let is_of_kind = match line.callee_name() {
                Some(callee) => message.contains(&format!("'{}'", unquote(callee))),
                None => line.load().is_some() && kind.starts_with("Load"),
            };
            let is_at_place = location::attached(then, id).is_none_or(|at| {
                let (line, column) = (location::line(then, at), location::column(then, at));
                message.contains(&format!(":{line}:{column}: "))
            });
            is_of_kind && is_at_place && remark.block.is_some() && then.parent(id) == remark.block
        });
        let is_of_loop = trace.text(trace.runs()[remark.run].pass).starts_with("Loop")
            && remark.block.is_some_and(|it| in_loop.contains(&it));
        let of_line = line.map(|it| (false, name(view, Id(it.key))));
        of_line.or_else(|| is_of_loop.then(|| (true, "its loop".to_owned())))
    };
    let mut found: Vec<(bool, Said)> = Vec::new();
    for remark in view.section().remarks().iter().rev() {
        let run = &trace.runs()[remark.run];
        if matches!(remark.kind, RemarkKind::Missed | RemarkKind::Analysis)
            && remark.function.or(run.function) == trace.function_of(id)
            && let Some((is_of_loop, about)) = subject(remark)
        {
            let message = trace.text(remark.message);
            let message = message.strip_prefix("<unknown>:0:0: ").unwrap_or(message).to_owned();
            let pass = pass_name(trace.text(run.pass)).to_owned();
            if found.iter().all(|(_, it)| it.message != message) {
                found.push((is_of_loop, Said { after_step: remark.step, pass, message, about }));
            }
        }
    }
    found.sort_by_key(|(is_of_loop, said)| (*is_of_loop, said.after_step));
    found.into_iter().take(MOST_REMARKS).map(|(_, said)| said).collect()
}
