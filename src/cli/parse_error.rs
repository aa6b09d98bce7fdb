//! A file that LLVM cannot read, and why.

use std::fmt;
use std::sync::Arc;

use super::not_a_module;
use crate::ir::lexer::tokens;
use crate::ir::{Function, Module, Text, is_bitcode};
use crate::text::{Ink, plain_lines};
use crate::trace::Input;
use crate::verifier::{Document, Explanation, Finding, WIDTH, explain_bitcode, explain_refusal};

/// LLVM cannot read the module.
#[derive(Debug)]
pub struct ParseError {
    pub file: String,
    pub message: String,
    /// The function whose body holds the error.
    function: Option<Text>,
    /// The line and the column of bytes, from 1.
    place: Option<(usize, usize)>,
    text: Text,
    /// Where the fault is the whole file's.
    cause: Option<Explanation>,
}

impl ParseError {
    /// `line` and `column` count from 1, and the column counts bytes.
    pub fn new(input: &Input, line: Option<usize>, column: Option<usize>, message: &str) -> Self {
        let text = Text::from(String::from_utf8_lossy(&input.bytes).as_ref());
        let stop = line.and_then(|line| text.split('\n').nth(line.checked_sub(1)?)).map(|line| {
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            start..start + line.trim_end().len()
        });
        let holds = |function: &&Arc<Function>| {
            let last = function
                .instructions()
                .last()
                .and_then(|(_, placed)| placed.span)
                .or(function.span);
            function.span.zip(last).zip(line).is_some_and(|((first, last), line)| {
                (first.line..=last.line + usize::from(function.header.is_definition))
                    .contains(&line)
            })
        };
        let cause = not_a_module::recognize(input, &text, stop.clone(), message);
        let function = cause.is_none().then(|| {
            let module = Module::parse(text.clone());
            module.functions.iter().rfind(holds).map(|function| function.header.name.clone())
        });
        let place = stop.and(line.zip(column));
        ParseError { function: function.flatten(), place, text, ..Self::of(input, message, cause) }
    }

    /// `stop` is the function in which reading stopped, and how many of its instructions were read.
    pub fn bitcode(input: &Input, stop: Option<&(String, usize)>, message: &str) -> Self {
        let function = stop.map(|(name, _)| name.as_str().into());
        ParseError { function, ..Self::of(input, message, Some(explain_bitcode(stop, message))) }
    }

    /// LLVM ended, and did not just refuse.
    pub fn fatal(input: &Input, message: &str) -> Self {
        if is_bitcode(&input.bytes) {
            return Self::bitcode(input, None, message);
        }
        let mut cause = Explanation::new(format!("{}: {message}", input.name));
        let note = "LLVM gave up without naming a line, as it does when it cannot upgrade an \
                    old intrinsic, or runs out of stack or time";
        cause.evidence.say(None, Ink::Plain, 0, WIDTH, note);
        Self::of(input, message, Some(cause))
    }

    fn of(input: &Input, message: &str, cause: Option<Explanation>) -> Self {
        let (file, message) = (plain_lines(&input.name).into(), plain_lines(message).into());
        ParseError { file, message, function: None, place: None, text: Text::default(), cause }
    }

    /// Where no rule knows the fault, the finding is LLVM's message at LLVM's caret.
    pub fn explained(&self) -> (Document, Finding) {
        let document = Document::new(self.file.clone(), self.text.clone(), true);
        let place = self.place.filter(|_| self.cause.is_none());
        let ruled = place
            .and_then(|(line, column)| explain_refusal(&document, line, column, &self.message));
        let finding = ruled.unwrap_or_else(|| {
            let caret = place.map(|(line, column)| {
                let line = document.line_range(line);
                let start = (line.start + column.saturating_sub(1)).min(line.end);
                let start = self.text.floor_char_boundary(start);
                let token = tokens(&self.text[start..line.end]).next();
                start..start + token.map_or(0, |token| token.end())
            });
            let bare = || Explanation::new(&self.message).label(caret, "");
            let mut finding =
                Finding::of_file(&self.message, self.cause.clone().unwrap_or_else(bare));
            finding.function.clone_from(&self.function);
            finding
        });
        (document, finding)
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let cause = self.cause.as_ref().filter(|cause| !cause.help.is_empty());
        write!(formatter, "{}: {}", self.file, cause.map_or(&self.message, |cause| &cause.title))
    }
}

impl std::error::Error for ParseError {}
