//! The top line: what is followed, the pass, and the one position.

use ratatui::text::Span;

use super::DrawContext;
use crate::passes::OWN_PASS;
use crate::text::{clipped, counted, one_line};
use crate::trace::Stage;
use crate::tui::canvas::Canvas;
use crate::view::keys::{Action, key_for};
use crate::view::names::pass_name;
use crate::view::navigator::Skipped;
use crate::view::place::Place;
use crate::view::theme::Role;
use crate::view::verdict::badge;

pub fn draw(context: DrawContext, canvas: &mut Canvas) {
    let DrawContext { debugger, trace, theme } = context;
    let area = debugger.frame.areas.title;
    canvas.fill(area, Role::Bar);
    if debugger.has_no_steps() {
        let name = theme.span(Role::Accent, format!(" {}", one_line(&trace.header().input)));
        return canvas.ends(area, vec![name], vec![theme.span(Role::Text, " no pass ran ")]);
    }
    let (route, place) = (context.route(), context.place());
    let followed = match route.track.functions.first() {
        Some(&function) if !debugger.navigator.follows_all() => context.function_name(function),
        _ => route.track.label().to_owned(),
    };
    let pass = match place.run(trace) {
        Some(run) => pass_name(trace.text(trace.runs()[run].pass)),
        None if place == Place::Input => "input",
        None => "result",
    };
    let mut left = vec![
        theme.span(Role::Accent, format!(" {}  ", clipped(&followed, usize::from(area.width) / 3))),
        theme.span(Role::Strong, pass),
        theme.span(Role::Accent, if pass == OWN_PASS { " (irstep's own)" } else { "" }),
        theme.span(Role::Text, if matches!(place, Place::Run(_)) { ", whole run" } else { "" }),
    ];
    let mut right = Vec::new();
    let header = debugger.navigator.section(trace).header();
    if area.width >= 130 {
        let about =
            clipped(&one_line(&format!("{}  {}", header.input, header.pipeline_label())), 45);
        let version = one_line(header.llvm_version.as_str());
        right.push(theme.span(Role::Dim, format!(" {about}  LLVM {version}  ")));
    }
    let staged = header.compiler.as_ref().filter(|_| trace.is_joined());
    right.extend(staged.map(|run| theme.span(Role::Accent, format!(" {} ", run.stage_label()))));
    let is_machine = place.run(trace).is_some_and(|run| trace.runs()[run].stage == Stage::Machine);
    right.extend(is_machine.then(|| theme.span(Role::Accent, " machine ")));
    let badge = debugger.verdicts.current().map(badge);
    right.extend(badge.map(|(role, word)| theme.span(role, format!(" {word} "))));
    let more = if debugger.navigator.progress().is_some() { "+" } else { "" };
    let (step, steps) = (place.step(trace), trace.rewrites().len());
    right.push(theme.span(Role::Strong, format!(" step {step}/{steps}{more}{} ", depth(context))));
    let used: usize = left.iter().chain(&right).map(Span::width).sum();
    let notes = debugger.navigator.skipped().map(|skipped| skip_notes(skipped, &followed));
    let mut notes = notes.into_iter().flatten().map(|note| theme.span(Role::Accent, note));
    left.extend(notes.find(|note| used + note.width() <= usize::from(area.width)));
    canvas.ends(area, left, right);
}

/// Why the step's number has jumped, the longest wording first.
fn skip_notes(Skipped { elsewhere, noise }: Skipped, followed: &str) -> [String; 3] {
    let (all, unfold) = (key_for(Action::FollowAll), key_for(Action::Noise));
    let steps = counted(elsewhere + noise, "step");
    let [long, short] = match (elsewhere, noise) {
        (_, 0) => [format!("{steps} outside {followed} ({all})"), format!("{steps} elsewhere")],
        (0, _) => [format!("{steps} of noise ({unfold})"), format!("{steps} of noise")],
        _ => [
            format!(
                "{} outside {followed} ({all}), {noise} of noise ({unfold})",
                counted(elsewhere, "step")
            ),
            format!("{elsewhere} elsewhere, {noise} of noise"),
        ],
    };
    [long, short, steps].map(|text| format!("  skipped {text}"))
}

/// The place inside an opened step.
fn depth(context: DrawContext) -> String {
    let (trace, route, place) = (context.trace, context.route(), context.place());
    let of = |noun: &str, index: usize, total: usize| format!(" › {noun} {}/{total}", index + 1);
    let mut text = String::new();
    if let Some((index, part)) = place.rewrite().zip(place.part(trace)) {
        let earlier = route.parts(index).take_while(|&other| other < part).count();
        text += &of("part", earlier, route.parts(index).count());
    }
    if let (Place::Change(_, change), Some(around)) = (place, place.innermost(trace)) {
        text +=
            &of("change", change.index() - around.before.index(), trace.changes_of(around).len());
    }
    text
}
