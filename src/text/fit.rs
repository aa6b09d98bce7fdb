//! Clips and wraps text by the columns that it takes.

use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Where a line that is too long is broken.
#[derive(Clone, Copy, PartialEq)]
pub enum Breaking {
    /// Between operands if a place is near the end, and else anywhere.
    Code,
    /// After the last space, and else anywhere.
    Prose,
    /// Only at spaces, which are then dropped. A word that is too long overflows.
    WholeWords,
}

/// At most `width` columns of `text`, ending in `…` if some is left out.
pub fn clipped(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let kept = &text[..fitting(text, width.saturating_sub(1))];
    if width == 0 { String::new() } else { format!("{kept}…") }
}

/// How many bytes of `text` fit in `width` columns.
fn fitting(text: &str, width: usize) -> usize {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, letter)| {
        used += letter.width().unwrap_or(0);
        used > width
    });
    overflow.map_or(text.len(), |(at, _)| at)
}

/// The bytes of each line, of which there is at least one. All but the first have `indent` columns less.
pub fn wrapped_lines(
    text: &str,
    width: usize,
    indent: usize,
    breaking: Breaking,
) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::new(), 0);
    loop {
        if breaking == Breaking::WholeWords {
            start = text.len() - text[start..].trim_start_matches(' ').len();
        }
        if start == text.len() && !lines.is_empty() {
            return lines;
        }
        let (rest, room) = (&text[start..], width - if lines.is_empty() { 0 } else { indent });
        let most = fitting(rest, room).max(rest.ceil_char_boundary(1));
        let length = match breaking {
            _ if most == rest.len() => most,
            Breaking::Code => break_in_code(&rest[..most]).unwrap_or(most),
            Breaking::Prose => rest[..most].rfind(' ').map_or(most, |space| space + 1),
            Breaking::WholeWords if rest[most..].starts_with(' ') => most,
            Breaking::WholeWords => {
                rest[..most].rfind(' ').or_else(|| rest.find(' ')).unwrap_or(rest.len())
            }
        };
        lines.push(start..start + length);
        start += length;
    }
}

/// A space near the end: inside the fewest brackets, after a comma or before a memory operand if
/// possible, and then the last. Failing that, a `::`, or the space before a long name.
fn break_in_code(line: &str) -> Option<usize> {
    let mut depth = 0;
    let spaces = line.bytes().enumerate().filter_map(|(at, byte)| {
        depth += i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'));
        let is_late = at > line.len() / 2 && line.len() - at < 32;
        (byte == b' ' && is_late)
            .then(|| (-depth, line[..at].ends_with(',') || line[at..].starts_with(" :: "), at + 1))
    });
    let in_path = || line.rfind("::").map(|at| at + 2).filter(|&end| end > line.len() / 2);
    let before_name = || line.rfind(' ').map(|at| at + 1).filter(|&end| end > line.len() / 2);
    spaces.max().map(|(.., end)| end).or_else(in_path).or_else(before_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, width: usize, breaking: Breaking) -> Vec<&str> {
        wrapped_lines(text, width, 0, breaking).into_iter().map(|line| &text[line]).collect()
    }

    #[test]
    fn code_breaks_at_an_operand() {
        let code = |text, width| wrapped(text, width, Breaking::Code);
        let start = "br i1 %cmp, label %for.body.lr.ph, label ";
        let name = "%for.cond.for.cond.cleanup_crit_edge";
        let branch = format!("{start}{name}");
        assert_eq!(wrapped(&branch, 76, Breaking::Code), [start, name]);
        assert_eq!(code("store i32 %a, ptr %pointer", 20), ["store i32 %a, ", "ptr %pointer"]);
        let phi = "%i = phi i32 [ 0, %a ], [ %n, %b ]";
        assert_eq!(code(phi, 31), ["%i = phi i32 [ 0, %a ], ", "[ %n, %b ]"]);
        assert_eq!(code("日本語", 0), ["日", "本", "語"]);
    }

    #[test]
    fn a_long_word_is_split_only_in_prose() {
        assert_eq!(wrapped("a bc defghi j", 4, Breaking::WholeWords), ["a bc", "defghi", "j"]);
        assert_eq!(wrapped("a defghi", 4, Breaking::Prose), ["a ", "defg", "hi"]);
        assert_eq!(wrapped("", 4, Breaking::WholeWords), [""]);
    }

    #[test]
    fn clips_by_columns() {
        assert_eq!(clipped("日本語", 5), "日本…");
        assert_eq!(clipped("abc", 3), "abc");
    }
}
