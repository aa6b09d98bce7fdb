//! The top line: what is followed, the pass, and the place within it.

use super::DrawContext;
use crate::passes::OWN_PASS;
use crate::text::{clipped, one_line};
use crate::trace::Ids;
use crate::tui::canvas::Canvas;
use crate::view::names::pass_name;
use crate::view::place::Place;
use crate::view::theme::Role;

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
    let left = vec![
        theme.span(Role::Accent, format!(" {}  ", clipped(&followed, usize::from(area.width) / 3))),
        theme.span(Role::Strong, pass),
        theme.span(Role::Accent, if pass == OWN_PASS { " (irstep's own)" } else { "" }),
        theme.span(Role::Text, position(context)),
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
    right.extend(staged.map(|run| theme.span(Role::Accent, format!(" {} ", run.stage.name()))));
    let more = if debugger.navigator.progress().is_some() { "+" } else { "" };
    let step = format!(" step {}/{}{more} ", place.step(trace), trace.rewrites().len());
    right.push(theme.span(Role::Text, step));
    canvas.ends(area, left, right);
}

fn position(context: DrawContext) -> String {
    let (trace, route, place) = (context.trace, context.route(), context.place());
    let Some(run) = place.run(trace) else { return String::new() };
    let of = |noun: &str, index: usize, total: usize| format!("  {noun} {}/{total}", index + 1);
    let mut text = of("run", route.track.runs.rank(run), route.track.runs.len());
    let Some(index) = place.rewrite() else { return text + "  whole run" };
    let whole = &trace.rewrites()[index];
    let rewrites = route.track.rewrites(route.with_noise || whole.noise.is_some());
    let range = &trace.runs()[run].rewrites;
    let (earlier, all) =
        (rewrites.within(Ids::new(range.start, index)), rewrites.within(range.clone()));
    if place != Place::Rewrite(index) && context.debugger.frame.areas.title.width < 110 {
        text.clear();
    }
    text += &of("rewrite", earlier.len(), all.len());
    if let Some(part) = place.part(trace) {
        let earlier = route.parts(index).take_while(|&other| other < part).count();
        text += &of("part", earlier, route.parts(index).count());
    }
    if let (Place::Change(_, change), Some(around)) = (place, place.innermost(trace)) {
        text +=
            &of("change", change.index() - around.before.index(), trace.changes_of(around).len());
    }
    text
}
