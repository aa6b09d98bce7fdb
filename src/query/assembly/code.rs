//! One function's instructions and labels.

use std::fmt;

use super::syntax::{self, Sections, Statement};
use super::{Assembly, Definition};
use crate::query::lineage::Link;
use crate::query::location::{attached, column, file, line};
use crate::trace::{Id, Kind, View};

const BPF_SLOT_BYTES: usize = 8;

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub labels: Vec<Label>,
    /// For each piece of inline assembly, its positions in `instructions`. It may have none.
    pub(super) inline: Vec<std::ops::Range<usize>>,
}

#[derive(Default)]
pub struct Instruction {
    /// From 0 in the function. On BPF it counts slots, as the kernel does.
    pub number: usize,
    /// 2 for BPF's wide load, and otherwise 1.
    pub slots: usize,
    pub text: String,
    pub comment: String,
    /// As the assembly has it. `None` for line 0 too.
    pub location: Option<Location>,
    /// Inferred from the order of the two listings.
    pub machine: Option<Id>,
    /// An instruction or an argument, of the IR that was selected from.
    pub ir: Option<Id>,
    /// How `ir` is known.
    pub link: Option<Link>,
}

pub struct Label {
    /// `bb.3` for a block that has only a comment.
    pub name: String,
    /// That of the next instruction.
    pub number: usize,
    /// The number of the machine block that it starts.
    pub block: Option<usize>,
    /// The name of the IR block, where a comment gives it.
    pub ir_block: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// Without its folder.
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Location {
    /// Of an instruction of the IR or of machine code.
    pub fn of(view: View, id: Id) -> Option<Location> {
        let at = attached(view, id).filter(|_| view.trace.kind(id) == Kind::Instruction)?;
        let name = crate::ir::name::unquote(file(view, at)?.to_str()?);
        let file = crate::text::plain_lines(syntax::without_folder(&name)).into_owned();
        Some(Location { file, line: line(view, at), column: column(view, at) })
            .filter(|it| it.line > 0)
    }

    pub fn is_on_line_of(&self, other: &Location) -> bool {
        self.line == other.line && self.file == other.file
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location { file, line, column: 0 } => write!(formatter, "{file}:{line}"),
            Location { file, line, column } => write!(formatter, "{file}:{line}:{column}"),
        }
    }
}

impl Code {
    /// The instruction that has this number, or whose second slot it is.
    pub fn at(&self, number: usize) -> Option<&Instruction> {
        let after = self.instructions.partition_point(|it| it.number <= number);
        self.instructions[..after].last().filter(|it| number - it.number < it.slots)
    }

    /// The number after the last.
    pub fn end(&self) -> usize {
        self.instructions.last().map_or(0, |last| last.number + last.slots)
    }

    pub(super) fn read(assembly: &Assembly, definition: &Definition, text: &str) -> Code {
        let mut reader = Reader {
            assembly,
            code: Code::default(),
            sections: Sections::new(&definition.section),
            inline_section: None,
            location: None,
            begun: String::new(),
            bytes: 0,
        };
        text[definition.text.clone()].lines().for_each(|line| reader.take_line(line));
        reader.code
    }
}

struct Reader<'a> {
    assembly: &'a Assembly,
    code: Code,
    sections: Sections<'a>,
    /// Within inline assembly, the section in which that began.
    inline_section: Option<&'a str>,
    location: Option<Location>,
    /// The prefixes of the next instruction, or the data that it is spelled in.
    begun: String,
    bytes: usize,
}

impl<'a> Reader<'a> {
    fn take_line(&mut self, line: &'a str) {
        let (code, comment) = syntax::split_comment(line);
        if code.is_empty() {
            return self.take_comment(comment);
        }
        for statement in syntax::statements(code) {
            let (label, rest) = syntax::split_label(statement);
            let is_here = self.inline_section.is_none_or(|it| it == self.sections.current);
            if let Some(label) = label.filter(|_| is_here) {
                self.add_label(syntax::unquoted(label), syntax::block_of_label(label), comment);
            }
            match Statement::of(rest) {
                Statement::Directive(name, arguments) => {
                    self.obey(name, arguments);
                    let size = syntax::data_size(name, arguments);
                    if let Some(size) = size.filter(|_| is_here) {
                        self.take_data(rest, size, comment);
                    }
                }
                Statement::Prefix if is_here => self.begun.extend([rest, " "]),
                Statement::Instruction if is_here => {
                    let is_wide = rest.ends_with(" ll") || rest.starts_with("ld_pseudo");
                    self.add(rest, 1 + usize::from(is_wide && self.assembly.is_bpf), comment);
                }
                _ => {}
            }
        }
    }

    fn take_comment(&mut self, comment: &str) {
        let here = self.code.instructions.len();
        match comment {
            "APP" | "ASMSTART" | "InlineAsm Start" | "begin inline asm" => {
                self.inline_section = Some(self.sections.current);
                self.code.inline.push(here..here);
            }
            "NO_APP" | "ASMEND" | "InlineAsm End" | "end inline asm" => self.inline_section = None,
            _ => {
                let block = comment.strip_prefix("%bb.").and_then(|it| it.split_once(':'));
                if let Some((Ok(block), rest)) = block.map(|(block, rest)| (block.parse(), rest)) {
                    self.add_label(
                        format!("bb.{block}"),
                        Some(block),
                        syntax::split_comment(rest).1,
                    );
                }
            }
        }
    }

    fn obey(&mut self, directive: &'a str, arguments: &'a str) {
        self.sections.obey(directive, arguments);
        // CodeView's starts with the number of a function.
        let skipped = match directive {
            ".loc" => 0,
            ".cv_loc" => 1,
            _ => return,
        };
        let mut words = arguments.split_whitespace().skip(skipped);
        let [file, line, column] =
            [(); 3].map(|()| words.next().and_then(|it| it.parse().ok()).unwrap_or(0));
        let file = self.assembly.files.get(&file).filter(|_| line > 0);
        self.location = file.map(|file| Location { file: file.clone(), line, column });
    }

    /// BPF programs spell new instructions as data, and the kernel counts those too.
    fn take_data(&mut self, text: &str, size: usize, comment: &str) {
        if !self.assembly.is_bpf || self.inline_section.is_none() {
            return;
        }
        self.bytes += size;
        match self.bytes.is_multiple_of(BPF_SLOT_BYTES) {
            true => self.add(text, self.bytes / BPF_SLOT_BYTES, comment),
            false => self.begun.extend([text, "; "]),
        }
    }

    fn add_label(&mut self, name: String, block: Option<usize>, comment: &str) {
        let ir_block = comment.strip_prefix('%').map(str::to_owned);
        self.code.labels.push(Label { name, number: self.code.end(), block, ir_block });
    }

    fn add(&mut self, text: &str, slots: usize, comment: &str) {
        let whole = std::mem::take(&mut self.begun) + text;
        self.bytes = 0;
        self.code.instructions.push(Instruction {
            number: self.code.end(),
            slots,
            text: whole.split_whitespace().collect::<Vec<_>>().join(" "),
            comment: comment.to_owned(),
            location: self.location.clone(),
            ..Instruction::default()
        });
        if let Some(piece) = self.code.inline.last_mut().filter(|_| self.inline_section.is_some()) {
            piece.end = self.code.instructions.len();
        }
    }
}
