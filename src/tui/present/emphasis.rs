//! The IR on the stage: the lines that matter are lit, and the rest is dimmed or folded.

use std::ops::{Range, RangeInclusive};

use ratatui::text::Line;
use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthStr;

use super::folds::{Folding, Piece, is_a, lit_functions, pieces};
use super::words::more;
use crate::text::counted;
use crate::trace::Kind;
use crate::tui::ir_line::IrLines;
use crate::tui::panes::{DrawContext, annotation, margin, margin_width, mark_sign, wash};
use crate::tui::wrap::wrap;
use crate::view::hints::aside;
use crate::view::keys::{Action, keys_for};
use crate::view::listing::{Mark, Row};
use crate::view::panel::Panel;
use crate::view::reveal::Measured;
use crate::view::theme::Role;

/// The columns for a line's sign.
const GUTTER: usize = 2;

/// What a slide draws the eye to.
#[derive(Clone, Copy)]
pub struct Focus<'a> {
    pub with_finding: bool,
    /// The row of the value that the slide names.
    pub named: Option<usize>,
    /// The rows that it names, which are lit in place of the changed ones.
    pub picked: Option<&'a [bool]>,
    /// Where nothing changes, the lines that the lens draws for the named value light up too.
    pub with_story: bool,
}

/// A listing, with the rows that the audience is to look at.
pub struct Emphasis<'a> {
    pub context: DrawContext<'a>,
    code: IrLines<'a>,
    /// The columns of the whole listing.
    room: u16,
    with_finding: bool,
    /// The row of the value that the slide names.
    named: Option<usize>,
    lit: Vec<bool>,
    pub is_any_lit: bool,
    /// The slide names the lit rows.
    is_picked: bool,
    /// The rows that may be shown. A finding leaves out the functions that it is not about.
    extent: Range<usize>,
}

impl<'a> Emphasis<'a> {
    pub fn new(context: DrawContext<'a>, width: u16, focus: Focus) -> Self {
        let Focus { with_finding, named, picked, with_story } = focus;
        let DrawContext { debugger, trace, theme } = context;
        let (rows, side) = (&debugger.ir.listing.rows, &debugger.side);
        let findings = debugger.open_findings().filter(|_| with_finding);
        let is_labelled = |row: &Row| {
            findings.zip(row.entity()).is_some_and(|(findings, id)| {
                findings.label_of(id).is_some() || findings.current().entity == Some(id)
            })
        };
        let has_story = with_story
            && named.is_some()
            && debugger.ir.listing.before == debugger.ir.listing.after
            && matches!(side.shown, Some(Panel::Lens(_)))
            && !side.is_outdated;
        let is_in_lens = |row: &Row| {
            row.entity().is_some_and(|id| side.picture.rows.iter().any(|it| it.key == Some(id.0)))
        };
        let has_new_value = |row: &Row| {
            let values = debugger.runner.values().filter(|_| !debugger.runner.is_working());
            values.and_then(|it| it.note(trace, row)).is_some_and(|note| note.is_new)
        };
        let is_lit = |(index, row): (usize, &Row)| {
            let usual = || {
                row.mark.is_change()
                    || has_new_value(row)
                    || is_labelled(row)
                    || has_story && is_in_lens(row)
            };
            named == Some(index) || picked.map_or_else(usual, |picked| picked[index])
        };
        let lit: Vec<bool> = rows.iter().enumerate().map(is_lit).collect();
        let extent = findings.and_then(|_| lit_functions(rows, &lit)).unwrap_or(0..rows.len());
        let room = width;
        let width = usize::from(room).saturating_sub(GUTTER + margin_width(debugger, room));
        let code = IrLines { width, sought: None, ..debugger.ir_lines(trace, theme) };
        Emphasis {
            context,
            code,
            room,
            with_finding,
            named,
            is_picked: picked.is_some(),
            is_any_lit: lit.contains(&true),
            lit,
            extent,
        }
    }

    /// The rows that have to be shown: the lit ones and the labels between them, or all if none is lit.
    /// `known` keeps the heights of rows, lit or not, from one frame to the next.
    pub fn measure(&self, known: &mut FxHashMap<(usize, bool), usize>) -> Vec<Measured> {
        let pieces = self.pieces(if self.is_any_lit { Folding::Tight } else { Folding::Nothing });
        let measure = |piece: Piece| {
            let (row, is_lit) = (piece.rows.start, self.lit[piece.rows.start]);
            let is_whole = is_lit || !self.is_any_lit;
            let height = || match self.with_finding {
                true => self.row(row).len(),
                false => self.code_for(is_lit).height(&self.code.listing.rows[row], is_whole),
            };
            Measured { row, height: *known.entry((row, is_lit)).or_insert_with(height) }
        };
        pieces.into_iter().map(measure).collect()
    }

    /// Keeps `part`, and the unlit rows around it.
    pub fn narrow_to(&mut self, part: Range<usize>) {
        if !self.is_any_lit {
            return self.extent = part;
        }
        let (above, below) = (&self.lit[..part.start], &self.lit[part.end..]);
        let start = above.iter().rposition(|&lit| lit).map_or(0, |row| row + 1);
        let end = part.end + below.iter().position(|&lit| lit).unwrap_or(below.len());
        self.extent = start.max(self.extent.start)..end.min(self.extent.end);
        self.lit[..part.start].fill(false);
        self.lit[part.end..].fill(false);
        self.is_any_lit = self.lit.contains(&true);
    }

    fn pieces(&self, folding: Folding) -> Vec<Piece> {
        pieces(self.context.trace, &self.code.listing.rows, &self.lit, self.extent.clone(), folding)
    }

    /// Folds no more than it must, to fit everything or else everything that is lit.
    pub fn folded_for(&self, height: usize) -> Vec<Piece> {
        use Folding::{Beyond, Blocks, EachBlock, Nothing, Tight};
        if !self.is_any_lit {
            return self.pieces(Nothing);
        }
        let whole = [Nothing, EachBlock].into_iter().map(|folding| self.pieces(folding));
        let partial = [Blocks, Beyond(2), Beyond(1), Beyond(0)].into_iter();
        let partial = partial.map(|folding| self.pieces(folding));
        let fits = |pieces: &[Piece]| self.fitting(pieces.iter(), height) == pieces.len();
        (whole.filter(|pieces| fits(pieces)))
            .chain(partial.filter(|pieces| self.span(pieces).is_some_and(|lit| fits(&pieces[lit]))))
            .next()
            .unwrap_or_else(|| self.pieces(Tight))
    }

    /// From the first lit piece to the last.
    pub fn span(&self, pieces: &[Piece]) -> Option<RangeInclusive<usize>> {
        let is_lit = |piece: &Piece| self.lit[piece.rows.start];
        Some(pieces.iter().position(is_lit)?..=pieces.iter().rposition(is_lit)?)
    }

    /// How many of `pieces` fit in `height` lines.
    pub fn fitting<'p>(&self, pieces: impl Iterator<Item = &'p Piece>, height: usize) -> usize {
        let mut used = 0;
        let fits = |piece: &&Piece| {
            used += self.height(piece);
            used <= height
        };
        pieces.take_while(fits).count()
    }

    /// The top that leaves at most `height` lines above the piece `end`.
    pub fn top_above(&self, pieces: &[Piece], end: usize, height: usize) -> usize {
        end - self.fitting(pieces[..end].iter().rev(), height)
    }

    pub fn height(&self, piece: &Piece) -> usize {
        self.lines(piece).len()
    }

    /// Each with the role of its background.
    pub fn lines(&self, piece: &Piece) -> Vec<(Role, Line<'static>)> {
        if !piece.shows_first {
            return vec![(Role::Text, self.fold(piece.rows.clone()))];
        }
        let mut lines = self.row(piece.rows.start);
        if let (folded @ 1.., Some((_, last))) = (piece.rows.len() - 1, lines.last_mut()) {
            let room = usize::from(self.room).saturating_sub(last.width());
            let counts = [format!("… {}", counted(folded, "line")), format!("…{folded}")];
            let count = counts.into_iter().find(|count| count.width() < room).unwrap_or("…".into());
            last.push_span(self.code.theme.span(Role::Dim, format!("{count:>room$}")));
        }
        lines
    }

    fn code_for(&self, is_lit: bool) -> IrLines<'a> {
        // A finding turns metadata on, for the sake of its own lines.
        let has_finding = self.context.debugger.open_findings().is_some();
        let with_metadata = self.code.with_metadata && (is_lit || !has_finding);
        // In a run, an attribute may be what makes poison.
        let is_run = is_lit && self.context.debugger.runner.values().is_some();
        IrLines { with_metadata, is_terse: !with_metadata && !is_run, ..self.code }
    }

    fn row(&self, index: usize) -> Vec<(Role, Line<'static>)> {
        let (theme, row, is_lit) =
            (self.code.theme, &self.code.listing.rows[index], self.lit[index]);
        let mut lines = self.code_for(is_lit).lines(row, is_lit || !self.is_any_lit);
        let mut pointer = (self.named == Some(index)).then(|| theme.span(Role::Accent, "▸"));
        let (fault, label) = annotation(self.context, row);
        if self.with_finding && is_lit && fault.width() > 0 {
            pointer = Some(fault);
            match (label, lines.last_mut()) {
                (Some(label), Some(last)) if last.width() + label.width() <= self.code.width => {
                    last.push_span(label);
                }
                (Some(label), _) => lines.extend(wrap(&["  ".into(), label], self.code.width, 6)),
                (None, _) => {}
            }
        }
        let stands_out = is_lit && (!self.is_picked || self.named == Some(index));
        let background = wash(row.mark).filter(|_| is_lit).or(stands_out.then_some(Role::Cursor));
        // A change is signed on each of its lines, and anything else on its first.
        let (sign, role) = mark_sign(row.mark);
        let mut first = pointer.filter(|_| !row.mark.is_change()).or(Some(theme.span(role, sign)));
        let (sign, role) = mark_sign(if row.mark.is_change() { row.mark } else { Mark::Same });
        let signed = |line: Line<'static>| {
            let mut spans = margin(self.context, row, first.is_some(), self.room);
            spans.extend([first.take().unwrap_or(theme.span(role, sign)), " ".into()]);
            match is_lit || !self.is_any_lit {
                true => spans.extend(line.spans),
                false => spans.push(theme.span(Role::Dim, line.to_string())),
            }
            (background.unwrap_or(Role::Text), Line::from(spans))
        };
        lines.into_iter().map(signed).collect()
    }

    fn fold(&self, rows: Range<usize>) -> Line<'static> {
        let rows = &self.code.listing.rows[rows];
        let count = |kind| rows.iter().filter(|row| is_a(kind, row, self.context.trace)).count();
        let lines = counted(rows.len(), "line");
        let text = match (count(Kind::Function), count(Kind::Block)) {
            (0, 0) => format!("  … {lines}"),
            (0, 1) if is_a(Kind::Block, &rows[0], self.context.trace) => {
                let label = self.code_for(false).lines(&rows[0], false).swap_remove(0);
                format!("{label} … {}", counted(rows.len() - 1, "line"))
            }
            (_, 0) => format!("… {lines}"),
            (_, blocks) => format!("… {lines}, {}", counted(blocks, "block")),
        };
        let indent = GUTTER + margin_width(self.context.debugger, self.room);
        self.code.theme.span(Role::Dim, format!("{:indent$}{text}", "")).into()
    }

    /// The first row that may be shown.
    pub fn start(&self) -> usize {
        self.extent.start
    }

    /// How many lit rows, or unlit ones, are above `shown` and below it.
    fn outside(&self, shown: &[Piece], is_lit: bool) -> [usize; 2] {
        let Some((first, last)) = shown.first().zip(shown.last()) else { return [0; 2] };
        let count = |lit: &[bool]| lit.iter().filter(|&&it| it == is_lit).count();
        let Range { start, end } = self.extent;
        [&self.lit[start..first.rows.start], &self.lit[last.rows.end..end]].map(count)
    }

    /// Counts the lit rows outside `shown`, or all the rows there if none is lit.
    pub fn out_of_view(&self, shown: &[Piece]) -> Option<Line<'static>> {
        let [above, below] = self.outside(shown, self.is_any_lit);
        let more = more(above, below)?;
        let is_still = self.code.listing.before == self.code.listing.after;
        let (role, what) = match self.is_any_lit {
            false => (Role::Dim, ""),
            true if self.with_finding || is_still => (Role::Accent, " marked"),
            true => (Role::Accent, " changed"),
        };
        let theme = self.code.theme;
        let keys = theme.span(Role::Dim, aside(keys_for(Action::Line)));
        Some(vec![theme.span(role, format!("{more}{what}")), keys].into())
    }
}
