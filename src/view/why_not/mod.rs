//! Why a check, a compare or a load is still in the result.

mod draw;
mod remarks;
mod subject;

use anyhow::{Context, Result};
use serde::Serialize;

pub use subject::Subject;

use crate::ir::lexer::{Token, TokenKind, tokens};
use crate::ir::name::unquote;
use crate::judge::survivor::{StandIn, Standing, Survivor};
use crate::judge::{Counterexample, Solvers};
use crate::query::caption::{name, readable, statement};
use crate::query::lineage::Kin;
use crate::query::location;
use crate::rerun::experiment::{Effect, Findings, Fold, Lab, Obstacle, with_survivor};
use crate::rerun::imitation::{left_out, like_compiler, other_llvm};
use crate::text::counted;
use crate::trace::{Id, Options, Trace, View};
use crate::view::names::{function_name, pass_name};
use remarks::Said;

/// It is also the JSON of `irstep why --not`.
#[derive(Default, Serialize)]
pub struct WhyNot {
    pub value: String,
    pub instruction: String,
    pub function: String,
    #[serde(skip)]
    pub function_label: String,
    pub source: Option<String>,
    pub verdict: Verdict,
    pub summary: String,
    /// Each refutes one thing that could stand in its place.
    pub inputs: Vec<Evidence>,
    /// What was neither refuted nor proved, and why.
    pub open: Vec<String>,
    pub proof: Option<Proof>,
    pub blockers: Vec<Blocker>,
    /// How many changes were tried. `None` if LLVM could not be asked.
    pub experiments: Option<usize>,
    pub remarks: Vec<Said>,
    pub caveats: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Redundant,
    Blocked,
    Needed,
    #[default]
    Unknown,
    /// It is not in the result.
    Gone,
}

#[derive(Serialize)]
pub struct Evidence {
    /// Such as "if it were always true".
    pub supposing: String,
    /// As `irstep run` reads them.
    pub arguments: Vec<String>,
    pub facts: Vec<String>,
    pub does: String,
    pub would: String,
}

#[derive(Serialize)]
pub struct Proof {
    pub claim: String,
    pub method: String,
    pub pair: String,
    /// Whether the pipeline leaves it in the pair's `@src` too. `None` if that was not tried.
    pub is_missed_in_pair: Option<bool>,
}

#[derive(Serialize)]
pub struct Blocker {
    pub kind: Obstacle,
    pub what: String,
    pub on: Option<String>,
    pub source: Option<String>,
    /// The change, and what LLVM then did.
    pub experiment: String,
    pub effect: &'static str,
    pub becomes: Option<String>,
    pub pass: String,
    pub author: Option<String>,
    pub found_by: &'static str,
}

/// What the answer may use.
pub struct Means<'a> {
    pub solvers: Option<Solvers>,
    /// Those that made the subject's section, or why there are none.
    pub options: Result<Options, String>,
    pub stop: &'a dyn Fn() -> bool,
}

impl WhyNot {
    pub fn of(trace: &Trace, kin: &mut Kin, subject: &Subject, means: Means) -> Result<WhyNot> {
        let (id, view) = (subject.id, subject.view(trace));
        let function = trace.function_of(id).context("it is in no function")?;
        let mut answer = WhyNot {
            value: view.reference(id),
            instruction: statement(view, id),
            function: unquote(trace.lasting_name(function)).into_owned(),
            function_label: function_name(trace, function, false),
            source: location::spelled_with_call(view, id),
            caveats: Vec::from_iter(subject.detour.clone()),
            ..WhyNot::default()
        };
        if let Some(ending) = &subject.ending {
            return Ok(WhyNot { verdict: Verdict::Gone, summary: ending.clone(), ..answer });
        }
        let section = view.section();
        let alone = section.alone()?;
        let options = means.options.map(|given| like_compiler(&alone, &given));
        let ask = |survivor: Survivor| {
            let lab = options.as_ref().map(|options| Lab { options, stop: means.stop });
            answer.judge(view, survivor, means.solvers, lab.as_ref().ok(), means.stop);
            let findings = lab.map_err(String::clone).and_then(|lab| {
                answer.caveats.extend(left_out(section.header(), lab.options));
                lab.blockers(view, survivor, kin).map_err(|error| format!("{error:#}"))
            });
            match findings {
                Ok(findings) => answer.take_in(view, findings),
                Err(why) => answer.caveats.push(format!("no experiment was run: {why}")),
            }
            answer.remarks = remarks::about(view, survivor);
        };
        with_survivor(view, id, ask).context("it is not in the result")?;
        (answer.verdict, answer.summary) = answer.conclusion();
        Ok(answer)
    }

    fn judge(
        &mut self,
        view: View,
        survivor: Survivor,
        solvers: Option<Solvers>,
        lab: Option<&Lab>,
        stop: &dyn Fn() -> bool,
    ) {
        for (stand_in, standing) in survivor.examine(solvers, stop) {
            let (supposing, claim) = words(view, survivor, &stand_in);
            match standing {
                Standing::Refuted(found) => self.inputs.push(Evidence::of(supposing, *found)),
                Standing::Open(why) => self.open.push(format!("{supposing}: {why}")),
                Standing::Proved(proof) => {
                    let fold =
                        lab.and_then(|it| it.fold_in_pair(&proof, survivor.data_layout).ok());
                    let is_missed_in_pair = fold.map(|fold| fold.is_none());
                    self.proof = Some(Proof {
                        claim,
                        method: proof.method,
                        pair: proof.pair,
                        is_missed_in_pair,
                    });
                }
            }
        }
    }

    fn take_in(&mut self, view: View, findings: Findings) {
        for blocker in findings.blockers {
            let (change, at) = (blocker.change, view.trace.at(blocker.moment));
            let Fold { effect, pass, author } = blocker.fold;
            let (kind, deed, becomes) = match effect {
                Effect::Constant(it) => ("constant", format!("folds it to `{it}`"), Some(it)),
                Effect::Reused(it) if it == "phi" => (
                    "reused",
                    "replaces it by a phi of values that it has already".into(),
                    Some(it),
                ),
                Effect::Reused(it) => ("reused", format!("replaces it by `{it}`"), Some(it)),
                Effect::Hoisted => ("hoisted", "moves it out of the loop".to_owned(), None),
                Effect::Simpler { expression: it, .. } => {
                    ("simpler", format!("makes it `{it}`"), Some(it))
                }
            };
            let later =
                view.trace.step_of(at.moment.next_change()).filter(|_| at.moment != view.moment);
            let when = later.map(|step| format!(" before step {step}")).unwrap_or_default();
            self.blockers.push(Blocker {
                kind: change.obstacle,
                what: change.what,
                on: change.on.map(|id| statement(at, id)),
                source: change.on.and_then(|id| location::spelled_with_call(at, id)),
                experiment: format!("{}{when}, {} {deed}", change.how, pass_name(&pass)),
                effect: kind,
                becomes,
                pass,
                author,
                found_by: "experiment",
            });
        }
        self.experiments = Some(findings.tried);
        if findings.untried > 0 {
            let untried = counted(findings.untried, "more change");
            self.caveats.push(format!("left untried, as too many or refused by LLVM: {untried}"));
        }
        if findings.has_no_control {
            let why =
                "a second run rebuilds or deletes it in any case, so the experiments show nothing";
            self.caveats.push(why.to_owned());
        }
        self.caveats.extend(findings.llvm.and_then(|it| other_llvm(view.section().header(), &it)));
    }

    pub fn is_needed(&self) -> bool {
        !self.inputs.is_empty() && self.open.is_empty()
    }

    fn conclusion(&self) -> (Verdict, String) {
        match (&self.proof, self.blockers.first()) {
            (Some(proof), _) => {
                (Verdict::Redundant, format!("{}, and LLVM missed that", proof.claim))
            }
            (None, Some(Blocker { what, becomes: Some(simpler), effect: "simpler", .. })) => {
                (Verdict::Blocked, format!("it could be `{simpler}`, but for {what}"))
            }
            (None, Some(blocker)) => {
                let place = if blocker.effect == "hoisted" { "in the loop" } else { "there" };
                (Verdict::Blocked, format!("it is kept {place} by {}", blocker.what))
            }
            _ if self.is_needed() => (Verdict::Needed, "the function goes wrong without it".into()),
            _ => (Verdict::Unknown, "it was shown neither to be needed nor to be redundant".into()),
        }
    }
}

/// The stand-in as a supposition, and as what is true if it is proved.
fn words(view: View, survivor: Survivor, stand_in: &StandIn) -> (String, String) {
    match stand_in {
        StandIn::Constant(value) => {
            (format!("if it were always {value}"), format!("it can be replaced by `{value}`"))
        }
        StandIn::Earlier { access, .. } => {
            let access = Id(*access);
            let earlier = match view.name(access) {
                "" => format!("the value of `{}`", statement(view, access)),
                _ => format!("`{}`", name(view, access)),
            };
            (format!("if it reused {earlier}"), format!("it can reuse {earlier}"))
        }
        StandIn::Hoisted(at) => {
            let block = view.parent(Id(survivor.side.function[*at].key));
            let block = block.map(|it| name(view, it)).unwrap_or_default();
            (format!("if it ran once, in `{block}`"), format!("it can run once, in `{block}`"))
        }
    }
}

impl Evidence {
    fn of(supposing: String, found: Counterexample) -> Evidence {
        let is_telling = |fact: &&String| !fact.ends_with(": never returns");
        Evidence {
            supposing,
            arguments: found.words,
            facts: found.facts.iter().filter(is_telling).map(|it| demangled(it)).collect(),
            does: demangled(&found.before),
            would: demangled(&found.after),
        }
    }
}

fn demangled(text: &str) -> String {
    let globals = tokens(text).filter(|token| token.kind == TokenKind::Global);
    let shorten = |text: String, token: Token| {
        text.replacen(token.text, &format!("@{}", readable(&token.text[1..])), 1)
    };
    globals.fold(text.to_owned(), shorten)
}
