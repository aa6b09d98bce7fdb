//! Keys lead where the manual says, in a pseudo-terminal.

use std::process::Command;

use super::page::{Page, has_the_manuals_llvm};
use crate::support::terminal::Terminal;
use crate::support::{in_crate, irstep};

/// Someone who follows a page in the debugger, on the narrowest terminal that the tutorial allows.
struct Reader {
    page: Page,
    terminal: Terminal,
}

impl Reader {
    fn of(page: &str, command: &Command) -> Reader {
        let mut terminal = Terminal::spawn(command, 100, 40);
        terminal.until("the recording's end", |screen| {
            let text = screen.contents();
            text.contains("steps to the first") && !text.contains("so far")
        });
        Reader { page: Page::read(&in_crate(page)), terminal }
    }

    /// Presses `keys`; `quote` is then on the screen, as it is on the page.
    #[track_caller]
    fn sees(&mut self, keys: &str, quote: &str) -> &mut Self {
        assert!(self.page.0.contains(quote), "the page lacks {quote:?}");
        self.terminal.press(keys).shows(quote);
        self
    }

    /// Presses `keys`; the page's `nth` picture of the screen is then on it.
    #[track_caller]
    fn sees_picture(&mut self, keys: &str, nth: usize) -> &mut Self {
        self.terminal.press(keys);
        for line in self.page.blocks(&["text"])[nth].lines() {
            self.terminal.shows(line.trim());
        }
        self
    }

    /// The number that the page gives between `before` and `after`.
    #[track_caller]
    fn number(&self, before: &str, after: &str) -> u32 {
        let mut ends = self.page.0.split(before).skip(1);
        let number = ends.find_map(|end| end.split_once(after)?.0.parse().ok());
        number.unwrap_or_else(|| panic!("the page has no number between {before:?} and {after:?}"))
    }

    /// The debugger is at the step that the page gives between `before` and `after`.
    #[track_caller]
    fn is_at(&mut self, before: &str, after: &str) -> &mut Self {
        self.terminal.shows(&format!("step {}/", self.number(before, after)));
        self
    }
}

#[test]
fn the_tutorial_leads_through_the_sample() {
    if !has_the_manuals_llvm() {
        return;
    }
    let mut reader = Reader::of("docs/guide/tutorial.md", irstep().args(["--sample", "scale"]));
    let promotion = "promote %i to a register: phi %i.0 in %for.cond";
    reader.sees("n", "merge %for.inc into %for.body").sees("]", promotion);
    reader.sees("n", "promote %k.addr to a register: its loads become %k").sees("p", promotion);

    let jump = format!("{}g", reader.number("Type `", "g`"));
    reader.sees_picture(&jump, 0).is_at("to go to step ", ".");
    reader.terminal.press("R");
    reader.is_at("`R` goes to step ", ",").is_at("From step ", ",");
    reader.sees_picture("!", 1).sees_picture("!!!!", 2);
    reader.sees_picture("gbop:sdiv kind:move\rc", 3).is_at("It stops at step ", ",");

    reader.sees("G/smin\ro", "inline @clamp into @scale (cost -15035, threshold 337)");
    reader.is_at("\n| ", " | Inliner");
    reader.sees("o", "%cond: select (icmp sgt %x, 255), 255, %x -> smin(%x, 255)");
    reader.is_at("\n| ", " | InstCombine");
    reader.sees("o", "if/else -> %cond = select %cmp, %2, %3; 2 blocks merged");
    reader.is_at("\n| ", " | SimplifyCFG");
}

#[test]
fn the_tutorial_leads_through_a_what_if() {
    let folder = Page::read(&in_crate("docs/guide/tutorial.md")).folder();
    let mut command = irstep();
    command.arg(folder.path("add.ll")).args(["-p", "instcombine"]);
    let mut reader = Reader::of("docs/guide/tutorial.md", &command);
    reader.terminal.press("jjW").shows("Enter records again").press("\r").shows("1 parting");
    reader.sees_picture("G", 4);
}

#[test]
fn the_page_on_history_leads_back_to_the_select() {
    if !has_the_manuals_llvm() {
        return;
    }
    let mut reader =
        Reader::of("docs/guide/history.md", irstep().args(["samples/scale.ll", "-O2"]));
    reader.sees_picture("GB", 0);
    reader.sees("/smin\ro", "inline @clamp").is_at("That is step ", ",");
    reader.sees("o", "canonicalizeSPF").is_at("its original: step ", ",");
    reader.sees("o", "SimplifyCFG").is_at("goes to step ", ",");
}
