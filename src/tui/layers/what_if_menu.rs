//! The facts that the step needs, the toggles for the cursor's instruction and the current pass, and the edits in force.

use std::collections::VecDeque;

use ratatui::layout::{Margin, Position, Rect};
use ratatui::text::Line;
use rustc_hash::FxHashSet;

use crate::ir::Instruction;
use crate::ir::name::unquote;
use crate::judge::needs::{self, Need};
use crate::query::caption::{name, statement};
use crate::query::lineage::{Kin, Origin, birth};
use crate::rerun::what_if::{Edit, MARKS, Marking, Marks, Pass, Site, Strip, applicable};
use crate::text::{clipped, one_line};
use crate::trace::{Id, Kind, Section, Trace, View};
use crate::tui::canvas::Canvas;
use crate::tui::debugger::Debugger;
use crate::tui::ir_line::highlighted;
use crate::tui::layout::{below, centered};
use crate::tui::viewport::keep_in_view;
use crate::tui::what_if::describe;
use crate::tui::wrap::wrap;
use crate::view::keys::Direction;
use crate::view::names::pass_name;
use crate::view::theme::Role;

/// The lines above the choices.
const HEADING: u16 = 3;

pub struct Menu {
    /// The instruction as the input has it, if it does.
    line: Option<String>,
    note: String,
    choices: Vec<Choice>,
    selected: usize,
}

struct Choice {
    verb: &'static str,
    object: String,
    meaning: String,
    /// All that is in force once it is chosen.
    edits: Vec<Edit>,
}

impl Menu {
    /// Fails with the reason if there is nothing to choose.
    pub fn new(
        debugger: &mut Debugger,
        trace: &Trace,
        original: Section,
        edits: &[Edit],
    ) -> Result<Menu, String> {
        let mut menu = Menu { line: None, note: String::new(), choices: Vec::new(), selected: 0 };
        let site = site_at_cursor(debugger, trace);
        match &site {
            Ok((site, note)) => menu.offer_marks(original, site, note, edits),
            Err(reason) => menu.note = reason.clone(),
        }
        let pass = debugger.navigator.place().run(trace).and_then(|run| Pass::of(trace, run));
        if let Some(pass) = pass.filter(|pass| !edits.contains(&Edit::SwitchOff(pass.clone()))) {
            let (object, meaning) =
                (pass_name(&pass.class).to_owned(), "every run of this pass".to_owned());
            let edits = with_pass_toggled(edits, pass);
            menu.choices.push(Choice { verb: "switch off", object, meaning, edits });
        }
        let needs = debugger.needs.current().into_iter().flat_map(|(_, reasons)| &reasons.needs);
        for choice in needs.rev().filter_map(|need| take_away(trace, original, need, edits)) {
            menu.choices.retain(|other| other.edits != choice.edits);
            menu.choices.insert(0, choice);
        }
        for edit in edits {
            let edits = edits.iter().filter(|other| *other != edit).cloned().collect();
            menu.choices.push(Choice {
                verb: "take back",
                object: describe(edit),
                meaning: String::new(),
                edits,
            });
        }
        if menu.choices.is_empty() { Err(menu.note) } else { Ok(menu) }
    }

    fn offer_marks(&mut self, original: Section, site: &Site, note: &str, edits: &[Edit]) {
        let Some(id) = site.find(original) else { return };
        let instruction = Instruction::parse(original.trace.at(original.start()).line(id));
        let current = marks_in_force(&instruction, site, edits);
        for mark in applicable(&instruction, original.header().llvm_version.release()) {
            if mark != "nusw" || !current.has("inbounds") {
                self.choices.extend(toggle(original, site, mark, edits));
            }
        }
        self.line = current.written_into(&instruction.text);
        self.note = match self.choices.is_empty() {
            true => format!("`{}` has no flag or tag to toggle", instruction.opcode.keyword()),
            false => note.to_owned(),
        };
    }

    pub fn select(&mut self, direction: Direction, distance: usize) {
        self.selected = direction.moved(self.selected, distance, self.choices.len());
    }

    /// Selects the choice at `position`, and says whether there is one.
    pub fn point(&mut self, screen: Rect, position: Position) -> bool {
        let hit = self.rows(screen).find(|(_, area)| area.contains(position));
        hit.map(|(index, _)| self.selected = index).is_some()
    }

    pub fn edits(&self) -> Vec<Edit> {
        self.choices[self.selected].edits.clone()
    }

    fn window(&self, screen: Rect) -> Rect {
        let height = self.choices.len().min(40) as u16 + HEADING + 2;
        centered(screen, (screen.width / 2).max(76), height)
    }

    fn rows(&self, screen: Rect) -> impl Iterator<Item = (usize, Rect)> + use<> {
        let list = below(self.window(screen).inner(Margin::new(2, 1)), HEADING);
        let top = keep_in_view(0, self.selected, self.choices.len(), list.height.into());
        (top..self.choices.len()).zip(list.rows())
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect) {
        let theme = canvas.theme;
        let inside = canvas.window(self.window(screen), "What if: Enter records again, Esc closes");
        let line = self.line.iter().map(|line| highlighted(&one_line(&clipped(line, 400)), theme));
        let role = if self.line.is_some() { Role::Dim } else { Role::Warning };
        let note = [theme.span(role, one_line(&self.note))];
        let note = wrap(&note, inside.width.into(), 0);
        let heading: Vec<Line> = line.chain(note).take(HEADING.into()).collect();
        canvas.lines(inside, heading);
        for (index, area) in self.rows(screen) {
            let Choice { verb, object, meaning, .. } = &self.choices[index];
            let is_selected = index == self.selected;
            if is_selected {
                canvas.fill(area, Role::Selection);
            }
            let spans = vec![
                theme.span(
                    Role::Text,
                    format!("{} {verb:<11}", if is_selected { '▸' } else { ' ' }),
                ),
                theme.span(Role::Strong, format!("{:<12} ", one_line(object))),
                theme.span(Role::Dim, one_line(meaning)),
            ];
            canvas.line(area, spans);
        }
    }
}

fn marks_in_force(instruction: &Instruction, site: &Site, edits: &[Edit]) -> Marks {
    let earlier = edits.iter().find_map(|edit| match edit {
        Edit::Mark(marking) if marking.site == *site => Some(marking.now.clone()),
        _ => None,
    });
    earlier.unwrap_or_else(|| Marks::of(instruction))
}

fn toggle(original: Section, site: &Site, mark: &'static str, edits: &[Edit]) -> Option<Choice> {
    let (id, view) = (site.find(original)?, original.trace.at(original.start()));
    let instruction = Instruction::parse(view.line(id));
    let (was, mut now) = (Marks::of(&instruction), marks_in_force(&instruction, site, edits));
    let verb = match (now.has(mark), was.has(mark)) {
        (true, _) => "remove",
        (false, true) => "restore",
        (false, false) => "add",
    };
    now.toggle(mark);
    let marking =
        (now != was).then(|| Marking { site: site.clone(), label: label(view, id), was, now });
    let earlier = edits.iter().position(|edit| matches!(edit, Edit::Mark(it) if it.site == *site));
    let mut edits = edits.to_vec();
    let place = earlier.map_or(edits.len()..edits.len(), |index| index..index + 1);
    edits.splice(place, marking.map(Edit::Mark));
    let meaning = MARKS.iter().find(|(it, _)| *it == mark).map_or("", |(_, text)| text).to_owned();
    Some(Choice { verb, object: mark.to_owned(), meaning, edits })
}

fn label(view: View, id: Id) -> String {
    if view.name(id).is_empty() { statement(view, id) } else { name(view, id) }
}

/// Takes the fact out of the input, or else switches off the pass that established it.
fn take_away(trace: &Trace, original: Section, need: &Need, edits: &[Edit]) -> Option<Choice> {
    use needs::Kind::{Alias, Attribute, Flag, Metadata, Progress};
    matches!(need.kind, Flag | Attribute | Metadata | Alias | Progress).then_some(())?;
    let word = need.fact.split(['(', ' ']).next()?;
    if let Origin::Step(step) = need.since {
        let pass = Pass::of(trace, trace.rewrites()[step].run)?;
        let (object, meaning) =
            (pass_name(&pass.class).to_owned(), format!("it gave the {word} that this step needs"));
        return Some(Choice {
            verb: "switch off",
            object,
            meaning,
            edits: with_pass_toggled(edits, pass),
        });
    }
    let view = trace.at(trace.section_of(need.first_on).start());
    if let Some(&(mark, _)) = MARKS.iter().find(|(mark, _)| *mark == word) {
        let meaning = format!("of {}: this step needs it", label(view, need.first_on));
        return Some(Choice {
            meaning,
            ..toggle(original, &Site::of(trace, need.first_on)?, mark, edits)?
        });
    }
    let function = match need.kind {
        Progress => None,
        // These also stand where they cannot go, or in a group that other functions share.
        _ if matches!(word, "align" | "constant" | "memory" | "willreturn" | "nounwind") => {
            return None;
        }
        _ => Some(trace.function_of(need.first_on).filter(|&it| it != need.first_on)?),
    };
    let function = function.map(|id| (unquote(view.name(id)).into_owned(), name(view, id)));
    let place = function.as_ref().map_or("the module", |(_, label)| label);
    let meaning = format!("in all of {place}: this step needs it");
    let strip = Edit::Strip(Strip { word: word.to_owned(), function });
    Some(Choice {
        verb: "remove",
        object: word.to_owned(),
        meaning,
        edits: [edits, &[strip]].concat(),
    })
}

pub fn with_pass_toggled(edits: &[Edit], pass: Pass) -> Vec<Edit> {
    let is_other = |edit: &&Edit| !matches!(edit, Edit::SwitchOff(it) if it.class == pass.class);
    let mut toggled: Vec<Edit> = edits.iter().filter(is_other).cloned().collect();
    if toggled.len() == edits.len() {
        toggled.push(Edit::SwitchOff(pass));
    }
    toggled
}

/// The input's instruction for the cursor's, and how the two are related.
fn site_at_cursor(debugger: &mut Debugger, trace: &Trace) -> Result<(Site, String), String> {
    let id = debugger.ir.cursor_entity().filter(|&id| trace.kind(id) == Kind::Instruction);
    let id = id.ok_or("put the cursor on an instruction to toggle its flags")?;
    if trace.is_machine(id) {
        return Err("this is machine code: only the flags of the IR can be toggled".to_owned());
    }
    let own = clipped(&debugger.ir.describe(trace, id), 24);
    let ancestor = ancestor_in_input(trace, &mut debugger.trail.kin, id);
    let Some((ancestor, site)) = ancestor.and_then(|id| Some((id, Site::of(trace, id)?))) else {
        let maker = birth(trace, id).and_then(|change| trace.step_of(change)).map(|step| {
            let pass = pass_name(trace.pass(&trace.rewrites()[step]));
            format!(": {pass} made it in step {step}")
        });
        return Err(format!("{own} is not in the input{}", maker.unwrap_or_default()));
    };
    let view = trace.at(trace.section_of(ancestor).start());
    let function = trace.function_of(ancestor).map(|id| name(view, id)).unwrap_or_default();
    let relation = match ancestor == id {
        true => String::new(),
        false => format!("; {own} descends from it (inferred)"),
    };
    Ok((site, format!("in the input's {function}{relation}")))
}

/// The closest ancestor with the same opcode, or else the closest.
fn ancestor_in_input(trace: &Trace, kin: &mut Kin, id: Id) -> Option<Id> {
    let is_input = |id| birth(trace, id).is_some_and(|at| Origin::of(trace, at) == Origin::Input);
    if is_input(id) {
        return Some(id);
    }
    kin.catch_up(trace);
    let (mut pending, mut seen) = (VecDeque::from([id]), FxHashSet::default());
    let mut found = Vec::new();
    while let Some(next) = pending.pop_front() {
        match is_input(next) {
            true => found.extend(Some(next).filter(|&id| trace.kind(id) == Kind::Instruction)),
            false => {
                pending.extend(kin.parents(trace, next).into_iter().filter(|&id| seen.insert(id)))
            }
        }
    }
    let view = trace.at(trace.section_of(id).start());
    found.into_iter().min_by_key(|&other| view.opcode(other) != view.opcode(id))
}
