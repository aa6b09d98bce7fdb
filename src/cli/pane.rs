//! `irstep show --pane`: a lens, as text or JSON.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::lens::{Costs, Lens, LensInput};
use crate::query::Span;
use crate::query::lineage::Kin;
use crate::query::selected::Selected;
use crate::rerun::cost::{Inquiry, has_gep, without_target};
use crate::rerun::facts;
use crate::text::{plain_json, plain_lines};
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Rewrite, Trace, View};
use crate::view::panel::{Answers, Panel, Subject, selection};

const WIDTH: usize = 100;
/// LLVM walks all of a module's globals to print one cost, so a large one is asked about in pieces.
const FUNCTIONS_PER_INQUIRY: usize = 100;

/// What `--pane` can name.
#[derive(Clone, Copy, PartialEq)]
pub enum Pane {
    Lens(Lens),
    Facts,
    Selection,
    Assembly,
}

impl ValueEnum for Pane {
    fn value_variants<'a>() -> &'a [Pane] {
        static ALL: LazyLock<Vec<Pane>> = LazyLock::new(|| {
            Lens::value_variants()
                .iter()
                .copied()
                .map(Pane::Lens)
                .chain([Pane::Facts, Pane::Selection, Pane::Assembly])
                .collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        const FACTS: &str = "What LLVM's analyses know: bits, ranges, SCEV, clobbers and aliasing";
        const ASSEMBLY: &str =
            "The final instructions, numbered, each with its IR; implies --codegen";
        const SELECTION: &str =
            "Each block's IR beside the machine code that it became, with --codegen";
        match self {
            Pane::Lens(lens) => lens.to_possible_value(),
            Pane::Facts => Some(PossibleValue::new("facts").help(FACTS)),
            Pane::Selection => Some(PossibleValue::new("selection").help(SELECTION)),
            Pane::Assembly => Some(PossibleValue::new("assembly").help(ASSEMBLY)),
        }
    }
}

pub fn json(lens: Lens, view: View, functions: &[Id], llvm: Option<&Path>) -> String {
    let snapshots = Snapshots::default();
    let functions = defined(view, functions);
    let (module, costs) = (snapshots.module(view, &functions), costs(lens, view, &functions, llvm));
    format!("{}\n", plain_json(&lens.json(&module, &costs).to_string()))
}

/// `step` is the rewrite that led to `view`.
pub fn text(
    lens: Lens,
    view: View,
    step: Option<&Rewrite>,
    functions: &[Id],
    llvm: Option<&Path>,
) -> String {
    let snapshots = Snapshots::default();
    let functions = defined(view, functions);
    let costs = costs(lens, view, &functions, llvm);
    let section = |(index, &function): (usize, &Id)| {
        let costs = costs.get(index).map(Arc::as_ref);
        let span = step
            .filter(|step| step.function == Some(function))
            .map_or(Span::from(view.moment), Span::from);
        let draw = |input: LensInput| lens.draw(LensInput { width: WIDTH, costs, ..input });
        let picture = snapshots.with_lens_input(view.trace, function, span, draw);
        let name = view.trace.label(function);
        (!picture.rows.is_empty()).then(|| format!("@{name}\n{picture}"))
    };
    let sections: Vec<String> = functions.iter().enumerate().filter_map(section).collect();
    if sections.is_empty() {
        return format!("{}\n", lens.absence(None));
    }
    plain_lines(&sections.join("\n")).into_owned()
}

/// On a step of selection, only the block that it selects.
pub fn selection(view: View, step: Option<&Rewrite>, functions: &[Id], as_json: bool) -> String {
    let (trace, mut sections, mut objects) = (view.trace, Vec::new(), Vec::new());
    let step = step.filter(|step| trace.is_selection(step));
    let own = step
        .and_then(|step| step.function)
        .map(|id| trace.ir_function(id))
        .filter(|id| functions.contains(id));
    for &function in if own.is_some() { own.as_slice() } else { functions } {
        let Some(selected) = Selected::of(trace, &mut Kin::default(), function, view.moment) else {
            continue;
        };
        let blocks = match step.filter(|_| own.is_some()) {
            Some(step) => selected.made_in(trace, step.into()),
            None => selected.blocks.iter().collect(),
        };
        let view = trace.at(selected.moment);
        match as_json {
            true => objects.push(selection::json(view, function, &blocks)),
            false => sections.push(format!(
                "@{}\n{}",
                trace.label(function),
                selection::picture(view, &blocks, None, WIDTH)
            )),
        }
    }
    match as_json {
        true => {
            format!("{}\n", plain_json(&serde_json::json!({ "functions": objects }).to_string()))
        }
        false if sections.is_empty() => format!("{}\n", selection::ABSENCE),
        false => plain_lines(&sections.join("\n")).into_owned(),
    }
}

/// Asks LLVM for what `panel` shows, and waits.
pub fn answers(trace: &Trace, panel: Panel, subject: Subject, llvm: Option<&Path>) -> Answers {
    let costs = match (panel, subject.in_ir(trace).function) {
        (Panel::Lens(lens), Some(id)) => {
            costs(lens, trace.at(subject.span.after), &[id], llvm).pop()
        }
        _ => None,
    };
    let topic = subject.topic(trace).filter(|_| panel == Panel::Facts);
    let facts = topic.and_then(|topic| facts::Inquiry::new(trace, topic).ask(llvm, &|| false));
    Answers { costs: costs.filter(|costs| **costs != Costs::Awaited), facts: facts.map(Arc::new) }
}

/// Those of each function, for the one lens that shows any.
fn costs(lens: Lens, view: View, functions: &[Id], llvm: Option<&Path>) -> Vec<Arc<Costs>> {
    let of_piece = |piece: &[Id]| {
        let asked: Vec<Id> = piece.iter().copied().filter(|&id| has_gep(view, id)).collect();
        let ask = || Inquiry::new(view, &asked).ask(llvm, || false);
        let costs = without_target(view).or_else(|| (!asked.is_empty()).then(ask)?);
        std::iter::repeat_n(Arc::new(costs.unwrap_or(Costs::Awaited)), piece.len())
    };
    functions
        .chunks(FUNCTIONS_PER_INQUIRY)
        .filter(|_| lens == Lens::Gep)
        .flat_map(of_piece)
        .collect()
}

fn defined(view: View, functions: &[Id]) -> Vec<Id> {
    functions.iter().copied().filter(|&function| view.children(function).next().is_some()).collect()
}
