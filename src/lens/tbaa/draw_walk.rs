//! Draws one tag: a row per hop, beside the fields that the hop chose from.

use unicode_width::UnicodeWidthStr;

use super::access::pieces;
use super::node::{Field, Format, Tuple};
use super::walk::{Hop, Walk};
use crate::ir::Module;
use crate::text::{Ink, Picture, Row};

/// The columns left of a walk, where a letter names its access.
pub const MARGIN: usize = 3;
/// Deeper hops are indented no further.
const DEEPEST: usize = 6;

/// Draws the hops down to the access type, or down to the fault and then the fault in words.
pub fn draw_walk(
    picture: &mut Picture,
    module: &Module,
    walk: &Walk,
    key: Option<u32>,
    width: usize,
) {
    let path = walk.path();
    let indent = |depth: usize| 2 * depth.min(DEEPEST);
    let widths = path.iter().enumerate().map(|(depth, hop)| indent(depth) + hop.ty.label().width());
    let names = widths.max().unwrap_or(0).min(width / 3).max(indent(path.len()) + 2);
    let digits = path.first().map_or(0, |hop| hop.offset.to_string().len());
    for (depth, hop) in path.iter().enumerate() {
        let is_faulty = walk.fault.as_ref().is_some_and(|fault| fault.hop == Some(depth));
        let row = picture.row(key).add(Ink::Bad, if is_faulty { " ✗" } else { "" }).pad_to(MARGIN);
        if depth > 0 {
            row.pad_to(MARGIN + indent(depth) - 2).add(Ink::Dim, "└ ");
        }
        let ink = if is_faulty { Ink::Bad } else { Ink::Type };
        row.cell(ink, &hop.ty.label(), names - indent(depth));
        row.add(Ink::Number, format!(" +{:<digits$}  ", hop.offset));
        if walk.fault.is_none() && depth + 1 == path.len() {
            add_parents(row, module, &hop.ty, width);
        } else if hop.ty.is_root() {
            row.add(Ink::Dim, "root");
        } else {
            add_fields(row, module, hop, walk.format, width);
        }
    }
    if let (Some(fault), Some(complaint)) = (&walk.fault, walk.complaint()) {
        picture.say(key, Ink::Bad, MARGIN, width, &format!("invalid: {complaint}"));
        let text = format!("{} = {}", fault.node, fault.node.node.text);
        picture.row(key).pad_to(MARGIN).cell(Ink::Dim, &text, width.saturating_sub(MARGIN));
    } else if walk.is_immutable {
        picture.say(key, Ink::Accent, MARGIN, width, "immutable: nothing writes this memory");
    }
}

/// `account+4 → int`, or with the source's names `account.balance → int`
pub fn summary(walk: &Walk) -> String {
    match walk.path() {
        _ if walk.fault.is_some() => "invalid".into(),
        [outer @ .., last] if let Some(base) = outer.first() => {
            let field = |hop: &Hop| Some(format!(".{}", hop.name_of(hop.through?)?));
            let fields: Option<String> = outer.iter().map(field).collect();
            let way = fields.unwrap_or_else(|| format!("+{}", base.offset));
            format!("{}{way} → {}", base.ty.label(), last.ty.label())
        }
        path => path.iter().map(|hop| hop.ty.label()).collect(),
    }
}

fn add_parents(row: &mut Row, module: &Module, ty: &Tuple, width: usize) {
    let parents: Vec<String> = ty.lineage(module)[1..].iter().map(Tuple::label).collect();
    let text = format!("under {}", parents.join(" → "));
    row.cell(Ink::Dim, &text, width.saturating_sub(row.width()));
}

/// As many fields as fit around the one taken, which stands in brackets.
fn add_fields(row: &mut Row, module: &Module, hop: &Hop, format: Format, width: usize) {
    let fields = hop.ty.fields(format);
    if fields.is_empty() {
        row.add(Ink::Dim, "no fields");
        return;
    }
    let taken = fields.iter().position(|field| Some(field.operand) == hop.through);
    let text = |field: &Field| {
        if let Some(name) = hop.name_of(field.operand) {
            return name.to_owned();
        }
        let ty = hop.ty.child(module, field.operand).map_or("?".into(), |ty| ty.label());
        format!("+{} {ty}", field.offset.map_or("?".into(), |offset| offset.to_string()))
    };
    let centre = taken.unwrap_or(0);
    let cost = |index: usize| text(&fields[index]).width() + 3;
    // Two columns are for the marks of fields left out, and one for the last bar.
    let mut room = width.saturating_sub(row.width() + 3 + cost(centre));
    let mut shown = centre..centre + 1;
    loop {
        let sides = [shown.start.checked_sub(1), Some(shown.end).filter(|&end| end < fields.len())];
        let fitting = sides.into_iter().flatten().filter(|&index| cost(index) <= room);
        let Some(next) = fitting.min_by_key(|index| index.abs_diff(centre)) else { break };
        room -= cost(next);
        shown = shown.start.min(next)..shown.end.max(next + 1);
    }
    row.add(Ink::Dim, if shown.start > 0 { "…│" } else { "│" });
    for index in shown.clone() {
        let (ink, text) = match text(&fields[index]) {
            text if Some(index) == taken => (Ink::Accent, format!("[{text}]")),
            text => (Ink::Dim, format!(" {text} ")),
        };
        row.cell(ink, &text, text.width().min(width.saturating_sub(row.width() + 2)));
        row.add(Ink::Dim, "│");
    }
    row.add(Ink::Dim, if shown.end < fields.len() { "…" } else { "" });
}

/// Draws a `!tbaa.struct` as a bar per field, over the bytes that are copied.
pub fn draw_pieces(picture: &mut Picture, module: &Module, list: &Tuple, key: u32, width: usize) {
    let pieces = pieces(module, list);
    let ends =
        pieces.iter().flatten().map(|piece| u128::from(piece.offset) + u128::from(piece.size));
    let total = ends.max().unwrap_or(0).max(1);
    let (columns, digits) = (width / 4, total.to_string().len());
    let column = |byte: u128| (byte * columns as u128 / total) as usize;
    for (index, piece) in pieces.iter().enumerate() {
        let Some(piece) = piece else {
            let text = format!("field {index} of {list} is not an offset, a size and a tag");
            picture.say(Some(key), Ink::Bad, MARGIN, width, &text);
            continue;
        };
        let begin = u128::from(piece.offset);
        let end = begin + u128::from(piece.size);
        let length = (column(end) - column(begin)).max(1);
        let row = picture.row(Some(key)).pad_to(MARGIN).add(Ink::Dim, "·".repeat(column(begin)));
        row.add(Ink::Accent, "█".repeat(length));
        row.add(Ink::Dim, "·".repeat(columns.saturating_sub(column(begin) + length)));
        row.add(Ink::Number, format!(" [{begin:>digits$}, {end:>digits$})  "));
        let text = format!("{} {}", piece.walk.tag, summary(&piece.walk));
        row.cell(Ink::Type, &text, width.saturating_sub(row.width()));
    }
}
