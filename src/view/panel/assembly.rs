//! The function's final instructions, numbered, each tied to the line of the listing that it comes from.

use rustc_hash::FxHashMap;

use super::Request;
use crate::ir::name::{demangle_embedded, unquote};
use crate::query::assembly::{Assembly, Code, Instruction, Label, Location};
use crate::query::caption::statement;
use crate::query::lineage::{Kin, Link, birth};
use crate::text::{Ink, Picture, Row, counted};
use crate::trace::{Id, Kind, Step, Trace, View};
use crate::view::names::pass_name;

const MOST_INSTRUCTIONS: usize = 5000;
/// The columns that an instruction has when its IR stands beside it.
const TEXT_ROOM: usize = 40;
/// Parts of the labels that are for debuggers and linkers.
const UNSEEN_LABELS: [&str; 3] = ["Ltmp", "func_begin", "$local"];

#[derive(Default)]
pub struct Cache {
    kin: Kin,
    /// By section.
    assemblies: FxHashMap<usize, Assembly>,
    code: Option<(Id, Option<Code>)>,
}

pub fn draw(Request { trace, subject, shape, .. }: Request, cache: &mut Cache) -> Picture {
    let shown = subject.function.or(subject.cursor.and_then(|id| trace.function_of(id)));
    let function = shown.map(|it| trace.last_self(trace.ir_function(it)));
    let section = function.map_or(trace.last_section(), |it| trace.section_of(it));
    let note = |text| Picture::note(text, shape.width);
    let Cache { kin, assemblies, code } = cache;
    if !assemblies.contains_key(&section.index) {
        assemblies.extend(Assembly::of(section).map(|it| (section.index, it)));
    }
    let Some(assembly) = assemblies.get(&section.index) else {
        return note(match section.header().codegen {
            true => "The back end has not finished.",
            false => "Record with --codegen to get assembly.",
        });
    };
    let Some(function) = function else {
        return note("This pane looks at one function: move into one.");
    };
    code.take_if(|(known, _)| *known != function);
    let (_, code) = code.get_or_insert_with(|| (function, assembly.code(trace, kin, function)));
    let Some(code) = code else {
        return note("This function is not in the assembly. It may have been inlined or deleted.");
    };

    let now = trace.at(subject.span.after);
    let is_machine = subject.cursor.or(shown).is_some_and(|id| trace.is_machine(id));
    let mut key_of = |it: &Instruction| {
        let last = if is_machine { it.machine } else { it.ir }?;
        Some(kin.bearer(trace, last, now.moment))
    };
    let mut keys: Vec<Option<Id>> = code.instructions.iter().map(&mut key_of).collect();
    let mut focus = None;
    if let Some(cursor) = subject.cursor {
        let aim = Aim::new(now, trace.at(subject.span.before), kin, code, cursor);
        // Without machine code, an instruction may be that of any line with its location.
        for (key, it) in keys.iter_mut().zip(&code.instructions) {
            if it.machine.is_none() && it.location.is_some() && it.location == aim.location {
                *key = Some(cursor);
            }
        }
        focus = aim.nearest(code, &keys);
    }
    let first = focus.unwrap_or(0).saturating_sub(MOST_INSTRUCTIONS / 2);
    let listing = Listing { trace, function, code, width: shape.width, has_ir: shape.is_whole };
    listing.draw(first..code.instructions.len().min(first + MOST_INSTRUCTIONS), &keys, focus)
}

/// All of it, with the IR beside it.
pub fn whole(trace: &Trace, function: Id, code: &Code, width: usize) -> Picture {
    Listing { trace, function, code, width, has_ir: true }.draw(
        0..code.instructions.len(),
        &[],
        None,
    )
}

/// The step that made a machine instruction.
pub fn maker(trace: &Trace, machine: Id) -> Option<Step> {
    trace.step_of(birth(trace, machine)?)
}

/// What is known of the cursor's line, for finding the instruction that is closest to it.
struct Aim {
    cursor: Id,
    /// What it is in the final IR.
    ir: Id,
    location: Option<Location>,
    /// The number at which its block starts.
    block_start: Option<usize>,
}

impl Aim {
    fn new(now: View, before: View, kin: &mut Kin, code: &Code, cursor: Id) -> Aim {
        let trace = now.trace;
        let ir = kin.tie(trace, cursor).and_then(|tie| tie.ir).unwrap_or(cursor);
        let block = match trace.kind(cursor) {
            Kind::Block => Some(cursor),
            Kind::Instruction | Kind::DebugRecord => now.parent(cursor).or(before.parent(cursor)),
            _ => None,
        };
        let label = block.and_then(|block| {
            let (end, name) = (trace.at(trace.section_of(block).end()), trace.lasting_name(block));
            let machine = trace.function_of(block).and_then(|it| trace.machine_function(it));
            let mut blocks = machine.into_iter().flat_map(|it| end.children(it));
            let last = blocks.find(|&it| it == block || trace.origin(it) == Some(block));
            let number = last.and_then(|it| end.name(it).strip_prefix("bb.")?.parse().ok());
            let name = unquote(name);
            let is_its = |it: &&Label| {
                number.is_some() && it.block == number || it.ir_block.as_deref() == Some(&*name)
            };
            code.labels.iter().find(is_its)
        });
        Aim {
            cursor,
            ir: kin.bearer(trace, ir, trace.end()),
            location: Location::of(now, cursor),
            block_start: label.map(|label| label.number),
        }
    }

    /// The first of its own, else with its location, else on its source line, else of its block.
    fn nearest(&self, code: &Code, keys: &[Option<Id>]) -> Option<usize> {
        let likeness = |at: usize| {
            let it = &code.instructions[at];
            let pair = it.location.as_ref().zip(self.location.as_ref());
            let is_own = keys[at] == Some(self.cursor);
            [
                is_own && it.link != Some(Link::Carries),
                is_own,
                it.ir == Some(self.ir),
                pair.is_some_and(|(own, wanted)| own == wanted),
                pair.is_some_and(|(own, wanted)| own.is_on_line_of(wanted)),
                Some(it.number) == self.block_start,
            ]
        };
        (0..keys.len())
            .rev()
            .max_by_key(|&at| likeness(at))
            .filter(|&at| likeness(at) != [false; 6])
    }
}

struct Listing<'a> {
    trace: &'a Trace,
    function: Id,
    code: &'a Code,
    width: usize,
    has_ir: bool,
}

impl Listing<'_> {
    /// `shown`, `keys` and `focus` go by positions among the instructions.
    fn draw(
        &self,
        shown: std::ops::Range<usize>,
        keys: &[Option<Id>],
        focus: Option<usize>,
    ) -> Picture {
        let (trace, code, mut picture) = (self.trace, self.code, Picture::default());
        let count = counted(code.instructions.len(), "instruction");
        let heading = picture.row(None).add(Ink::Strong, trace.label(self.function) + ":");
        heading.add(Ink::Dim, format!("  {count}; links are inferred"));
        let digits = code.end().to_string().len();
        let is_shown = |it: &&Label| !UNSEEN_LABELS.iter().any(|part| it.name.contains(part));
        let first = code.instructions.get(shown.start).map_or(0, |it| it.number);
        let mut labels =
            code.labels.iter().filter(is_shown).filter(|it| it.number >= first).peekable();
        let mut last_place: Option<&Location> = None;
        for at in shown.clone() {
            let instruction = &code.instructions[at];
            while let Some(label) = labels.next_if(|it| it.number <= instruction.number) {
                let row = picture.row(None).add(Ink::Strong, format!("{}:", label.name));
                row.add(
                    Ink::Dim,
                    label.ir_block.as_ref().map_or(String::new(), |it| format!("  %{it}")),
                );
            }
            if focus == Some(at) {
                picture.focus = Some(picture.rows.len());
            }
            let place = instruction.location.as_ref();
            let new_place =
                place.filter(|it| last_place.is_none_or(|last| !last.is_on_line_of(it)));
            last_place = place.or(last_place);
            let row = picture.row(keys.get(at).copied().flatten().map(|id| id.0));
            row.step = instruction.machine.and_then(|id| maker(trace, id)).map(|step| step.0);
            row.add(Ink::Number, format!("{:>digits$}  ", instruction.number));
            self.draw_instruction(row, instruction, new_place);
        }
        if let left @ 1.. = code.instructions.len() - shown.len() {
            let more = format!("and {left} more, which `irstep show --pane assembly` lists");
            picture.say(None, Ink::Dim, 0, self.width, &more);
        }
        picture
    }

    fn draw_instruction(&self, row: &mut Row, instruction: &Instruction, place: Option<&Location>) {
        let (start, text) = (row.width(), demangle_embedded(&instruction.text));
        // BPF is written like C, and has no word for an operation.
        let name = text.split(' ').next().filter(|_| !text.contains("= ")).unwrap_or_default();
        row.add(Ink::Keyword, name).add(Ink::Plain, &text[name.len()..]);
        if self.has_ir {
            row.pad_to(start + TEXT_ROOM)
                .add(Ink::Comment, format!("  {}", self.source(instruction)));
        } else if !instruction.comment.is_empty() {
            row.add(Ink::Comment, format!("  {}", instruction.comment));
        }
        let Some(Location { file, line, .. }) = place else { return };
        let forms = [format!("  {file}:{line}"), format!("  :{line}")];
        let fits = |form: &&String| self.has_ir || row.width() + form.len() <= self.width;
        if let Some(form) = forms.iter().find(fits) {
            row.pad_to(self.width.saturating_sub(form.len())).add(Ink::Dim, form);
        }
    }

    /// Its IR, or else the pass that made it.
    fn source(&self, instruction: &Instruction) -> String {
        let trace = self.trace;
        let end = trace.at(trace.section_of(self.function).end());
        match (instruction.ir, instruction.link) {
            (Some(ir), Some(Link::Selected)) => statement(end, ir),
            (Some(ir), _) => format!("≈ {}", statement(end, ir)),
            _ => {
                let step = instruction.machine.and_then(|id| trace.rewrite_at(maker(trace, id)?));
                step.map(|it| format!("({})", pass_name(trace.pass(it)))).unwrap_or_default()
            }
        }
    }
}
