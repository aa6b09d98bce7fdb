//! The arrays that a refused access indexes, as the front end wrote them.

use crate::ir::{Instruction, Opcode, Type};
use crate::query::guards::Sources;
use crate::query::lineage::{at_birth, heir, is_value};
use crate::trace::{Id, Trace};

const MOST_ALIASES: usize = 16;

pub struct Array {
    pub length: u64,
    /// The index and its [`aliases`].
    pub index: Vec<Id>,
}

/// Those whose index is among `sources`, the nearest first.
pub fn indexed(trace: &Trace, sources: &Sources) -> Vec<Array> {
    let array = |id: Id| {
        let view = at_birth(trace, id)?;
        let line = Instruction::parse(view.line(id));
        let gep = line.gep()?;
        let (&Type::Array { len: length @ 1.., .. }, [_, index]) = (gep.source, gep.indices) else {
            return None;
        };
        let mut operands = view.content(id).operands.iter().rev();
        let operand =
            operands.find(|&&it| is_value(trace, it)).filter(|_| index.int().is_none())?;
        Some(Array { length, index: aliases(trace, *operand) })
    };
    let arrays = sources.accesses().iter().copied().chain(sources.values()).filter_map(array);
    arrays.filter(|it| it.index.last().is_some_and(|&last| sources.holds(last))).collect()
}

/// `id`, then what it is a cast of or gave way to, and so on. They all hold the same number.
pub fn aliases(trace: &Trace, id: Id) -> Vec<Id> {
    use Opcode::{BitCast, Freeze, SExt, Trunc, ZExt};
    let next = |&id: &Id| {
        let view = at_birth(trace, id)?;
        let is_cast = matches!(view.opcode(id), BitCast | Freeze | SExt | Trunc | ZExt);
        let operand = view.content(id).operands.first().copied().filter(|_| is_cast);
        operand.or_else(|| heir(trace, id)).filter(|&it| is_value(trace, it))
    };
    std::iter::successors(Some(id), next).take(MOST_ALIASES).collect()
}
