//! Spreads a slide over as many screens as it takes to cut nothing off.

use std::ops::Range;

use crate::text::Row;
use crate::trace::Trace;
use crate::view::listing::Listing;
use crate::view::reveal::{self, Measured, Seam};

/// What a slide has to show, and the room for it.
#[derive(Clone, Copy)]
pub struct Needs<'a> {
    pub trace: &'a Trace,
    pub listing: &'a Listing,
    pub ir: &'a [Measured],
    /// The lines of the summary; none where there is nothing to sum up.
    pub summary: usize,
    /// Without its heading.
    pub lens: Option<&'a [Row]>,
    pub is_beside: bool,
    /// The lines below the speaker's words, and below the title and the caption alone.
    pub room: usize,
    pub brief_room: usize,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub screens: Vec<Screen>,
    /// Rows of the listing.
    pub parts: Vec<Range<usize>>,
}

#[derive(Clone, Default)]
pub struct Screen {
    pub code: Code,
    /// Rows of the lens's picture.
    pub lens: Option<Range<usize>>,
    /// The note gives up its room.
    pub is_brief: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Code {
    #[default]
    Whole,
    Summary,
    Part(usize),
    None,
}

impl Plan {
    pub fn new(needs: Needs) -> Plan {
        let Needs { trace, listing, ir, summary, lens, is_beside, room, brief_room } = needs;
        let height: usize = ir.iter().map(|row| row.height).sum();
        let below = lens.filter(|_| !is_beside).map_or(0, |rows| rows.len() + 1);
        let screen = |code, is_brief| Screen { code, lens: None, is_brief };
        let (mut screens, mut parts) = (vec![screen(Code::Whole, false)], Vec::new());
        if let Some(rows) =
            lens.filter(|_| summary == 0 && height > room && (1..room / 2).contains(&below))
        {
            // A small lens stays below each part, since no opening screen could hold it.
            let parts = reveal::parts(trace, listing, ir, room - below - 2);
            let with_lens =
                |part| Screen { lens: Some(0..rows.len()), ..screen(Code::Part(part), false) };
            return Plan { screens: (0..parts.len()).map(with_lens).collect(), parts };
        }
        if height > room {
            // Without a summary, the first part has to bear the note.
            let may_be_brief = summary > 0 && !is_beside;
            let divide = |room| reveal::parts(trace, listing, ir, room);
            let is_brief;
            (parts, is_brief) = fewest(divide, room, if may_be_brief { brief_room } else { room });
            screens = Vec::from_iter((summary > 0).then(|| screen(Code::Summary, false)));
            screens.extend((0..parts.len()).map(|part| screen(Code::Part(part), is_brief)));
        }
        let Some(rows) = lens else { return Plan { screens, parts } };
        let seam = |at: usize| if rows[at - 1].width() == 0 { Seam::Good } else { Seam::Fair };
        let divide = |room| reveal::divide(&vec![1; rows.len()], seam, room);
        let opening = if screens[0].code == Code::Summary { summary } else { height };
        if is_beside {
            let pages = divide(room.saturating_sub(1));
            let last = screens[screens.len() - 1].clone();
            screens.resize(screens.len().max(pages.len()), last);
            for (index, screen) in screens.iter_mut().enumerate() {
                screen.lens = Some(pages.get(index).or(pages.last()).cloned().unwrap_or(0..0));
            }
        } else if opening + below <= room {
            screens[0].lens = Some(0..rows.len());
        } else {
            let (pages, is_brief) = fewest(divide, room, brief_room);
            let page = |rows| Screen { code: Code::None, lens: Some(rows), is_brief };
            // The lens gives the whole picture, which the parts then fill in.
            let at = if screens[0].code == Code::Summary { 1 } else { screens.len() };
            screens.splice(at..at, pages.into_iter().map(page));
        }
        Plan { screens, parts }
    }

    pub fn single(screen: Screen) -> Plan {
        Plan { screens: vec![screen], parts: Vec::new() }
    }
}

/// The pages, each below a heading, and whether the note has to go because that saves a page.
fn fewest(
    divide: impl Fn(usize) -> Vec<Range<usize>>,
    room: usize,
    brief_room: usize,
) -> (Vec<Range<usize>>, bool) {
    let [full, brief] = [room, brief_room].map(|room| divide(room.saturating_sub(1)));
    if brief.len() < full.len() { (brief, true) } else { (full, false) }
}
