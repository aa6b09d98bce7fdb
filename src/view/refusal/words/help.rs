//! The fix for each cause. `tests/kernel` has a program for most, which was seen to load with it.

use super::Words;
use super::variables::at_birth;
use crate::ir::{Instruction, Type};
use crate::kernel::Cause;
use crate::query::guards::Fate;
use crate::verifier::Complaint::*;

impl Words<'_> {
    pub fn help(&self) -> String {
        let (it, line) = (self.it(), &self.on_line);
        let barrier = match &self.variable {
            Some(name) => format!("`barrier_var({name});`"),
            None => format!("{it} in a local variable, and `barrier_var` on that"),
        };
        let name = self.variable.as_deref().unwrap_or(if self.complaint() == Some(Null) {
            "pointer"
        } else {
            "value"
        });
        let Some(complaint) = self.complaint().filter(|_| {
            self.subject.is_some()
                || self.diagnosis.failing.is_some()
                || matches!(self.diagnosis.cause, Cause::Stack { .. })
        }) else {
            return match self.diagnosis.failing {
                Some(_) => String::new(),
                None => "give the whole log; with cilium/ebpf, print the `*ebpf.VerifierError` with `%+v`".to_owned(),
            };
        };
        match (&self.diagnosis.cause, complaint) {
            (Cause::Unchecked | Cause::Unknown, Relocation) => "guard the access with `bpf_core_field_exists`, or its kin for types and enumerators; if the field was renamed, read the new one on the other branch".to_owned(),
            (_, Relocation) => "move the test and the access together into a `__noinline` function".to_owned(),
            (Cause::Lost(guards), _) => match guards[0].fate {
                Fate::Removed => {
                    let noun = if guards[0].check.is_mask() { "mask" } else { "check" };
                    format!("put {barrier} before the {noun}{line}, so that LLVM forgets what it knows of {it}")
                }
                Fate::Merged if self.is_one_line => format!("split the condition into two `if`s, and put {barrier} between the checks"),
                Fate::Merged => format!("put {barrier} between the checks"),
                Fate::Rewritten => match self.length() {
                    Some(length) => format!("begin the loop's body with {barrier} and `if ({name} >= {length}) break;`"),
                    None => format!("begin the loop's body with {barrier}, and then compare {it} with a constant"),
                },
                Fate::Moved => format!("put {barrier} after the check{line}"),
            },
            (Cause::Hoisted { .. }, _) => format!("put {barrier} after the check{line}"),
            (Cause::Joined { .. }, _) => "keep the accesses apart: in one branch, put `barrier_var` on the loaded value, or `barrier()` after the store".to_owned(),
            (Cause::Stale { helper, .. }, _) => format!("after `{helper}`, read `data` and `data_end` from the context again, and repeat the check"),
            (_, Context) => "read each field at a constant offset, and then choose among the values".to_owned(),
            (_, Stack) => {
                let what = self.variable.as_ref().map_or("the largest variables".to_owned(), |name| format!("`{name}`"));
                format!("keep {what} in a per-CPU array map, and look it up")
            }
            (Cause::Unchecked, Scalar) => "read it with `bpf_probe_read_kernel`, `bpf_probe_read_user` or `BPF_CORE_READ`".to_owned(),
            (Cause::Unknown, Scalar) => String::new(),
            (_, Null | Scalar) => format!("put `if (!{name}) return 0;` before the access"),
            (_, Packet) => match self.reach().filter(|_| self.diagnosis.refusal.number("id") == Some(0)) {
                Some(reach) => format!("before the access, return `if (data + {reach} > data_end)`"),
                None => "just before the access, compare its own end with `data_end`, and bound any variable offset in it".to_owned(),
            },
            (Cause::Signed(_), _) => format!("make {it} unsigned, or check that it is not negative"),
            (Cause::Reread(_), _) => format!("read {it} once into a local variable, and check and use that"),
            (Cause::Narrow(_), _) => format!("declare {it} with 64 bits, as `__u64`"),
            (Cause::Unseen(_), _) => format!("just before the access, put {barrier} and then check or mask {it} again"),
            (Cause::Loose(_), _) => match self.length() {
                Some(length) => format!("tighten it, so that {it} stays below {length}"),
                None => "tighten it, so that the whole access stays inside its object".to_owned(),
            },
            _ => match self.length() {
                Some(length) => format!("put `if ({name} >= {length}) return 0;` before the access, with {it} unsigned"),
                None => format!("check {it} against a constant before the access, as an unsigned number"),
            },
        }
    }

    /// How many elements the indexed array has, as the front end wrote it.
    fn length(&self) -> Option<u64> {
        // A helper reads or writes more than one element.
        if self.is_call() {
            return None;
        }
        let (trace, sources) = (self.trace, self.diagnosis.sources.as_ref()?);
        sources.accesses().iter().copied().chain(sources.values()).find_map(|id| {
            let line = Instruction::parse(at_birth(trace, id)?.line(id));
            let gep = line.gep()?;
            match (gep.source, gep.indices) {
                (Type::Array { len: length @ 1.., .. }, [_, index]) if index.int().is_none() => {
                    Some(*length)
                }
                _ => None,
            }
        })
    }
}
