//! Reads what the kernel's BPF verifier said, out of whatever a loader and a logger made of it.

#[cfg(test)]
mod tests;
mod wrapping;

use std::fmt;

use rustc_hash::FxHashSet;

use wrapping::Prefix;

/// Of a long path, only so many last visits are kept, beside the first to each instruction.
const RECENT_VISITS: usize = 256;
const MESSAGE_LINES: usize = 3;
const LONGEST_LINE: usize = 400;

/// What a loader prints just before the verifier's first word.
const OPENERS: [&str; 4] =
    ["-- BEGIN PROG LOAD LOG --", "-- BEGIN DUMP LOG ---", "Verifier output: ", "verifier_log: "];
const CLOSERS: [&str; 3] = [" insns (limit ", "-- END PROG LOAD LOG --", "-- END LOG --"];
const UNRESOLVED: &str = "failed to resolve CO-RE relocation";
/// These lines follow the reason.
const EPILOGUES: [&str; 4] =
    ["verification time", "Verification failed:", "stack depth", "libbpf: "];
/// These lines tell of the verifier's progress.
const CHATTER: [&str; 22] = [
    ";",
    "from ",
    "last_idx ",
    "parent ",
    "mark_precise",
    "propagating ",
    "caller:",
    "callee:",
    "returning from callee",
    "to caller at",
    "frame",
    "func#",
    "Func#",
    "Validating ",
    "reg type unsupported",
    "cur state:",
    "old state:",
    "Live regs",
    "stack use/def",
    "subprog#",
    "topo_order",
    "(truncated)",
];

/// One program that the kernel would not load.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Refusal {
    /// Not every loader names it.
    pub program: Option<String>,
    /// The instructions that the verifier went through. It stopped at the last.
    pub path: Vec<Visit>,
    /// The reason, in one line or a few.
    pub message: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Visit {
    pub slot: usize,
    /// Such as `(0f) r1 += r0`, or libbpf's `<invalid CO-RE relocation>`.
    pub text: String,
    /// What the verifier then knew of the registers. Linux 5.10 does not say it here.
    pub state: String,
}

/// The refusals in `bytes`, each once. Programs that loaded, and all other lines, are passed over.
pub fn read(bytes: &[u8]) -> Vec<Refusal> {
    let lines = wrapping::lines(bytes);
    let mut reader = Reader::default();
    lines.iter().for_each(|line| reader.take(line));
    reader.close(None);
    let mut seen = FxHashSet::default();
    reader.refusals.retain(|refusal| seen.insert(refusal.essence()));
    // A program may print an error in short, and then in full.
    reader.refusals.dedup_by(|later, earlier| {
        let is_same = earlier.path.len() <= 1
            && later.program.is_none()
            && earlier.reason().ends_with(later.message.last().map_or("", String::as_str));
        if is_same && later.path.len() > earlier.path.len() {
            (earlier.path, earlier.message) = (later.path.clone(), later.message.clone());
            return true;
        }
        false
    });
    reader.refusals
}

#[derive(Default)]
struct Reader<'a> {
    refusals: Vec<Refusal>,
    current: Refusal,
    is_open: bool,
    /// What stood before the last instruction on its line.
    prefix: Option<&'a str>,
    /// The lines since that instruction.
    rest: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    fn take(&mut self, line: &'a str) {
        let opener = OPENERS.iter().find_map(|opener| line.split_once(opener));
        if let Some((before, after)) = opener {
            self.open(between(before, "prog '", "'"));
            self.take_verifiers(after);
        } else if let Some((before, after)) = line.split_once("load program: ") {
            self.open(before.rsplit_once("program ").and_then(|(_, it)| it.strip_suffix(": ")));
            self.take_summary(after);
        } else if let Some(at) = line.find(UNRESOLVED).filter(|_| self.is_idle()) {
            self.open(None);
            self.rest.push(&line[at..]);
            self.close(None);
        } else if CLOSERS.iter().any(|closer| line.contains(closer)) {
            self.close(line.rfind("processed ").map(|at| &line[..at]));
        } else {
            self.take_verifiers(line);
        }
    }

    fn is_idle(&self) -> bool {
        !self.is_open && self.current.path.is_empty()
    }

    fn take_verifiers(&mut self, line: &'a str) {
        match instruction(line) {
            // The verifier looks back over its path when it needs a value exactly.
            Some((prefix, ..)) if prefix.ends_with("before ") => {}
            Some((prefix, slot, rest)) => {
                let rest = Prefix::new(prefix).unquote(rest);
                let (text, state) = rest.split_at(end_of_instruction(&rest));
                let state = state.trim_start_matches([' ', ';']);
                self.current.path.push(Visit { slot, text: tidy(text), state: tidy(state) });
                self.prefix = Some(prefix);
                self.rest.clear();
            }
            None => self.rest.push(line),
        }
    }

    /// cilium/ebpf's `%v` is one line: the error's name, and the log's last line or two.
    fn take_summary(&mut self, text: &'a str) {
        let Some((_, said)) = text.split_once(": ").filter(|(_, it)| !it.trim().is_empty()) else {
            return;
        };
        let counted = said.find(" line(s) omitted)").and_then(|end| said[..end].rfind(" ("));
        let mut said = &said[..counted.unwrap_or(said.len())];
        if let Some(("", _, rest)) = instruction(said)
            && let Some((_, reason)) = rest.split_once(": ")
        {
            self.take_verifiers(&said[..said.len() - reason.len() - ": ".len()]);
            said = reason;
        }
        // That leaves the reason, unless a line of registers stands before it.
        let after_state = said.rsplit_once("R10=fp0").and_then(|(_, it)| it.split_once(": "));
        self.rest.push(after_state.map_or(said, |(_, reason)| reason));
        self.close(None);
    }

    fn open(&mut self, program: Option<&str>) {
        self.close(None);
        let is_name = |name: &&str| !name.is_empty() && !name.contains(char::is_whitespace);
        (self.is_open, self.current.program) = (true, program.filter(is_name).map(tidy));
    }

    /// `last_prefix` is what stands before the verifier's closing count, if that has come.
    fn close(&mut self, last_prefix: Option<&str>) {
        let mut refusal = std::mem::take(&mut self.current);
        let was_open = std::mem::take(&mut self.is_open);
        let prefix = Prefix::new(self.prefix.take().or(last_prefix).unwrap_or_default());
        let rest = std::mem::take(&mut self.rest);
        let is_framed = was_open || !refusal.path.is_empty();
        if !is_framed && last_prefix.is_none() {
            return;
        }
        let lines = rest.iter().map(|line| tidy(&prefix.strip(line)));
        let is_epilogue = |line: &String| EPILOGUES.iter().any(|it| line.starts_with(it));
        refusal.message = match is_framed {
            true => {
                let said = lines.take_while(|it| !is_epilogue(it)).filter(|it| is_reason(it));
                said.take(MESSAGE_LINES).collect()
            }
            // With no start in sight, the line before the count may be anybody's.
            false => {
                let last = lines.rev().find(|it| is_reason(it) && !is_epilogue(it));
                Vec::from_iter(last.filter(|it| it.contains("stack size")))
            }
        };
        let (mut seen, mut left) = (FxHashSet::default(), refusal.path.len());
        refusal.path.retain(|visit| {
            left -= 1;
            seen.insert(visit.slot) || left < RECENT_VISITS
        });
        if !refusal.message.is_empty() {
            self.refusals.push(refusal);
        }
    }
}

/// Splits `PREFIX12: (0f) r1 += r0` into the prefix, 12, and the rest.
fn instruction(line: &str) -> Option<(&str, usize, &str)> {
    let colon = line.match_indices(": ").map(|(at, _)| at).find(|&at| {
        let has_opcode = matches!(
            line.as_bytes()[at + 2..],
            [b'(', high, low, b')', b' ', ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit()
        );
        line[..at].ends_with(|letter: char| letter.is_ascii_digit())
            && (has_opcode || line[at + 2..].starts_with("<invalid "))
    })?;
    let prefix = line[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
    Some((prefix, line[prefix.len()..colon].parse::<u32>().ok()? as usize, &line[colon + 2..]))
}

/// A kernel may go on with registers, or with a note, without the semicolon.
fn end_of_instruction(text: &str) -> usize {
    let mark = text.find([';', ':']);
    let word = |at: usize| text[..at].rfind(char::is_whitespace).unwrap_or(at);
    let mark = mark.map(|at| if text[at..].starts_with(';') { at } else { word(at) });
    let state = text.find(" R").filter(|_| !text.starts_with('<'));
    let comment = text.find("//");
    mark.into_iter().chain(state).chain(comment).min().unwrap_or(text.len())
}

fn is_reason(line: &str) -> bool {
    let first = line.split(' ').next().unwrap_or_default();
    let is_state = first.contains('=') && (first.starts_with('R') || first.starts_with("fp"));
    line.contains(char::is_alphabetic)
        && !line.starts_with(|letter: char| letter.is_ascii_digit())
        && !is_state
        && !line.contains("size cannot be determined")
        && !CHATTER.iter().any(|start| line.starts_with(start))
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// With single spaces, of a bounded length, and harmless.
fn tidy(text: &str) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it.is_control());
    let words = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    crate::text::one_line(words[..words.floor_char_boundary(LONGEST_LINE)].trim_end())
}

impl Refusal {
    pub fn reason(&self) -> String {
        self.message.join("; ")
    }

    /// What stays the same when a loader tries again: all but the addresses of maps.
    fn essence(&self) -> (Option<String>, String, Vec<(usize, String)>) {
        let visits = self.path.iter().filter(|visit| !visit.text.starts_with("(18)"));
        (self.program.clone(), self.reason(), visits.map(|it| (it.slot, it.text.clone())).collect())
    }

    /// The register that the reason names first.
    pub fn register(&self) -> Option<usize> {
        let mut words = self.message.iter().flat_map(|line| line.split([' ', '(', ',']));
        words.find_map(|word| word.strip_prefix('R')?.parse().ok().filter(|&it| it <= 10))
    }

    /// The number that the reason first gives for `key`, as in `off=23`.
    pub fn number(&self, key: &str) -> Option<i64> {
        let mut words = self.message.iter().flat_map(|line| line.split([' ', '(', ')', ',', ':']));
        words
            .find_map(|word| word.strip_prefix(key)?.strip_prefix('=')?.parse::<i32>().ok())
            .map(i64::from)
    }
}

/// A short log in libbpf's form, which [`read`] takes again.
impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = self.program.as_ref().map(|name| format!("prog '{name}': "));
        writeln!(out, "{}{}", name.unwrap_or_default(), OPENERS[0])?;
        for Visit { slot, text, state } in &self.path {
            writeln!(out, "{slot}: {text} ; {state}")?;
        }
        self.message.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out, "{}", CLOSERS[1])
    }
}
