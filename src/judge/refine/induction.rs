//! Cuts two functions at their loop headers, so that each stretch between cuts is a question with
//! no loop. It supposes that the values of equal names are equal at a cut, and each stretch must
//! show that for the next.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::piece::{Cut, Piece};
use crate::ir::{Function, Text};
use crate::semantics::Operand;

/// Fails unless there are loops, and each header has a namesake on the other side.
pub fn cut(pieces: &mut [Piece; 2], functions: [&Function; 2]) -> Option<()> {
    let mut headers: Vec<Text> = Vec::new();
    for piece in pieces.iter() {
        let order = piece.order(0);
        let positions = order.headers_ending_at.iter().flatten();
        headers.extend(positions.map(|&position| piece.labels[order.blocks[position]].clone()));
    }
    headers.sort_by(|a, b| a.as_str().cmp(b));
    headers.dedup();
    let mut cuts = [Vec::new(), Vec::new()];
    for header in &headers {
        let find = |side: usize| functions[side].block_named(header).filter(|&block| block != 0);
        let blocks = [find(0)?, find(1)?];
        let live = [0, 1].map(|side| live(&pieces[side], functions[side], blocks[side]));
        for side in [0, 1] {
            let shared = live[side].iter().filter(|(name, _)| live[1 - side].contains_key(*name));
            cuts[side].push(Cut {
                block: blocks[side],
                live: live[side].iter().map(|(name, &slot)| (name.as_str().into(), slot)).collect(),
                shared: shared.map(|(_, &slot)| slot).collect(),
            });
        }
    }
    for (piece, cuts) in pieces.iter_mut().zip(cuts) {
        piece.cuts = cuts;
        piece.forget_promises();
    }
    (!headers.is_empty()).then_some(())
}

/// The slots that are set whenever `header` is entered, and that may be read later.
fn live(piece: &Piece, function: &Function, header: usize) -> BTreeMap<String, usize> {
    let steps = |block: usize| {
        let block = &piece.program.blocks[block];
        block.phis.iter().map(|phi| &phi.step).chain(&block.steps)
    };
    let read: FxHashSet<Operand> = (piece.order(header).blocks.into_iter())
        .flat_map(steps)
        .flat_map(|step| step.operands.iter().copied())
        .collect();
    let above = (0..piece.labels.len())
        .filter(|&block| block != header && function.dominators().dominates(block, header));
    let named = |step: &crate::semantics::Step| {
        Some((step.instruction.name.as_ref()?.to_string(), step.slot))
    };
    let parameters =
        piece.inputs.iter().enumerate().map(|(slot, input)| (input.name.to_string(), slot));
    let earlier = parameters.chain(above.flat_map(steps).filter_map(named));
    let phis = piece.program.blocks[header].phis.iter().filter_map(|phi| named(&phi.step));
    earlier.filter(|(_, slot)| read.contains(&Operand::Slot(*slot))).chain(phis).collect()
}
