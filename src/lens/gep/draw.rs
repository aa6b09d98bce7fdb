//! Draws a GEP as its formula, a bar for each level of its type, and its promises.

use std::ops::Range;

use rustc_hash::FxHashSet;
use unicode_width::UnicodeWidthStr;

use super::address::Tracer;
use super::bar::{bar, funnel};
use super::change::{Change, Outcome, Verdict, changes};
use super::landing::{Landing, landing};
use super::promise::{broken, flags_beyond, promises};
use super::source::Speller;
use super::walk::{Among, Level, Walk};
use super::words::{short, spell};
use super::{Costs, constant_geps, geps_in};
use crate::ir::name::demangle_embedded;
use crate::ir::{Instruction, Module, Placed, Value};
use crate::lens::source_names::{SourceNames, field_at};
use crate::lens::{LensInput, keyed};
use crate::text::{Ink, Picture, Row};

/// How many GEPs or changes are drawn, unless the whole function is.
const FEW: usize = 4;

pub fn draw(input: LensInput) -> Picture {
    let mut pen = Pen {
        input,
        names: SourceNames::new(input.module, input.function),
        picture: Picture::default(),
        explained: FxHashSet::default(),
        lacks_cost: false,
    };
    let most = if input.is_whole { usize::MAX } else { FEW };
    let changes = input.step.into_iter().flat_map(|step| changes(input, step));
    let changes: Vec<Change> = changes.take(most).collect();
    let drawn: FxHashSet<u32> = changes.iter().filter_map(|change| change.new_key).collect();
    if input.is_whole {
        changes.iter().for_each(|change| pen.change(change));
        let all = || input.function.instructions().map(|(_, placed)| placed);
        let is_new = |placed: &&Placed| !drawn.contains(&placed.key) || placed.gep().is_none();
        all().filter(is_new).for_each(|placed| pen.instruction(placed));
        pen.initializers(all());
        return pen.finish();
    }
    let is_at_cursor = |change: &&Change| {
        input.cursor.is_some_and(|key| key == change.old_key || Some(key) == change.new_key)
    };
    let (first, rest): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(is_at_cursor);
    let under_cursor = input.cursor.and_then(|key| keyed(input.function, key));
    if let Some(placed) = under_cursor.filter(|_| first.is_empty()) {
        pen.instruction(placed);
    }
    first.into_iter().chain(rest).for_each(|change| pen.change(change));
    if pen.picture.rows.is_empty() {
        pen.initializers(under_cursor.into_iter());
    }
    if pen.picture.rows.is_empty() {
        nearest(input, under_cursor).into_iter().for_each(|placed| pen.instruction(placed));
    }
    pen.finish()
}

/// The GEP that the cursor's instruction uses, or that the step made, or else the closest.
fn nearest<'a>(input: LensInput<'a>, under_cursor: Option<&'a Placed>) -> Option<&'a Placed> {
    let function = input.function;
    let operands = under_cursor.into_iter().flat_map(|placed| &placed.operands);
    let used = operands.filter_map(|value| function.defining(value)).find(|it| it.gep().is_some());
    used.or_else(|| {
        let changed = input.step.map_or(&[][..], |step| step.changed);
        let all = || function.instructions().map(|(_, placed)| placed);
        let line_of = |&key: &u32| all().position(|placed| placed.key == key);
        let line = input.cursor.iter().chain(changed).take(FEW).find_map(line_of).unwrap_or(0);
        let changed: FxHashSet<&u32> = changed.iter().collect();
        let holders = all().enumerate().filter(|(_, placed)| !geps_in(placed).is_empty());
        let best = holders.min_by_key(|(at, it)| (!changed.contains(&it.key), at.abs_diff(line)));
        best.map(|(_, placed)| placed)
    })
}

struct Pen<'a> {
    input: LensInput<'a>,
    names: SourceNames<'a>,
    picture: Picture,
    /// The flags whose meaning has been given, since once is enough.
    explained: FxHashSet<String>,
    /// A GEP instruction was drawn without its cost.
    lacks_cost: bool,
}

impl<'a> Pen<'a> {
    fn finish(mut self) -> Picture {
        if let Some(Costs::Missing(why)) = self.input.costs.filter(|_| self.lacks_cost) {
            self.say(None, Ink::Dim, 2, &format!("no cost: {why}"));
        }
        self.picture
    }

    /// Only an instruction has a cost, and only an instruction has a name.
    fn cost(&mut self, key: Option<u32>, gep: &Instruction) {
        let LensInput { module, function, costs, .. } = self.input;
        let Some((costs, own)) = costs.zip(key).filter(|_| gep.name.is_some()) else { return };
        match costs.row(module, function, own) {
            Some((ink, text)) => self.say(key, ink, 2, &text),
            None => self.lacks_cost = true,
        }
    }

    fn instruction(&mut self, placed: &Placed) {
        for gep in outermost(geps_in(placed)) {
            self.gep(Some(placed.key), &name(gep), gep);
        }
    }

    /// The GEPs in the initializers of the globals that `users` mention.
    fn initializers(&mut self, users: impl Iterator<Item = &'a Placed>) {
        let mut seen = FxHashSet::default();
        for user in users {
            let bases = geps_in(user).into_iter().filter_map(|gep| gep.operands.first());
            let names = user.operands.iter().chain(bases).filter_map(|value| value.global());
            for name in names.filter(|&name| seen.insert(name)) {
                let Some(global) = self.input.module.global(name) else { continue };
                let most = if self.input.is_whole { usize::MAX } else { FEW };
                let geps = global.initializer.iter().flat_map(constant_geps).collect();
                for gep in outermost(geps).take(most) {
                    self.gep(Some(user.key), &format!("in @{}: ", demangle_embedded(name)), gep);
                }
            }
        }
    }

    fn gep(&mut self, key: Option<u32>, title: &str, instruction: &Instruction) {
        self.picture.gap();
        self.formula(key, (Ink::Strong, title), instruction);
        self.cost(key, instruction);
        self.body(key, instruction, instruction);
    }

    fn change(&mut self, change: &Change) {
        let Change { old, old_key, new_key: key, .. } = *change;
        self.picture.gap();
        self.formula(Some(old_key), (Ink::Bad, &format!("- {}", name(old))), old);
        match change.new {
            Outcome::Gep(new) => self.formula(key, (Ink::Good, &format!("+ {}", name(new))), new),
            Outcome::Value(value) => self.say(key, Ink::Good, 0, &format!("+ {}", spell(value))),
            Outcome::Erased => return self.say(Some(old_key), Ink::Dim, 2, "erased"),
        }
        let (ink, verdict) = match &change.verdict {
            Verdict::Same(address) => {
                let root = address.root.value.as_ref().map(spell).unwrap_or_default();
                (Ink::Good, format!("same address: {root}{}", address.offset))
            }
            Verdict::Moved(bytes) => {
                (Ink::Warning, format!("the address moves by {bytes:+} bytes"))
            }
            Verdict::Unknown => (Ink::Dim, "made of other values, so not compared".into()),
        };
        self.say(key, ink, 2, &verdict);
        let Outcome::Gep(new) = change.new else { return };
        let (lost, gained) = (flags_beyond(old, new), flags_beyond(new, old));
        for (ink, verb, flags) in [(Ink::Warning, "loses", lost), (Ink::Accent, "gains", gained)] {
            if !flags.is_empty() {
                self.say(key, ink, 2, &format!("{verb} {}", flags.join(", ")));
            }
        }
        let indices = old.operands.iter().zip(&new.operands).skip(1);
        for (was, is) in indices.filter(|_| old.operands.len() == new.operands.len()) {
            if was.ty != is.ty && old.gep().map(|it| it.source) == new.gep().map(|it| it.source) {
                let text =
                    format!("index {} {} becomes {} {}", was.ty, spell(was), is.ty, spell(is));
                self.say(key, Ink::Plain, 2, &text);
            }
        }
        self.cost(key, new);
        // A byte offset says little; the type that it came from still shows where it lands.
        let is_flattened =
            matches!(change.verdict, Verdict::Same(_)) && new.operands.len() < old.operands.len();
        self.body(key, new, if is_flattened { old } else { new });
    }

    /// `%y = %p + 20 + 8*%i   inbounds nuw  i32 in grid`
    fn formula(&mut self, key: Option<u32>, title: (Ink, &str), instruction: &Instruction) {
        let Some(gep) = instruction.gep() else { return };
        let walk = Walk::new(self.input.module, gep);
        let offset = if walk.problem.is_some() { " + ?".into() } else { walk.offset.to_string() };
        let flags =
            instruction.flags.iter().map(|flag| flag.as_str()).collect::<Vec<_>>().join(" ");
        let target = self.target(key, instruction).map(|it| format!("&{it}")).unwrap_or_default();
        let row = self.picture.row(key).add(title.0, title.1);
        row.add(Ink::Plain, base(self.input.module, gep.base)).add(Ink::Number, offset);
        let space = (walk.address_space != 0).then(|| format!("addrspace({})", walk.address_space));
        let ty = match walk.hops.len() {
            ..=1 => format!("over {}", short(gep.source)),
            _ => format!("{} in {}", short(walk.target()), short(gep.source)),
        };
        let notes = [
            (Ink::Strong, target),
            (Ink::Accent, flags),
            (Ink::Plain, space.unwrap_or_default()),
            (Ink::Type, ty),
        ];
        for (ink, note) in notes.iter().filter(|(_, note)| !note.is_empty()) {
            let room = self.input.width.saturating_sub(row.width() + 2);
            if room > 3 {
                row.add(Ink::Plain, "  ").cell(*ink, note, note.width().min(room));
            }
        }
    }

    /// What the source calls the object at a GEP's address. An earlier form of the GEP has no name,
    /// since its operands may now mean other values.
    fn target(&self, key: Option<u32>, instruction: &Instruction) -> Option<String> {
        let LensInput { module, function, .. } = self.input;
        let geps = geps_in(keyed(function, key?)?);
        let gep = geps.into_iter().find(|gep| gep.text == instruction.text)?.gep()?;
        Speller { tracer: Tracer { module, function }, names: &self.names }.target(gep)
    }

    /// What the source calls each field that `level` chooses among.
    fn field_names(&self, level: &Level) -> Vec<Option<String>> {
        let Among::Fields(ty) = &level.among else { return Vec::new() };
        let Some(record) = self.names.record_of(ty) else { return Vec::new() };
        let offsets = self.input.module.field_offsets(ty).unwrap_or_default();
        offsets.into_iter().map(|byte| field_at(&record, byte)).collect()
    }

    /// The bars are those of `shape`, which has the same address as `instruction`.
    fn body(&mut self, key: Option<u32>, instruction: &Instruction, shape: &Instruction) {
        let LensInput { module, function, .. } = self.input;
        let Some((gep, shape)) = instruction.gep().zip(shape.gep()) else { return };
        let (walk, shape) = (Walk::new(module, gep), Walk::new(module, shape));
        let landing = landing(Tracer { module, function }, gep);
        if let Some(reason) = broken(instruction, &walk, landing.as_ref()) {
            self.say(key, Ink::Bad, 2, &format!("poison: {reason}"));
        } else if walk.wraps {
            self.say(key, Ink::Warning, 2, &format!("the offset wraps in i{}", walk.offset.width));
        }
        let is_typeless = walk.hops.len() <= 1 || gep.base.expression().is_some();
        match &landing {
            Some(landing) if is_typeless && !landing.path.is_empty() => {
                self.landing(key, landing);
                let index = |level: &Level| level.choice.unwrap_or(0).to_string();
                let lines = landing.path.iter().map(|level| (index(level), level));
                self.levels(key, &lines.collect::<Vec<_>>());
            }
            _ => {
                let lines = shape.hops.iter().map(|hop| (spell(hop.index), &hop.level));
                self.levels(key, &lines.collect::<Vec<_>>());
                landing.iter().for_each(|landing| self.landing(key, landing));
            }
        }
        if let Some(problem) = &walk.problem {
            self.say(key, Ink::Bad, 2, &format!("no offset: {problem}"));
        }
        self.remarks(key, instruction, &walk);
    }

    fn landing(&mut self, key: Option<u32>, Landing { object, ty, size, byte, .. }: &Landing) {
        let text = format!("at byte {byte} of {}: {}, {size} bytes", spell(object), short(ty));
        self.say(key, Ink::Plain, 2, &text);
    }

    /// For each level: its index, the type chosen, what that adds, and a bar.
    fn levels(&mut self, key: Option<u32>, levels: &[(String, &Level)]) {
        let LensInput { module, width, is_whole, .. } = self.input;
        let names: Vec<_> = levels.iter().map(|(_, level)| self.field_names(level)).collect();
        let text = |((index, level), names): (&(String, &Level), &Vec<Option<String>>)| {
            let name = level.choice.and_then(|at| names.get(usize::try_from(at).ok()?)?.as_ref());
            columns(name.unwrap_or(index), level)
        };
        let texts: Vec<[String; 3]> = levels.iter().zip(&names).map(text).collect();
        let widest = |at: usize| texts.iter().map(|text| text[at].width()).max().unwrap_or(0);
        let widths = [0, 1, 2].map(|at| widest(at).min(width / 5));
        let left = 2 + widths.iter().map(|width| width + 1).sum::<usize>();
        let room = width.saturating_sub(left).min(56);
        let mut above: Option<Range<usize>> = None;
        for (((_, level), text), names) in levels.iter().zip(&texts).zip(&names) {
            let mut row = Row { key, ..Row::default() };
            row.pad_to(2);
            for (at, ink) in [Ink::Plain, Ink::Type, Ink::Number].into_iter().enumerate() {
                row.cell(ink, &text[at], widths[at]).add(Ink::Plain, " ");
            }
            // A first index of 0 goes nowhere.
            let is_idle = matches!(level.among, Among::Neighbours) && level.choice == Some(0);
            if !is_idle && room >= 10 {
                let chosen = bar(&mut row, module, level, names, room);
                if let Some(above) = above.replace(chosen).filter(|_| is_whole || levels.len() <= 3)
                {
                    let lines = funnel(&above, left..left + room - 1);
                    self.picture.row(key).pad_to(left).add(Ink::Dim, lines);
                }
            }
            self.picture.rows.push(row);
        }
    }

    fn remarks(&mut self, key: Option<u32>, instruction: &Instruction, walk: &Walk) {
        let width = walk.offset.width;
        let pointer_width = self.input.module.data_layout().pointer_width(walk.address_space);
        if width < pointer_width && walk.problem.is_none() {
            let text = format!("only the low {width} of the pointer's {pointer_width} bits change");
            self.say(key, Ink::Dim, 2, &text);
        }
        for hop in walk.hops.iter().filter(|hop| hop.level.choice.is_none()) {
            if let Some(own) = hop.index.ty.scalar().int_width().filter(|&own| own != width) {
                let verb = if own < width { "sign-extended" } else { "truncated" };
                let text = format!("{} is {verb} from i{own} to i{width}", spell(hop.index));
                self.say(key, Ink::Dim, 2, &text);
            }
        }
        let mut promises = promises(instruction);
        if promises.is_empty() {
            promises.push(("no flags", "it may wrap, and leave its object".into()));
        }
        for (flag, meaning) in promises {
            if self.explained.insert(flag.to_owned()) {
                self.say(key, Ink::Dim, 2, &format!("{flag}: {meaning}"));
            }
        }
    }

    fn say(&mut self, key: Option<u32>, ink: Ink, indent: usize, text: &str) {
        self.picture.say(key, ink, indent, self.input.width, text);
    }
}

/// Leaves out each constant that is the base of the one before, whose formula spells it.
fn outermost(geps: Vec<&Instruction>) -> impl Iterator<Item = &Instruction> {
    let mut base: Option<&Instruction> = None;
    geps.into_iter().filter(move |&gep| {
        let inner = gep.operands.first().and_then(Value::expression);
        std::mem::replace(&mut base, inner).is_none_or(|base| !std::ptr::eq(base, gep))
    })
}

fn base(module: &Module, value: &Value) -> String {
    match value.expression().and_then(Instruction::gep).map(|gep| Walk::new(module, gep)) {
        Some(Walk { gep, offset, problem: None, .. }) => {
            format!("{}{offset}", base(module, gep.base))
        }
        _ => spell(value),
    }
}

fn name(gep: &Instruction) -> String {
    let name = gep.name.as_ref();
    name.map_or("constant: ".into(), |name| format!("%{} = ", demangle_embedded(name)))
}

fn columns(index: &str, level: &Level) -> [String; 3] {
    let bytes = format!("{}{}", level.bytes, if level.scalable { "*vscale" } else { "" });
    match level.among {
        Among::Fields(_) => [format!(".{index}"), short(&level.ty), format!("at {bytes}")],
        _ => [format!("[{index}]"), short(&level.ty), format!("× {bytes}")],
    }
}
