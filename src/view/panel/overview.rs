//! Rewrites by pass and by author, and round trips: for the function on the screen, then the module.

use rustc_hash::FxHashMap;

use super::Request;
use crate::query::overview::{Count, RunningStats, Tally};
use crate::text::{Ink, Picture, counted};
use crate::trace::{Numbered, RewriteId, Trace};
use crate::view::names::{pass_name, symbol_name};

/// The most rows of each list.
const MOST: usize = 40;
const BAR: usize = 8;

#[derive(Default)]
pub struct Cache {
    stats: RunningStats,
    module: Tally,
    functions: FxHashMap<String, Tally>,
}

impl Cache {
    fn catch_up(&mut self, trace: &Trace) {
        self.stats.catch_up(trace);
        let mut index = RewriteId::at(self.module.all.rewrites);
        for group in trace.rewrites()[trace.rewrites().ids_from(index)]
            .chunk_by(|one, next| one.function == next.function)
        {
            let name = group[0].function.map_or("", |function| trace.lasting_name(function));
            let own = self.functions.entry(name.to_owned()).or_default();
            for _ in group {
                own.add(trace, &self.stats, index);
                self.module.add(trace, &self.stats, index);
                index = index.next();
            }
        }
    }
}

pub fn draw(request: Request, cache: &mut Cache) -> Picture {
    let Request { trace, subject, shape, .. } = request;
    cache.catch_up(trace);
    let mut page = Page {
        picture: Picture::default(),
        width: shape.width,
        pass: subject.span.run.map(|run| trace.text(trace.runs()[run].pass)),
        author: (subject.span.lead)
            .and_then(|lead| trace.stack_author(trace.changes()[lead].stack()?)),
    };
    let name = subject.function.map(|function| trace.lasting_name(function));
    if let Some((name, tally)) = name.and_then(|name| cache.functions.get_key_value(name)) {
        page.tally(&symbol_name(trace, name), tally);
        page.round_trips(trace, &cache.stats, name);
    }
    page.tally("Whole module", &cache.module);
    page.picture
}

struct Page<'a> {
    picture: Picture,
    width: usize,
    /// Those of the current step, whose rows are marked.
    pass: Option<&'a str>,
    author: Option<&'a str>,
}

impl Page<'_> {
    fn tally(&mut self, title: &str, tally: &Tally) {
        self.picture.gap();
        self.picture.row(None).cell(Ink::Strong, title, self.width);
        let Count { rewrites, noise, growth, machine_growth, .. } = tally.all;
        let rewrites = counted(rewrites, "rewrite");
        let machine =
            machine_growth.map(|count| format!(", {count} in machine code")).unwrap_or_default();
        let summary = format!("{rewrites} ({noise} noise), {growth:+} instructions{machine}");
        self.picture.say(None, Ink::Dim, 0, self.width, &summary);
        let (of_machine, of_ir): (Vec<_>, Vec<_>) =
            tally.by_pass().into_iter().partition(|(_, count)| count.machine_growth.is_some());
        self.list("By pass", &of_ir, self.pass);
        self.list("By machine pass", &of_machine, self.pass);
        self.list("By author", &tally.by_author(), self.author);
    }

    fn list(&mut self, heading: &str, counts: &[(&str, Count)], current: Option<&str>) {
        let Some((_, largest)) = counts.first() else { return };
        let bar = if self.width >= 44 { BAR } else { 0 };
        let names = self.width.saturating_sub(bar + 15).min(48);
        self.picture.gap();
        let row = self.picture.row(None);
        row.cell(Ink::Accent, heading, names + bar).add(Ink::Dim, "rewrites growth");
        for &(name, count) in counts.iter().take(MOST) {
            let row = self.picture.row(None);
            row.step = count.first_step.map(|step| step.0);
            let (ink, mark) =
                if current == Some(name) { (Ink::Strong, "▸") } else { (Ink::Plain, " ") };
            row.add(Ink::Accent, mark).cell(ink, pass_name(name), names).add(Ink::Plain, " ");
            row.cell(
                Ink::Type,
                &"■".repeat((count.rewrites * bar).div_ceil(largest.rewrites)),
                bar,
            );
            row.add(Ink::Number, format!("{:>6}", count.rewrites));
            let growth = count.own_growth();
            if growth != 0 {
                let ink = if growth < 0 { Ink::Good } else { Ink::Warning };
                row.add(ink, format!("{growth:>+7}"));
            }
        }
        self.rest(counts.len().saturating_sub(MOST));
    }

    fn round_trips(&mut self, trace: &Trace, stats: &RunningStats, function: &str) {
        let rewrites = trace.rewrites();
        let mut trips = stats.round_trips.within(rewrites.ids()).filter(|&(undone, _)| {
            rewrites[undone].function.is_some_and(|id| trace.lasting_name(id) == function)
        });
        let step = |index: RewriteId| {
            format!("{} {}", index.step(), pass_name(trace.pass(&rewrites[index])))
        };
        for (position, (undone, by)) in trips.by_ref().take(MOST).enumerate() {
            if position == 0 {
                self.picture.gap();
                self.picture.row(None).add(Ink::Accent, "Round trips").add(Ink::Dim, " (inferred)");
            }
            let row = self.picture.row(None);
            row.step = Some(undone.step().0);
            row.add(Ink::Plain, format!(" {}", step(undone))).add(Ink::Dim, " undone by ");
            row.add(Ink::Plain, step(by));
        }
        self.rest(trips.count());
    }

    fn rest(&mut self, left: usize) {
        if left > 0 {
            self.picture.row(None).add(Ink::Dim, format!(" and {left} more"));
        }
    }
}
