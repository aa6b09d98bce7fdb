//! Hears all that LLVM writes to `errs()`, and picks out where passes begin and end.

use std::cell::{Cell, RefCell};

use anyhow::{Context, Result};

use super::api::{Opaque, address_of, api, bytes_at};
use super::hooks::{replace_methods, tell, trampoline};
use super::{Caller, first_dump, injected_pass, release};
use crate::sys;

#[derive(Clone, Copy)]
pub enum Line<'a> {
    /// The unit is LLVM's unescaped name for a function, loop, SCC or module.
    PassBegins { pass: &'a str, unit: &'a [u8] },
    /// Pass managers and adaptors have only an end.
    PassEnds { pass: &'a str, unit: &'a [u8] },
    /// The back end's pass manager is about to run a pass, and never says when that ends.
    BackEndPass { pass: &'a str, unit: BackEndUnit<'a> },
    /// InstCombine is about to visit an instruction.
    Visit,
    /// What a pass printed.
    Other(&'a [u8]),
}

#[derive(Clone, Copy)]
pub enum BackEndUnit<'a> {
    Module,
    Function(&'a [u8]),
    /// A loop or a region of the last function.
    Part(&'a [u8]),
}

/// Makes the back end log its passes. It logs much else too, so from here on passes' own output is dropped.
pub fn hear_back_end() -> Result<()> {
    READER.with_borrow_mut(|reader| reader.in_back_end = true);
    super::set_options(&["-debug-pass=Executions".to_owned()])
}

/// For when passes are heard in another way, and a compiler may log them as well.
pub(super) fn ignore_logged_passes() {
    IGNORES_PASSES.set(true);
}

/// How LLVM is made to say that a pass begins.
#[derive(Clone, Copy, PartialEq)]
pub enum PassLogMode {
    /// `-print-pass-numbers`, which leaves out verifiers and printers, and obeys other `-print` options.
    /// Callbacks say the same, and take its place where they work.
    Numbered,
    /// The pass managers' debug log, which is slower: it counts the instructions before each pass.
    Debug,
    /// Not at all: irstep's own callbacks say it.
    Callbacks,
}

/// The options that make LLVM log InstCombine's visits.
pub fn visit_options() -> &'static [&'static str] {
    const COUNTERS: &[&str] =
        &["-print-debug-counter-queries", "-debug-counter=instcombine-visit=0-999999999999"];
    if release().logs_visits { COUNTERS } else { &[] }
}

/// The options that make LLVM log its passes.
pub fn pass_options(log_mode: PassLogMode) -> &'static [&'static str] {
    match log_mode {
        PassLogMode::Numbered => &["-print-changed", "-filter-passes=none", "-print-pass-numbers"],
        PassLogMode::Debug => &["-print-changed", "-filter-passes=none"],
        PassLogMode::Callbacks => &[],
    }
}

#[derive(Default)]
struct Reader {
    line: Vec<u8>,
    /// `-print-changed` starts by printing the whole module.
    in_first_dump: bool,
    in_back_end: bool,
}

pub type Diversion = Box<dyn FnMut(&[u8])>;

thread_local! {
    static READER: RefCell<Reader> = RefCell::default();
    static IGNORES_PASSES: Cell<bool> = const { Cell::new(false) };
    static DIVERSION: RefCell<Option<Diversion>> = const { RefCell::new(None) };
    static CAPTURED: RefCell<Option<Vec<u8>>> = const { RefCell::new(None) };
}

/// Gives `errs()` a copy of its vtable in which `write_impl` is ours. The stream is unbuffered, so
/// every write then arrives at once.
pub fn install() -> Result<()> {
    // SAFETY: the stream is a static object, and the entry takes what `write_impl` takes.
    unsafe { replace_writer((api().errs)(), entry as *const ()) }
}

/// # Safety
/// `stream` must be a live stream, and `writer` must have the type of `write_impl`.
pub(super) unsafe fn replace_writer(stream: Opaque, writer: *const ()) -> Result<()> {
    const SLOTS: usize = 24;
    let write = address_of("_ZN4llvm14raw_fd_ostream10write_implEPKcm")
        .context("it has no `raw_fd_ostream::write_impl`")?;
    // SAFETY: the stream starts with its vtable, which lies among other readable data.
    unsafe {
        let methods = &**stream.cast::<*const [usize; SLOTS]>();
        let slot = methods.iter().position(|&method| method == write);
        let slot = slot.context("`errs()` is not a file stream")?;
        replace_methods(stream, SLOTS, &[(slot, writer)]);
    }
    Ok(())
}

/// What `print` writes to the stream that it is given.
pub(super) fn capture(print: impl FnOnce(Opaque)) -> String {
    String::from_utf8_lossy(&capture_bytes(print)).into_owned()
}

pub(super) fn capture_bytes(print: impl FnOnce(Opaque)) -> Vec<u8> {
    CAPTURED.set(Some(Vec::with_capacity(128)));
    // SAFETY: takes nothing, and returns a static object.
    print(unsafe { (api().errs)() });
    CAPTURED.take().unwrap_or_default()
}

/// Hands each write during `work` to `hear` at once, so that a crash loses none.
pub(super) fn divert(hear: Diversion, work: impl FnOnce()) {
    DIVERSION.set(Some(hear));
    work();
    DIVERSION.set(None);
}

trampoline!(entry => written);

unsafe extern "C" fn written(_: Opaque, data: *const u8, length: usize, caller: Caller) {
    // SAFETY: LLVM passes bytes and their number.
    let bytes = unsafe { bytes_at(data, length) };
    if CAPTURED
        .with_borrow_mut(|captured| {
            captured.as_mut().map(|captured| captured.extend_from_slice(bytes))
        })
        .is_some()
    {
        return;
    }
    if DIVERSION.with_borrow_mut(|hear| hear.as_mut().map(|hear| hear(bytes))).is_some() {
        return;
    }
    let mut due = None;
    READER.with(|reader| match reader.try_borrow_mut() {
        Ok(mut reader) => reader.read(bytes, &mut |line| {
            first_dump::prevent(caller);
            let is_boundary = matches!(line, Line::PassBegins { .. } | Line::PassEnds { .. });
            if is_boundary && IGNORES_PASSES.get() {
                return;
            }
            let Some(line) = injected_pass::translate_log(line, &mut due) else { return };
            let other = if let Line::Other(text) = line { text } else { &[] };
            if !tell(|listener| listener.logged(line, caller)) {
                sys::write_error(&String::from_utf8_lossy(other));
            }
        }),
        Err(_) => sys::write_error(&String::from_utf8_lossy(bytes)),
    });
    if let Some(function) = due {
        injected_pass::work_on(&function);
    }
}

const BEGIN: &[u8] = b"Running pass: ";
const NUMBERED: &[u8] = b" Running pass ";
const END: &[u8] = b"*** IR ";
const COUNTER: &[u8] = b"DebugCounter ";
const CHATTER: [&[u8]; 5] = [
    b"Running analysis: ",
    b"Invalidating analysis: ",
    b"Clearing all analysis results for: ",
    b"Skipping pass",
    COUNTER,
];

impl Reader {
    /// Names are not escaped and may hold a newline, so a line ends only where a write ends with one.
    fn read(&mut self, bytes: &[u8], hear: &mut impl FnMut(Line)) {
        let is_ours = |text: &[u8]| {
            [BEGIN, NUMBERED, END].iter().chain(&CHATTER).any(|start| text.starts_with(start))
        };
        if self.in_first_dump && !self.in_back_end {
            if !matches!(bytes.first(), Some(b' ' | b'R' | b'*' | b'I' | b'C' | b'S' | b'D'))
                || !is_ours(bytes)
            {
                return;
            }
            self.in_first_dump = false;
        } else if !self.line.is_empty()
            && (bytes == BEGIN || bytes == NUMBERED || bytes.starts_with(END))
            && !is_ours(&self.line)
            && !self.in_back_end
        {
            hear(Line::Other(&self.line));
            self.line.clear();
        }
        self.line.extend_from_slice(bytes);
        let Some(line) = self.line.strip_suffix(b"\n") else { return };
        if self.in_back_end {
            executed(line).into_iter().for_each(hear);
        } else if let Some(rest) = line.strip_prefix(COUNTER) {
            if rest.starts_with(b"instcombine-visit") {
                hear(Line::Visit);
            }
        } else if let Some(rest) = line.strip_prefix(NUMBERED) {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let (pass, unit) = pass_and_unit(rest[digits..].trim_ascii_start());
            hear(Line::PassBegins { pass, unit });
        } else if let Some(rest) = line.trim_ascii_start().strip_prefix(BEGIN) {
            let (pass, unit) = pass_and_unit(rest);
            hear(Line::PassBegins { pass, unit: without_size(unit) });
        } else if line == b"*** IR Dump At Start ***" {
            self.in_first_dump = true;
        } else if let Some((pass, unit)) = ended(line) {
            hear(Line::PassEnds { pass, unit });
        } else if !is_ours(line.trim_ascii_start()) {
            hear(Line::Other(&self.line));
        }
        self.line.clear();
    }
}

/// Reads `[time] 0x1234  Executing Pass 'P' on Function 'f'...`.
fn executed(line: &[u8]) -> Option<Line<'_>> {
    let after = |text: &'_ [u8], marker: &[u8]| {
        text.windows(marker.len()).position(|window| window == marker).map(|at| at + marker.len())
    };
    let rest = line[after(line, b"Executing Pass '")?..].strip_suffix(b"'...")?;
    let (pass, rest) = rest.split_at(after(rest, b"' on ")?);
    let (kind, name) = rest.split_at(after(rest, b" '")?);
    let unit = match kind {
        b"Function '" => BackEndUnit::Function(name),
        b"Loop '" | b"Region '" => BackEndUnit::Part(name),
        _ => BackEndUnit::Module,
    };
    let pass = str::from_utf8(pass).ok()?.strip_suffix("' on ")?;
    (!pass.ends_with("Pass Manager")).then_some(Line::BackEndPass { pass, unit })
}

fn ended(line: &[u8]) -> Option<(&str, &[u8])> {
    let line = line.strip_prefix(END)?;
    let line = line.strip_prefix(b"Dump After ").or(line.strip_prefix(b"Pass "))?;
    let endings: [&[u8]; 3] = [b" filtered out ***", b" ignored ***", b" invalidated ***"];
    Some(pass_and_unit(endings.iter().find_map(|ending| line.strip_suffix(*ending))?))
}

fn pass_and_unit(text: &[u8]) -> (&str, &[u8]) {
    let at = text.windows(4).position(|window| window == b" on ");
    let (pass, unit) = at.map_or((text, &[][..]), |at| (&text[..at], &text[at + 4..]));
    (str::from_utf8(pass).unwrap_or("?"), unit)
}

/// Drops the ` (12 instructions)` or ` (1 node)` after a function or an SCC.
fn without_size(unit: &[u8]) -> &[u8] {
    let endings: [&[u8]; 4] = [b" instruction)", b" instructions)", b" node)", b" nodes)"];
    let start = unit
        .iter()
        .rposition(|&byte| byte == b'(')
        .filter(|_| endings.iter().any(|ending| unit.ends_with(ending)));
    start.map_or(unit, |start| &unit[..start.saturating_sub(1)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hear(writes: &[&str]) -> Vec<String> {
        let (mut reader, mut heard) = (Reader::default(), Vec::new());
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        for write in writes {
            reader.read(write.as_bytes(), &mut |line| {
                heard.push(match line {
                    Line::PassBegins { pass, unit } => {
                        format!("begin {pass}/{}", String::from_utf8_lossy(unit))
                    }
                    Line::PassEnds { pass, unit } => {
                        format!("end {pass}/{}", String::from_utf8_lossy(unit))
                    }
                    Line::Visit | Line::BackEndPass { .. } => text(b"something else"),
                    Line::Other(other) => String::from_utf8_lossy(other).into_owned(),
                });
            });
        }
        heard
    }

    #[test]
    fn odd_names_and_the_first_dump_do_not_confuse_it() {
        let writes = [
            "*** IR Dump At Start ***\n",
            "define void",
            "\n",
            "Running pass: ",
            "DCEPass",
            " on ",
            "a on (b)\nc",
            " (",
            "1",
            " instruction",
            ")",
            "\n",
            "Running analysis: ",
            "X",
            "\n",
            "unfinished",
            "*** IR Dump After DCEPass on f filtered out ***\n",
            " Running pass ",
            "12",
            " LICMPass on f (1 node)",
            "\n",
            "*** IR Pass LICMPass invalidated ***\n",
        ];
        assert_eq!(
            hear(&writes),
            [
                "begin DCEPass/a on (b)\nc",
                "unfinished",
                "end DCEPass/f",
                "begin LICMPass/f (1 node)",
                "end LICMPass/"
            ]
        );
    }
}
