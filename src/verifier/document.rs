//! The text that findings point into.

use std::ops::Range;

use crate::ir::{Module, Text, is_bitcode};
use crate::trace::{Moment, PrintOptions, Status, Trace};

/// The user's own file where that is what failed; otherwise the module as the trace prints it.
pub struct Document {
    pub name: String,
    pub text: Text,
    pub is_users_file: bool,
    module: Module<'static>,
    line_starts: Vec<usize>,
}

impl Document {
    pub(super) fn of(trace: &Trace, moment: Moment) -> Document {
        if trace.outcome().is_some_and(|outcome| outcome.status == Status::InvalidInput) {
            return Document::of_input(trace);
        }
        let step = trace.rewrites().partition_point(|rewrite| rewrite.after <= moment);
        let name = format!("{} (after step {step})", trace.header().input);
        Document::new(name, trace.at(moment).print(PrintOptions::default()).into(), false)
    }

    pub(super) fn of_input(trace: &Trace) -> Document {
        let input = &trace.header().input;
        if is_bitcode(trace.source()) {
            let text = trace.at(trace.start()).print(PrintOptions::default());
            return Document::new(format!("{input} (as text)"), text.into(), false);
        }
        Document::new(input.clone(), String::from_utf8_lossy(trace.source()).as_ref().into(), true)
    }

    pub fn new(name: String, text: Text, is_users_file: bool) -> Document {
        let line_starts = line_starts(&text);
        Document { name, module: Module::parse(text.clone()), text, is_users_file, line_starts }
    }

    /// A file that is no IR.
    pub fn of_source(name: String, text: Text) -> Document {
        let line_starts = line_starts(&text);
        Document {
            name,
            module: Module::parse(""),
            is_users_file: !text.is_empty(),
            text,
            line_starts,
        }
    }

    pub(super) fn module(&self) -> &Module<'static> {
        &self.module
    }

    /// From 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The bytes of a line, counted from 1, without its ending.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start = self.line_starts[line - 1];
        let end = self.line_starts.get(line).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect()
}
