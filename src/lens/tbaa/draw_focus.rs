//! Draws one access against its neighbours, or two against each other.

use unicode_width::UnicodeWidthStr;

use super::Focus;
use super::access::{NEIGHBOUR_LIMIT, Neighbour, neighbours, struct_tag};
use super::alias::{Judge, Verdict};
use super::draw_walk::{MARGIN, draw_pieces, draw_walk, summary};
use super::node::Tuple;
use super::walk::Walk;
use crate::ir::name::{demangle_embedded, demangle_short, spell};
use crate::ir::{Instruction, Placed};
use crate::lens::LensInput;
use crate::lens::source_names::SourceNames;
use crate::text::{Ink, Picture};

const LETTERS: [&str; 2] = ["A", "B"];
/// An instruction that is cut to fewer columns no longer says what it accesses.
const SHORTEST_INSTRUCTION: usize = 28;

pub fn draw_one(picture: &mut Picture, input: LensInput, focus: Focus) {
    let (placed, width) = (focus.placed(), input.width);
    draw_access(picture, input, "A", placed);
    let news = news(input, placed);
    if let Some(news) = &news {
        picture.say(Some(placed.key), Ink::Warning, MARGIN, width, news);
    }
    if Walk::of(input.module, placed).is_none_or(|walk| walk.fault.is_some()) {
        return;
    }
    // A pass judged the access where it stood before, such as in the loop that it has now left.
    let step = input.step.filter(|_| news.is_some());
    let was = step.and_then(|step| Some((step.before, step.before.position_of(placed.key)?)));
    let (function, position) = was.unwrap_or((focus.function, focus.position));
    let (mut others, total) = neighbours(input.module, function, position);
    let names = SourceNames::new(input.module, function);
    for other in &mut others {
        other.walk = other.walk.take().map(|walk| walk.named(&names));
    }
    // What an access got past explains a rewrite; what stands in its way explains the lack of one.
    others.sort_by_key(|other| (!other.shares_loop, other.verdict.is_no_alias() != news.is_some()));
    draw_neighbours(picture, &others, width);
    if total > NEIGHBOUR_LIMIT {
        let text = format!("These are the nearest {NEIGHBOUR_LIMIT} of {total}.");
        picture.say(None, Ink::Dim, MARGIN, width, &text);
    }
}

/// A table of answer, instruction, path and reason. Only the instruction is ever cut: where a
/// row is too long, its path and its reason go below it.
fn draw_neighbours(picture: &mut Picture, others: &[Neighbour], width: usize) {
    let path = |other: &Neighbour| other.walk.as_ref().map(summary).unwrap_or_default();
    let reason = |other: &Neighbour| hint(&other.verdict).unwrap_or_default();
    let widest =
        |columns: &dyn Fn(&Neighbour) -> usize| others.iter().map(columns).max().unwrap_or(0);
    let loops = if others.iter().any(|other| other.shares_loop) { 5 } else { 0 };
    let indent = MARGIN + 10 + loops;
    let room = width.saturating_sub(indent);
    let (texts, paths) = (widest(&|it| brief(it.placed).width()), widest(&|it| path(it).width()));
    let beside = room.saturating_sub(widest(&|it| path(it).width() + reason(it).width() + 4));
    let is_one_row = beside >= texts.min(SHORTEST_INSTRUCTION);
    let texts = texts.min(if is_one_row { beside } else { room });
    for other in others {
        let (key, (ink, answer)) = (Some(other.placed.key), answer(&other.verdict));
        let mut row = picture.row(key).pad_to(MARGIN).cell(ink, answer, 10);
        row.cell(Ink::Accent, if other.shares_loop { "loop" } else { "" }, loops);
        row.cell(Ink::Plain, &brief(other.placed), texts);
        let (path, reason) = (path(other), reason(other));
        if is_one_row {
            row.add(Ink::Plain, "  ");
        } else if indent + path.width() + 2 + reason.width() <= width {
            row = picture.row(key).pad_to(indent);
        } else {
            picture.say(key, Ink::Type, MARGIN + 2, width, &path);
            picture.say(key, Ink::Dim, MARGIN + 2, width, &reason);
            continue;
        }
        // A short path gives up its padding to make room for the reason.
        let padded = paths.min(width.saturating_sub(row.width() + 2 + reason.width()));
        row.cell(Ink::Type, &path, padded).add(Ink::Dim, format!("  {reason}"));
    }
}

pub fn draw_pair(picture: &mut Picture, input: LensInput, pair: [&Placed; 2]) {
    let walks = pair.map(|placed| Walk::of(input.module, placed));
    let [first, second] = walks.each_ref().map(Option::as_ref);
    let verdict = Judge::new(input.module, input.function).compare(first, second);
    let (ink, answer) = answer(&verdict);
    picture.say(None, ink, 0, input.width, &format!("{answer}: {}", reason(&verdict)));
    for (letter, placed) in LETTERS.into_iter().zip(pair) {
        draw_access(picture, input, letter, placed);
    }
    if let (Verdict::Unrelated { common } | Verdict::Covers { ty: common, .. }, Some(a), Some(b)) =
        (&verdict, first, second)
        && a.access != b.access
    {
        draw_fork(picture, input, [a, b], common);
    }
}

/// The instruction, its tag and the tag's walk.
pub fn draw_access(picture: &mut Picture, input: LensInput, letter: &str, placed: &Placed) {
    let names = SourceNames::new(input.module, input.function);
    let walk = Walk::of(input.module, placed).map(|walk| walk.named(&names));
    let list = struct_tag(input.module, placed);
    let tag = match (&walk, &list) {
        (Some(walk), _) => tag_title(walk),
        (None, Some(list)) => format!("!tbaa.struct {list}"),
        (None, None) => "no tag".into(),
    };
    let text = brief(placed);
    let room = text.width().min(input.width.saturating_sub(MARGIN + 2 + tag.width()));
    let row = picture.row(Some(placed.key)).cell(Ink::Accent, letter, MARGIN);
    row.cell(Ink::Strong, &text, room).add(Ink::Number, format!("  {tag}"));
    if let Some(walk) = &walk {
        draw_walk(picture, input.module, walk, Some(placed.key), input.width);
    }
    if let Some(list) = &list {
        draw_pieces(picture, input.module, list, placed.key, input.width);
    }
}

pub fn tag_title(walk: &Walk) -> String {
    match walk.size {
        None => walk.tag.to_string(),
        Some(1) => format!("{} (1 byte)", walk.tag),
        Some(u64::MAX) => format!("{} (any size)", walk.tag),
        Some(size) => format!("{} ({size} bytes)", walk.tag),
    }
}

/// An instruction without its alignment, attributes and attachments.
pub fn brief(instruction: &Instruction) -> String {
    if let Some((call, name)) = instruction.call().zip(instruction.callee_name()) {
        let arguments: Vec<String> = call.arguments.iter().map(ToString::to_string).collect();
        let result = instruction.name.as_ref().map(|name| format!("%{} = ", spell(name)));
        let (result, opcode) = (result.unwrap_or_default(), instruction.opcode.keyword());
        return format!("{result}{opcode} @{}({})", demangle_short(name), arguments.join(", "));
    }
    let line = instruction.text.trim().lines().next().unwrap_or_default();
    let end = [", align ", ", !"].iter().filter_map(|tail| line.find(tail)).min();
    line[..end.unwrap_or(line.len())].to_owned()
}

/// The two access types, joining at their common ancestor.
fn draw_fork(picture: &mut Picture, input: LensInput, walks: [&Walk; 2], common: &Tuple) {
    let arms = walks.map(|walk| {
        let lineage = walk.access.iter().flat_map(|access| access.lineage(input.module));
        lineage.take_while(|ty| ty != common).map(|ty| ty.label() + " ─ ").collect::<String>()
    });
    let length = arms.iter().map(|arm| arm.width()).max().unwrap_or(0).min(input.width / 2);
    for (index, arm) in arms.iter().enumerate() {
        let arm = arm.trim_end();
        let row = picture.row(None).cell(Ink::Accent, LETTERS[index], MARGIN);
        row.cell(Ink::Type, arm, arm.width().min(length));
        row.add(Ink::Type, "─".repeat(length.saturating_sub(arm.width())));
        if index == 0 {
            row.add(Ink::Type, "┬─ ");
            row.cell(Ink::Strong, &common.label(), input.width.saturating_sub(row.width()));
        } else {
            row.add(Ink::Type, "┘");
        }
    }
}

/// What the step did to the access.
fn news(input: LensInput, placed: &Placed) -> Option<String> {
    let step = input.step.filter(|step| step.changed.contains(&placed.key))?;
    let pass = step.pass.trim_end_matches("Pass");
    let was = step.before.position_of(placed.key)?;
    let Some(now) = input.function.position_of(placed.key) else {
        return Some(format!("{pass} removed it"));
    };
    let tag = |placed: &Placed| {
        let walk = Walk::of(input.module, placed)?;
        Some(format!("{} {}", walk.tag, summary(&walk)))
    };
    let block = &input.function.blocks()[now.block].name;
    match (tag(&step.before[was]), tag(&input.function[now])) {
        (Some(old), None) => Some(format!("{pass} dropped its tag, {old}")),
        (Some(old), Some(new)) if old != new => Some(format!("{pass} changed its tag from {old}")),
        _ if step.before.blocks()[was.block].name == *block => None,
        _ => Some(format!("{pass} moved it to %{}", demangle_embedded(block))),
    }
}

fn answer(verdict: &Verdict) -> (Ink, &'static str) {
    match verdict {
        Verdict::Broken => (Ink::Bad, "no answer"),
        _ if verdict.is_no_alias() => (Ink::Good, "no alias"),
        _ => (Ink::Warning, "may alias"),
    }
}

/// The reason in a few words, for a row that shows the second access.
fn hint(verdict: &Verdict) -> Option<String> {
    Some(match verdict {
        Verdict::Broken => return None,
        Verdict::Disabled => "sanitize_type".into(),
        Verdict::Untagged => "no tag".into(),
        Verdict::SameTag => "same tag".into(),
        Verdict::DifferentRoots => "another root".into(),
        Verdict::Covers { outer: 0, ty } => format!("A may be any {}", ty.label()),
        Verdict::Covers { ty, .. } => format!("may be any {}", ty.label()),
        Verdict::Meets { ty, .. } => format!("paths meet in {}", ty.label()),
        Verdict::Contains { outer: 0, .. } => "may lie inside A".into(),
        Verdict::Contains { .. } => "may hold A".into(),
        Verdict::OtherOffset { .. } => "another field".into(),
        Verdict::Unrelated { .. } => "paths never meet".into(),
    })
}

fn reason(verdict: &Verdict) -> String {
    let letters = |outer: usize| (LETTERS[outer], LETTERS[1 - outer]);
    match verdict {
        Verdict::Disabled => "LLVM ignores tags in a function with sanitize_type".into(),
        Verdict::Untagged => "without a tag on both, TBAA knows nothing".into(),
        Verdict::Broken => "a tag is invalid".into(),
        Verdict::SameTag => "A and B have the same tag".into(),
        Verdict::DifferentRoots => "the types have different roots, so nothing is known".into(),
        Verdict::Covers { outer, ty } => {
            let (outer, inner) = letters(*outer);
            format!("{outer} may be any {}, and {inner}'s access type is one", ty.label())
        }
        Verdict::Meets { outer, ty, offset } => {
            let (outer, inner) = letters(*outer);
            format!("{outer}'s path reaches {}+{offset}, where it overlaps {inner}", ty.label())
        }
        Verdict::Contains { outer, ty } => {
            let (outer, inner) = letters(*outer);
            format!("{outer} accesses an aggregate that holds {}, {inner}'s base type", ty.label())
        }
        Verdict::OtherOffset { ty, offsets: [a, b] } => {
            format!("both go through {}, but A at +{a} and B at +{b}", ty.label())
        }
        Verdict::Unrelated { common } if common.is_root() => {
            "neither path enters the other's base type, and the types share only a root".into()
        }
        Verdict::Unrelated { common } => format!(
            "neither path enters the other's base type, and neither is a plain {}",
            common.label()
        ),
    }
}
