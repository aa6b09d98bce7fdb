//! Compares the assembly of a recorded back end with the file that the compiler wrote.

use crate::text::{clipped, plain_lines};

/// How a comment starts, on one target or another.
const COMMENT_STARTS: [&str; 7] = ["#", "//", ";", "@", "!", "|", "*"];
const LONGEST_QUOTE: usize = 80;

/// The first line in which they differ. `own` may have more comments than `real`.
pub fn difference(own: &str, real: &str) -> Option<String> {
    let is_comment = |text: &str| COMMENT_STARTS.iter().any(|start| text.starts_with(start));
    let lines = |text: &str| -> Vec<String> {
        let tidy = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        text.lines().map(tidy).filter(|line| !line.is_empty() && !is_comment(line)).collect()
    };
    let (own, real) = (lines(own), lines(&plain_lines(real)));
    let agrees = |index: usize| {
        let rest = own.get(index)?.strip_prefix(real.get(index)?)?.trim_start();
        (rest.is_empty() || is_comment(rest)).then_some(())
    };
    let index = (0..own.len().max(real.len())).find(|&index| agrees(index).is_none())?;
    let [own, real] = [own, real].map(|lines| match lines.get(index) {
        Some(line) => format!("`{}`", clipped(line, LONGEST_QUOTE)),
        None => "no more".to_owned(),
    });
    Some(format!("the recording has {own} where the compiler has {real}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_and_spaces_may_differ() {
        let own = "f:  # @f\n# %bb.0:\n    add\tw0, w0, #12  // =0xc\n    ret\n";
        assert_eq!(difference(own, "f:\n\tadd w0, w0, #12\n\n\tret\n"), None);
        assert!(difference(own, "f:\nadd w0, w0, #1\nret").unwrap().ends_with("w0, #1`"));
        assert!(difference(own, "f:\nadd w0, w0, #12").unwrap().ends_with("has no more"));
    }
}
