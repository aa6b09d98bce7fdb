//! Draws an alloca: its fields, its slices and its partitions along one ruler.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::birth::Split;
use super::model::{Part, is_cut};
use super::predict::Prediction;
use super::ruler::Ruler;
use super::slice::{Access, Dead, Obstacle, Reason, Slice};
use super::types::Types;
use super::words::{becomes, brief, extraction, name};
use crate::ir::{Function, Placed, Type};
use crate::lens::LensInput;
use crate::lens::source_names::{Lvalue, Reach, SourceNames};
use crate::text::{Ink, Picture};

/// More fields than this would be too narrow to read.
pub const MAX_FIELDS: usize = 16;
/// Of slices and of obstacles, unless the pane is zoomed.
pub const MAX_ROWS: usize = 100;
const NOTE_COLUMNS: usize = 12;

pub fn alloca(
    picture: &mut Picture,
    input: LensInput,
    function: &Function,
    prediction: &Prediction,
) {
    Drawing::new(input, function, prediction, &prediction.parts).draw(picture, None);
}

/// The alloca as it was, with what LLVM made of it beneath the prediction.
pub fn split(picture: &mut Picture, input: LensInput, split: &Split) {
    let prediction = &split.prediction;
    Drawing::new(input, &split.before, prediction, &prediction.first_cut)
        .draw(picture, Some(split));
}

/// A row for each alloca.
pub fn overview(picture: &mut Picture, input: LensInput, predictions: &[Prediction]) {
    let source = SourceNames::new(input.module, input.function);
    let name = |alloca: &Placed| match variable(&source, alloca) {
        Some(variable) => format!("{} ({variable})", name(alloca)),
        None => name(alloca),
    };
    let names = predictions.iter().map(|each| name(&input.function[each.at]).width());
    let width = names.max().unwrap_or(0).min(input.width / 3);
    if !predictions.is_empty() {
        picture
            .row(None)
            .cell(Ink::Dim, "alloca", width.max(6))
            .add(Ink::Dim, "  bytes  predicted");
    }
    for prediction in predictions {
        let (alloca, (ink, verdict)) = (&input.function[prediction.at], verdict(prediction));
        let size = prediction.size.map_or("?".to_owned(), |size| size.to_string());
        let row = picture.row(Some(alloca.key)).cell(Ink::Strong, &name(alloca), width.max(6));
        row.add(Ink::Number, format!(" {size:>6}  ")).add(ink, verdict);
    }
}

pub fn verdict(prediction: &Prediction) -> (Ink, String) {
    let count = prediction.parts.len();
    let staying = prediction.parts.iter().filter(|part| part.obstacle.is_some()).count();
    match (prediction.obstacle().map(|obstacle| obstacle.reason.describe()), count) {
        (None, 0) => (Ink::Good, "deleted: nothing uses it".to_owned()),
        (None, 1) => (Ink::Good, "promoted to a register".to_owned()),
        (None, _) => (Ink::Good, format!("cut in {count}, all promoted")),
        (Some(reason), 0 | 1) => (Ink::Bad, format!("stays in memory: {reason}")),
        (Some(reason), _) => {
            (Ink::Warning, format!("cut in {count}, {staying} left in memory: {reason}"))
        }
    }
}

struct Drawing<'a> {
    input: LensInput<'a>,
    names: SourceNames<'a>,
    types: Types<'a>,
    function: &'a Function,
    prediction: &'a Prediction,
    parts: &'a [Part],
    fields: Vec<(Range<u64>, Type)>,
    ruler: Ruler,
}

impl<'a> Drawing<'a> {
    fn new(
        input: LensInput<'a>,
        function: &'a Function,
        prediction: &'a Prediction,
        parts: &'a [Part],
    ) -> Self {
        let types = Types::new(input.module, function);
        let allocated = function[prediction.at].alloca().map(|alloca| alloca.allocated);
        let fields = allocated.map(|ty| fields(types, ty)).unwrap_or_default();
        let slices = &prediction.uses.slices;
        let longest =
            slices.iter().take(MAX_ROWS).map(|slice| brief(&function[slice.at]).width()).max();
        let margin = longest.unwrap_or(0).min(input.width / 3).max("predicted".len()) + 2;
        let ranges =
            fields.iter().map(|(bytes, _)| bytes).chain(slices.iter().map(|slice| &slice.bytes));
        let ranges = ranges.chain(parts.iter().map(|part| &part.bytes)).cloned();
        let columns = margin..input.width.saturating_sub(NOTE_COLUMNS);
        let ruler = Ruler::new(prediction.size.unwrap_or(0), ranges, columns);
        let names = SourceNames::new(input.module, function);
        Drawing { input, names, types, function, prediction, parts, fields, ruler }
    }

    /// In a low pane the outcome comes before the slices, which may be many.
    fn draw(&self, picture: &mut Picture, split: Option<&Split>) {
        picture.gap();
        self.heading(picture, split);
        if self.prediction.size.is_some_and(|size| size > 0) {
            self.ruler.numbers(self.ruler.labelled(picture, None, Ink::Dim, "byte"));
            let fields = self.fields.iter();
            let fields =
                fields.map(|(bytes, ty)| (bytes.clone(), Ink::Type, self.field(bytes, ty)));
            self.ruler.boxes(self.ruler.labelled(picture, None, Ink::Dim, "fields"), fields);
            if self.input.is_whole {
                self.slices(picture);
                self.partitions(picture, split);
            } else {
                self.partitions(picture, split);
                self.slices(picture);
            }
        }
        self.remarks(picture, split);
    }

    /// `x: float` if the source has a name for those bytes, and else the type alone.
    fn field(&self, bytes: &Range<u64>, ty: &Type) -> String {
        let alloca = &self.function[self.prediction.at];
        let variable = alloca.name.as_ref().and_then(|name| self.names.variable_at(name));
        let record = || Some(Lvalue::unnamed(self.names.record_of(alloca.alloca()?.allocated)?));
        let size = Some(bytes.end - bytes.start);
        let reach = Reach { bytes: bytes.start.into(), size, ..Reach::default() };
        let whole = variable.map(Lvalue::without_name).or_else(record);
        match whole.and_then(|whole| whole.inside(reach)).map(|field| field.spell()) {
            Some(name) if !name.is_empty() => format!("{name}: {ty}"),
            _ => ty.to_string(),
        }
    }

    fn heading(&self, picture: &mut Picture, split: Option<&Split>) {
        let (placed, width) = (&self.function[self.prediction.at], self.input.width);
        let key = Some(placed.key);
        let row = picture.row(key).add(Ink::Strong, name(placed));
        if let Some(variable) = variable(&self.names, placed) {
            row.add(Ink::Strong, format!(" ({variable})"));
        }
        row.add(Ink::Plain, " = alloca ");
        row.add(
            Ink::Type,
            placed.alloca().map(|alloca| alloca.allocated.to_string()).unwrap_or_default(),
        );
        if let Some(size) = self.prediction.size {
            row.add(Ink::Dim, format!("  {size} byte{}", if size == 1 { "" } else { "s" }));
        }
        match split.map(|split| &split.older_piece) {
            Some(Some(piece)) => row.add(Ink::Dim, format!(", the origin of {piece}")),
            Some(None) => row.add(Ink::Dim, ", before its split"),
            None => row,
        };
        let (ink, verdict) = verdict(self.prediction);
        picture.say(key, ink, 1, width, &format!("prediction: {verdict}"));
        if let Some(obstacle) =
            self.prediction.obstacle().filter(|each| each.at != self.prediction.at)
        {
            self.blame(picture, "because of", obstacle);
        }
    }

    fn blame(&self, picture: &mut Picture, words: &str, obstacle: Obstacle) {
        let guilty = &self.function[obstacle.at];
        let text = guilty.text.split(", !").next().unwrap_or_default().trim();
        let text = if guilty.call().is_some() { brief(guilty) } else { text.to_owned() };
        let (key, width) = (Some(guilty.key), self.input.width);
        let row = picture.row(key).add(Ink::Bad, format!(" {words} "));
        // What is to blame, such as a variable index, often comes last.
        if row.width() + text.width() <= width {
            row.add(Ink::Plain, &text);
        } else {
            picture.say(key, Ink::Plain, 3, width, &text);
        }
    }

    fn slices(&self, picture: &mut Picture) {
        let all = &self.prediction.uses.slices;
        // The scalars of one aggregate access share a row.
        let mut rows: Vec<&[Slice]> = all
            .chunk_by(|one, next| one.at == next.at && one.bytes.end <= next.bytes.start)
            .collect();
        if !self.input.is_whole {
            rows.sort_by_key(|row| row[0].access == Access::Lifetime);
        }
        let shown = if self.input.is_whole { rows.len() } else { rows.len().min(MAX_ROWS) };
        for slices in &rows[..shown] {
            let user = &self.function[slices[0].at];
            let is_marker = slices[0].access == Access::Lifetime;
            let row = self.ruler.labelled(
                picture,
                Some(user.key),
                if is_marker { Ink::Dim } else { Ink::Plain },
                &brief(user),
            );
            for slice in *slices {
                let (ink, fill) = match slice.is_splittable {
                    _ if is_marker => (Ink::Dim, "-"),
                    true if slice.access.ty().is_none() || is_cut(slice, self.parts) => {
                        (Ink::Accent, "~")
                    }
                    _ => (Ink::Strong, "="),
                };
                self.ruler.bar(row, &slice.bytes, ink, fill);
            }
            row.pad_to(self.ruler.end() + 1).add(Ink::Dim, self.note(&slices[0]));
        }
        if shown < rows.len() {
            picture
                .row(None)
                .add(Ink::Dim, format!(" and {} more: zoom to see them", rows.len() - shown));
        }
        for &(at, dead) in &self.prediction.uses.dead {
            let why =
                if dead == Dead::OutOfBounds { "dead: out of bounds" } else { "dead: no effect" };
            let user = &self.function[at];
            self.ruler
                .labelled(picture, Some(user.key), Ink::Dim, &brief(user))
                .add(Ink::Warning, why);
        }
    }

    fn note(&self, slice: &Slice) -> String {
        let extraction = self.parts.iter().find_map(|part| extraction(self.types, slice, part));
        let note = match slice.access {
            _ if slice.is_volatile => "volatile",
            Access::Lifetime => "",
            Access::Merge(Some(_)) => "speculable",
            Access::Merge(None) => "pinned",
            _ if slice.is_clamped(self.types.module) => "past the end",
            _ if is_cut(slice, self.parts) => "split",
            _ if extraction.is_some() => return extraction.unwrap_or_default(),
            Access::Copy { is_source: true, .. } => "source",
            Access::Copy { .. } => "target",
            _ => "",
        };
        note.to_owned()
    }

    fn partitions(&self, picture: &mut Picture, split: Option<&Split>) {
        if self.parts.is_empty() {
            return;
        }
        let types =
            self.parts.iter().map(|part| (part.bytes.clone(), Ink::Type, part.form.ty.to_string()));
        self.ruler.boxes(self.ruler.labelled(picture, None, Ink::Strong, "predicted"), types);
        let Some(split) = split else {
            let ink = |part: &Part| if part.obstacle.is_some() { Ink::Bad } else { Ink::Good };
            let fates = self.parts.iter().map(|part| {
                (part.bytes.clone(), ink(part), becomes(self.prediction, part).to_owned())
            });
            return self
                .ruler
                .boxes(self.ruler.labelled(picture, None, Ink::Dim, "becomes"), fates);
        };
        let tied = || {
            split.made.iter().filter_map(|(made, index)| Some((made, self.parts.get((*index)?)?)))
        };
        let made = tied().filter_map(|(made, part)| {
            let ty = made.alloca()?.allocated;
            let (ink, mark) =
                if *ty == part.form.ty { (Ink::Good, "") } else { (Ink::Warning, "!") };
            Some((part.bytes.clone(), ink, format!("{mark}{ty}")))
        });
        self.ruler.boxes(self.ruler.labelled(picture, None, Ink::Strong, "LLVM made"), made);
        let names = tied().map(|(made, part)| {
            let name = name(made);
            (part.bytes.clone(), Ink::Plain, name[name.rfind(".sroa.").unwrap_or(0)..].to_owned())
        });
        let row = self.ruler.labelled(picture, None, Ink::Dim, "named");
        self.ruler.boxes(row, names);
        row.add(Ink::Dim, " inferred");
    }

    fn remarks(&self, picture: &mut Picture, split: Option<&Split>) {
        let (width, first) = (self.input.width, self.prediction.obstacle());
        let of_parts = self.parts.iter().filter_map(|part| part.obstacle);
        let all = self.prediction.uses.obstacles.iter().copied().chain(of_parts);
        let mut others: Vec<Obstacle> = all.filter(|&each| Some(each) != first).collect();
        others.dedup();
        for obstacle in
            others.into_iter().take(if self.input.is_whole { usize::MAX } else { MAX_ROWS })
        {
            self.blame(picture, &format!("also {}:", obstacle.reason.describe()), obstacle);
        }
        let untied =
            split.into_iter().flat_map(|split| &split.made).filter(|(_, index)| index.is_none());
        for (made, _) in untied {
            let text = format!("LLVM also made {}, which fits no predicted partition", name(made));
            picture.say(Some(made.key), Ink::Warning, 1, width, &text);
        }
        if let Some(store) =
            self.prediction.waits_for.filter(|_| self.prediction.uses.obstacles.is_empty())
        {
            let text = "its address is stored, but in an alloca that SROA promotes first";
            picture.say(Some(self.function[store].key), Ink::Dim, 1, width, text);
        }
        if first.is_some_and(|obstacle| obstacle.reason == Reason::ReadOnlyEscape) {
            picture.say(None, Ink::Dim, 1, width, "SROA may still forward stored values to loads");
        }
    }
}

/// The source's name for an alloca, unless the IR already calls it that.
fn variable(names: &SourceNames, alloca: &Placed) -> Option<String> {
    let own = alloca.name.as_ref()?;
    let variable = names.variable_at(own)?.spell();
    (own.trim_end_matches(".addr") != variable).then_some(variable)
}

/// The scalars of a type if they are few, or else its members, or else the type itself.
fn fields(types: Types, ty: &Type) -> Vec<(Range<u64>, Type)> {
    let is_legible = |fields: &Vec<(u64, Type)>| {
        let is_byte_array = matches!(ty, Type::Array { element, .. } if **element == Type::Int(8));
        fields.len() <= MAX_FIELDS && !is_byte_array
    };
    let fields =
        types.leaves(ty).filter(is_legible).or_else(|| types.members(ty).filter(is_legible));
    let placed =
        |(offset, ty): (u64, Type)| (offset..offset.saturating_add(types.store_size(&ty)), ty);
    fields.unwrap_or(vec![(0, ty.clone())]).into_iter().map(placed).collect()
}
