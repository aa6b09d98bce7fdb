//! Draws a survey along the alloca's bytes: on one ruler with SROA's partitions, or on two abreast.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::code::{Reader, Thing};
use super::json::scalar_type;
use crate::alloca_survey::{Act, Decision, Element, Shape, Survey, Use, Verdict};
use crate::ir::{Function, Placed, Position};
use crate::lens::LensInput;
use crate::lens::alloca::draw::{MAX_FIELDS, MAX_ROWS, verdict};
use crate::lens::alloca::model::is_cut;
use crate::lens::alloca::predict::Prediction;
use crate::lens::alloca::ruler::Ruler;
use crate::lens::alloca::slice::Access;
use crate::lens::alloca::words::{brief, name};
use crate::text::{Ink, Picture, Row, counted};

/// From this width, each pass has a ruler of its own.
const ABREAST: usize = 88;
const NOTE_COLUMNS: usize = 9;
const MAX_LEVELS: usize = 3;

/// One level of the element tree, with offsets from the start of the alloca.
type Level = Vec<Element>;

pub fn alloca(
    picture: &mut Picture,
    input: LensInput,
    function: &Function,
    survey: &Survey<Thing>,
    sroa: &Prediction,
) {
    let drawing = Drawing::new(input, function, survey, sroa);
    picture.gap();
    drawing.heading(picture);
    if survey.slot.shape.size > 0 {
        drawing.tree(picture);
        drawing.outcomes(picture);
    }
    drawing.uses(picture);
    if survey.decision != Decision::Refuse {
        picture.say(None, Ink::Dim, 1, input.width, &survey.why);
    }
}

/// A row for each alloca.
pub fn overview(picture: &mut Picture, input: LensInput, predictions: &[Prediction]) {
    let reader = Reader::new(input.module, input.function);
    let names = predictions.iter().map(|each| name(&input.function[each.at]).width());
    let left = names.max().unwrap_or(0).min(input.width / 4).max("predicted".len()) + 1;
    let middle = "irstep's scalarrepl ".len();
    if !predictions.is_empty() {
        let row = picture.row(None).cell(Ink::Dim, "predicted", left);
        row.cell(Ink::Dim, "irstep's scalarrepl", middle).add(Ink::Dim, "LLVM's SROA");
    }
    for sroa in predictions {
        let Some(survey) = reader.survey(sroa.at) else { continue };
        let (alloca, ours, theirs) = (&input.function[sroa.at], fate(&survey), sroa_fate(sroa));
        let row = picture.row(Some(alloca.key)).cell(Ink::Strong, &name(alloca), left - 1);
        row.pad_to(left).cell(ours.0, &ours.1, middle - 1).pad_to(left + middle);
        rest(row, theirs.0, &theirs.1, input.width);
    }
}

fn fate(survey: &Survey<Thing>) -> (Ink, String) {
    let words = match &survey.decision {
        Decision::Delete => "deleted".to_owned(),
        Decision::Promote => "promoted".to_owned(),
        Decision::Constant => "a constant's copy".to_owned(),
        Decision::Split => format!("split in {}", elements(&survey.slot.shape, 0).count()),
        Decision::Scalar(scalar) => format!("one {}", scalar_type(scalar)),
        Decision::Refuse => return (Ink::Bad, "stays in memory".to_owned()),
    };
    (Ink::Good, words)
}

/// Without its reason, which the alloca pane gives.
fn sroa_fate(sroa: &Prediction) -> (Ink, String) {
    let (ink, words) = verdict(sroa);
    (ink, words.split(':').next().unwrap_or_default().to_owned())
}

/// Ends a row with as much of `text` as fits before the column `end`.
fn rest(row: &mut Row, ink: Ink, text: &str, end: usize) {
    let room = end.saturating_sub(row.width());
    row.cell(ink, text, text.width().min(room));
}

struct Drawing<'a> {
    input: LensInput<'a>,
    function: &'a Function,
    survey: &'a Survey<Thing<'a>>,
    sroa: &'a Prediction,
    levels: Vec<Level>,
    /// The uses that get a row, the unsafe ones first.
    uses: Vec<(&'a Use<Thing<'a>>, Position)>,
    /// Where the first ruler begins, and where its notes must end.
    columns: Range<usize>,
    ruler: Ruler,
    /// SROA's own ruler, where there is room.
    beside: Option<Ruler>,
}

impl<'a> Drawing<'a> {
    fn new(
        input: LensInput<'a>,
        function: &'a Function,
        survey: &'a Survey<Thing>,
        sroa: &'a Prediction,
    ) -> Self {
        let shape = &survey.slot.shape;
        let levels = levels(shape, if input.is_whole { usize::MAX } else { MAX_LEVELS });
        // A GEP that is in order shows in the place of its own uses.
        let telling = survey
            .uses
            .iter()
            .filter(|used| used.verdict != Verdict::Pointer || matches!(used.act, Act::Merge));
        let mut uses: Vec<_> = telling.filter_map(|it| Some((it, it.user.position()?))).collect();
        uses.sort_by_key(|&(used, at)| {
            (used.verdict != Verdict::Unsafe, used.verdict == Verdict::Marker, at)
        });
        let labels = uses.iter().take(MAX_ROWS).map(|&(_, at)| label(&function[at]).width());
        let margin = labels.max().unwrap_or(0).min(input.width / 5).max("scalarrepl".len()) + 2;
        let is_abreast = input.width >= ABREAST;
        let end = if is_abreast { (margin + input.width + NOTE_COLUMNS) / 2 } else { input.width };
        let tree = levels.iter().flatten().map(|element| element.offset..element.end());
        let touched = uses.iter().filter_map(|(used, _)| bytes(used, shape.size));
        let slices = sroa.uses.slices.iter().map(|slice| slice.bytes.clone());
        let parts = sroa.parts.iter().map(|part| part.bytes.clone());
        let ranges: Vec<_> = tree.chain(touched).chain(slices).chain(parts).collect();
        let along = |columns| Ruler::new(shape.size, ranges.iter().cloned(), columns);
        let ruler = along(margin..end.saturating_sub(NOTE_COLUMNS + usize::from(is_abreast)));
        let beside = is_abreast.then(|| along(end..input.width - 3));
        Drawing { input, function, survey, sroa, levels, uses, columns: margin..end, ruler, beside }
    }

    fn heading(&self, picture: &mut Picture) {
        let (placed, shape) = (&self.function[self.sroa.at], &self.survey.slot.shape);
        let (key, width) = (Some(placed.key), self.input.width);
        let row = picture.row(key).add(Ink::Strong, name(placed)).add(Ink::Plain, " = alloca ");
        rest(row, Ink::Type, &shape.text, width);
        let is_past = !std::ptr::eq(self.function, self.input.function);
        let size = self.sroa.size.map(|size| counted(size as usize, "byte"));
        let notes = [is_past.then(|| "before this step".to_owned()), size];
        for note in notes.into_iter().flatten() {
            if row.width() + 2 + note.width() <= width {
                row.add(Ink::Dim, format!("  {note}"));
            }
        }
        // A low pane has room for a reason only where it is the whole story.
        let (ink, fate) = fate(self.survey);
        let words = if self.survey.decision == Decision::Refuse { &self.survey.why } else { &fate };
        picture.say(key, ink, 1, width, &format!("irstep's own pass, predicted: {words}"));
    }

    fn tree(&self, picture: &mut Picture) {
        if self.beside.is_some() {
            let (ink, words) = sroa_fate(self.sroa);
            let row =
                self.ruler.labelled(picture, None, Ink::Dim, "").add(Ink::Strong, "scalarrepl");
            row.pad_to(self.columns.end).add(Ink::Strong, "SROA: ");
            rest(row, ink, &words, self.input.width);
        }
        let row = self.ruler.labelled(picture, None, Ink::Dim, "byte");
        [&self.ruler].into_iter().chain(&self.beside).for_each(|ruler| ruler.numbers(row));
        for (depth, level) in self.levels.iter().enumerate() {
            let label =
                if depth == 0 { "elements".to_owned() } else { format!("{:depth$}└ theirs", "") };
            self.ruler.boxes(
                self.ruler.labelled(picture, None, Ink::Dim, &label),
                boxed(level, Ink::Type),
            );
        }
    }

    /// What each pass leaves in the alloca's place.
    fn outcomes(&self, picture: &mut Picture) {
        let (shape, (ink, fate)) = (&self.survey.slot.shape, fate(self.survey));
        let label = if self.beside.is_some() { "becomes" } else { "scalarrepl" };
        let row = self.ruler.labelled(picture, None, Ink::Strong, label);
        if self.survey.decision == Decision::Split {
            self.ruler.boxes(row, boxed(&elements(shape, 0).collect(), ink));
            row.add(Ink::Dim, " split");
        } else {
            self.ruler.boxes(row, [(0..shape.size, ink, fate)].into_iter());
        }
        let (row, ruler) = match &self.beside {
            Some(ruler) => (row, ruler),
            None => (self.ruler.labelled(picture, None, Ink::Strong, "SROA"), &self.ruler),
        };
        if self.sroa.parts.is_empty() {
            let (ink, fate) = sroa_fate(self.sroa);
            return ruler.boxes(row, [(0..shape.size, ink, fate)].into_iter());
        }
        let parts = self.sroa.parts.iter().map(|part| match part.obstacle {
            Some(_) => (part.bytes.clone(), Ink::Bad, format!("memory: {}", part.form.ty)),
            None => (part.bytes.clone(), Ink::Good, part.form.ty.to_string()),
        });
        ruler.boxes(row, parts);
    }

    fn uses(&self, picture: &mut Picture) {
        let shown = if self.input.is_whole { usize::MAX } else { MAX_ROWS };
        let (margin, end) =
            (self.columns.start, self.columns.end - usize::from(self.beside.is_some()));
        for &(used, at) in self.uses.iter().take(shown) {
            let (user, is_unsafe) = (&self.function[at], used.verdict == Verdict::Unsafe);
            let (ink, fill, note) = mark(used);
            let label_ink = if ink == Ink::Dim { ink } else { Ink::Plain };
            let row = self.ruler.labelled(picture, Some(user.key), label_ink, &label(user));
            let mut unsaid = is_unsafe;
            if let Some(bytes) = bytes(used, self.survey.slot.shape.size) {
                self.ruler.bar(row, &bytes, if ink == Ink::Good { Ink::Strong } else { ink }, fill);
                rest(row.pad_to(self.ruler.end() + 1), ink, &note, end);
            } else if margin + 2 + used.reason.width() <= end || !is_unsafe {
                let sign = if is_unsafe { '✗' } else { '✓' };
                rest(row, ink, &format!("{sign} {}", used.reason), end);
                unsaid = false;
            } else {
                rest(row, ink, &note, end);
            }
            self.slices(row, at);
            if unsaid {
                picture.say(Some(user.key), ink, 3, self.input.width, &used.reason);
            }
        }
        if let Some(more @ 1..) = self.uses.len().checked_sub(shown) {
            picture.row(None).add(Ink::Dim, format!(" and {more} more: zoom to see them"));
        }
    }

    /// How SROA sees the same instruction.
    fn slices(&self, row: &mut Row, at: Position) {
        let Some(ruler) = &self.beside else { return };
        let uses = &self.sroa.uses;
        if let Some(obstacle) = uses.obstacles.iter().find(|obstacle| obstacle.at == at) {
            let words = format!("✗ {}", obstacle.reason.describe());
            return rest(row.pad_to(self.columns.end), Ink::Bad, &words, self.input.width);
        }
        for slice in uses.slices.iter().filter(|slice| slice.at == at) {
            let (ink, fill) = match slice.access {
                Access::Lifetime => (Ink::Dim, "-"),
                _ if is_cut(slice, &self.sroa.parts) => (Ink::Accent, "~"),
                _ => (Ink::Strong, "="),
            };
            ruler.bar(row, &slice.bytes, ink, fill);
        }
    }
}

fn label(user: &Placed) -> String {
    brief(user).replacen("getelementptr", "gep", 1)
}

/// The ink, fill and note of a use's bar.
fn mark(used: &Use<Thing>) -> (Ink, &'static str, String) {
    match &used.verdict {
        Verdict::Component(path) => {
            let path: String = path.iter().map(|index| format!(".{index}")).collect();
            (Ink::Good, "=", format!("✓ {path}"))
        }
        Verdict::Whole => (Ink::Accent, "~", "✓ whole".to_owned()),
        Verdict::Marker => (Ink::Dim, "-", String::new()),
        Verdict::Pointer | Verdict::Empty => (Ink::Dim, "-", "✓".to_owned()),
        Verdict::Unsafe => (Ink::Bad, "x", "✗ unsafe".to_owned()),
    }
}

/// The bytes of the alloca that a use is known to touch.
fn bytes(used: &Use<Thing>, size: u64) -> Option<Range<u64>> {
    let length = match used.act {
        Act::Lifetime { length } => length.unwrap_or(size),
        _ => used.act.length()?,
    };
    let clamp = |byte: i128| byte.clamp(0, size.into()) as u64;
    let start = i128::from(used.offset);
    Some(clamp(start)..clamp(start + i128::from(length)))
        .filter(|bytes| !bytes.is_empty() && used.indices.is_empty())
}

/// Those that have bytes, where `shape` itself lies at `base`.
fn elements(shape: &Shape, base: u64) -> impl Iterator<Item = Element> {
    let count = if shape.size == 0 { 0 } else { usize::MAX };
    let sized = shape.elements().take(count).filter(|element| element.shape.size > 0);
    sized.map(move |element| Element { offset: base + element.offset, ..element })
}

/// The tree from the top, while a level is narrow enough to read. A leaf stays on later levels.
fn levels(shape: &Shape, most: usize) -> Vec<Level> {
    let opened = |shape: &Shape, base: u64| {
        let inside: Level = elements(shape, base).take(MAX_FIELDS + 1).collect();
        Some(inside).filter(|inside| (1..=MAX_FIELDS).contains(&inside.len()))
    };
    let deeper = |level: &Level| {
        let open = |it: &Element| opened(&it.shape, it.offset).unwrap_or_else(|| vec![it.clone()]);
        let next: Level = level.iter().flat_map(open).collect();
        let has_opened = level.iter().any(|it| opened(&it.shape, it.offset).is_some());
        (has_opened && next.len() <= MAX_FIELDS).then_some(next)
    };
    std::iter::successors(opened(shape, 0), deeper).take(most).collect()
}

fn boxed(level: &Level, ink: Ink) -> impl Iterator<Item = (Range<u64>, Ink, String)> {
    level.iter().map(move |it| (it.offset..it.end(), ink, it.shape.text.clone()))
}
