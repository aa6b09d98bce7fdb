//! What LLVM's parser refuses, with its line and a caret.

use std::{fmt, ops::Range, sync::Arc};

use annotate_snippets::{AnnotationKind, Group, Level, Snippet};

use crate::ir::{Function, Module, Text};
use crate::text::plain_lines;
use crate::trace::Input;
use crate::verifier::{Document, Finding, explain_refusal};

/// LLVM cannot read the module.
#[derive(Debug)]
pub struct ParseError {
    pub file: String,
    pub message: String,
    /// The function whose body holds the error.
    pub function: Option<String>,
    /// LLVM ended, and did not just refuse.
    pub is_fatal: bool,
    place: Option<Place>,
    text: Text,
}

#[derive(Debug)]
struct Place {
    line_number: usize,
    column: usize,
    line: String,
    caret: Range<usize>,
}

impl ParseError {
    /// `line` and `column` count from 1, and the column counts bytes.
    pub fn new(input: &Input, line: Option<usize>, column: Option<usize>, message: &str) -> Self {
        let plain = |bytes: &[u8]| plain_lines(&String::from_utf8_lossy(bytes)).into_owned();
        let text = input.bytes.as_slice();
        let place = line.and_then(|line_number| {
            let line = text.split(|&byte| byte == b'\n').nth(line_number.checked_sub(1)?)?;
            let line = line.trim_ascii_end();
            let (before, after) = line.split_at(column?.saturating_sub(1).min(line.len()));
            let (before, after) = (plain(before), plain(after));
            let width = after.chars().next().map_or(0, char::len_utf8);
            let caret = before.len()..before.len() + width;
            Some(Place { line_number, column: column?, line: before + &after, caret })
        });
        let text = Text::from(String::from_utf8_lossy(text).as_ref());
        let module = Module::parse(text.clone());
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
        let function =
            module.functions.iter().rfind(holds).map(|function| function.name().to_owned());
        ParseError {
            function,
            file: plain(input.name.as_bytes()),
            message: plain(message.as_bytes()),
            is_fatal: false,
            place,
            text,
        }
    }

    pub fn fatal(input: &Input, message: &str) -> Self {
        let unread = Input { name: input.name.clone(), bytes: Vec::new() };
        ParseError { is_fatal: true, ..ParseError::new(&unread, None, None, message) }
    }

    /// `None` where no rule knows the fault.
    pub fn explained(&self) -> Option<(Document, Finding)> {
        let place = self.place.as_ref()?;
        let document = Document::new(self.file.clone(), self.text.clone(), true);
        let finding = explain_refusal(&document, place.line_number, place.column, &self.message)?;
        Some((document, finding))
    }

    pub fn group(&self) -> Group<'_> {
        match &self.place {
            Some(place) => Level::ERROR.primary_title(&self.message).element(
                Snippet::source(&place.line)
                    .path(&self.file)
                    .line_start(place.line_number)
                    .annotation(AnnotationKind::Primary.span(place.caret.clone())),
            ),
            None => Group::with_title(Level::ERROR.primary_title(self.to_string())),
        }
    }

    pub fn line(&self) -> Option<usize> {
        self.place.as_ref().map(|place| place.line_number)
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.file, self.message)
    }
}

impl std::error::Error for ParseError {}
