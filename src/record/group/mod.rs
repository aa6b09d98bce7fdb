//! Groups the changes of one pass run into rewrites.

use crate::trace::wire::{self, Record};
use crate::trace::{TextId, Trace};

pub enum Observation {
    Change(wire::Change),
    Remark(wire::Remark),
    /// InstCombine starts to visit another instruction.
    Visit,
}

/// Returns the rewrites and remarks, in the order in which they are shown.
pub fn group(
    trace: &Trace,
    _: &wire::Run,
    seen: Vec<Observation>,
    _: &mut dyn FnMut(&str) -> TextId,
) -> Vec<Record> {
    let record = |observation| match observation {
        Observation::Change(change) => {
            let function = trace.function_of(change.entity);
            Some(Record::Rewrite(wire::Rewrite {
                function,
                changes: vec![change],
                lead: 0,
                noise: None,
                parts: Vec::new(),
            }))
        }
        Observation::Remark(remark) => Some(Record::Remark(remark)),
        Observation::Visit => None,
    };
    seen.into_iter().filter_map(record).collect()
}
