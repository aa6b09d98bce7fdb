//! The answer in words, for the command and for the debugger's window.

use super::{Evidence, Proof, Verdict, WhyNot};
use crate::text::{Ink, Picture, clipped, counted, one_line};

const MOST_FACTS: usize = 8;
const LONGEST_DEED: usize = 160;

struct Page {
    picture: Picture,
    width: usize,
}

impl WhyNot {
    /// `how_to_run` gives a line that tells how to repeat the input of that index. It is not wrapped.
    pub fn picture(&self, width: usize, how_to_run: &dyn Fn(usize) -> Option<String>) -> Picture {
        let mut page = Page { picture: Picture::default(), width };
        let source = self.source.as_ref().map(|it| format!(", at {it}")).unwrap_or_default();
        page.say(
            Ink::Strong,
            0,
            &format!("`{}` in {}{source}", self.instruction, self.function_label),
        );
        let (ink, word) = match self.verdict {
            Verdict::Redundant => (Ink::Bad, "Redundant"),
            Verdict::Blocked => (Ink::Warning, "Blocked"),
            Verdict::Needed => (Ink::Good, "Needed"),
            Verdict::Unknown => (Ink::Plain, "Unknown"),
            Verdict::Gone => (Ink::Plain, "Gone"),
        };
        page.say(ink, 0, &format!("{word}: {}.", self.summary));
        self.draw_blockers(&mut page);
        self.proof.iter().for_each(|proof| page.proof(proof));
        if !self.inputs.is_empty() {
            page.heading(match self.is_needed() {
                true => "Needed as the function stands, on inputs that were run",
                false => "Inputs that were run",
            });
        }
        for (index, input) in self.inputs.iter().enumerate() {
            page.evidence(input, how_to_run(index));
        }
        if !self.open.is_empty() {
            page.heading("Left open");
            self.open.iter().for_each(|why| page.say(Ink::Plain, 2, why));
        }
        if !self.remarks.is_empty() {
            page.heading("Missed remarks, tied to it by their block and source location");
        }
        for said in &self.remarks {
            let (pass, step, about) = (&said.pass, said.after_step, &said.about);
            page.say(
                Ink::Plain,
                2,
                &format!("{pass}, after step {step}, on {about}: {}", said.message),
            );
        }
        if !self.caveats.is_empty() {
            page.picture.gap();
            self.caveats.iter().for_each(|it| page.say(Ink::Dim, 0, &format!("note: {it}")));
        }
        page.picture
    }

    fn draw_blockers(&self, page: &mut Page) {
        let Some(tried) = self.experiments else { return };
        if self.blockers.is_empty() {
            page.say(
                Ink::Dim,
                0,
                &match tried {
                    0 => {
                        "No blocker was found: no small change applies, and a second run keeps it."
                            .into()
                    }
                    _ => format!("No blocker was found in {}.", counted(tried, "experiment")),
                },
            );
            return;
        }
        page.heading(match self.blockers.len() {
            1 => "Found by experiment on a copy",
            _ => "Found by experiment on copies; each change is enough",
        });
        for blocker in &self.blockers {
            let source = blocker.source.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
            let author = blocker.author.as_ref().map(|it| format!("  [{it}]")).unwrap_or_default();
            page.say(Ink::Plain, 2, &format!("{}{source}", blocker.what));
            page.say(Ink::Dim, 4, &format!("{}.{author}", blocker.experiment));
        }
    }
}

impl Page {
    fn say(&mut self, ink: Ink, indent: usize, text: &str) {
        self.picture.say(None, ink, indent, self.width, &one_line(text));
    }

    fn heading(&mut self, text: &str) {
        self.picture.gap();
        self.say(Ink::Accent, 0, text);
    }

    fn evidence(&mut self, input: &Evidence, how_to_run: Option<String>) {
        let mut facts: Vec<String> = input.facts.iter().take(MOST_FACTS).cloned().collect();
        let more = input.facts.len() - facts.len();
        facts.extend((more > 0).then(|| format!("and {more} more")));
        let given = if facts.is_empty() { "any input".to_owned() } else { facts.join(", ") };
        let [does, would] = [&input.does, &input.would].map(|it| clipped(it, LONGEST_DEED));
        self.say(Ink::Plain, 2, &format!("On {given}"));
        self.say(Ink::Plain, 4, &format!("the function {does};"));
        self.say(Ink::Plain, 4, &format!("{}, the function {would}.", input.supposing));
        if let Some(line) = how_to_run {
            self.picture.row(None).pad_to(4).add(Ink::Dim, one_line(&line));
        }
    }

    fn proof(&mut self, proof: &Proof) {
        self.heading(&format!("Proved: {}", proof.method));
        self.say(Ink::Dim, 2, match proof.is_missed_in_pair {
            Some(true) => "The pipeline misses it in this pair too. `irstep check --pair` reads the pair.",
            Some(false) => "The pipeline does remove it in this pair, so a report needs more of the function. `irstep check --pair` reads the pair.",
            None => "`irstep check --pair` reads this pair.",
        });
        self.picture.gap();
        for line in proof.pair.lines() {
            self.picture.row(None).add(Ink::Plain, one_line(line));
        }
    }
}
