//! Takes an address apart, to find which of its indices has no bound.

use crate::ir::Opcode;
use crate::query::guards::{self, Check, Operands, Sources};
use crate::query::lineage::{Kin, is_value};
use crate::trace::View;

const MOST_PARTS: usize = 32;

/// If one index has a check and another has none, the checked one is not what the kernel misses.
pub fn leave_out_checked(view: View, kin: &mut Kin, operands: &Operands, sources: &mut Sources) {
    let trace = view.trace;
    let kept = guards::kept(trace, sources);
    let kept: Vec<&Check> = kept.iter().filter(|it| it.is_bound()).collect();
    let (mut checked, mut free) = (Vec::new(), Vec::new());
    let mut pending = operands.of(view, sources.accesses()[0]).to_vec();
    for _ in 0..MOST_PARTS {
        let Some(id) = pending.pop() else { break };
        if !is_value(trace, id) {
            continue;
        }
        use Opcode::{Add, GetElementPtr, Mul, Or, SExt, Shl, ZExt};
        let is_checked = kept.iter().any(|check| check.on == id || check.id == id);
        if !is_checked
            && matches!(view.opcode(id), GetElementPtr | Add | Or | Mul | Shl | SExt | ZExt)
        {
            pending.extend(view.content(id).operands);
        } else if let Some(bits) = guards::type_of(view, id).int_width() {
            let term = Sources::of_value(trace, kin, id);
            if is_checked || kept.iter().any(|check| term.holds(check.on)) {
                checked.push(term);
            } else if bits >= 32 && view.opcode(id) != Opcode::LShr {
                free.push(term);
            }
        }
    }
    if !free.is_empty() {
        let is_in = |terms: &[Sources], id| terms.iter().any(|term| term.holds(id));
        sources.retain(|id| is_in(&free, id) || !is_in(&checked, id));
    }
}
