//! Explains what LLVM's parser refuses, with the rules that explain the verifier.

use super::case::{Case, Site, Subject, written_block, written_block_at};
use super::{Document, Finding, rules};
use crate::ir::Function;

/// `line` and `column` count from 1, and the column counts bytes. `None` where no rule applies.
pub fn explain_refusal(
    document: &Document,
    line: usize,
    column: usize,
    message: &str,
) -> Option<Finding> {
    let (module, text) = (document.module(), &document.text);
    let start: usize = text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
    let caret = Some(start + column.saturating_sub(1)).filter(|&at| text.is_char_boundary(at))?;
    // The parser finds some faults only when it has moved on to the next token.
    let is_late = ["ordering", "cannot be unordered", "cannot be monotonic"]
        .iter()
        .any(|words| message.contains(words));
    let inside = if is_late { text[..caret].trim_end().len().checked_sub(1)? } else { caret };
    let function =
        module.functions.iter().map(AsRef::as_ref).rfind(|function| holds(function, text, inside));
    let site = function.and_then(|function| {
        let before = function
            .instructions()
            .filter(|(_, placed)| placed.span.is_some_and(|span| span.start <= inside));
        Some(Site { function, position: before.last()?.0 })
    });
    let subjects = site.map(Subject::Instruction).into_iter().collect();
    let (rule, explanation) = rules::explain(&Case {
        module,
        text,
        message,
        subjects,
        function,
        caret: Some(caret),
        signature: None,
    })?;
    let labelled = function.zip(explanation.labels.first());
    let block = (labelled
        .and_then(|(function, (range, _))| written_block_at(function, range.start)))
    .or(site.map(|site| written_block(site.function, site.position.block)));
    Some(Finding {
        message: message.to_owned(),
        rule: Some(rule),
        function: function.map(|function| function.header.name.clone()),
        block: block.map(|block| block.name.clone()),
        entity: None,
        labelled: Vec::new(),
        is_about_debug_info: false,
        is_of_kernel: false,
        explanation,
        cause: 0,
    })
}

/// From the header to the closing brace.
fn holds(function: &Function, text: &str, offset: usize) -> bool {
    let Some(header) = function.span else { return false };
    let last = function
        .blocks()
        .last()
        .and_then(|block| block.instructions.last().map_or(block.span, |placed| placed.span));
    let end = last.map_or(header.end, |last| {
        text[last.end..].find('}').map_or(text.len(), |brace| last.end + brace)
    });
    (header.start..=end).contains(&offset)
}
