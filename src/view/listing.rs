//! The rows of the IR pane: a diff between two moments, as ids. Text is made only for those in view.

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::machine::is_empty_heading;
use crate::query::filter::grown;
use crate::trace::{ChangeId, ChangeKind, Id, Ids, Kind, Moment, Slot, Trace, View};

/// What to list.
#[derive(Default)]
pub struct Request {
    pub before: Moment,
    pub after: Moment,
    /// The changes to mark. Whatever they touch is listed.
    pub changes: Vec<Ids<ChangeId>>,
    /// Listed first, touched or not.
    pub functions: Vec<Id>,
    pub with_globals: bool,
    pub with_noise: bool,
    pub with_debug_records: bool,
}

#[derive(Default)]
pub struct Listing {
    pub before: Moment,
    pub after: Moment,
    pub rows: Vec<Row>,
}

/// Whether each entity of the IR spans lines. It is kept between listings, so that they read no text.
#[derive(Default)]
pub struct Breaks(Vec<Option<bool>>);

#[derive(Clone, Copy)]
pub struct Row {
    pub source: Source,
    pub mark: Mark,
    /// What it is compared with, on the other side of the diff.
    pub partner: Option<Source>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    /// One line of an entity's text; a `switch` has several.
    Line(Id, u32),
    Close(Id),
    Gap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Same,
    Added,
    Removed,
    MovedFrom,
    MovedTo,
    /// Reads as before, but an operand is another value of the same name.
    Rewired,
}

impl Row {
    pub fn entity(&self) -> Option<Id> {
        if let Source::Line(id, _) = self.source { Some(id) } else { None }
    }
}

impl Mark {
    pub fn is_old(self) -> bool {
        matches!(self, Mark::Removed | Mark::MovedFrom)
    }

    pub fn is_change(self) -> bool {
        !matches!(self, Mark::Same | Mark::Rewired)
    }
}

impl Listing {
    pub fn new(trace: &Trace, request: &Request, breaks: &mut Breaks) -> Listing {
        let mut builder = Builder {
            old: trace.at(request.before),
            new: trace.at(request.after),
            request,
            breaks,
            touched: FxHashSet::default(),
            partners: FxHashMap::default(),
            rows: Vec::new(),
        };
        let (functions, loose) = builder.read_changes();
        if request.with_globals {
            let lists = [Id::VARIABLES, Id::ALIASES, Id::IFUNCS];
            for slot in lists.into_iter().flat_map(|list| trace.slots(list)) {
                builder.slot(slot, [true; 2]);
            }
        }
        for id in loose {
            if trace.kind(id) != Kind::Global || !request.with_globals {
                let present = builder.presence(id);
                builder.entity(id, if present == [false; 2] { [true; 2] } else { present });
            }
        }
        functions.into_iter().for_each(|function| builder.function(function));
        Listing { before: request.before, after: request.after, rows: builder.rows }
    }

    pub fn text(&self, trace: &Trace, source: Source, is_old: bool) -> String {
        let (id, index) = match source {
            Source::Line(id, index) => (id, index as usize),
            Source::Close(_) => return "}".to_owned(),
            Source::Gap => return String::new(),
        };
        let whole = trace.at(if is_old { self.before } else { self.after }).line(id);
        let line = whole.split('\n').nth(index).unwrap_or_default();
        let (indent, brace) = match trace.kind(id) {
            Kind::Instruction if index == 0 => ("  ", ""),
            Kind::DebugRecord if trace.is_machine(id) => ("  ", ""),
            Kind::DebugRecord => ("    ", ""),
            Kind::Function if line.starts_with("define") => ("", " {"),
            _ => ("", ""),
        };
        format!("{indent}{line}{brace}")
    }
}

struct Builder<'a> {
    old: View<'a>,
    new: View<'a>,
    request: &'a Request,
    breaks: &'a mut Breaks,
    touched: FxHashSet<Id>,
    partners: FxHashMap<Id, Id>,
    rows: Vec<Row>,
}

/// Whether something is there before, and after.
type Presence = [bool; 2];

impl Builder<'_> {
    /// Returns the functions to list, and what changed outside any.
    fn read_changes(&mut self) -> (Vec<Id>, Vec<Id>) {
        let trace = self.new.trace;
        let mut functions = self.request.functions.clone();
        let mut listed: FxHashSet<Id> = functions.iter().copied().collect();
        let mut loose = Vec::new();
        for range in &self.request.changes {
            for change in &trace.changes()[range.clone()] {
                let id = change.entity;
                if let ChangeKind::Replace(by) = change.kind {
                    self.partners.extend([(id, by), (by, id)]);
                }
                if change.noise && !self.request.with_noise || !self.touched.insert(id) {
                    continue;
                }
                match trace.function_of(id) {
                    Some(function) => {
                        functions.extend(listed.insert(function).then_some(function));
                        self.touched.extend((trace.kind(id) == Kind::Argument).then_some(function));
                    }
                    None => loose.push(id),
                }
            }
        }
        (functions, loose)
    }

    fn presence(&self, id: Id) -> Presence {
        [self.old, self.new].map(|view| view.parent(id).is_some())
    }

    fn function(&mut self, function: Id) {
        let trace = self.new.trace;
        let present = self.presence(function);
        if present == [false; 2] {
            return;
        }
        if !self.rows.is_empty() {
            self.plain(Source::Gap, Mark::Same);
        }
        self.entity(function, present);
        let header_end = self.rows.len();
        for block in trace.slots(function) {
            let held = self.held(block, present);
            if held == [false; 2] {
                continue;
            }
            self.slot(block, present);
            let [was, is] = if held == [true; 2] { held } else { self.presence(block.entity) };
            // The lines of a block that moved are listed once, where it is now.
            if held[1] || !(is && present[1]) {
                let first = self.rows.len();
                for line in trace.slots(block.entity) {
                    self.slot(line, [was && present[0], held[1]]);
                }
                self.put_removals_first(first);
            }
        }
        if self.rows.len() > header_end && !trace.is_machine(function) {
            let mark = match present {
                [true, false] => Mark::Removed,
                [false, true] => Mark::Added,
                _ => Mark::Same,
            };
            self.plain(Source::Close(function), mark);
        }
    }

    fn held(&self, slot: &Slot, parent: Presence) -> Presence {
        [
            parent[0] && slot.is_held_at(self.old.moment),
            parent[1] && slot.is_held_at(self.new.moment),
        ]
    }

    fn slot(&mut self, slot: &Slot, parent: Presence) {
        let id = slot.entity;
        let held = self.held(slot, parent);
        if held == [false; 2]
            || !self.request.with_debug_records && self.new.trace.kind(id) == Kind::DebugRecord
        {
            return;
        }
        if held == [true; 2] {
            return self.entity(id, held);
        }
        let is_folded = parent == [true; 2] && !self.touched.contains(&id);
        let is_move = self.touched.contains(&id) && self.presence(id) == [true; 2];
        match (is_folded, is_move, held[1]) {
            (true, _, true) => self.lines(id, Mark::Same, None),
            (true, _, false) => {}
            (_, true, true) => self.lines(id, Mark::MovedTo, Some(id)),
            (_, true, false) => self.lines(id, Mark::MovedFrom, Some(id)),
            _ => self.entity(id, held),
        }
    }

    fn entity(&mut self, id: Id, present: Presence) {
        if present == [true; 2] {
            return if !self.touched.contains(&id) {
                self.lines(id, Mark::Same, None);
            } else if !self.reads_the_same(id) {
                self.edited(id);
            } else if self.old.content(id) == self.new.content(id) {
                self.lines(id, Mark::Same, None);
            } else {
                self.lines(id, Mark::Rewired, None);
            };
        }
        let opposite = present.map(|there| !there);
        let partner = self.partners.get(&id).copied();
        let partner = partner.filter(|&other| self.presence(other) == opposite);
        self.lines(id, if present[0] { Mark::Removed } else { Mark::Added }, partner);
    }

    fn reads_the_same(&self, id: Id) -> bool {
        let trace = self.new.trace;
        let (old, new) = (self.old.content(id), self.new.content(id));
        let spelling = |view: View, id: Id| match trace.kind(id) {
            Kind::Constant => Err(id),
            _ => Ok(view.content(id).name),
        };
        let operands = old.operands.iter().map(|&id| spelling(self.old, id));
        (old.name, old.template) == (new.name, new.template)
            && operands.eq(new.operands.iter().map(|&id| spelling(self.new, id)))
    }

    fn edited(&mut self, id: Id) {
        let [old, new] = [self.old, self.new].map(|view| view.line(id));
        let [old, new] = [&old, &new].map(|text| text.split('\n').collect::<Vec<_>>());
        let source = |line: usize| Source::Line(id, line as u32);
        let is_machine = self.new.trace.is_machine(id);
        for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (tag, gone, come) = operation.as_tag_tuple();
            let [gone, come] = [(gone, &old), (come, &new)].map(|(lines, texts)| {
                lines.filter(move |&line| !(is_machine && is_empty_heading(texts[line])))
            });
            if tag == DiffTag::Equal {
                come.for_each(|line| self.plain(source(line), Mark::Same));
                continue;
            }
            for (mark, own, other) in [(Mark::Removed, &gone, &come), (Mark::Added, &come, &gone)] {
                let mut partners = other.clone().map(source);
                let row = |line| Row { source: source(line), mark, partner: partners.next() };
                self.rows.extend(own.clone().map(row));
            }
        }
        // Registers are text, so only an equal template says that nothing but metadata changed.
        if !is_machine || self.old.template(id) == self.new.template(id) {
            self.definitions(id, Kind::Attributes);
            self.definitions(id, Kind::Metadata);
        }
    }

    /// `#0` becoming `#3` says nothing, so both are spelled out below the line.
    fn definitions(&mut self, user: Id, kind: Kind) {
        let trace = self.new.trace;
        let [old, new] = [self.old, self.new].map(|view| view.content(user).operands);
        let is_other = |id: &&Id| trace.kind(**id) != kind;
        if kind == Kind::Metadata && !old.iter().filter(is_other).eq(new.iter().filter(is_other)) {
            return;
        }
        let only_in = |own: &[Id], other: &[Id]| {
            own.iter().copied().find(|id| trace.kind(*id) == kind && !other.contains(id))
        };
        let (gone, come) = (only_in(old, new), only_in(new, old));
        for (id, mark, partner) in [(gone, Mark::Removed, come), (come, Mark::Added, gone)] {
            if let Some(id) = id {
                self.lines(id, mark, partner);
            }
        }
    }

    fn lines(&mut self, id: Id, mark: Mark, partner: Option<Id>) {
        let view = if mark.is_old() { self.old } else { self.new };
        if view.trace.is_machine(id) {
            let lines = view.template(id).split('\n').zip(0..);
            let lines = lines.filter(|&(text, line)| line == 0 || !is_empty_heading(text));
            return self.rows.extend(lines.map(|(_, line)| Row {
                source: Source::Line(id, line),
                mark,
                partner: partner.filter(|_| line == 0).map(|partner| Source::Line(partner, 0)),
            }));
        }
        // In the IR, what spans lines always does, and its latest text is found without a search.
        let spans_lines = *grown(&mut self.breaks.0, id.index())
            .get_or_insert_with(|| view.trace.at(view.trace.end()).template(id).contains('\n'));
        let breaks = if spans_lines { view.template(id).matches('\n').count() } else { 0 };
        self.rows.extend((0..=breaks as u32).map(|line| Row {
            source: Source::Line(id, line),
            mark,
            partner: partner.map(|partner| Source::Line(partner, line)),
        }));
    }

    fn plain(&mut self, source: Source, mark: Mark) {
        self.rows.push(Row { source, mark, partner: None });
    }

    /// LLVM builds the new value above the old one, but a diff reads from old to new.
    fn put_removals_first(&mut self, first: usize) {
        let trace = self.new.trace;
        let is_birth_or_death = |row: &Row| {
            matches!(row.mark, Mark::Added | Mark::Removed)
                && row.entity().is_some_and(|id| {
                    trace.function_of(id).is_some()
                        && (self.old.parent(id).is_none() || self.new.parent(id).is_none())
                })
        };
        let comes_or_goes = |row: &Row| row.mark == Mark::MovedTo || is_birth_or_death(row);
        let rows = &mut self.rows[first..];
        for stretch in rows.chunk_by_mut(|a, b| comes_or_goes(a) && comes_or_goes(b)) {
            stretch.sort_by_key(|row| !row.mark.is_old());
        }
    }
}
