//! The pane as JSON.

use serde_json::{Value, json};

use super::access::{groups, pieces, struct_tag};
use super::alias::Judge;
use super::node::Format;
use super::walk::Walk;
use crate::ir::Module;

pub fn json(module: &Module) -> Value {
    let (mut accesses, mut copies, mut no_alias) = (Vec::new(), Vec::new(), Vec::new());
    let mut listed = rustc_hash::FxHashSet::default();
    for function in &module.functions {
        for (_, placed) in function.instructions() {
            let place = || json!({"function": function.name(), "instruction": placed.text.trim()});
            accesses.extend(Walk::of(module, placed).map(|walk| with_walk(place(), &walk)));
            if let Some(list) = struct_tag(module, placed) {
                let fields = pieces(module, &list).into_iter().map(|piece| {
                    let piece = piece?;
                    let mut field = with_walk(json!({"offset": piece.offset}), &piece.walk);
                    field["size"] = piece.size.into();
                    Some(field)
                });
                let mut copy = place();
                copy["tag"] = list.to_string().into();
                copy["fields"] = fields.collect();
                copies.push(copy);
            }
        }
        let judge = Judge::new(module, function);
        let mut walks: Vec<Walk> =
            groups(module, function).into_iter().map(|group| group.walk).collect();
        walks.sort_by_key(|walk| walk.tag.id);
        for (index, first) in walks.iter().enumerate() {
            for second in &walks[index + 1..] {
                if judge.compare(Some(first), Some(second)).is_no_alias()
                    && listed.insert((first.tag.clone(), second.tag.clone()))
                {
                    no_alias.push([first.tag.to_string(), second.tag.to_string()]);
                }
            }
        }
    }
    json!({"accesses": accesses, "no_alias": no_alias, "copies": copies})
}

fn with_walk(mut object: Value, walk: &Walk) -> Value {
    let hops = walk.path().iter().map(|hop| json!({"type": hop.ty.name(), "offset": hop.offset}));
    object["tag"] = walk.tag.to_string().into();
    object["valid"] = walk.fault.is_none().into();
    object["path"] = hops.collect();
    object["format"] = if walk.format == Format::New { "new" } else { "old" }.into();
    object["size"] = walk.size.into();
    object["immutable"] = walk.is_immutable.into();
    let fault = walk.fault.as_ref().map(|fault| {
        json!({
            "message": fault.rule.message(),
            "explanation": walk.complaint(),
            "hop": fault.hop,
            "node": fault.node.to_string(),
            "operand": fault.operand,
        })
    });
    object["fault"] = fault.into();
    object
}
