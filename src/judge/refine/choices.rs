//! The choices that the IR leaves free, and `undef`.
//!
//! The target runs first, and each of its choices is a new variable. A proof must find choices for
//! the source that match. Mostly it is enough to copy the target's choice at the like place.

use smallvec::SmallVec;

use super::run::Run;
use super::stage::{Name, Precision, Stage};
use crate::ir::Text;
use crate::judge::smt::{FALSE, Op, TRUE, Term, Traits};
use crate::semantics::Freedom;

/// Where a choice is made.
#[derive(Clone, Default)]
pub struct Occasion {
    pub name: Text,
    /// Sorted.
    pub operands: SmallVec<[Term; 4]>,
    /// The choices that this instruction has made so far.
    pub earlier: usize,
    /// One bit for each flag that allows an inexact result.
    pub approximations: u8,
}

pub struct Choice {
    why: Freedom,
    like: Term,
    occasion: Occasion,
    term: Term,
    is_copied: bool,
}

impl Run<'_> {
    pub fn choose_freely(&self, why: Freedom, like: Term) -> Term {
        let (stage, width) = (self.stage, self.stage.terms.width(like));
        let occasion = self.occasion.borrow().clone();
        self.occasion.borrow_mut().earlier += 1;
        let is_undef = matches!(why, Freedom::Undef | Freedom::Padding);
        let traits = if is_undef { Traits::UNDEF } else { Traits::PLAIN };
        let approximate = |flags| stage.free(Name::Approximation(flags), width, &[like]);
        let mut choices = stage.choices.borrow_mut();
        if !self.is_source {
            let term = match why {
                Freedom::Approximation => approximate(occasion.approximations),
                _ => stage.free_with(traits, Name::Choice(choices.len()), width, &[]),
            };
            choices.push(Choice { why, like, occasion, term, is_copied: false });
            return term;
        }
        let own = |traits| {
            let count = &mut self.record.borrow_mut().choices;
            *count += 1;
            stage.free_with(traits, Name::SourceChoice(*count), width, &[])
        };
        if why != Freedom::Approximation {
            let chosen = own(traits.with(Traits::CHOSEN));
            if stage.precision == Precision::Quantified {
                return chosen;
            }
        }
        let may_copy = |choice: &Choice| {
            let is_allowed = choice.occasion.approximations & !occasion.approximations == 0;
            choice.why == why
                && stage.terms.width(choice.like) == width
                && (why != Freedom::Approximation || is_allowed)
        };
        let likeness = |choice: &Choice| {
            let theirs = &choice.occasion;
            8 * u8::from(theirs.operands == occasion.operands)
                + 4 * u8::from(theirs.name == occasion.name)
                + 4 * u8::from(choice.like == like)
                + 2 * u8::from(theirs.earlier == occasion.earlier)
                + u8::from(!choice.is_copied)
        };
        let best = choices
            .iter_mut()
            .rev()
            .filter(|each| may_copy(each))
            .max_by_key(|each| likeness(each));
        match best {
            // An exact result is always allowed, and the target may have dropped the flag here.
            Some(choice) if why == Freedom::Approximation => match likeness(choice) >= 4 {
                true => approximate(choice.occasion.approximations),
                false => like,
            },
            Some(choice) => {
                choice.is_copied = true;
                choice.term
            }
            None if is_undef => own(traits),
            None => like,
        }
    }
}

impl Stage {
    /// When all of `bits` are `undef`, so that they allow any value.
    pub fn is_undef(&self, bits: Term) -> Term {
        self.undef(bits, true)
    }

    /// When something that is `undef` goes into `bits`.
    pub fn uses_undef(&self, bits: Term) -> Term {
        self.undef(bits, false)
    }

    fn undef(&self, bits: Term, wholly: bool) -> Term {
        let terms = &self.terms;
        if !terms.has(bits, Traits::UNDEF) {
            return FALSE;
        }
        if let Some(&known) = self.undefs.borrow().get(&(bits, wholly)) {
            return known;
        }
        let node = terms.node(bits);
        let below = |term| self.deeper(FALSE, || self.undef(term, wholly));
        let operands = node.operands.iter().map(|&operand| below(operand));
        let when = match (node.op, &node.operands[..]) {
            (Op::Free(..), _) => TRUE,
            (Op::Choose, &[condition, a, b]) => {
                let arm = terms.choose(condition, below(a), below(b));
                if wholly { arm } else { terms.or(arm, below(condition)) }
            }
            _ if !wholly => terms.some(operands),
            (Op::Concat | Op::Extract(_), _) => terms.all(operands),
            _ => FALSE,
        };
        self.undefs.borrow_mut().insert((bits, wholly), when);
        when
    }
}
