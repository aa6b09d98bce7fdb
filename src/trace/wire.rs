//! The records that a trace is made of; `docs/internals/trace-format.md` specifies them.
//!
//! Fields and enum variants are positional: never reorder or change one. A new fact gets a new tag.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::fast_decode::Payload;
use super::{Header, Id, ListId, Outcome, SlotId, StackId, TextId};

/// Stands in a template where an operand is printed. LLVM prints only ASCII, so it cannot collide.
pub const HOLE: char = '\u{fffc}';

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Record {
    Header(Box<Header>),
    /// The input file, as it was read.
    Source(Vec<u8>),
    /// Takes the next `TextId`.
    Text(String),
    /// Takes the next `Id`.
    Entity(Entity),
    /// What an entity says before any change to it.
    Define(Id, Content),
    /// Takes the next `SlotId`.
    Slot(Slot),
    /// Takes the next `StackId`.
    Stack(Stack),
    /// Changes that are no step: those that build the input, and those that `--function` leaves out.
    Context(Vec<Change>),
    /// The input is complete.
    Start,
    Run(Run),
    Rewrite(Rewrite),
    Remark(Remark),
    End(Box<Outcome>),
    /// What the back end made of the result.
    Assembly(String),
    Why(Why),
    /// A source file that a tour shows. Debug info finds it by its checksum.
    ShownFile(Vec<u8>),
    /// The last rewrite holds several acts that could not be shown apart.
    Merged,
    /// Takes the next `TextId`.
    Repetition(Repetition),
    /// Takes the next `ListId`.
    List(List),
    /// A `Define` of an instruction: its name, its template and its operands.
    DefineWide(Id, TextId, TextId, ListId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// The module itself and its lists.
    Module,
    /// A variable, alias or ifunc.
    Global,
    Function,
    Argument,
    Block,
    Instruction,
    DebugRecord,
    /// Anything that is printed in place where it is used.
    Constant,
    Metadata,
    NamedMetadata,
    Attributes,
    Type,
    Comdat,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    pub kind: Kind,
    /// The function that an argument, block, instruction or debug record belongs to for life.
    /// A function that names one is the machine code of that.
    pub function: Option<Id>,
    /// The entity that this value was before LLVM moved it out of another function, or the IR
    /// that this machine code was selected from.
    pub origin: Option<Id>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    /// As LLVM spells it, without the sigil. Only an unnamed value has a name of bare digits.
    pub name: TextId,
    /// LLVM's print, with a [`HOLE`] for each operand, and without `%name = ` for an instruction.
    pub template: TextId,
    /// In printed order. Any beyond the holes are used but not printed, such as a comdat.
    pub operands: SmallVec<[Id; 6]>,
}

/// The template of a wide phi or switch: `head`, then `unit` `count` times, then `tail`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Repetition {
    pub head: TextId,
    pub unit: TextId,
    pub count: u32,
    pub tail: TextId,
}

/// The operands of a wide instruction, as edits to an earlier list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct List {
    /// No other list has the same base. `None` stands for the empty list.
    pub base: Option<ListId>,
    /// From front to back. What follows the last is kept.
    pub splices: Vec<Splice>,
    /// What the splices insert, in their order.
    pub inserted: Vec<Id>,
}

/// How many operands are kept, then removed, and then inserted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Splice {
    pub kept: u32,
    pub removed: u32,
    pub inserted: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub entity: Id,
    pub parent: Id,
    /// The slot that this one directly follows, whether or not that is held; `None` for the front.
    pub after: Option<SlotId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    /// Function names, innermost first.
    pub frames: Vec<TextId>,
    /// The index of the innermost frame that is named and is not plumbing.
    pub author: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub entity: Id,
    pub edit: Edit,
    /// A hook fired for it. Otherwise it is inferred: found later, by comparing.
    pub observed: bool,
    pub stack: Option<StackId>,
    /// Folded by default when the rewrite is shown.
    pub noise: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edit {
    Insert(SlotId),
    Move(SlotId),
    Erase,
    /// All uses are about to become this value. Each user then has a `Modify` of its own.
    Replace(Id),
    /// A new template and operands.
    Modify(TextId, SmallVec<[Id; 6]>),
    Rename(TextId),
    /// A `Modify` of an instruction.
    ModifyWide(TextId, ListId),
}

/// Opens a pass run. The rewrites and remarks up to the next one belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// LLVM's name, such as `InstCombinePass`.
    pub pass: TextId,
    /// LLVM's name for the function, loop, SCC or module.
    pub unit: TextId,
    /// The function that the unit is, or lies in.
    pub function: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rewrite {
    pub function: Option<Id>,
    pub changes: Vec<Change>,
    /// The index of the change that the rewrite is about, and that gives it its author.
    pub lead: u32,
    /// What kind of noise it is, if it is folded by default.
    pub noise: Option<TextId>,
    /// The smaller rewrites that a large one opens into: none, or together all of `changes`.
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// How many changes it takes.
    pub length: u32,
    /// Counted from the part's first change.
    pub lead: u32,
    pub noise: Option<TextId>,
}

/// Why irstep's own pass made the last rewrite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Why {
    pub whole: TextId,
    /// One for each of its parts.
    pub parts: Vec<TextId>,
}

/// Something that LLVM said. It stands after the rewrite that it is about, if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub kind: RemarkKind,
    /// LLVM's identifier for it, such as `Hoisted`.
    pub name: TextId,
    pub message: TextId,
    pub function: Option<Id>,
    pub block: Option<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RemarkKind {
    Passed,
    Missed,
    Analysis,
    /// A warning or an error that LLVM went on after.
    Warning,
    /// What a pass printed.
    Output,
}

impl Record {
    /// Appends the payload to `out`, and returns the tag.
    pub fn encode(&self, out: &mut Vec<u8>) -> Result<u32> {
        fn put(tag: u32, value: &impl Serialize, out: &mut Vec<u8>) -> Result<u32> {
            postcard::to_io(value, out)?;
            Ok(tag)
        }
        match self {
            Record::Header(header) => Ok(serde_json::to_writer(out, header).map(|()| 1)?),
            Record::Source(bytes) => {
                out.extend_from_slice(bytes);
                Ok(2)
            }
            Record::Text(text) => {
                out.extend_from_slice(text.as_bytes());
                Ok(3)
            }
            Record::Entity(entity) => put(4, entity, out),
            Record::Define(id, content) => put(5, &(id, content), out),
            Record::Slot(slot) => put(6, slot, out),
            Record::Stack(stack) => put(7, stack, out),
            Record::Context(changes) => put(8, changes, out),
            Record::Assembly(text) => {
                out.extend_from_slice(text.as_bytes());
                Ok(14)
            }
            Record::Why(why) => put(15, why, out),
            Record::ShownFile(bytes) => {
                out.extend_from_slice(bytes);
                Ok(16)
            }
            Record::Start => Ok(9),
            Record::Merged => Ok(17),
            Record::Repetition(repetition) => put(18, repetition, out),
            Record::List(list) => put(19, list, out),
            Record::DefineWide(id, name, template, list) => {
                put(20, &(id, name, template, list), out)
            }
            Record::Run(run) => put(10, run, out),
            Record::Rewrite(rewrite) => put(11, rewrite, out),
            Record::Remark(remark) => put(12, remark, out),
            Record::End(outcome) => Ok(serde_json::to_writer(out, outcome).map(|()| 13)?),
        }
    }

    /// Whether the payload of `tag` is kept as plain bytes, or not at all. Others become rows of
    /// tables, which take several times the room.
    pub(super) fn is_bulk(tag: u32) -> bool {
        !matches!(tag, 1 | 4..=13 | 15 | 18..=20)
    }

    /// `None` for a tag from a later release.
    #[inline]
    pub fn decode(tag: u32, payload: &[u8]) -> Result<Option<Record>> {
        const MALFORMED: &str = "a record is malformed";
        Ok(Some(match tag {
            1 => Record::Header(serde_json::from_slice(payload)?),
            2 => Record::Source(payload.to_vec()),
            3 => Record::Text(str::from_utf8(payload)?.to_owned()),
            4 => Record::Entity(postcard::from_bytes(payload)?),
            5 => Payload(payload).define().context(MALFORMED)?,
            6 => Record::Slot(Payload(payload).slot().context(MALFORMED)?),
            7 => Record::Stack(postcard::from_bytes(payload)?),
            8 => Record::Context(Payload(payload).changes().context(MALFORMED)?),
            9 => Record::Start,
            10 => Record::Run(postcard::from_bytes(payload)?),
            11 => Record::Rewrite(Payload(payload).rewrite().context(MALFORMED)?),
            12 => Record::Remark(postcard::from_bytes(payload)?),
            13 => Record::End(serde_json::from_slice(payload)?),
            14 => Record::Assembly(str::from_utf8(payload)?.to_owned()),
            15 => Record::Why(postcard::from_bytes(payload)?),
            16 => Record::ShownFile(payload.to_vec()),
            17 => Record::Merged,
            18 => Record::Repetition(postcard::from_bytes(payload)?),
            19 => Record::List(postcard::from_bytes(payload)?),
            20 => {
                let (id, name, template, list) = postcard::from_bytes(payload)?;
                Record::DefineWide(id, name, template, list)
            }
            _ => return Ok(None),
        }))
    }
}
