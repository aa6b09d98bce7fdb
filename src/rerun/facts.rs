//! Asks LLVM's analyses about a copy of one function at one moment.

use std::path::Path;
use std::time::Duration;

use super::imitation::library_like;
use crate::ir::lexer::{TokenKind, respelled, tokens};
use crate::protocol::Refusal;
use crate::protocol::facts::{FunctionFacts, Place};
use crate::query::Span;
use crate::release::Version;
use crate::trace::{Id, Input, Kind, LOCAL_PREFIX, Moment, Options, Trace, Tuning};

const TIMEOUT: Duration = Duration::from_secs(60);
const HALF_BUILT: &str = "LLVM cannot be asked here: the IR is half built or invalid at this step.";
const NEED: &str = "These are LLVM's own answers, so they need its library";
const REMEDY: &str = "Install a Rust toolchain with rustup, or set IRSTEP_LLVM to a libLLVM.";

/// One answer covers every line of this.
#[derive(Clone, Copy, PartialEq)]
pub struct Topic {
    pub function: Id,
    pub moment: Moment,
    /// The access that all others are compared with.
    pub marked: Option<Id>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Knowledge {
    Awaited,
    /// Why, in sentences.
    Missing(String),
    Known(Known),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Known {
    pub facts: FunctionFacts,
    /// The entity at each [`Place`].
    pub ids: Vec<Id>,
    /// That of the library that answered.
    pub llvm_version: Version,
}

/// All that is needed of the trace, so that none of it is held while LLVM runs.
pub struct Inquiry {
    module: String,
    ids: Vec<Id>,
    marked: Option<Place>,
    aa_pipeline: Option<String>,
    recorded_version: Version,
}

impl Topic {
    /// The state after `span`, or before it if it erased the cursor's line or the marked one.
    pub fn of(trace: &Trace, span: Span, function: Id, [cursor, marked]: [Option<Id>; 2]) -> Topic {
        let is_line = |&id: &Id| matches!(trace.kind(id), Kind::Instruction | Kind::Block);
        let has = |moment, id: Option<Id>| {
            id.filter(is_line).is_none_or(|id| trace.at(moment).parent(id).is_some())
        };
        let marked = marked.filter(|&id| is_line(&id) && trace.function_of(id) == Some(function));
        let has_both = |&moment: &Moment| has(moment, cursor) && has(moment, marked);
        let moments = [span.after, span.before];
        match moments.into_iter().find(has_both) {
            Some(moment) => Topic { function, moment, marked },
            None => {
                let moment = moments.into_iter().find(|&moment| has(moment, cursor));
                Topic { function, moment: moment.unwrap_or(span.after), marked: None }
            }
        }
    }
}

impl Inquiry {
    pub fn new(trace: &Trace, Topic { function, moment, marked }: Topic) -> Inquiry {
        let view = trace.at(moment);
        let header = view.section().header();
        let ids: Vec<Id> = view.arguments(function).chain(view.code(function)).collect();
        Inquiry {
            module: view.excerpt_with_tags(&[function]),
            marked: ids.iter().position(|&id| Some(id) == marked),
            ids,
            aa_pipeline: header.tuning.aa_pipeline.clone(),
            recorded_version: header.llvm_version.clone(),
        }
    }

    /// Runs a worker, with no LLVM options and no plugins. `None` once `should_stop` says so.
    pub fn ask(self, llvm: Option<&Path>, should_stop: &dyn Fn() -> bool) -> Option<Knowledge> {
        if self.ids.is_empty() {
            return Some(Knowledge::Missing("This function has no body here.".to_owned()));
        }
        let options = Options {
            llvm: llvm.map(Path::to_owned).or_else(|| library_like(&self.recorded_version)),
            tuning: Tuning { aa_pipeline: self.aa_pipeline, ..Tuning::default() },
            timeout: TIMEOUT,
            ..Options::default()
        };
        let input = Input { name: "facts.ll".to_owned(), bytes: self.module.into() };
        let why = match crate::record::facts(input, &options, self.marked, should_stop) {
            _ if should_stop() => return None,
            Ok((llvm_version, facts)) if facts.places.len() == self.ids.len() => {
                return Some(Knowledge::Known(Known { facts, ids: self.ids, llvm_version }));
            }
            Ok((version, _)) => {
                format!("LLVM {version} reads this function as other instructions.")
            }
            Err(error) => match error.downcast_ref::<Refusal>() {
                Some(Refusal::Library(why)) if llvm.is_some() => {
                    format!("{NEED}, and irstep {why}.")
                }
                Some(Refusal::Library(_)) => format!("{NEED}, and none was found. {REMEDY}"),
                Some(refusal) if refusal.is_unreadable_module() => {
                    let other = super::cost::other_release(&options, &self.recorded_version);
                    other.map_or(HALF_BUILT.to_owned(), |why| why + ".")
                }
                _ => format!("LLVM gave no answer: {error:#}."),
            },
        };
        Some(Knowledge::Missing(why))
    }
}

impl Known {
    pub fn place_of(&self, id: Id) -> Option<Place> {
        self.ids.iter().position(|&other| other == id)
    }
}

/// The values and blocks that a text of LLVM's names.
pub fn mentioned<'a>(trace: &'a Trace, text: &'a str) -> impl Iterator<Item = Id> {
    tokens(text).filter_map(|token| entity(trace, token.text))
}

/// A text of LLVM's about the copy, with the names that the trace has.
pub fn with_names(trace: &Trace, text: &str, name: impl Fn(Id) -> String) -> String {
    respelled(text, |token| match token.kind {
        TokenKind::Local => entity(trace, token.text).map(&name),
        _ => None,
    })
}

fn entity(trace: &Trace, local: &str) -> Option<Id> {
    let number = local.strip_prefix('%')?.strip_prefix(LOCAL_PREFIX)?.parse().ok()?;
    (number < trace.entity_count()).then_some(Id(number))
}
