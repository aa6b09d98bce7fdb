//! Runs a small function as it was before and after the step, with some of its facts taken out.

use std::sync::Arc;

use super::example::Example;
use super::facts::{self, Word};
use super::origin::Draft;
use super::{Inquiry, Kind};
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Block, Function, Header, Instruction, Module, Opcode, Placed, Type};
use crate::judge::refine::Side;
use crate::judge::search::{AFTER, BEFORE, Effort, Search, Witness};
use crate::judge::study::functions_of;
use crate::trace::{self, ChangeKind, Id};

const MOST_LINES: usize = 300;
const MOST_GOALS: usize = 12;
const MOST_FOUND: usize = 3;
const EFFORT: Effort = Effort { work: 25_000, fuel: 1000, inputs: 100, misses: 20 };
const ALIAS_MARKS: [&str; 3] = ["!tbaa", "!noalias", "!invariant.load"];

#[derive(Clone, Debug, PartialEq)]
pub enum Loss {
    /// Of an instruction or an argument.
    Word(Id, Word),
    /// A kind of metadata, from every line.
    Everywhere(String),
    /// An alloca or the `undef` of a phi gets a value: one if this is true, and else zero.
    Unset(Id, bool),
}

struct Trial<'a> {
    modules: [Module<'a>; 2],
    arguments: Vec<Id>,
    changed: Vec<u32>,
}

impl<'a> Inquiry<'a> {
    /// An input on which the step is wrong after `losses`, and only then.
    pub(super) fn run_without(&self, losses: &[Loss]) -> Option<Example> {
        let trial = self.trial().filter(|_| !losses.is_empty())?;
        let witness = trial.search(losses, |search, _| search.explore(EFFORT, self.stop))?;
        trial.example(losses, &witness).filter(|_| !trial.fails(&[], &witness))
    }

    /// With no proof to take apart, this can still find facts that are needed, but perhaps not all.
    pub(super) fn try_each_fact(&mut self) -> Option<()> {
        let trial = self.trial()?;
        let mut losses = trial.losses();
        // If the versions differ as they are, the pass knew something that the runs do not.
        let differs = || trial.search(&[], |search, _| search.explore(EFFORT, self.stop)).is_some();
        for _ in 0..MOST_FOUND {
            (!losses.is_empty()).then_some(())?;
            let witness = trial.search(&losses, |search, _| search.explore(EFFORT, self.stop))?;
            (!trial.fails(&[], &witness) && !differs()).then_some(())?;
            let (mut fewest, mut pending) = (losses.clone(), vec![&losses[..]]);
            while let Some(some) = pending.pop() {
                let fewer = Vec::from_iter(fewest.iter().filter(|it| !some.contains(it)).cloned());
                if trial.fails(&fewer, &witness) {
                    fewest = fewer;
                } else if some.len() > 1 {
                    pending.extend([&some[some.len() / 2..], &some[..some.len() / 2]]);
                }
            }
            let Loss::Word(id, word) = fewest.first()? else { return None };
            self.note(Draft::of_word(self.view, *id, word), trial.example(&fewest, &witness)?);
            losses.retain(|it| Some(it) != fewest.first());
        }
        Some(())
    }

    /// `None` unless the step edits the body of one small function, and keeps its calls.
    fn trial(&self) -> Option<Trial<'a>> {
        let (trace, rewrite) = (self.trace, self.rewrite);
        let [function] = functions_of(trace, self.step).collect::<Vec<_>>()[..] else {
            return None;
        };
        let views = [rewrite.before, rewrite.after].map(|moment| trace.at(moment));
        let changed = Vec::from_iter(trace.changes_of(rewrite).iter().map(|change| change.entity));
        let is_small = |view: &trace::View| {
            let mut lines =
                view.lines(function).filter(|&id| trace.kind(id) == trace::Kind::Instruction);
            lines.next().is_some() && lines.nth(MOST_LINES).is_none()
        };
        let inlines = |&id: &Id| {
            let has_body =
                views[0].callee(id).is_some_and(|it| views[0].children(it).next().is_some());
            let replaces =
                |it: &trace::Change| it.entity == id && matches!(it.kind, ChangeKind::Replace(_));
            has_body
                && (views[1].parent(id).is_none() || trace.changes_of(rewrite).iter().any(replaces))
        };
        (views.iter().all(is_small) && !changed.contains(&function) && !changed.iter().any(inlines))
            .then(|| Trial {
                modules: views.map(|view| self.snapshots.module(view, &[function])),
                arguments: views[0].arguments(function).collect(),
                changed: changed.iter().map(|id| id.0).collect(),
            })
    }
}

impl Trial<'_> {
    fn losses(&self) -> Vec<Loss> {
        let function = &self.modules[BEFORE].functions[0];
        let mut losses = Vec::new();
        for (_, line) in function.instructions() {
            let marks = facts::attachments(line).filter(|it| ALIAS_MARKS.contains(&&*it.key()));
            let marks = marks.map(|word| Word { kind: Kind::Alias, ..word });
            losses
                .extend(facts::flags(line).chain(marks).map(|word| Loss::Word(Id(line.key), word)));
        }
        let parameters = self.arguments.iter().zip(&function.header.parameters);
        let unshared = parameters.filter(|(_, it)| it.attributes.has("noalias"));
        losses.extend(unshared.map(|(&id, _)| Loss::Word(id, Word::new(Kind::Alias, "noalias"))));
        losses
    }

    fn fails(&self, losses: &[Loss], witness: &Witness) -> bool {
        self.search(losses, |search, _| search.try_input(witness.world().clone())).is_some()
    }

    fn example(&self, losses: &[Loss], witness: &Witness) -> Option<Example> {
        self.search(losses, |search, sides| {
            let witness = search.try_input(witness.world().clone())?;
            let witness = search.simplified(witness);
            let witness = search.at_boundary(witness);
            let found = search.describe(&witness, sides);
            let names = sides[BEFORE].function.header.parameters.iter().zip(witness.arguments());
            let inputs = Vec::from_iter(names.map(|(it, value)| format!("%{} = {value}", it.name)));
            Some(Example::run(
                &inputs,
                &format!("the old function {} and the new {}", found.before, found.after),
            ))
        })
    }

    fn search<T>(&self, losses: &[Loss], work: impl FnOnce(&mut Search, [Side; 2]) -> T) -> T {
        let functions = [BEFORE, AFTER].map(|version| self.weakened(version, losses));
        let sides =
            [BEFORE, AFTER].map(|it| Side { module: &self.modules[it], function: &functions[it] });
        let mut search = Search::new(sides, None, EFFORT.fuel);
        for version in [BEFORE, AFTER] {
            let lines =
                functions[version].instructions().filter(|(_, it)| self.changed.contains(&it.key));
            let lines =
                lines.filter(|(_, it)| !matches!(it.opcode, Opcode::Alloca | Opcode::DebugRecord));
            lines.take(MOST_GOALS).for_each(|(position, _)| _ = search.aim_at(version, position));
        }
        work(&mut search, sides)
    }

    /// The new function keeps no flag or alias fact, so that only what it computes can differ.
    fn weakened(&self, version: usize, losses: &[Loss]) -> Function {
        let function = &self.modules[version].functions[0];
        let is_lost = |id: Id, word: &Word| {
            losses.iter().any(|loss| match loss {
                Loss::Word(on, lost) => *on == id && lost.text == word.text,
                Loss::Everywhere(key) => *key == word.key(),
                Loss::Unset(..) => false,
            }) || version == AFTER
                && (word.kind != Kind::Metadata || ALIAS_MARKS.contains(&&*word.key()))
        };
        let unset = losses.iter().find_map(|loss| match *loss {
            Loss::Unset(id, is_set) if version == BEFORE => {
                Some((&function[function.position_of(id.0)?], is_set))
            }
            _ => None,
        });
        let lines = |line: &Placed| {
            let lost = facts::flags(line)
                .chain(facts::attachments(line))
                .filter(|it| is_lost(Id(line.key), it));
            let text = lost.fold(line.text.to_string(), |text, word| word.removed_from(&text));
            let texts = match unset {
                Some((holder, is_set)) => filled(function, line, text, holder, is_set),
                None => vec![text],
            };
            let read = |text: String| {
                if *line.text == text {
                    line.instruction.clone()
                } else {
                    Arc::new(Instruction::parse(text))
                }
            };
            Vec::from_iter(texts.into_iter().map(|text| Placed::new(line.key, read(text))))
        };
        let blocks = function.blocks().iter().map(|it| {
            Block::new(it.name.clone(), it.instructions.iter().flat_map(lines).collect())
        });

        let (header, noalias) = (&function.header, Word::new(Kind::Alias, "noalias"));
        let unshared = self
            .arguments
            .iter()
            .zip(&header.parameters)
            .filter(|(_, it)| it.attributes.has("noalias"));
        let words = tokens(&header.text)
            .skip_while(|it| it.kind != TokenKind::Global)
            .filter(|it| it.text == "noalias");
        let mut text = header.text.to_string();
        for (_, word) in unshared.zip(words).filter(|((id, _), _)| is_lost(**id, &noalias)) {
            text.replace_range(word.span(), &" ".repeat(word.text.len()));
        }
        Function::new(Header::parse(text), blocks.collect())
    }
}

/// What `line`, which now reads `text`, becomes once `holder` always has a value.
fn filled(
    function: &Function,
    line: &Placed,
    text: String,
    holder: &Placed,
    is_set: bool,
) -> Vec<String> {
    let value =
        |ty: &Type| if is_set && ty.int_width().is_some() { "1" } else { "zeroinitializer" };
    let Some(alloca) = holder.alloca() else {
        let with = format!("[ {},", value(&line.ty));
        return vec![if line.key == holder.key {
            text.replace("[ undef,", &with).replace("[ poison,", &with)
        } else {
            text
        }];
    };
    let begins = |line: &Placed| {
        line.callee_name().is_some_and(|it| it.starts_with("llvm.lifetime.start"))
            && line.operands.iter().any(|it| it.local() == holder.name.as_deref())
    };
    let is_first = line.key == holder.key && !function.instructions().any(|(_, it)| begins(it));
    let pointer = holder.text.split_once(" = ").map_or("", |(name, _)| name);
    let store = format!(
        "store {} {}, {} {pointer}, align 1",
        alloca.allocated,
        value(alloca.allocated),
        holder.ty
    );
    [text].into_iter().chain((is_first || begins(line)).then_some(store)).collect()
}
