//! The lens as JSON.

use serde_json::{Value, json};

use super::chain::{Chain, Outcome};
use super::relocation::Relocation;
use super::sites::Sites;
use super::{notes, source};
use crate::ir::Module;

pub fn json(module: &Module) -> Value {
    let names = module.source().global_names();
    let is_type_id =
        |name: &str| matches!(Relocation::parse(name), Some(Relocation::TypeId { .. }));
    let mut type_ids = names.iter().filter(|name| is_type_id(name)).count()..;
    let mut chains = Vec::new();
    for function in &module.functions {
        let sites = Sites::new(module, function);
        for site in sites.instructions().filter(|placed| sites.is_site(placed)) {
            let mut chain = Chain::at(&sites, site);
            if let Outcome::Predicted(Relocation::TypeId { number, .. }) = &mut chain.outcome {
                *number = type_ids.next();
            }
            chains.push(describe(&sites, &chain));
        }
    }
    json!({ "chains": chains })
}

fn describe<'a>(sites: &Sites<'a>, chain: &Chain<'a>) -> Value {
    let frames = chain.links.iter().zip(chain.offsets()).map(|(link, offset)| {
        json!({
            "kind": link.kind(),
            "index": link.index,
            "member": link.member(),
            "type": link.spell_field(),
            "offset": offset,
            "record_alignment": link.align,
        })
    });
    let (state, reason) = match &chain.outcome {
        Outcome::Predicted(_) => ("predicted", None),
        Outcome::Made(_) => ("made", None),
        Outcome::Plain(why) => ("none", Some(why)),
        Outcome::Aborts(_, why) => ("aborts", Some(why)),
    };
    let relocation = chain.relocation();
    json!({
        "function": sites.function.name(),
        "instruction": chain.site.text.as_str(),
        "expression": source::expression(sites, chain),
        "relocation": relocation.map(Relocation::to_string),
        "state": state,
        "reason": reason,
        "kind": chain.question().map(|question| question.words()),
        "value": relocation.and_then(Relocation::value),
        "access_string": relocation.and_then(Relocation::access_string),
        "frames": frames.collect::<Vec<_>>(),
        "notes": notes::warning(chain).into_iter().chain(notes::notes(sites, chain)).collect::<Vec<_>>(),
    })
}
