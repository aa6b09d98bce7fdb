//! Recognizes a rewrite in another recording, where ids and step numbers differ.

use std::mem::{Discriminant, discriminant};

use crate::ir::Opcode;
use crate::ir::lexer::{TokenKind, tokens};
use crate::trace::{ChangeKind, Kind, Rewrite, Trace};

/// What a rewrite does to the line that it is about.
#[derive(PartialEq)]
pub struct Act {
    kind: Discriminant<ChangeKind>,
    /// That line before, and what stands for it after.
    lines: [String; 2],
}

impl Act {
    pub fn of(trace: &Trace, rewrite: &Rewrite) -> Act {
        let lead = &trace.changes()[rewrite.lead];
        let successor = if let ChangeKind::Replace(by) = lead.kind { by } else { lead.entity };
        let lines = [(rewrite.before, lead.entity), (rewrite.after, successor)];
        let lines = lines.map(|(moment, id)| {
            let line = without_numbering(&trace.at(moment).line(id));
            let is_phi =
                trace.kind(id) == Kind::Instruction && trace.at(moment).opcode(id) == Opcode::Phi;
            if is_phi { in_any_order(&line) } else { line }
        });
        Act { kind: discriminant(&lead.kind), lines }
    }
}

/// A new phi lists its blocks in the order of their uses, which a printed module does not keep.
fn in_any_order(phi: &str) -> String {
    let mut pieces: Vec<&str> = phi.split(['[', ']']).collect();
    pieces.sort_unstable();
    pieces.concat()
}

/// LLVM numbers values, metadata and clashing names anew in each run.
fn without_numbering(line: &str) -> String {
    let pieces = tokens(line).map(|token| match token.kind {
        TokenKind::Local | TokenKind::Label | TokenKind::MetadataId | TokenKind::AttributeGroup => {
            token.text.replace(|letter: char| letter.is_ascii_digit(), "")
        }
        _ => token.text.to_owned(),
    });
    pieces.collect::<Vec<_>>().join(" ")
}
