//! Follows an alloca's address through GEPs, casts, phis and selects.

use std::collections::{HashSet, VecDeque};

use super::{Act, Code, Shape, Use, Verdict, verdict};

pub fn walk<C: Code>(code: &C, alloca: C::Value, shape: &Shape) -> Vec<Use<C::Value>> {
    let mut uses = Vec::new();
    let mut merged = HashSet::new();
    let mut pointers = VecDeque::from([(alloca, 0_i64, Vec::new(), None)]);
    while let Some((pointer, offset, indices, merge)) = pointers.pop_front() {
        for (user, act) in code.uses(pointer) {
            match &act {
                // A pointer that moves behind a phi may be a loop's, which has no last offset.
                Act::Offset { .. } if merge.is_some() && act.moves() => {}
                Act::Offset { bytes, indices: more } => {
                    let indices = [indices.as_slice(), more].concat();
                    pointers.push_back((user, offset.saturating_add(*bytes), indices, merge));
                }
                Act::Merge if indices.is_empty() && merged.insert((user, offset)) => {
                    pointers.push_back((user, offset, Vec::new(), Some(user)));
                }
                _ => {}
            }
            let (indices, verdict, reason) = (indices.clone(), Verdict::Unsafe, String::new());
            let mut found = Use { user, pointer, act, offset, indices, merge, verdict, reason };
            (found.verdict, found.reason) = match verdict::judge(code, shape, &found) {
                Ok(judged) => judged,
                Err(reason) => (Verdict::Unsafe, reason),
            };
            uses.push(found);
        }
    }
    uses
}
