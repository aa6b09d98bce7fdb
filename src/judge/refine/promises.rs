//! Attributes and metadata whose breach the model cannot see. The target may drop them, but not
//! gain them.

use super::observation::What;
use crate::ir::{Attributes, Header, Instruction, Module, Text};

/// `semantics` checks these wherever they stand, or they promise nothing.
const CHECKED: [&str; 20] = [
    "align",
    "alwaysinline",
    "cold",
    "dereferenceable",
    "dereferenceable_or_null",
    "dso_local",
    "inlinehint",
    "local_unnamed_addr",
    "ninf",
    "nnan",
    "nofpclass",
    "noinline",
    "nonnull",
    "noreturn",
    "noundef",
    "nounwind",
    "nsz",
    "range",
    "unnamed_addr",
    "willreturn",
];

/// A function that calls nothing keeps these, or `semantics` sees it break them.
const CHECKED_WITHOUT_CALLS: [&str; 9] = [
    "memory",
    "mustprogress",
    "nocallback",
    "nofree",
    "norecurse",
    "nosync",
    "readnone",
    "readonly",
    "writeonly",
];

/// Caller and callee must agree on these.
const PASSING: [&str; 10] = [
    "byref",
    "byval",
    "elementtype",
    "inreg",
    "nest",
    "signext",
    "sret",
    "swiftasync",
    "swiftself",
    "zeroext",
];

pub fn is_claim(metadata: &str) -> bool {
    matches!(metadata, "tbaa" | "tbaa.struct" | "alias.scope" | "noalias" | "fpmath")
        || metadata.starts_with("invariant")
}

/// Each attribute's name and text, with the number of its list.
fn numbered<'a>(
    lists: impl IntoIterator<Item = &'a Attributes>,
) -> Vec<(usize, &'a Text, &'a Text)> {
    let lists = lists.into_iter().enumerate();
    let all = lists
        .flat_map(|(index, list)| list.iter().map(move |each| (index, &each.name, &each.text)));
    all.filter(|(_, name, _)| !CHECKED.contains(&name.as_str())).collect()
}

/// What a call or landing pad is, and what it promises.
pub fn of_call(module: &Module, instruction: &Instruction) -> (What, Vec<(usize, Text)>) {
    let Some(call) = instruction.call() else {
        let clauses = instruction.text.split_once("landingpad").map_or("", |(_, rest)| rest);
        let words = clauses.split(", !").next().unwrap_or_default().split_whitespace();
        return (What::LandingPad(words.collect::<Vec<_>>().join(" ").into()), Vec::new());
    };
    let own = module.expand(call.attributes);
    let (mut passing, mut promises) = (Vec::new(), Vec::new());
    for (index, name, text) in
        numbered([&own, call.return_attributes].into_iter().chain(call.argument_attributes))
    {
        let list = if PASSING.contains(&name.as_str()) { &mut passing } else { &mut promises };
        list.push((index, text.clone()));
    }
    passing.extend(call.calling_convention.map(|word| (0, word.into())));
    if call.callee.kind == crate::ir::ValueKind::InlineAsm {
        passing.push((0, call.callee.text.clone()));
    }
    let flags = instruction.flags.iter().filter(|flag| !CHECKED.contains(&flag.as_str()));
    promises.extend(flags.map(|flag| (0, flag.clone())));
    (What::Call(call.function_type.clone(), passing), promises)
}

/// What the target's header says beyond the source's.
#[derive(Default)]
pub struct Gained {
    /// It would be safe only if no call broke it.
    pub unless_called: Option<Text>,
    pub unchecked: Option<Text>,
}

pub fn gained(source: (&Module, &Header), target: (&Module, &Header)) -> Gained {
    let expanded = [source, target].map(|(module, header)| module.expand(&header.attributes));
    let [old, new] = [(source.1, &expanded[0]), (target.1, &expanded[1])].map(|(header, own)| {
        let parameters = header.parameters.iter().map(|each| &each.attributes);
        numbered([own, &header.return_attributes].into_iter().chain(parameters))
    });
    let mut gained = Gained::default();
    for &(_, name, text) in new.iter().filter(|each| !old.contains(each)) {
        let is_checked = CHECKED_WITHOUT_CALLS.contains(&name.as_str())
            || matches!(text.as_str(), "nocapture" | "captures(none)" | "returned");
        *if is_checked { &mut gained.unless_called } else { &mut gained.unchecked } =
            Some(text.clone());
    }
    let lost = old.iter().find(|each| PASSING.contains(&each.1.as_str()) && !new.contains(each));
    gained.unchecked = gained.unchecked.or(lost.map(|each| each.2.clone()));
    gained
}
