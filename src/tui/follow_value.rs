//! Following a value: through time, to its definition and its uses, and back.

use super::controls::Controls;
use super::ir_pane::IrPane;
use crate::query::caption::{name, statement};
use crate::query::lineage::{Kin, Link, Origin, birth, death, is_local, last_change};
use crate::query::registers;
use crate::trace::{ChangeId, Id, Kind, Step, Trace};
use crate::view::keys::{Action, ValueAction, key_for};
use crate::view::listing::Row;
use crate::view::navigator::Position;
use crate::view::place::Place;

/// Which step the gutter names for each line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blame {
    Birth,
    LastChange,
}

#[derive(Default)]
pub struct Trail {
    pub blame: Option<Blame>,
    pub followed: Option<Followed>,
    /// A value and its listed users, until the place changes.
    pub uses: Option<(Id, Vec<Id>)>,
    /// Where the cursor is to go in the next listing.
    aim: Option<Id>,
    /// The argument that a jump led to, which its function's line then stands for.
    argument: Option<Id>,
    jumps: Vec<Spot>,
    pub kin: Kin,
}

#[derive(Clone, Copy)]
pub struct Followed {
    chosen: Id,
    /// What stands for it here.
    pub bearer: Id,
}

#[derive(Clone, Copy, PartialEq)]
struct Spot {
    position: Position,
    cursor: Option<Id>,
}

/// Why a key did nothing.
type Refusal = String;

impl Trail {
    pub fn act<'a>(&'a mut self, controls: Controls<'a>, action: ValueAction, times: usize) {
        let trace = controls.trace;
        Jumper { trail: self, controls }.act(trace, action, times);
    }

    /// Aims the cursor in a new listing. `opened` is the value whose history led here.
    pub fn settle(&mut self, trace: &Trace, ir: &mut IrPane, opened: Option<Id>) {
        self.uses = None;
        if let Some(followed) = &mut self.followed {
            let bearer = self.kin.bearer(trace, followed.chosen, ir.listing.after);
            followed.bearer = listed(&mut self.kin, trace, ir, bearer);
        }
        if let Some(id) = self.aim.take().or(opened).or(self.followed.map(|it| it.bearer)) {
            let id = listed(&mut self.kin, trace, ir, id);
            self.show_line(trace, ir, id);
        }
    }

    fn show_line(&mut self, trace: &Trace, ir: &mut IrPane, id: Id) {
        let Some(row) = line_of(trace, ir, id) else { return };
        ir.viewport.cursor = row;
        self.argument = Some(id).filter(|&id| trace.kind(id) == Kind::Argument);
        ir.reveal_if_hidden();
    }
}

/// `id`, or what stands for it on the side of selection that the listing shows.
fn listed(kin: &mut Kin, trace: &Trace, ir: &IrPane, id: Id) -> Id {
    let is_listed = |&id: &Id| line_of(trace, ir, id).is_some();
    let mut other = || kin.counterpart(trace, id, ir.listing.after).filter(is_listed);
    if is_listed(&id) { id } else { other().unwrap_or(id) }
}

/// An argument is on its function's line.
fn line_of(trace: &Trace, ir: &IrPane, id: Id) -> Option<usize> {
    ir.row_of(if trace.kind(id) == Kind::Argument { trace.function_of(id)? } else { id })
}

/// Carries out one action.
struct Jumper<'a> {
    trail: &'a mut Trail,
    controls: Controls<'a>,
}

impl Jumper<'_> {
    fn act(&mut self, trace: &Trace, action: ValueAction, times: usize) {
        let from = self.spot();
        let cursor = self.cursor_value(trace).ok_or_else(|| "no value on this line".to_owned());
        let done = match action {
            ValueAction::Blame => return self.cycle_blame(),
            ValueAction::Follow => return self.toggle_following(trace),
            ValueAction::Back => return self.go_back(trace, times),
            ValueAction::Birth => cursor.and_then(|id| self.go_to_birth(trace, id)),
            ValueAction::LastChange => cursor.and_then(|id| self.go_to_last_change(trace, id)),
            ValueAction::Death => cursor.and_then(|id| self.go_to_death(trace, id)),
            ValueAction::Definition => cursor.and_then(|id| self.go_to_operand(trace, id, times)),
            ValueAction::Uses => cursor.and_then(|id| self.go_to_use(trace, id, times)),
        };
        match done {
            Ok(target) => {
                self.trail.jumps.push(from);
                self.aim_at(trace, from, Some(target));
            }
            Err(refusal) => self.controls.message.say(refusal),
        }
    }

    fn cycle_blame(&mut self) {
        self.trail.blame = match self.trail.blame {
            None => Some(Blame::Birth),
            Some(Blame::Birth) => Some(Blame::LastChange),
            Some(Blame::LastChange) => None,
        };
        let key = key_for(Action::Value(ValueAction::Blame));
        match self.trail.blame {
            Some(Blame::Birth) => self
                .controls
                .message
                .say(format!("the step that made each line; {key} shows the last to change it")),
            Some(Blame::LastChange) => self
                .controls
                .message
                .say(format!("the last step to change each line; {key} hides it")),
            None => {}
        }
    }

    fn cursor_value(&self, trace: &Trace) -> Option<Id> {
        let line = self.controls.ir.cursor_entity()?;
        Some(self.trail.argument.filter(|&id| trace.function_of(id) == Some(line)).unwrap_or(line))
    }

    fn toggle_following(&mut self, trace: &Trace) {
        let chosen = self.cursor_value(trace).filter(|_| self.trail.followed.is_none());
        self.trail.followed = chosen.map(|chosen| Followed { chosen, bearer: chosen });
    }

    /// From its birth, it goes on to that of its parent.
    fn go_to_birth(&mut self, trace: &Trace, id: Id) -> Result<Id, Refusal> {
        let own = self.controls.ir.describe(trace, id);
        let born = birth(trace, id).ok_or_else(|| format!("{own} has no history"))?;
        if !self.is_at(trace, born) {
            return self.go_to_change(trace, born, id);
        }
        if self.controls.navigator.place() == Place::Input {
            return Err(format!("{own} is in the input"));
        }
        self.trail.kin.catch_up(trace);
        let parent = self.trail.kin.parents(trace, id).first().copied();
        let parent = parent.and_then(|parent| Some((parent, birth(trace, parent)?)));
        let (parent, born) = parent.ok_or_else(|| format!("{own} is made here, with no parent"))?;
        let tie = match (trace.origin(id), self.trail.kin.original(trace, id)) {
            _ if trace.is_machine(id) => match self.trail.kin.tie(trace, id).map(|tie| tie.link) {
                Some(Link::Selected) => "was selected for this",
                _ => "comes from this (inferred)",
            },
            (Some(_), _) => "was moved from here",
            (_, Some(_)) => "is a clone of this (inferred)",
            _ => "replaced this",
        };
        self.controls.message.say(format!("{own} {tie}"));
        self.go_to_change(trace, born, parent)
    }

    fn go_to_last_change(&mut self, trace: &Trace, id: Id) -> Result<Id, Refusal> {
        let change = last_change(trace, id, self.controls.ir.listing.before);
        let change = change.filter(|&change| !self.is_at(trace, change));
        let refusal = || format!("{} has no earlier change", self.controls.ir.describe(trace, id));
        let change = change.ok_or_else(refusal)?;
        self.go_to_change(trace, change, id)
    }

    /// From its death, it goes on to that of its heir.
    fn go_to_death(&mut self, trace: &Trace, id: Id) -> Result<Id, Refusal> {
        let own = self.controls.ir.describe(trace, id);
        let lasts = if self.controls.navigator.progress().is_some() {
            "is not erased so far"
        } else {
            "stays to the end"
        };
        let died = death(trace, id).ok_or_else(|| format!("{own} {lasts}"))?;
        if !self.is_at(trace, died) {
            return self.go_to_change(trace, died, id);
        }
        self.trail.kin.catch_up(trace);
        let heir = self.trail.kin.successor(trace, id);
        let heir = heir.ok_or_else(|| format!("{own} is erased here, and nothing replaces it"))?;
        let became = format!("{own} became {}", self.controls.ir.describe(trace, heir));
        match death(trace, heir) {
            Some(died) => {
                self.controls.message.say(became);
                self.go_to_change(trace, died, heir)
            }
            None if is_local(trace, heir) => Err(format!("{became}, which {lasts}")),
            None => Err(became),
        }
    }

    fn go_to_change(&mut self, trace: &Trace, change: ChangeId, id: Id) -> Result<Id, Refusal> {
        match Origin::of(trace, change) {
            Origin::Unrecorded => return Err("--function left that step out".to_owned()),
            Origin::Input => {
                self.controls.go_to_step(Step::INPUT);
                let function = trace.function_of(id);
                let listed = &self.controls.navigator.route(trace).track.functions;
                if !listed.is_empty() && function.is_none_or(|it| !listed.contains(&it)) {
                    let track = self.controls.navigator.track_of(trace, function);
                    self.controls.navigator.follow(track);
                }
                if self.controls.message.text().is_none() {
                    self.controls
                        .message
                        .say(format!("{} is in the input", self.controls.ir.describe(trace, id)));
                }
            }
            Origin::Step(step) => {
                self.controls.go_to_step(step);
                // The whole step would not show noise, nor what lives only within it.
                let rewrite = &trace.rewrites()[step];
                let is_within = |change: Option<ChangeId>| {
                    change.is_some_and(|change| trace.step_of(change) == Some(step))
                };
                if trace.changes()[change].noise && rewrite.noise.is_none()
                    || is_within(birth(trace, id)) && is_within(death(trace, id))
                {
                    let rewrite = step.rewrite().expect("a step is no input");
                    self.controls.navigator.go_to(Place::Change(rewrite, change));
                }
            }
        }
        Ok(id)
    }

    /// `number` counts from 1, among the operands that have a definition.
    fn go_to_operand(&mut self, trace: &Trace, id: Id, number: usize) -> Result<Id, Refusal> {
        let view = self.controls.ir.view_of_cursor(trace);
        let mut operands = view.content(id).operands.to_vec();
        operands.retain(|&operand| operand != id && birth(trace, operand).is_some());
        // A callee is seldom in the listing, so it comes last.
        operands.sort_by_key(|&operand| !is_local(trace, operand));
        let mut operands: Vec<(String, Id)> =
            operands.into_iter().map(|it| (name(view, it), it)).collect();
        if registers::is_machine_instruction(view, id) {
            let writers = registers::writers(view, id).into_iter();
            operands.splice(..0, writers.map(|(register, line)| (register.to_owned(), line)));
        }
        let choices = (1..).zip(&operands).map(|(at, (name, _))| format!("{at}K {name}"));
        let choices = choices.collect::<Vec<_>>().join("  ");
        match operands.get(number.saturating_sub(1)) {
            None if operands.is_empty() => Err("no operand here has a definition".to_owned()),
            None => Err(format!("the operands are: {choices}")),
            Some(&(_, operand)) if line_of(trace, self.controls.ir, operand).is_none() => {
                Err(view.line(operand))
            }
            Some(&(ref name, operand)) => {
                if operands.len() > 1 {
                    self.controls.message.say(format!("{name}; the operands were: {choices}"));
                }
                Ok(operand)
            }
        }
    }

    /// Goes round the users of a value, and then back to it.
    fn go_to_use(&mut self, trace: &Trace, id: Id, times: usize) -> Result<Id, Refusal> {
        let ongoing = self.trail.uses.take().filter(|(_, users)| users.contains(&id));
        let (value, users) = ongoing.unwrap_or_else(|| (id, self.listed_users(trace, id)));
        let register = registers::main_register(self.controls.ir.view_of(trace, value), value);
        let own = register.map_or_else(|| self.controls.ir.describe(trace, value), str::to_owned);
        if users.is_empty() {
            return Err(format!("no line here uses {own}"));
        }
        let passed = users.iter().position(|&user| user == id).map_or(0, |at| at + 1);
        let stops = users.len() + 1;
        let Some(at) = ((passed + times % stops) % stops).checked_sub(1) else { return Ok(value) };
        let view = trace.at(self.controls.ir.listing.after);
        let all: Vec<String> = users[at..].iter().take(8).map(|&it| statement(view, it)).collect();
        let place = match register {
            Some(_) => format!("line {} of {} with {own}", at + 1, users.len()),
            None => format!("use {} of {} of {own}", at + 1, users.len()),
        };
        self.controls.message.say(format!("{place}: {}", all.join("; ")));
        let user = users[at];
        self.trail.uses = Some((value, users));
        Ok(user)
    }

    /// A register may be written many times, so the lines that write it count too.
    fn listed_users(&self, trace: &Trace, id: Id) -> Vec<Id> {
        let view = self.controls.ir.view_of(trace, id);
        if let Some(register) = registers::main_register(view, id) {
            return registers::naming(view, id, register);
        }
        // A function's line defines its arguments, and does not use them.
        let lines = self.controls.ir.listing.rows.iter().filter_map(Row::entity);
        let lines = lines.filter(|&line| Some(line) != trace.function_of(id));
        let is_user = |&line: &Id| {
            line != id && view.parent(line).is_some() && view.content(line).operands.contains(&id)
        };
        let mut users: Vec<Id> = lines.filter(is_user).collect();
        users.dedup();
        users
    }

    fn go_back(&mut self, trace: &Trace, times: usize) {
        let kept = self.trail.jumps.len().saturating_sub(times);
        let Some(spot) = self.trail.jumps.drain(kept..).next() else {
            return self.controls.message.say("no jump to go back from");
        };
        let from = self.spot();
        self.controls.navigator.return_to(spot.position);
        self.aim_at(trace, from, spot.cursor);
    }

    fn spot(&self) -> Spot {
        Spot {
            position: self.controls.navigator.position(),
            cursor: self.controls.ir.cursor_entity(),
        }
    }

    /// Moves the cursor now if the listing stays, and otherwise once it has been made.
    fn aim_at(&mut self, trace: &Trace, from: Spot, target: Option<Id>) {
        match target {
            Some(id) if self.spot() == from => self.trail.show_line(trace, self.controls.ir, id),
            _ => self.trail.aim = target,
        }
    }

    fn is_at(&self, trace: &Trace, change: ChangeId) -> bool {
        match (Origin::of(trace, change), self.controls.navigator.shown(trace)) {
            (Origin::Step(step), place) => place.rewrite() == step.rewrite(),
            (origin, place) => origin == Origin::Input && place == Place::Input,
        }
    }
}
