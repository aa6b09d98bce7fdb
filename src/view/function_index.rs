//! Sorts a trace's rewrites, runs and remarks by function, as the trace grows.

use rustc_hash::FxHashMap;

use super::names::symbol_name;
use super::place::Place;
use crate::ir::name::{matches_function, select_functions, without_promotion};
use crate::trace::to_ir::target;
use crate::trace::{
    Id, Ids, Kind, Numbered, Remark, RemarkKind, RewriteId, RunId, Section, Step, Trace, View,
    is_number,
};

pub struct FunctionIndex {
    pub tracks: Vec<Track>,
    /// By the section and the name of a function's first stage.
    by_name: FxHashMap<(usize, String), usize>,
    by_id: FxHashMap<Id, usize>,
    seen: Option<Extent>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Extent {
    runs: usize,
    rewrites: RewriteId,
    remarks: usize,
}

/// What one can follow: everything, what lies outside functions, or one function.
#[derive(Default)]
pub struct Track {
    /// The lasting name, as LLVM spells it.
    pub name: String,
    /// More than one where a pass replaced the function by another of the same name, or it has stages.
    pub functions: Vec<Id>,
    pub runs: Indexes<RunId>,
    /// Indexes in the trace's remarks.
    pub missed: Indexes<usize>,
    /// Without and with noise.
    rewrites: [Indexes<RewriteId>; 2],
    busy_runs: [Indexes<RunId>; 2],
    label: String,
    /// The trace was opened for this function, and not for a namesake.
    is_followed: bool,
}

/// Some of the ids of one of the trace's tables, in rising order.
#[derive(Default)]
pub struct Indexes<I>(Vec<I>);

impl FunctionIndex {
    pub const ALL: usize = 0;
    pub const GLOBALS: usize = 1;

    pub fn new() -> Self {
        let tracks = ["all functions", "globals and metadata"]
            .map(|label| Track { label: label.to_owned(), ..Track::default() });
        FunctionIndex {
            tracks: tracks.into(),
            by_name: FxHashMap::default(),
            by_id: FxHashMap::default(),
            seen: None,
        }
    }

    /// Takes in what was recorded since the last call, and says whether there was any.
    pub fn catch_up(&mut self, trace: &Trace) -> bool {
        let now = Extent {
            runs: trace.runs().len(),
            rewrites: trace.rewrites().end(),
            remarks: trace.remarks().len(),
        };
        if !trace.has_started() || self.seen == Some(now) {
            return false;
        }
        let known = self.tracks.len();
        let seen = self.seen.replace(now).unwrap_or_else(|| {
            for function in trace.sections().flat_map(definitions) {
                self.track_of(trace, Some(function));
            }
            Extent::default()
        });
        // The last run may have gone on.
        for index in trace.runs().ids_from(RunId::at(seen.runs.saturating_sub(1))) {
            let run = &trace.runs()[index];
            self.note(trace, run.function, |track| track.runs.push(index));
            for at in Ids::new(run.rewrites.start.max(seen.rewrites), run.rewrites.end) {
                let rewrite = &trace.rewrites()[at];
                self.note(trace, rewrite.function, |track| {
                    track.note_busy(index, rewrite.noise.is_some());
                    let lists = &mut track.rewrites[usize::from(rewrite.noise.is_some())..];
                    lists.iter_mut().for_each(|list| list.push(at));
                });
            }
            for at in run.remarks.start.max(seen.remarks)..run.remarks.end {
                let remark = &trace.remarks()[at];
                if is_missed(remark) {
                    self.note(trace, remark.function.or(run.function), |track| {
                        track.note_busy(index, false);
                        track.missed.push(at);
                    });
                }
            }
        }
        // A new function may share its short name with an older one.
        if self.tracks.len() > known {
            for track in &mut self.tracks[Self::GLOBALS + 1..known] {
                track.label = symbol_name(trace, &track.name);
            }
        }
        true
    }

    /// `name` may be mangled or demangled.
    pub fn track_named(&self, name: &str) -> Option<usize> {
        let names = self.tracks.iter().map(|track| &*track.name).enumerate();
        let named = select_functions(name, names.skip(Self::GLOBALS + 1));
        named.into_iter().min_by_key(|&track| !self.tracks[track].is_followed)
    }

    /// The track of the function that `section` spells so. No spelling stands for the globals.
    pub fn track_in(&self, section: Section, spelling: &str) -> Option<usize> {
        let trace = section.trace;
        let is_its = |&id: &Id| {
            trace.section_of(id).index == section.index
                && without_promotion(trace.lasting_name(id)) == without_promotion(spelling)
        };
        let found = self.tracks.iter().rposition(|track| track.functions.iter().any(is_its));
        if spelling.is_empty() { Some(Self::GLOBALS) } else { found }
    }

    fn note(&mut self, trace: &Trace, function: Option<Id>, add: impl Fn(&mut Track)) {
        let own = self.track_of(trace, function);
        add(&mut self.tracks[Self::ALL]);
        add(&mut self.tracks[own]);
    }

    pub fn track_of(&mut self, trace: &Trace, function: Option<Id>) -> usize {
        let Some(function) = function else { return Self::GLOBALS };
        if let Some(&track) = self.by_id.get(&function) {
            return track;
        }
        let (section, name) = trace.identity(function);
        let track = *self.by_name.entry((section, name.to_owned())).or_insert_with(|| {
            let (label, is_followed) = (symbol_name(trace, name), trace.is_followed(function));
            self.tracks.push(Track {
                name: name.to_owned(),
                label,
                is_followed,
                ..Track::default()
            });
            self.tracks.len() - 1
        });
        if !self.tracks[track].functions.contains(&function) {
            self.tracks[track].functions.push(function);
        }
        // One without a name may be about to take another's.
        if !is_number(name) {
            self.by_id.insert(function, track);
        }
        track
    }
}

impl Track {
    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn rewrites(&self, with_noise: bool) -> &Indexes<RewriteId> {
        &self.rewrites[usize::from(with_noise)]
    }

    /// The runs that rewrote something or missed a chance to.
    pub fn busy_runs(&self, with_noise: bool) -> &Indexes<RunId> {
        &self.busy_runs[usize::from(with_noise)]
    }

    /// The first and the last section that it passes through.
    pub fn sections<'a>(&self, trace: &'a Trace) -> [Section<'a>; 2] {
        let own = || self.functions.iter().copied();
        let first = own().min().map_or(trace.section_at(Step::INPUT), |id| trace.section_of(id));
        [first, own().max().map_or(trace.last_section(), |id| trace.section_of(id))]
    }

    /// The input and the result are on every track.
    pub fn holds(&self, place: Place) -> bool {
        match (place, place.rewrite()) {
            (_, Some(index)) => self.rewrites(true).contains(index),
            (Place::Run(run), _) => self.runs.contains(run),
            _ => true,
        }
    }

    fn note_busy(&mut self, run: RunId, is_noise: bool) {
        self.runs.push(run);
        self.busy_runs[usize::from(is_noise)..].iter_mut().for_each(|list| list.push(run));
    }
}

impl<I: Copy + Ord> Indexes<I> {
    fn push(&mut self, id: I) {
        if self.0.last() != Some(&id) {
            self.0.push(id);
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, position: usize) -> Option<I> {
        self.0.get(position).copied()
    }

    /// How many are less than `id`.
    pub fn rank(&self, id: I) -> usize {
        self.0.partition_point(|&member| member < id)
    }

    pub fn contains(&self, id: I) -> bool {
        self.first_from(id) == Some(id)
    }

    pub fn first_from(&self, id: I) -> Option<I> {
        self.get(self.rank(id))
    }

    pub fn last_before(&self, id: I) -> Option<I> {
        self.get(self.rank(id).checked_sub(1)?)
    }

    pub fn within(&self, Ids { start, end }: Ids<I>) -> impl ExactSizeIterator<Item = I> {
        let end = self.rank(end);
        self.0[self.rank(start).min(end)..end].iter().copied()
    }
}

/// LLVM's analysis remarks say why an optimization was missed, and do not stand alone.
fn is_missed(remark: &Remark) -> bool {
    matches!(remark.kind, RemarkKind::Missed | RemarkKind::Warning)
}

fn definitions(section: Section) -> impl Iterator<Item = Id> {
    let input = section.trace.at(section.start());
    input.children(Id::FUNCTIONS).filter(move |&function| input.children(function).next().is_some())
}

/// The function that a module is most likely about: the largest that it exports. A BPF program's
/// work is mostly in its static functions, so there the CO-RE accesses decide.
pub fn main_function(trace: &Trace) -> Option<Id> {
    let recorded = &trace.header().functions;
    let is_bpf = |section: Section| target(trace.at(section.start()), "triple").starts_with("bpf");
    let is_bpf: Vec<bool> = trace.sections().map(is_bpf).collect();
    trace.sections().flat_map(definitions).max_by_key(|&function| {
        let input = trace.at(trace.section_of(function).start());
        let linkage = input.template(function).split(' ').nth(1).unwrap_or_default();
        let helpers = ["internal", "private", "linkonce", "available_externally"];
        let standing = if is_bpf[trace.section_of(function).index] {
            bpf_standing(input, function)
        } else {
            (!helpers.iter().any(|helper| linkage.starts_with(helper)), false)
        };
        (
            trace.is_followed(function),
            recorded.iter().any(|name| matches_function(name, input.name(function))),
            standing,
            input.lines(function).count(),
            std::cmp::Reverse(function),
        )
    })
}

/// Whether `function` is more than a wrapper, and whether it has a CO-RE access. libbpf's macros
/// move the body of `f` into `____f`.
fn bpf_standing(input: View, function: Id) -> (bool, bool) {
    let operands = input.lines(function).flat_map(|line| input.content(line).operands);
    let callees = operands.filter(|&&id| input.trace.kind(id) == Kind::Function);
    let names: Vec<&str> = callees.map(|&id| input.name(id)).collect();
    (
        names.iter().all(|name| name.strip_prefix("____") != Some(input.name(function))),
        names.iter().any(|name| name.starts_with("llvm.preserve.")),
    )
}
