//! The sentences and tables that rules draw under a finding.

use unicode_width::UnicodeWidthStr;

use crate::text::{Ink, Picture};
use crate::verifier::WIDTH;

/// A longer [`marked_table`] keeps its faults, and then the rows nearest to the first.
const MOST_ROWS: usize = 17;

pub fn sentence(text: &str) -> Picture {
    let mut picture = Picture::default();
    picture.say(None, Ink::Plain, 0, WIDTH, text);
    picture
}

/// Rows of a heading and a text, which wraps under itself.
pub fn facts(rows: &[(impl AsRef<str>, impl AsRef<str>)]) -> Picture {
    let indent = rows.iter().map(|(heading, _)| heading.as_ref().width() + 2).max().unwrap_or(0);
    let mut picture = Picture::default();
    for (heading, text) in rows {
        let mut wrapped = Picture::default();
        wrapped.say(None, Ink::Plain, 0, WIDTH.saturating_sub(indent), text.as_ref());
        for (index, row) in wrapped.rows.into_iter().enumerate() {
            let heading = if index == 0 { heading.as_ref() } else { "" };
            picture.row(None).cell(Ink::Dim, heading, indent).spans.extend(row.spans);
        }
    }
    picture
}

/// Rows at fault get a cross in the margin. The widest columns are cut to fit.
pub fn marked_table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = (bool, [String; N])>,
) -> Picture {
    let all: Vec<_> = rows.into_iter().collect();
    let mut picture = Picture::default();
    if all.is_empty() {
        return picture;
    }
    let first_fault = all.iter().position(|row| row.0).unwrap_or(0);
    let mut kept: Vec<usize> = (0..all.len()).collect();
    kept.sort_by_key(|&at| (!all[at].0, at.abs_diff(first_fault)));
    kept.truncate(MOST_ROWS);
    kept.sort_unstable();
    let rows: Vec<_> = kept.into_iter().map(|at| &all[at]).collect();
    let mut widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row.1[column].width()).fold(headings[column].width(), usize::max)
    });
    while widths.iter().sum::<usize>() + 2 * N > WIDTH {
        widths.iter_mut().max().into_iter().for_each(|widest| *widest -= 1);
    }
    let mut draw = |ink, mark, cells: [&str; N]| {
        let row = picture.row(None).add(ink, mark);
        for (column, cell) in cells.into_iter().enumerate() {
            row.add(ink, if column == 0 { " " } else { "  " }).cell(ink, cell, widths[column]);
        }
    };
    draw(Ink::Dim, " ", headings);
    for (is_faulty, cells) in &rows {
        let (ink, mark) = if *is_faulty { (Ink::Bad, "✗") } else { (Ink::Plain, " ") };
        draw(ink, mark, cells.each_ref().map(String::as_str));
    }
    if rows.len() < all.len() {
        picture.row(None).add(Ink::Dim, format!("  and {} more", all.len() - rows.len()));
    }
    picture
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_table_keeps_and_marks_faults_that_lie_far_apart() {
        let rows = (0..100).map(|at| (at == 30 || at == 90, [at.to_string()]));
        let table = marked_table(["row"], rows).to_string();
        let marked: Vec<_> = table.lines().filter(|line| line.starts_with('✗')).collect();
        assert_eq!(marked, ["✗ 30", "✗ 90"]);
        assert!(
            table.contains("  29\n✗ 30\n  31\n") && table.ends_with("and 83 more\n"),
            "{table}"
        );
    }
}
