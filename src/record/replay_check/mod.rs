//! Compares the trace with LLVM's own print after each pass run, up to numbering, and at the end
//! checks that seeking in the saved trace equals stepping.

mod machine;
mod matcher;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::ir::lexer::{Token, TokenKind, tokens};
use crate::trace::{
    Id, Numbering, PrintOptions, Trace, check_seeking, file, is_number, wire::Record,
};

const MOST_MISMATCHES: usize = 8;

pub struct ReplayCheck {
    runs: usize,
    /// The worker printed nothing for the run that is ending.
    is_left_out: bool,
    mismatches: Vec<String>,
    /// The trace as a file, if seeking in it is to be checked too.
    saved: Option<file::Writer<Vec<u8>>>,
    /// `None` stands for the whole module.
    expected: Vec<(Option<Id>, String)>,
}

impl ReplayCheck {
    pub fn new(with_seeking: bool) -> Result<Self> {
        let saved = with_seeking.then(|| file::Writer::new(Vec::new())).transpose()?;
        Ok(ReplayCheck {
            runs: 0,
            is_left_out: false,
            mismatches: Vec::new(),
            saved,
            expected: Vec::new(),
        })
    }

    pub fn save(&mut self, records: &[Record]) -> Result<()> {
        let Some(saved) = &mut self.saved else { return Ok(()) };
        records.iter().try_for_each(|record| saved.write(record))
    }

    pub fn first_mismatch(&self) -> Option<&str> {
        self.mismatches.first().map(String::as_str)
    }

    /// How many pass runs were compared, and all that differed.
    pub fn finish(mut self) -> (usize, Vec<String>) {
        let fault = self.saved.and_then(|saved| check_seeking(&saved.into_inner()).err());
        self.mismatches.extend(fault.map(|error| format!("{error:#}")));
        (self.runs, self.mismatches)
    }

    pub fn expect(&mut self, function: Option<Id>, text: &str) {
        self.expected.push((function, text.to_owned()));
    }

    pub fn leave_out_run(&mut self) {
        self.is_left_out = true;
    }

    pub fn count_run(&mut self) {
        self.runs += usize::from(!self.is_left_out);
    }

    /// Checks what is expected against the end of `trace`.
    pub fn compare(&mut self, trace: &Trace) {
        self.is_left_out = false;
        for (function, expected) in self.expected.drain(..) {
            let view = trace.at(trace.end());
            let is_machine = function.is_some_and(|function| trace.is_machine(function));
            if !is_machine && function.is_some_and(|it| matcher::matches(view, it, &expected)) {
                continue;
            }
            let only = function.as_ref().map(std::slice::from_ref);
            let replayed = view.print(PrintOptions { numbering: Numbering::Fresh, only });
            let same = if is_machine { machine::same_machine_code } else { same_up_to_numbering };
            if let Err(difference) = same(&expected, &replayed)
                && self.mismatches.len() < MOST_MISMATCHES
            {
                let run = trace
                    .runs()
                    .last()
                    .map(|run| format!("{} on {}", trace.text(run.pass), trace.text(run.unit)));
                let when = run.map_or("in the input".to_owned(), |run| format!("after {run}"));
                self.mismatches.push(format!("{when}: {difference}"));
            }
        }
    }
}

/// A print, with the definitions whose order and numbers do not matter set aside.
struct Print<'a> {
    text: &'a str,
    body: Vec<Token<'a>>,
    definitions: FxHashMap<&'a str, Vec<Token<'a>>>,
}

fn can_be_defined(kind: TokenKind) -> bool {
    use TokenKind::*;
    matches!(kind, MetadataId | AttributeGroup | Local | Comdat)
}

impl<'a> Print<'a> {
    fn read(text: &'a str) -> Self {
        let mut print = Print { text, body: Vec::new(), definitions: FxHashMap::default() };
        let all: Vec<Token> =
            tokens(text).filter(|token| token.kind != TokenKind::Comment).collect();
        let starts_line = |token: &Token| text[..token.start].ends_with('\n');
        for line in all.chunk_by(|_, next| !starts_line(next)) {
            match line {
                [first, name, rest @ ..] if first.text == "attributes" => {
                    _ = print.definitions.insert(name.text, rest.to_vec())
                }
                [name, rest @ ..] if can_be_defined(name.kind) => {
                    print.definitions.insert(name.text, rest.to_vec());
                }
                _ => print.body.extend(line),
            }
        }
        print
    }

    fn line_of(&self, token: Option<&Token>) -> &'a str {
        let Some(token) = token else { return "(nothing)" };
        let start = self.text[..token.start].rfind('\n').map_or(0, |newline| newline + 1);
        self.text[start..].lines().next().unwrap_or_default().trim()
    }
}

/// Metadata, attribute groups and unnamed types must pair off one to one, with equal definitions.
pub fn same_up_to_numbering(expected: &str, replayed: &str) -> Result<(), String> {
    let (left, right) = (Print::read(expected), Print::read(replayed));
    let (mut forward, mut backward) = (FxHashMap::default(), FxHashMap::default());
    let mut pending = vec![(left.body.as_slice(), right.body.as_slice())];
    while let Some((these, those)) = pending.pop() {
        for index in 0..these.len().max(those.len()) {
            let (this, that) = (these.get(index), those.get(index));
            let differ = || {
                format!(
                    "LLVM has `{}`, the trace has `{}`",
                    left.line_of(this.or(these.last())),
                    right.line_of(that.or(those.last()))
                )
            };
            let (this, that) =
                this.zip(that).filter(|(this, that)| this.kind == that.kind).ok_or_else(differ)?;
            if !can_be_defined(this.kind) {
                if this.text != that.text {
                    return Err(differ());
                }
                continue;
            }
            let definitions = (left.definitions.get(this.text), right.definitions.get(that.text));
            let is_renumbered = match this.kind {
                TokenKind::MetadataId | TokenKind::AttributeGroup => true,
                // A number is a value's unless both prints have types of those numbers.
                TokenKind::Local => {
                    this.text != that.text
                        && is_number(&this.text[1..])
                        && definitions.0.and(definitions.1).is_some()
                }
                _ => false,
            };
            if !is_renumbered && this.text != that.text {
                return Err(differ());
            }
            if !is_renumbered && (definitions.0.is_none() || is_number(&this.text[1..])) {
                continue;
            }
            match (
                forward.insert(this.text, that.text),
                backward.insert(that.text, this.text),
                definitions,
            ) {
                (None, None, (Some(this), Some(that))) => pending.push((this, that)),
                (None, None, (None, None)) => {}
                (Some(partner), Some(_), _) if partner == that.text => {}
                _ => return Err(differ()),
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Input, Options, Recording};

    #[test]
    fn a_print_from_the_end_of_a_wrapper_is_not_held_against_the_next_pass() {
        let ir = "declare void @work()
            define internal void @callee(i32 %unused) noinline { call void @work() ret void }
            define void @caller(i32 %x) { call void @callee(i32 %x) ret void }";
        let options = Options { check_replay: true, ..Options::default() };
        let recording =
            Recording::start(Input { name: "t.ll".to_owned(), bytes: ir.into() }, &options, None);
        let finished = recording.unwrap().wait().unwrap();
        let mut passes =
            finished.trace.rewrites().iter().map(|rewrite| finished.trace.pass(rewrite));
        assert!(passes.any(|pass| pass == "DeadArgumentEliminationPass"));
        assert_eq!(finished.mismatches, [""; 0]);
    }

    #[test]
    fn numbers_may_differ_but_nothing_else() {
        let print = |first: u32, second: u32, flag: &str| {
            format!(
                "define void @f() {{\n  %x = add {flag} i8 1, 2, !a !{first}, !b !{second}\n}}\n!1 = !{{i8 1}}\n!2 = !{{i8 2}}\n!7 = !{{i8 1}}\n"
            )
        };
        assert_eq!(same_up_to_numbering(&print(1, 2, "nsw"), &print(7, 2, "nsw")), Ok(()));
        for other in [
            print(1, 2, "nuw"),
            print(1, 2, ""),
            print(2, 1, "nsw"),
            print(1, 1, "nsw"),
            print(1, 9, "nsw"),
        ] {
            assert!(same_up_to_numbering(&print(1, 2, "nsw"), &other).is_err(), "{other}");
        }
    }
}
