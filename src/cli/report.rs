//! Everything that a command says on standard error.

use std::{
    fmt,
    io::{self, IsTerminal, Write},
    ops::Range,
    path::Path,
};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::Exit;
use crate::{
    plain::plain_lines,
    record::Input,
    trace::{RemarkKind, Status, Trace},
};

/// Says why a command could not do its work.
pub fn error(error: &anyhow::Error) -> Exit {
    match error.downcast_ref::<ParseError>() {
        Some(error) => {
            emit(error.group());
            Exit::Failure
        }
        None => {
            say(Level::ERROR, &format!("{error:#}"));
            Exit::Usage
        }
    }
}

pub fn failure(text: &str) -> Exit {
    say(Level::ERROR, text);
    Exit::Failure
}

pub fn note(text: &str) {
    say(Level::NOTE, text);
}

/// Says what a reader of `trace` must know, and how its recording ended.
pub fn conclusion(trace: &Trace) -> Exit {
    let warn = |text: &str| say(Level::WARNING, text);
    let header = trace.header();
    header.warnings.iter().chain(&header.lost).for_each(|caveat| warn(caveat));
    for remark in trace.remarks().iter().filter(|remark| remark.kind == RemarkKind::Warning) {
        warn(&format!("LLVM: {}", trace.text(remark.message)));
    }
    if header.optnone_functions > 0 && !header.strip_optnone {
        warn(&format!(
            "most passes skip {} marked `optnone`, as `clang -O0` marks them all\n\
             record with --strip-optnone to remove the mark",
            count(header.optnone_functions, "function")
        ));
    }
    let steps = count(trace.rewrites().len(), "step");
    let Some(outcome) = trace.outcome() else {
        warn(&format!("the trace is cut off after {steps}"));
        return Exit::Success;
    };
    match outcome.status {
        Status::Finished if trace.rewrites().is_empty() => {
            let scope = if header.functions.is_empty() { "" } else { " in the chosen functions" };
            note(&format!("no steps: {} changed nothing{scope}", header.pipeline));
        }
        Status::Finished => {}
        Status::Cancelled => warn(&format!("{}, after {steps}", outcome.headline())),
        Status::InvalidInput => {
            return failure(&format!("{}\n{}", outcome.headline(), outcome.message));
        }
        Status::InvalidOutput | Status::TimedOut | Status::Failed => {
            failure(&format!("{}, after {steps}\n{}", outcome.headline(), outcome.message));
            if outcome.status == Status::TimedOut {
                say(Level::HELP, "--timeout SECONDS gives a pass run longer");
            }
            return Exit::Failure;
        }
    }
    Exit::Success
}

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// LLVM cannot read the module.
#[derive(Debug)]
pub struct ParseError {
    file: String,
    message: String,
    place: Option<Place>,
}

#[derive(Debug)]
struct Place {
    line_number: usize,
    line: String,
    caret: Range<usize>,
}

impl ParseError {
    /// `line` and `column` count from 1, and the column counts bytes.
    pub fn new(input: &Input, line: Option<usize>, column: Option<usize>, message: &str) -> Self {
        let plain = |bytes: &[u8]| plain_lines(&String::from_utf8_lossy(bytes)).into_owned();
        let text = input.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&input.bytes);
        let place = line.and_then(|line_number| {
            let line = text.split(|&byte| byte == b'\n').nth(line_number.checked_sub(1)?)?;
            let line = line.trim_ascii_end();
            let (before, after) = line.split_at(column?.saturating_sub(1).min(line.len()));
            let (before, after) = (plain(before), plain(after));
            let width = after.chars().next().map_or(0, char::len_utf8);
            let caret = before.len()..before.len() + width;
            Some(Place { line_number, line: before + &after, caret })
        });
        ParseError { file: plain(input.name.as_bytes()), message: plain(message.as_bytes()), place }
    }

    fn group(&self) -> Group<'_> {
        let group = match &self.place {
            Some(place) => Level::ERROR.primary_title(&self.message).element(
                Snippet::source(&place.line)
                    .path(&self.file)
                    .line_start(place.line_number)
                    .annotation(AnnotationKind::Primary.span(place.caret.clone())),
            ),
            None => Group::with_title(Level::ERROR.primary_title(self.to_string())),
        };
        let compiler = match Path::new(&self.file).extension().and_then(|end| end.to_str()) {
            Some("c" | "cc" | "cpp" | "cxx") => {
                "clang -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm"
            }
            Some("rs") => "rustc -O -C no-prepopulate-passes --emit llvm-ir",
            _ => return group,
        };
        group.element(Level::HELP.message(format!("irstep reads LLVM IR, as from `{compiler}`")))
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.file, self.message)
    }
}

impl std::error::Error for ParseError {}

/// The first line of `text` is the title, and the others are indented below it.
fn say(level: Level, text: &str) {
    let text = plain_lines(text.trim_end());
    let mut lines = text.lines();
    emit(Group::with_title(level.primary_title(lines.next().unwrap_or_default())));
    lines.for_each(|line| write_line(&format!("  {line}")));
}

fn emit(group: Group) {
    let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let renderer = if wants_colour && io::stderr().is_terminal() {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    write_line(&renderer.render(&[group]));
}

fn write_line(line: &str) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{line}");
}
