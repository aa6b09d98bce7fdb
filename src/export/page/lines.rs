//! Numbers the lines of listings. Most of a function is the same from step to step, so a line is
//! read again only when something that it mentions has changed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::{Data, Line};
use super::definitions::{definition, mentioned};
use super::words::{machine_words, words};
use crate::query::lineage::{Origin, birth};
use crate::text::one_line;
use crate::trace::{Id, Kind, Moment, TextId, Trace, View};
use crate::view::listing::{Listing, Source};
use crate::view::names::pass_name;

#[derive(Default)]
pub struct Lines {
    /// What `known` holds for.
    moment: Moment,
    known: FxHashMap<Source, u32>,
    /// The known lines that mention each entity.
    readers: FxHashMap<Id, FxHashSet<Source>>,
    /// The named types in each template of each section.
    types: FxHashMap<(usize, TextId), Vec<Id>>,
    dated: FxHashSet<Id>,
    /// The number of each register of each machine function.
    registers: FxHashMap<(Id, String), u32>,
}

impl Lines {
    /// Must come before the lines of a listing that ends at `moment`.
    pub fn go_to(&mut self, trace: &Trace, moment: Moment) {
        let between = self.moment.min(moment).changes_until(self.moment.max(moment));
        for change in &trace.changes()[between] {
            for source in self.readers.remove(&change.entity).unwrap_or_default() {
                self.known.remove(&source);
            }
        }
        self.moment = moment;
    }

    pub fn number(
        &mut self,
        data: &mut Data,
        trace: &Trace,
        listing: &Listing,
        source: Source,
        is_old: bool,
    ) -> u32 {
        if !is_old && let Some(&line) = self.known.get(&source) {
            return line;
        }
        let view = trace.at(if is_old { listing.before } else { listing.after });
        let (entity, mentioned) = match source {
            Source::Line(id, _) => (id, mentioned(view, id)),
            _ => (Id::MODULE, Vec::new()),
        };
        let has_name = |id: &Id| trace.kind(*id) != Kind::Constant;
        // Where two have one name, the line's own comes last and wins.
        let names = mentioned.iter().rev().copied().filter(has_name);
        let named = names.map(|id| (view.reference(id), id)).collect();
        let text = listing.text(trace, source, is_old);
        let words = match trace.function_of(entity).filter(|&it| trace.is_machine(it)) {
            Some(function) => machine_words(trace, entity, &text, &named, |register| {
                let next = trace.entity_count() + self.registers.len() as u32;
                *self.registers.entry((function, register.to_owned())).or_insert(next)
            }),
            None => words(trace, &text, &named),
        };
        let entities =
            words.iter().filter_map(|word| word.value).filter(|&id| id < trace.entity_count());
        entities.for_each(|id| self.date(data, trace, Id(id)));
        let words = words.into_iter().map(|word| data.words.number(word)).collect();
        let needs = self.needs(data, view, &mentioned);
        let line = data.lines.number(Line(entity.0, words, needs));
        if !is_old {
            self.known.insert(source, line);
            for id in mentioned {
                self.readers.entry(id).or_default().insert(source);
            }
        }
        line
    }

    /// The first of `mentioned` is the line's own entity. Only IR is ever copied as a module.
    fn needs(&mut self, data: &mut Data, view: View, mentioned: &[Id]) -> u32 {
        let mut needed = Vec::new();
        if let [own, others @ ..] = mentioned
            && matches!(view.trace.kind(*own), Kind::Function | Kind::Instruction)
            && !view.trace.is_machine(*own)
        {
            needed.extend((view.trace.kind(*own) == Kind::Function).then_some(Id::MODULE));
            needed.extend(others);
            let is_spelled = |id: &&Id| *id == own || view.trace.kind(**id) != Kind::Instruction;
            for &id in mentioned.iter().filter(is_spelled) {
                if view.template(id).contains('%') {
                    let key = (view.section().index, view.content(id).template);
                    needed.extend(&*self.types.entry(key).or_insert_with(|| view.types_in(id)));
                }
            }
        }
        let definitions = needed.into_iter().filter_map(|id| definition(view, id));
        let numbers = definitions.map(|definition| data.definitions.number(definition)).collect();
        data.needs.number(numbers)
    }

    fn date(&mut self, data: &mut Data, trace: &Trace, value: Id) {
        if !self.dated.insert(value) {
            return;
        }
        let born = birth(trace, trace.first_self(value));
        let made = match born.map_or(Origin::Input, |born| Origin::of(trace, born)) {
            Origin::Input => return,
            Origin::Unrecorded => (None, String::new()),
            Origin::Step(step) => {
                (Some(step.0), one_line(pass_name(trace.pass(&trace.rewrites()[step]))))
            }
        };
        data.births.insert(value.0, made);
    }
}
