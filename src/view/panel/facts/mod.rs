//! What LLVM's analyses know of the line under the cursor.

mod json;
mod words;

pub use json::json;

use super::Request;
use crate::ir::Opcode;
use crate::protocol::facts::{Alias, Clobber, Place, ValueFacts};
use crate::query::caption::{name, statement};
use crate::rerun::facts::{Knowledge, Known, Topic, mentioned, with_names};
use crate::text::{Ink, Picture, clipped};
use crate::trace::{Id, Kind, View};
use crate::view::hints;
use crate::view::keys::{Action, key_for};

/// The column at which answers start.
const ANSWERS: usize = 15;
const LONGEST_ANSWER: usize = 1000;

pub fn draw(Request { trace, subject, shape, answers, .. }: Request) -> Picture {
    let (Some(topic), Some(knowledge)) = (subject.topic(trace), &answers.facts) else {
        return Picture::note("This pane looks at one function: move into one.", shape.width);
    };
    let known = match &**knowledge {
        Knowledge::Awaited => return Picture::note("Asking LLVM…", shape.width),
        Knowledge::Missing(why) => return Picture::note(why, shape.width),
        Knowledge::Known(known) => known,
    };
    let mut sheet = Sheet::new(trace.at(topic.moment), topic, known, shape.width);
    match subject.cursor.and_then(|id| known.place_of(id)) {
        Some(place) => sheet.line(place),
        None if subject.cursor == Some(topic.function) => sheet.signature(),
        None => return Picture::note("Move to an instruction or a block.", shape.width),
    }
    let is_access = |place: Place| known.facts.places[place].clobber.is_some();
    let may_mark = subject.cursor.and_then(|id| known.place_of(id)).is_some_and(is_access);
    if may_mark && topic.marked.is_none() && hints::are_shown() {
        let key = key_for(Action::Mark);
        sheet.note(Ink::Dim, &format!("{key} marks this access, to compare others with it."));
    }
    sheet.finish(topic.moment != subject.span.after)
}

/// For `irstep show`: one line in full, or else every value in brief.
pub fn listing(view: View, topic: Topic, known: &Known, line: Option<Id>, width: usize) -> Picture {
    let mut sheet = Sheet::new(view.trace.at(topic.moment), topic, known, width);
    match line.and_then(|id| known.place_of(id)) {
        Some(place) => sheet.line(place),
        None => sheet.everything(),
    }
    sheet.finish(topic.moment != view.moment)
}

fn in_own_names(view: View, text: &str) -> String {
    with_names(view.trace, text, |id| name(view, id))
}

struct Sheet<'a> {
    view: View<'a>,
    topic: Topic,
    known: &'a Known,
    width: usize,
    picture: Picture,
}

impl<'a> Sheet<'a> {
    fn new(view: View<'a>, topic: Topic, known: &'a Known, width: usize) -> Self {
        Sheet { view, topic, known, width, picture: Picture::default() }
    }

    fn line(&mut self, place: Place) {
        let facts = &self.known.facts.places[place];
        let is_block = self.view.trace.kind(self.known.ids[place]) == Kind::Block;
        self.own(place);
        for (operand, value) in &facts.operands {
            let id = self.known.ids[*operand];
            self.heading(id, &format!("operand {}, at this line", name(self.view, id)));
            self.value(*operand, value);
        }
        let places = [place].into_iter().chain(facts.operands.iter().map(|(place, _)| *place));
        let evolutions =
            places.filter_map(|place| self.known.facts.places[place].evolution.as_ref());
        let named: Vec<Id> =
            evolutions.flat_map(|it| mentioned(self.view.trace, &it.expression)).collect();
        let known = self.known;
        self.loops(|header| facts.in_loop == Some(header) || named.contains(&known.ids[header]));
        if is_block && facts.in_loop.is_none() {
            self.answer(None, "loop", Ink::Dim, "none");
        }
    }

    fn signature(&mut self) {
        (0..self.view.arguments(self.topic.function).count()).for_each(|place| self.own(place));
        self.loops(|_| true);
    }

    fn everything(&mut self) {
        for (place, facts) in self.known.facts.places.iter().enumerate() {
            if facts.value.is_some() || facts.clobber.is_some() {
                self.own(place);
            }
        }
        self.loops(|_| true);
    }

    fn own(&mut self, place: Place) {
        let (id, facts) = (self.known.ids[place], &self.known.facts.places[place]);
        self.heading(id, &statement(self.view, id));
        if let Some(alias) = &facts.alias {
            self.alias(alias, id);
        } else if self.topic.marked == Some(id) {
            self.answer(None, "alias", Ink::Dim, "this is the marked access");
        }
        facts.clobber.iter().for_each(|clobber| self.clobber(clobber, id));
        facts.value.iter().for_each(|value| self.value(place, value));
    }

    fn value(&mut self, place: Place, value: &ValueFacts) {
        let evolution = self.known.facts.places[place].evolution.as_ref();
        if let Some(bits) = &value.known_bits {
            let (ink, text) = words::bits(bits);
            self.answer(None, "known bits", ink, &text);
        }
        for (row, (ink, text)) in words::ranges(value, evolution).into_iter().enumerate() {
            self.answer(None, if row == 0 { "range" } else { "" }, ink, &text);
        }
        if value.never_zero == Some(true) {
            self.answer(None, "zero", Ink::Good, "never");
        }
        words::poison(value).into_iter().for_each(|(ink, it)| self.answer(None, "poison", ink, it));
        if let Some(evolution) = evolution {
            let text = in_own_names(self.view, &evolution.expression);
            match text == name(self.view, self.known.ids[place]) {
                true => self.answer(None, "SCEV", Ink::Dim, "opaque"),
                false => self.answer(None, "SCEV", Ink::Plain, &text),
            }
        }
    }

    fn clobber(&mut self, clobber: &Clobber, access: Id) {
        let id = |place: Place| self.known.ids[place];
        let (key, text) = match *clobber {
            Clobber::Entry => (None, "nothing in this function".to_owned()),
            Clobber::Instruction(place) => (Some(id(place)), statement(self.view, id(place))),
            Clobber::Merge(place) => {
                let block = name(self.view, id(place));
                (Some(id(place)), format!("something on a path into {block} (a MemoryPhi)"))
            }
        };
        let ink = if self.view.opcode(access) == Opcode::Load { Ink::Accent } else { Ink::Plain };
        self.answer(key, "clobbered by", ink, &text);
    }

    fn alias(&mut self, alias: &Alias, own: Id) {
        let Some(marked) = self.topic.marked else { return };
        let is_own_call = alias.call.is_some_and(|place| self.known.ids[place] == own);
        self.answer(Some(marked), "marked", Ink::Plain, &statement(self.view, marked));
        let (ink, text) = words::alias(&alias.answer, is_own_call);
        self.answer(None, "alias", ink, &text);
        let parts = [
            ("  addresses", &alias.by_addresses),
            ("  TBAA", &alias.by_tbaa),
            ("  scopes", &alias.by_scopes),
        ];
        for (label, answer) in parts {
            let Some(answer) = answer else { continue };
            self.answer(
                None,
                label,
                if answer == "MayAlias" { Ink::Dim } else { Ink::Plain },
                answer,
            );
        }
    }

    fn loops(&mut self, is_wanted: impl Fn(Place) -> bool) {
        let (view, known) = (self.view, self.known);
        for facts in known.facts.loops.iter().filter(|facts| is_wanted(facts.header)) {
            let header = known.ids[facts.header];
            self.heading(header, &format!("loop {}", name(view, header)));
            for (label, ink, text) in words::counts(facts) {
                self.answer(None, label, ink, &in_own_names(view, &text));
            }
        }
    }

    fn heading(&mut self, id: Id, text: &str) {
        self.picture.gap();
        self.picture.say(Some(id.0), Ink::Strong, 0, self.width, text);
    }

    fn answer(&mut self, key: Option<Id>, label: &str, ink: Ink, text: &str) {
        let first = self.picture.rows.len();
        let text = clipped(text, LONGEST_ANSWER);
        self.picture.say(key.map(|id| id.0), ink, 0, self.width.saturating_sub(ANSWERS), &text);
        for (index, row) in self.picture.rows[first..].iter_mut().enumerate() {
            let label = if index == 0 { label } else { "" };
            row.spans.insert(0, (Ink::Dim, format!("  {label:<0$}", ANSWERS - 2)));
        }
    }

    fn note(&mut self, ink: Ink, text: &str) {
        self.picture.gap();
        self.picture.say(None, ink, 0, self.width, text);
    }

    /// Says who answered, and what could not be asked.
    fn finish(mut self, is_before_step: bool) -> Picture {
        let Known { facts, llvm_version, .. } = self.known;
        let recorded = &self.view.section().header().llvm_version;
        let answers = std::mem::take(&mut self.picture);
        if is_before_step {
            self.note(Ink::Warning, "As it was before this step, which erases a line of it.");
        }
        if recorded != llvm_version {
            let text = format!("LLVM {llvm_version} answers, and {recorded} made this trace.");
            self.note(Ink::Warning, &text);
        }
        if !facts.missing.is_empty() {
            let names = facts.missing.join(", ");
            self.note(Ink::Warning, &format!("Missing, since this library hides them: {names}."));
        }
        self.picture.rows.extend(answers.rows);
        self.picture
    }
}
