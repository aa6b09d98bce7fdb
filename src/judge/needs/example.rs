//! Finds an input on which a question fails once it lacks a fact, and puts that in words.

use super::Inquiry;
use super::sketch::Cut;
use crate::ir::Module;
use crate::judge::refine::{Answer, Side};
use crate::judge::search::Search;
use crate::judge::step::{Part, Question};
use crate::query::caption::name;
use crate::semantics::Datum;

const FUEL: u64 = 2000;

pub struct Example {
    pub text: String,
    pub is_confirmed: bool,
}

impl Example {
    /// One that was not run.
    pub fn told(text: impl Into<String>) -> Example {
        Example { text: text.into(), is_confirmed: false }
    }

    pub fn run(inputs: &[String], outcome: &str) -> Example {
        let inputs =
            if inputs.is_empty() { String::new() } else { format!("with {}, ", inputs.join(", ")) };
        Example { text: format!("{inputs}{outcome}"), is_confirmed: true }
    }
}

impl Inquiry<'_> {
    /// `claim` is what the question says is true, if it does not compare old code with new.
    pub(super) fn example(
        &mut self,
        question: &Question,
        is_about_routes: bool,
        claim: Option<&str>,
        cut: &Cut,
    ) -> Example {
        let module = &Module::parse(question.to_string());
        let found = || Example::told("no proof succeeds, but no input was found that fails");
        let [Some(source), Some(target)] = ["src", "tgt"].map(|name| module.function(name)) else {
            return found();
        };
        let sides = [source, target].map(|function| Side { module, function });
        let mut search = Search::new(sides, None, FUEL);
        let mut witness = search.climb();
        if witness.is_none()
            && let Answer::Refutable(candidate) = self.prover.functions(sides[0], sides[1])
        {
            witness = search.try_input(candidate.world());
            if witness.is_none() {
                let arguments = Vec::from_iter(candidate.arguments.into_iter().map(|(_, it)| it));
                let inputs = self.inputs(question, &arguments, cut);
                return Example::told(Example::run(&inputs, "the solver finds a difference").text);
            }
        }
        let Some(witness) = witness else { return found() };
        let witness = search.simplified(witness);
        let witness = search.at_boundary(witness);
        let described = search.describe(&witness, sides);
        let result = |text: &str| match text.strip_prefix("returns ") {
            Some(value) => format!(
                "gives {}",
                value.strip_prefix(&format!("{} ", question.result)).unwrap_or(value)
            ),
            None => text.replace("returns", "goes on").replace("@argument.user", "its callee"),
        };
        let outcome = match claim {
            Some(claim) => format!("`{claim}` is false"),
            None if is_about_routes && described.after.starts_with("returns i8") => {
                "the new code goes another way than the old".to_owned()
            }
            None if is_about_routes => "the new code branches on poison".to_owned(),
            None => format!(
                "the old code {} and the new {}",
                result(&described.before),
                result(&described.after)
            ),
        };
        Example::run(&self.inputs(question, witness.arguments(), cut), &outcome)
    }

    /// The parameters of a question, by the names that the function has for them.
    fn inputs(&self, question: &Question, arguments: &[Datum], cut: &Cut) -> Vec<String> {
        let is_current = |id| {
            let mut all = question.parameters.iter().chain(&question.source);
            all.any(|it| it.origin == Some(id) && it.part == Part::Value)
        };
        let pairs = question.parameters.iter().zip(arguments);
        let named = pairs.filter_map(|(parameter, value)| match (parameter.origin, cut) {
            (Some(id), _) if parameter.part == Part::EarlierValue && is_current(id) => {
                Some(format!("an earlier {} = {value}", name(self.view, id)))
            }
            (Some(id), _) => Some(format!("{} = {value}", name(self.view, id))),
            (None, Cut::Operand(..)) if parameter.text.contains("%c") => {
                Some(format!("{value} in its place"))
            }
            (None, _) => None,
        });
        named.collect()
    }
}
