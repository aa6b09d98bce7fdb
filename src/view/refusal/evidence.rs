//! Draws what backs a refusal's explanation: the kernel's path, the cause, and what the step relied on.

use crate::judge::needs::{Kind, Need, Reasons};
use crate::kernel::{Cause, Diagnosis, Frame};
use crate::lens::{Lens, LensInput};
use crate::query::caption::{caption, name};
use crate::text::{Ink, Picture, clipped, one_line};
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Trace};
use crate::verifier::{Complaint, WIDTH};
use crate::view::names::pass_name;
use crate::view::needs::{conclusion, links};

const MOST_NEEDS: usize = 4;
const MOST_VARIABLES: usize = 3;
const LONGEST_CAPTION: usize = 3 * WIDTH;

pub fn draw(
    trace: &Trace,
    diagnosis: &Diagnosis,
    cause: &str,
    reasons: Option<&Reasons>,
) -> Picture {
    let mut picture = Picture::default();
    // The strong rows are the gist.
    picture.say(None, Ink::Strong, 0, WIDTH, &one_line(cause));
    if let Some(step) = diagnosis.cause.step() {
        let rewrite = &trace.rewrites()[step];
        let (pass, caption) = (pass_name(trace.pass(rewrite)), caption(trace, rewrite));
        let told = format!("step {step}, {pass}: {}", clipped(&caption, LONGEST_CAPTION));
        picture.say(None, Ink::Strong, 2, WIDTH, &told);
    }
    reasons.into_iter().for_each(|reasons| needs(&mut picture, trace, reasons));
    match (&diagnosis.cause, diagnosis.access) {
        (Cause::Stack { frames, .. }, _) => stack(&mut picture, trace, frames),
        (_, Some(site)) if diagnosis.complaint == Some(Complaint::Relocation) => {
            chain(&mut picture, trace, site)
        }
        _ => path(&mut picture, diagnosis),
    }
    if let [first, rest @ ..] = &diagnosis.rivals[..] {
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let said = format!(
            "the log names no program, and fits `{first}`{more} too; --function chooses one"
        );
        picture.say(None, Ink::Warning, 0, WIDTH, &one_line(&said));
    }
    picture
}

fn needs(picture: &mut Picture, trace: &Trace, reasons: &Reasons) {
    // That a cast gives only what a cast can give says little.
    let casts = ["bitcast", "zext", "sext", "trunc", "inttoptr", "ptrtoint", "gep"];
    let is_cast = |need: &Need| {
        need.kind == Kind::Definition && casts.iter().any(|it| need.fact.starts_with(it))
    };
    let telling = reasons.needs.iter().filter(|need| !is_cast(need)).count();
    let shown = if telling > 0 { telling.min(MOST_NEEDS) } else { MOST_NEEDS };
    for need in reasons.needs.iter().filter(|need| telling == 0 || !is_cast(need)).take(shown) {
        let said = format!(
            "it relied on `{}`: {} ({})",
            need.fact,
            need.says,
            links(trace, need).join(", ")
        );
        picture.say(None, Ink::Plain, 2, WIDTH, &one_line(&said));
    }
    if let left @ 1.. = reasons.needs.len().saturating_sub(shown) {
        picture.say(
            None,
            Ink::Dim,
            2,
            WIDTH,
            &format!("and on {left} more, which `irstep why --at` lists"),
        );
    }
    if reasons.needs.is_empty() || !reasons.standing.is_enough() {
        picture.say(None, Ink::Dim, 2, WIDTH, &one_line(&conclusion(reasons)));
    }
}

fn path(picture: &mut Picture, diagnosis: &Diagnosis) {
    let rows = diagnosis.feeders();
    let Some(widest) = rows.iter().map(|(_, text, _)| text.len()).max() else { return };
    let digits = rows.iter().map(|(slot, ..)| slot.to_string().len()).max().unwrap_or(0);
    picture.row(None).add(Ink::Dim, "what the kernel saw on its way there:");
    for (index, (slot, text, state)) in rows.iter().enumerate() {
        let (mark, ink) = if index + 1 == rows.len() { ('>', Ink::Bad) } else { (' ', Ink::Plain) };
        let row = picture.row(None).add(ink, format!("{mark} {slot:>digits$}: {text}"));
        if !state.is_empty() {
            row.pad_to(digits + widest + 6).add(Ink::Dim, state);
        }
        row.clip(WIDTH);
    }
}

fn stack(picture: &mut Picture, trace: &Trace, frames: &[Frame]) {
    for (depth, frame) in frames.iter().enumerate() {
        let function = name(trace.at(trace.section_of(frame.function).end()), frame.function);
        let variables = frame.variables.iter().take(MOST_VARIABLES);
        let variables = variables
            .map(|it| format!("{} {}", it.name.as_deref().unwrap_or("a temporary"), it.bytes));
        let row = picture.row(None).add(Ink::Number, format!("{:>5} bytes  ", frame.bytes));
        row.add(Ink::Plain, " ".repeat(depth) + &function)
            .add(Ink::Dim, format!("  {}", variables.collect::<Vec<_>>().join(", ")));
        row.clip(WIDTH);
    }
}

/// What the BPF pane shows for the load of a relocation.
fn chain(picture: &mut Picture, trace: &Trace, site: Id) {
    let snapshots = Snapshots::default();
    let module = snapshots
        .module(trace.at(trace.section_of(site).end()), trace.function_of(site).as_slice());
    for function in &module.functions {
        let input = LensInput {
            cursor: Some(site.0),
            is_whole: false,
            ..LensInput::whole(&module, function, WIDTH)
        };
        picture.rows.extend(Lens::Bpf.draw(input).rows);
    }
}
