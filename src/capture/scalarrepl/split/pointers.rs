//! Points the uses of one component at the alloca of the element that holds it.

use std::collections::HashMap;

use super::{Piece, aligned_at};
use crate::alloca_survey::{Act, Use};
use crate::capture::scalarrepl::live::{name, stem};
use crate::llvm::Value;
use crate::llvm::edit::{Builder, Op};

pub struct Pointers<'a> {
    pieces: &'a [Piece],
    /// The stand-in of each old pointer.
    made: HashMap<Value, Value>,
}

impl<'a> Pointers<'a> {
    pub fn new(pieces: &'a [Piece]) -> Self {
        Pointers { pieces, made: HashMap::new() }
    }

    /// `uses` are all that `user` has of the alloca. Says what changed, if anything did.
    pub fn redirect(&mut self, user: Value, uses: &[&Use<Value>]) -> Option<String> {
        let mut targets = Vec::new();
        // What each pointer operand may still claim: a memory intrinsic has up to two.
        let mut most = [u64::MAX; 2];
        for used in uses {
            let (piece, rest) = self.locate(used);
            let side = usize::from(matches!(used.act, Act::CopyOut { .. }));
            most[side] = most[side].min(aligned_at(piece.alloca.alignment(), rest));
            if used.merge.is_some() {
                continue;
            }
            let new = *self.made.entry(used.pointer).or_insert_with(|| {
                let label = stem(piece.alloca, format_args!("at{rest}"));
                Builder::before(used.pointer).offset(piece.alloca, rest, &label)
            });
            for index in 0..user.operands().len() {
                if user.operand(index) == used.pointer {
                    user.set_operand(index, new);
                }
            }
            targets.push(name(piece.alloca));
        }
        targets.dedup();
        let is_lowered = lower_alignment(user, most);
        match (targets.join(" and ").as_str(), is_lowered) {
            ("", false) => None,
            ("", true) => Some("and can now count on less alignment".to_owned()),
            (targets, false) => Some(format!("and now uses {targets}")),
            (targets, true) => Some(format!("and now uses {targets}, with less alignment")),
        }
    }

    /// The piece that the use points into, and how far.
    fn locate(&self, used: &Use<Value>) -> (&'a Piece, u64) {
        let offset = used.offset as u64;
        let piece = (self.pieces.iter())
            .find(|piece| (piece.element.offset..piece.element.end()).contains(&offset))
            .expect("the survey found an element there");
        (piece, offset - piece.element.offset)
    }
}

/// Byte 8 of the whole may be byte 4 of an element that is only aligned to 4.
fn lower_alignment(user: Value, most: [u64; 2]) -> bool {
    let is_over = |side: usize| user.argument_alignment(side) > most[side];
    let operand = |side: usize| (user.operand(side), user.argument_alignment(side).min(most[side]));
    match user.op() {
        Op::Load { .. } | Op::Store { .. } if user.alignment() > most[0] => {
            user.set_alignment(most[0]);
        }
        Op::Memset { byte, length, .. } if is_over(0) => {
            Builder::before(user).memset(operand(0), byte, length);
            user.erase();
        }
        Op::Transfer { length, may_overlap, .. } if is_over(0) || is_over(1) => {
            Builder::before(user).transfer(operand(0), operand(1), length, may_overlap);
            user.erase();
        }
        _ => return false,
    }
    true
}
