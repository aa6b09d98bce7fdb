//! Links a fact to its line, to its place in the source, and to the step that established it.

use std::path::Path;

use super::example::Example;
use super::facts::mentions;
use super::{Inquiry, Kind, Need};
use crate::ir::{Header, Opcode};
use crate::query::caption::name;
use crate::query::lineage::Origin;
use crate::query::location;
use crate::trace::{self, ChangeId, ChangeKind, Id, View};

const MOST_ANCESTORS: usize = 32;

/// A need that has yet to be linked.
pub struct Draft {
    pub kind: Kind,
    pub fact: String,
    pub on: Id,
    pub says: String,
    /// The word that a line has while the fact holds. With none, the fact is the line itself.
    pub key: Option<String>,
    /// What has that word, if `on` does not.
    pub holder: Option<Id>,
}

/// Where a fact began.
struct Beginning<'a> {
    origin: Origin,
    first_on: Id,
    /// What stood there just before, and lacked it.
    earlier: Option<(View<'a>, Id)>,
}

impl Draft {
    pub fn new(kind: Kind, fact: &str, on: Id, says: String) -> Draft {
        Draft { kind, fact: fact.to_owned(), on, says, key: None, holder: None }
    }

    pub fn with_key(self, key: &str) -> Draft {
        Draft { key: Some(key.to_owned()), ..self }
    }
}

impl<'a> Inquiry<'a> {
    pub(super) fn note(&mut self, draft: Draft, example: Example) {
        let (view, Draft { kind, fact, on, mut says, key, holder }) = (self.view, draft);
        let (opcode, constants) = (view.opcode(on), constant_count(view, on));
        let has = |view: View, id: Id| match &key {
            Some(key) => mentions(&words_of(view, id), key),
            None if kind == Kind::Constant => constant_count(view, id) >= constants,
            None => view.opcode(id) == opcode,
        };
        let Beginning { origin: mut since, first_on, .. } =
            self.beginning(holder.unwrap_or(on), &has);
        if kind == Kind::Attribute && !has(view, holder.unwrap_or(on)) {
            let source =
                if holder.is_some() { "the callee's body" } else { "every call of the function" };
            says += &format!(", as this pass has found from {source}");
            since = Origin::Step(self.step);
        }
        let line = match self.trace.kind(on) {
            trace::Kind::Argument => format!("{} {}", words_of(view, on), view.reference(on)),
            trace::Kind::Instruction => view.line(on),
            _ => view.reference(on),
        };
        let (counterexample, is_confirmed) = (example.text, example.is_confirmed);
        let (location, in_source) = (place(view, on), None);
        let mut need = Need {
            kind,
            fact,
            on,
            line,
            says,
            counterexample,
            is_confirmed,
            location,
            since,
            first_on,
            in_source,
        };
        need.in_source = in_source_terms(view, &need);
        self.needs.push(need);
    }

    /// The index of the operand that was the last to become a constant, if a pass made it one.
    pub(super) fn latest_constant(&mut self, id: Id) -> Option<usize> {
        let (view, count) = (self.view, constant_count(self.view, id));
        let (earlier, old) =
            self.beginning(id, &|view, id| constant_count(view, id) >= count).earlier?;
        let old = earlier.content(old).operands;
        let mut operands = view.content(id).operands.iter().take(2);
        operands
            .position(|&it| is_constant(view, it) && !old.iter().take(2).any(|&old| old == it))
            .or_else(|| {
                old.iter().take(2).position(|&it| !is_constant(view, it)).filter(|_| count == 2)
            })
    }

    /// Goes back through the edits of `id`, and then through those of what it was made from.
    fn beginning(&mut self, mut id: Id, has: &dyn Fn(View, Id) -> bool) -> Beginning<'a> {
        let (trace, mut moment) = (self.trace, self.view.moment);
        let mut found = Beginning { origin: Origin::Input, first_on: id, earlier: None };
        for _ in 0..MOST_ANCESTORS {
            let is_argument = trace.kind(id) == trace::Kind::Argument;
            let edited = trace.function_of(id).filter(|_| is_argument).unwrap_or(id);
            let is_birth = |change: ChangeId| trace.changes()[change].kind == ChangeKind::Insert;
            let mut past = trace.history(edited).filter(|change| change.before() < moment);
            let Some(change) = past.find(|&it| is_birth(it) || !has(trace.at(it.before()), id))
            else {
                break;
            };
            found = Beginning { origin: Origin::of(trace, change), first_on: id, earlier: None };
            let step = trace.step_of(change).filter(|_| is_birth(change));
            let Some(step) = step else {
                found.earlier = Some((trace.at(change.before()), id)).filter(|_| !is_birth(change));
                break;
            };
            self.kin.catch_up(trace);
            let (before, parents) =
                (trace.at(trace.rewrites()[step].before), self.kin.parents(trace, id));
            let Some(&parent) = parents.iter().find(|&&parent| has(before, parent)) else {
                found.earlier = parents.first().map(|&parent| (before, parent));
                break;
            };
            (id, moment) = (parent, before.moment);
        }
        found
    }
}

fn is_constant(view: View, id: Id) -> bool {
    matches!(
        view.trace.kind(id),
        trace::Kind::Constant | trace::Kind::Global | trace::Kind::Function
    )
}

fn constant_count(view: View, id: Id) -> usize {
    view.content(id).operands.iter().take(2).filter(|&&it| is_constant(view, it)).count()
}

/// The flags, attributes and metadata of `id`, with its attribute groups and its `undef`s written out.
pub fn words_of(view: View, id: Id) -> String {
    let trace = view.trace;
    if let (trace::Kind::Argument, Some(function)) = (trace.kind(id), trace.function_of(id)) {
        let header = Header::parse(view.line(function));
        let own = view.arguments(function).zip(&header.parameters).find(|(it, _)| *it == id);
        return own.map_or_else(String::new, |(_, own)| {
            own.attributes.iter().fold(own.ty.to_string(), |text, it| format!("{text} {}", it.text))
        });
    }
    let is_spelled =
        |&&it: &&Id| trace.kind(it) == trace::Kind::Attributes || view.is_undefined(it);
    let spelled = view.content(id).operands.iter().filter(is_spelled);
    spelled.fold(view.template(id).to_owned(), |text, &it| format!("{text} {}", view.template(it)))
}

/// An argument or an alloca has no location, and gets the line of its function.
fn place(view: View, id: Id) -> Option<String> {
    let declared = || {
        let function = view.trace.function_of(id).unwrap_or(id);
        let is_user = |&line: &Id| view.content(line).operands.contains(&id);
        let mut records =
            view.lines(function).filter(|&line| view.trace.kind(line) == trace::Kind::DebugRecord);
        location::last_known(view, records.find(is_user)?)
    };
    let is_variable =
        view.trace.kind(id) == trace::Kind::Argument || view.opcode(id) == Opcode::Alloca;
    let own = location::last_known(view, id).or_else(|| is_variable.then(declared)?);
    let Some((view, at)) = own else {
        return is_variable.then(|| location::of_function(view, view.trace.function_of(id)?))?;
    };
    let (file, line) = (location::file(view, at)?.display(), location::line(view, at));
    Some(match location::column(view, at) {
        0 => format!("{file}:{line}"),
        column => format!("{file}:{line}:{column}"),
    })
}

/// The rule of C or C++ by which the front end could state the fact.
fn in_source_terms(view: View, need: &Need) -> Option<String> {
    let file =
        view.template(Id::MODULE).lines().find_map(|it| it.strip_prefix("source_filename = "))?;
    let language = match Path::new(file.trim().trim_matches('"')).extension()?.to_str()? {
        "c" | "i" => "C",
        "cc" | "cpp" | "cxx" | "c++" | "C" | "ii" => "C++",
        _ => return None,
    };
    let (is_given, opcode) = (need.since == Origin::Input, view.opcode(need.on));
    let deed = match (need.kind, need.fact.as_str()) {
        (Kind::Flag, "nsw") if is_given => "signed integer overflow".to_owned(),
        (Kind::Flag, "inbounds" | "nusw") if is_given => {
            "pointer arithmetic that leaves its object".to_owned()
        }
        (Kind::Flag, "exact") if is_given => {
            "subtracting pointers into different arrays".to_owned()
        }
        (Kind::Access, "nonnull") if matches!(opcode, Opcode::Load | Opcode::Store) => {
            "dereferencing a null pointer".to_owned()
        }
        (Kind::Uninitialized, _) if opcode == Opcode::Alloca => {
            format!(
                "using `{}` while it is uninitialized",
                name(view, need.on).trim_start_matches('%')
            )
        }
        (Kind::Progress, _) => "an endless loop without side effects".to_owned(),
        (Kind::Alias, "!tbaa") => {
            "accessing an object through a type that is not its own (strict aliasing)".to_owned()
        }
        (Kind::Alias, "noalias") if is_given => {
            "reaching the memory of a `restrict` pointer by another pointer".to_owned()
        }
        (Kind::Metadata, "!range") if is_given => {
            "a `bool` or an enum that holds none of its values".to_owned()
        }
        _ => return None,
    };
    Some(format!("{deed} is undefined behaviour in {language}"))
}
