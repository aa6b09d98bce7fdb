//! Divides the screen. Drawing, scrolling and the mouse all use the same answer.

use ratatui::layout::{Constraint, Layout, Position, Rect};

/// The panes that take the focus, in the order of the Tab key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Ir,
    Side,
    Detail,
    Pipeline,
}

impl Pane {
    const ALL: [Pane; 4] = [Pane::Ir, Pane::Side, Pane::Detail, Pane::Pipeline];

    pub fn next(self) -> Pane {
        Pane::ALL[(self as usize + 1) % Pane::ALL.len()]
    }
}

/// The columns before each row of the side pane.
pub const SIDE_GUTTER: u16 = 2;

/// However short the IR is, the list of passes beside it keeps these.
const LEAST_UPPER_ROWS: usize = 5;

/// Whether the side pane fits beside the IR, and need not go below it.
pub fn is_wide(screen: Rect) -> bool {
    screen.width >= 160
}

/// Whether a lens leaves enough room for a finding and its IR.
pub fn holds_lens_and_finding(screen: Rect) -> bool {
    screen.width >= 120 || screen.height >= 36
}

/// What there is to show.
#[derive(Clone, Copy)]
pub struct Contents {
    pub notices: usize,
    pub with_side: bool,
    /// The side pane has two columns of code.
    pub is_side_wide: bool,
    pub with_what_if: bool,
    /// Without steps there is no pipeline and no timeline.
    pub with_steps: bool,
    /// The length of the finding, the parting or the sample's notes, if the detail pane holds one.
    pub finding_lines: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Areas {
    pub title: Rect,
    pub what_if: Rect,
    pub notices: Rect,
    pub timeline: Rect,
    pub key_bar: Rect,
    /// Each with its heading. One that is not shown is empty.
    panes: [Rect; Pane::ALL.len()],
}

impl Areas {
    pub fn new(screen: Rect, contents: Contents, focus: Pane, zoomed: bool) -> Areas {
        let Contents { notices, with_side, is_side_wide, with_what_if, with_steps, finding_lines } =
            contents;
        let is_beside = is_wide(screen) || !with_steps && screen.width >= 120;
        use Constraint::{Fill, Length};
        let notices = notices.min(usize::from(screen.height / 8)) as u16;
        let bar = Length(u16::from(screen.height >= 8));
        let timeline = if with_steps { bar } else { Length(0) };
        let what_if = Length(with_what_if.into());
        let [title, what_if, notices, body, timeline, key_bar] =
            Layout::vertical([Length(1), what_if, Length(notices), Fill(1), timeline, bar])
                .areas(screen);
        let detail_height = match (zoomed, focus) {
            (true, Pane::Detail) => body.height,
            (true, _) => 2,
            (false, _) if let Some(lines) = finding_lines => {
                let fifths = if with_side && !is_beside && focus != Pane::Detail { 2 } else { 3 };
                (lines + 1).min((usize::from(body.height) * fifths).div_ceil(5)) as u16
            }
            (false, Pane::Detail) => body.height / 2,
            (false, _) if with_side && !is_wide(screen) && body.height < 32 => 3,
            (false, _) => (body.height / 4).clamp(2, 10),
        };
        let [upper, detail] = Layout::vertical([Fill(1), Length(detail_height)]).areas(body);
        let [upper, side] = match (with_side, zoomed, focus) {
            (true, true, Pane::Side) => [Rect::default(), upper],
            (true, false, _) if is_beside => {
                let width = if is_side_wide { upper.width / 2 } else { upper.width * 2 / 5 };
                Layout::horizontal([Fill(1), Length(width.max(60))]).areas(upper)
            }
            (true, false, Pane::Side) => Layout::vertical([Fill(1), Fill(2)]).areas(upper),
            (true, false, _) => Layout::vertical([Fill(1), Fill(1)]).areas(upper),
            _ => [upper, Rect::default()],
        };
        let least_width = if finding_lines.is_some() { 100 } else { 70 };
        let pipeline_width = match (zoomed, focus) {
            _ if !with_steps => 0,
            (true, Pane::Pipeline) => upper.width,
            (true, _) => 0,
            (false, Pane::Ir | Pane::Side | Pane::Detail) if upper.width < least_width => 0,
            (false, _) => (screen.width / 6).clamp(22, 32),
        };
        let [pipeline, ir] = Layout::horizontal([Length(pipeline_width), Fill(1)]).areas(upper);
        Areas { title, what_if, notices, timeline, key_bar, panes: [ir, side, detail, pipeline] }
    }

    /// Moves the rule between two panes, if one has blank rows and the other is cut. Each comes
    /// with the rows that its content takes. Whatever stands beside a pane moves with it.
    pub fn share(&mut self, (upper, above): (Pane, usize), (lower, below): (Pane, usize)) {
        let rule = self.of(lower).y;
        if self.of(upper).is_empty() || self.of(lower).is_empty() || self.of(upper).bottom() != rule
        {
            return;
        }
        let spare = |pane, rows: usize, least: usize| {
            i32::from(self.inside(pane).height) - rows.clamp(least, u16::MAX.into()) as i32
        };
        let shift = match (spare(upper, above, LEAST_UPPER_ROWS), spare(lower, below, 1)) {
            (blank @ 1.., cut @ ..=-1) => -blank.min(-cut),
            (cut @ ..=-1, blank @ 1..) => blank.min(-cut),
            _ => return,
        };
        let moved = (i32::from(rule) + shift) as u16;
        for area in self.panes.iter_mut().filter(|area| !area.is_empty()) {
            if area.bottom() == rule {
                area.height = moved - area.y;
            } else if area.y == rule {
                (area.y, area.height) = (moved, area.bottom() - moved);
            }
        }
    }

    /// The same among three panes. A side pane below the IR passes rows on between the other two.
    pub fn share_with_side(&mut self, ir: usize, side: usize, detail: usize) {
        if self.of(Pane::Side).y == self.of(Pane::Ir).y {
            return self.share((Pane::Side, side.max(ir)), (Pane::Detail, detail));
        }
        let lack = |pane, rows: usize| rows.saturating_sub(self.inside(pane).height.into());
        let (for_ir, for_detail) = (lack(Pane::Ir, ir), lack(Pane::Detail, detail));
        self.share((Pane::Side, side + for_ir), (Pane::Detail, detail));
        let passed_down = if for_ir == 0 { for_detail } else { 0 };
        self.share((Pane::Ir, ir), (Pane::Side, side + passed_down));
        self.share((Pane::Side, side), (Pane::Detail, detail));
    }

    pub fn of(&self, pane: Pane) -> Rect {
        self.panes[pane as usize]
    }

    /// A pane without its heading.
    pub fn inside(&self, pane: Pane) -> Rect {
        below(self.of(pane), 1)
    }

    pub fn pane_at(&self, position: Position) -> Option<Pane> {
        Pane::ALL.into_iter().find(|&pane| self.of(pane).contains(position))
    }
}

/// `area` without its first `lines`.
pub fn below(area: Rect, lines: u16) -> Rect {
    let lines = lines.min(area.height);
    Rect { y: area.y + lines, height: area.height - lines, ..area }
}

/// `area` without its first `columns`.
pub fn indented(area: Rect, columns: u16) -> Rect {
    let columns = columns.min(area.width);
    Rect { x: area.x + columns, width: area.width - columns, ..area }
}

pub fn centered(screen: Rect, width: u16, height: u16) -> Rect {
    screen.centered(Constraint::Length(width), Constraint::Length(height))
}
