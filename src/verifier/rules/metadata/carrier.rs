//! Finds the attachment that a message is about. LLVM often prints only its node, or nothing.

use std::ops::Range;

use super::nodes::NodeRef;
use crate::ir::{Attachment, Function, Text};
use crate::verifier::case::{Case, Site, Subject, global};

pub struct Carrier<'a> {
    pub attachment: Attachment,
    pub node: NodeRef,
    pub site: Option<Site<'a>>,
    /// The function or variable, where no instruction carries it.
    pub global: Option<Text>,
}

impl Carrier<'_> {
    pub fn range(&self, case: &Case) -> Option<Range<usize>> {
        case.range_of(&self.attachment.text)
    }

    /// For a sentence.
    pub fn owner(&self) -> String {
        let instruction = self.site.map(|site| format!("this `{}`", site.opcode.keyword()));
        instruction.or(self.global.as_deref().map(global)).unwrap_or_default()
    }
}

/// The attachments of these kinds that LLVM may mean. Those that lead to a printed node come first.
pub fn carriers<'a>(case: &Case<'a>, kinds: &[&str]) -> Vec<Carrier<'a>> {
    let mut found = Vec::new();
    let mut add = |attachments: &[Attachment], site: Option<Site<'a>>, global: Option<&Text>| {
        let wanted = attachments.iter().filter(|each| kinds.contains(&each.kind.as_str()));
        found.extend(wanted.filter_map(|attachment| {
            let node = NodeRef::of(case, &attachment.value)?;
            Some(Carrier { attachment: attachment.clone(), node, site, global: global.cloned() })
        }));
    };
    let variable = case.subjects.iter().find_map(|subject| match subject {
        Subject::Global(name) => case.module.global(name),
        _ => None,
    });
    if let Some(site) = case.site() {
        add(&site.attachments, Some(site), None);
    } else if let Some(variable) = variable {
        add(&variable.attachments, None, Some(&variable.name));
    } else {
        let functions: Vec<&Function> = match case.function {
            Some(function) => vec![function],
            None => {
                case.module
                    .globals()
                    .for_each(|each| add(&each.attachments, None, Some(&each.name)));
                case.module.functions.iter().map(AsRef::as_ref).collect()
            }
        };
        for function in functions {
            add(&function.header.attachments, None, Some(&function.header.name));
            for (position, placed) in function.instructions() {
                add(&placed.attachments, Some(Site { function, position }), None);
            }
        }
    }
    if let Some(id) = case.nodes().next() {
        found.sort_by_key(|Carrier { node, .. }| {
            (node.id != Some(id), node.operands.iter().all(|operand| operand.id() != Some(id)))
        });
    }
    found
}
