//! Takes facts out of the questions of a proof until each one that is left is needed.

use super::facts::{self, Word};
use super::origin::Draft;
use super::sketch::{self, Cut};
use super::{Inquiry, Kind, Standing};
use crate::ir::{Instruction, Opcode};
use crate::judge::step::{Bound, Given, Lemma, Limit, Method, Proof, Question, Reply, decide};
use crate::query::caption::{name, statement};
use crate::trace::{self, ChangeKind, Id, View};

const MOST_LEMMAS: usize = 40;

impl Inquiry<'_> {
    /// `comparison` is what the proof is about, if that is all.
    pub(super) fn weigh_proof(&mut self, proof: &Proof, comparison: Option<Id>) -> Standing {
        let changes = self.trace.changes_of(self.rewrite).iter();
        let changes = changes.filter(|change| change.kind != ChangeKind::Rename);
        let changed =
            rustc_hash::FxHashSet::from_iter(changes.map(|it| it.entity).chain(comparison));
        let mut pending = Vec::from_iter(proof.lemmas.iter().rev().map(|lemma| (lemma, None)));
        let (mut standing, mut bounds, first) = (Standing::Proved, Vec::new(), self.needs.len());
        for _ in 0..MOST_LEMMAS {
            let Some((lemma, bound)) = pending.pop().filter(|_| !(self.stop)()) else { break };
            let cuts = sketch::cuts(&lemma.question, |id| !changed.contains(&id));
            let (needed, method) = self.weigh(lemma, &cuts, bound);
            standing = standing.max(method.into());
            for (bound, induction) in &proof.bounds {
                if needed.contains(&&Cut::Given(Given::Bound(bound.clone())))
                    && !bounds.contains(&bound)
                {
                    bounds.push(bound);
                    pending.push((induction, Some(bound)));
                }
            }
            if let Some(id) = comparison.filter(|_| self.needs.len() == first) {
                self.weigh_constant(lemma, id);
            }
        }
        self.grounds(&proof.reliances);
        if pending.is_empty() {
            standing
        } else {
            Standing::Open("it has too many parts".to_owned())
        }
    }

    /// Notes the needs among `cuts`, and gives them with how they were shown to be enough.
    fn weigh<'c>(
        &mut self,
        lemma: &Lemma,
        cuts: &'c [Cut],
        bound: Option<&Bound>,
    ) -> (Vec<&'c Cut>, Method) {
        let (mut dropped, mut needed, mut method) = (Vec::new(), Vec::new(), lemma.method);
        let mut pending = Vec::from_iter(Some(cuts).filter(|cuts| !cuts.is_empty()));
        while let Some(some) = pending.pop().filter(|_| !(self.stop)()) {
            let tried = Vec::from_iter(dropped.iter().copied().chain(some));
            match (self.holds(&sketch::without(&lemma.question, &tried)), some) {
                (Some(how), _) => (dropped, method) = (tried, how),
                (None, [only]) => needed.push(only),
                (None, _) => pending.extend([&some[some.len() / 2..], &some[..some.len() / 2]]),
            }
        }
        let has_condition = needed.iter().any(|cut| matches!(cut, Cut::Given(_)));
        for &cut in &needed {
            // Such a definition only links the other needs to the rewrite.
            if let Cut::Definition(id) = *cut {
                let mut own = lemma.question.source.iter().filter(|it| it.origin == Some(id));
                let is_test = own.any(|it| it.ty == crate::ir::Type::Int(1)) && has_condition;
                let has_word = needed.iter().any(|it| matches!(it, Cut::Word(on, _) if *on == id));
                if is_test || has_word || bound.is_some() {
                    continue;
                }
            }
            // A branch that the step takes apart is its subject, and a bound's past is no new fact.
            let after = self.trace.at(self.rewrite.after);
            match cut {
                Cut::Given(Given::Turn(branch, _))
                    if self.is_about_whole_step && after.parent(*branch).is_none() =>
                {
                    continue;
                }
                Cut::Given(Given::Bound(own)) if Some(own) == bound => continue,
                _ => {}
            }
            let question = sketch::without(&lemma.question, &[&dropped[..], &[cut]].concat());
            let claim = bound.map(|bound| bound_text(self.view, bound));
            let example = self.example(&question, lemma.is_about_routes, claim.as_deref(), cut);
            let draft = self.draft_of(cut);
            self.note(draft, example);
        }
        (needed, method)
    }

    fn holds(&mut self, question: &Question) -> Option<Method> {
        let Reply::Holds(method) = decide(question.to_string(), self.prover, true) else {
            return None;
        };
        Some(method)
    }

    /// A comparison that needs nothing else may owe its answer to a constant that a pass put in.
    fn weigh_constant(&mut self, lemma: &Lemma, comparison: Id) -> Option<()> {
        let index = self.latest_constant(comparison)?;
        let own = lemma.question.source.iter().find(|it| it.origin == Some(comparison))?;
        let operand = Instruction::parse(own.text.clone()).operands.get(index)?.clone();
        self.weigh(lemma, &[Cut::Operand(comparison, operand.text.to_string(), operand.ty)], None);
        Some(())
    }

    fn draft_of(&mut self, cut: &Cut) -> Draft {
        let view = self.view;
        match *cut {
            Cut::Word(id, _) if matches!(view.opcode(id), Opcode::Alloca | Opcode::Freeze) => {
                definition(view, id)
            }
            Cut::Word(id, ref word)
                if view.opcode(id) == Opcode::Load && word.kind == Kind::Attribute =>
            {
                Draft::of_word(view, id, &word.as_metadata())
            }
            Cut::Word(id, ref word) => Draft::of_word(view, id, word),
            Cut::Definition(id) => definition(view, id),
            Cut::Operand(id, ref text, _) if text == "undef" => {
                let says =
                    format!("an operand of `{}` has no value, so any will do", name(view, id));
                Draft::new(Kind::Uninitialized, "undef", id, says).with_key("undef")
            }
            Cut::Operand(id, ..) => {
                let index = self.latest_constant(id);
                let constant = index.and_then(|index| view.content(id).operands.get(index));
                let constant = constant.map(|&it| name(view, it)).unwrap_or_default();
                let says = format!("an operand of `{}` has become this constant", name(view, id));
                Draft::new(Kind::Constant, &constant, id, says)
            }
            Cut::Given(Given::Turn(branch, label)) => {
                let says =
                    format!("the way here leads through the branch to `{}`", name(view, label));
                Draft::new(Kind::Branch, &turn_text(view, branch, label), branch, says)
            }
            Cut::Given(Given::Assumed(call)) => {
                let tested = view
                    .content(call)
                    .operands
                    .iter()
                    .find(|&&it| view.trace.kind(it) != trace::Kind::Function);
                let says = format!(
                    "`{}` is taken to be true",
                    tested.map(|&it| statement(view, it)).unwrap_or_default()
                );
                Draft::new(Kind::Assumption, "llvm.assume", call, says)
            }
            Cut::Given(Given::Accessed(access, pointer)) => {
                let says = format!(
                    "`{}` is not null, since this earlier `{}` would be undefined if it were",
                    name(view, pointer),
                    view.opcode(access).keyword()
                );
                Draft::new(Kind::Access, "nonnull", access, says)
            }
            Cut::Given(Given::Bound(ref bound)) => {
                let says = "it holds in every round of the loop, by induction".to_owned();
                Draft::new(Kind::Induction, &bound_text(view, bound), bound.value, says)
            }
        }
    }
}

impl Draft {
    pub fn of_word(view: View, id: Id, word: &Word) -> Draft {
        let subject = match view.name(id) {
            "" => format!("a value of this `{}`", view.opcode(id).keyword()),
            _ => format!("`{}`", name(view, id)),
        };
        let fact = if word.kind == Kind::Metadata { word.key() } else { word.text.clone() };
        let range = tokens_of_range(word).map(|range| format!("lies in {range}"));
        let says = format!("{subject} {}", range.as_deref().unwrap_or(word.meaning()));
        let has_key = |text: &str| facts::mentions(text, &word.key());
        let callee = view.callee(id).filter(|_| !has_key(view.template(id)));
        Draft { holder: callee, ..Draft::new(word.kind, &fact, id, says).with_key(&word.key()) }
    }
}

/// `[0, 8)`, if the word is a single range.
fn tokens_of_range(word: &Word) -> Option<String> {
    let tokens = crate::ir::lexer::tokens(&word.text);
    let numbers = tokens.filter(|it| it.kind == crate::ir::lexer::TokenKind::Int).map(|it| it.text);
    let [low, high] = numbers.collect::<Vec<_>>()[..] else { return None };
    (word.name() == "range").then(|| format!("[{low}, {high})"))
}

fn definition(view: View, id: Id) -> Draft {
    let (whole, own) = (statement(view, id), name(view, id));
    let says = match view.opcode(id) {
        Opcode::Alloca => format!("`{own}` is a local object, which is aligned and not null"),
        Opcode::Freeze => format!("`{own}` is neither undef nor poison"),
        Opcode::Phi => format!("`{own}` has one of these values"),
        _ => format!("`{own}` has only the values that this can give"),
    };
    let expression = whole.strip_prefix(&format!("{own} = ")).unwrap_or(&whole);
    Draft::new(Kind::Definition, expression, id, says)
}

/// `icmp ult %i, %n is true`, or `switch %k goes to %case`.
fn turn_text(view: View, branch: Id, label: Id) -> String {
    let operands = view.content(branch).operands;
    let Some(&tested) = operands.first() else { return String::new() };
    if view.opcode(branch) == Opcode::Switch {
        return format!("switch {} goes to {}", name(view, tested), name(view, label));
    }
    format!("{} is {}", statement(view, tested), operands.get(1) == Some(&label))
}

fn bound_text(view: View, bound: &Bound) -> String {
    let limit = match bound.limit {
        Limit::Value(id) => name(view, id),
        Limit::Zero => if bound.ty.address_space().is_some() { "null" } else { "0" }.to_owned(),
    };
    format!("icmp {} {}, {limit}", bound.test, name(view, bound.value))
}
