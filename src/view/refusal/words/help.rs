//! The fix for each cause. `tests/kernel` has a program for most, which was seen to load with it.

use super::Words;
use super::variables::names;
use crate::ir::{Instruction, Opcode};
use crate::kernel::{Cause, Diagnosis, array};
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
                    match &self.variable {
                        Some(_) => format!("put {barrier} before the {noun}{line}, so that LLVM forgets what it knows of {it}"),
                        None => format!("keep what the {noun}{line} works on in a local variable, and first put `barrier_var` on that, so that LLVM forgets what it knows of it"),
                    }
                }
                Fate::Merged if self.is_one_line => format!("split the condition into two `if`s, and put {barrier} between the checks"),
                Fate::Merged => format!("put {barrier} between the checks"),
                Fate::Rewritten => match self.lengths().0 {
                    Some(length) => format!("begin the loop's body with {barrier} and `if ({name} >= {length}) break;`"),
                    None => format!("begin the loop's body with {barrier}, and then compare {it} with a constant"),
                },
                Fate::Moved => format!("put {barrier} after the check{line}"),
            },
            (Cause::Hoisted { .. }, _) => format!("put {barrier} after the check{line}"),
            (Cause::Combined { .. }, _) => format!("give each test an `if` of its own, and put {barrier} between them"),
            (Cause::Unchecked, Arithmetic) => "do that arithmetic on an offset, and add the result to the pointer".to_owned(),
            (_, Arithmetic) => String::new(),
            (Cause::Empty(_), _) => format!("keep `{name} - 1` in a `__u64`, put `barrier_var` on that, check it against the buffer's size, and pass it plus 1"),
            (Cause::Joined { .. }, _) => "keep the accesses apart: in one branch, put `barrier_var` on the loaded value, or `barrier()` after the store".to_owned(),
            (Cause::Stale { helper, .. }, _) => format!("after `{helper}`, read `data` and `data_end` from the context again, and repeat the check"),
            (Cause::Reread(_), _) => format!("read {it} once into a local variable, and check and use that"),
            (_, Context) => "read each field straight from the context, and then choose among the values or pass them on".to_owned(),
            (_, Stack) => {
                let what = self.variable.as_ref().map_or("the largest variables".to_owned(), |name| format!("`{name}`"));
                format!("keep {what} in a per-CPU array map, and look it up")
            }
            (Cause::Unchecked, Scalar) => "read it with `bpf_probe_read_kernel`, `bpf_probe_read_user` or `BPF_CORE_READ`".to_owned(),
            (Cause::Unknown, Scalar) => String::new(),
            (_, Null | Scalar) => format!("{}put `if (!{name}) return 0;` before the access", self.naming(name)),
            (_, Packet) if self.diagnosis.refusal.number("id") != Some(0) => "just before the access, compare its own end with `data_end`, and bound any variable offset in it".to_owned(),
            (_, Packet) => match self.reach().filter(|_| self.is_only_access()) {
                Some(reach) => format!("before the access, return `if (data + {reach} > data_end)`"),
                None => "just before the access, compare its own end with `data_end`".to_owned(),
            },
            (Cause::Signed(_), _) => format!("make {it} unsigned, or check that it is not negative"),
            (Cause::Narrow(_), _) => format!("declare {it} with 64 bits, as `__u64`"),
            (Cause::Unseen(_), _) => format!("just before the access, put {barrier} and then check or mask {it} again"),
            (Cause::Loose(_), _) => match self.lengths() {
                (Some(length), _) => format!("tighten it, so that {it} stays below {length}"),
                (_, Some(length)) => format!("tighten it, so that the index stays below {length}"),
                _ => "tighten it, so that the whole access stays inside its object".to_owned(),
            },
            _ => match self.lengths() {
                (Some(length), _) => format!("put `barrier_var({name}); if ({name} >= {length}) return 0;` before the access, with {it} a `__u64`"),
                (_, Some(length)) => format!("keep the whole index in a `__u64 index`, and put `barrier_var(index); if (index >= {length}) return 0;` before the access"),
                _ => format!("keep {it} in a `__u64`, put `barrier_var` on that, and check it against a constant"),
            },
        }
    }

    /// The fix needs a name for what has none.
    fn naming(&self, name: &str) -> String {
        match self.variable {
            Some(_) => String::new(),
            None => format!("keep {} in a variable `{name}`, and ", self.it()),
        }
    }

    /// Whether the kernel's offset and size are all that the source's access needs. They are not
    /// where paths join, as in a loop, or when the back end has split the access into bytes.
    fn is_only_access(&self) -> bool {
        let (trace, Diagnosis { access, sources, refusal, .. }) = (self.trace, self.diagnosis);
        let Some((access, sources)) = access.zip(sources.as_ref()) else { return false };
        let view = trace.at(trace.section_of(access).end());
        let line = Instruction::parse(view.line(access));
        let bits = match line.opcode {
            Opcode::Store => line.operands.first().and_then(|value| value.ty.int_width()),
            _ => line.ty.int_width(),
        };
        bits.map(|bits| i64::from(bits / 8)) == refusal.number("size")
            && !sources.values().any(|id| view.opcode(id) == Opcode::Phi)
    }

    /// How many elements there are in the array whose index is the variable itself, and in the nearest.
    fn lengths(&self) -> (Option<u64>, Option<u64>) {
        // A helper reads or writes more than one element.
        let Some(sources) = self.diagnosis.sources.as_ref().filter(|_| !self.is_call()) else {
            return (None, None);
        };
        let arrays = array::indexed(self.trace, sources);
        let own = self.variable.as_ref().and_then(|name| {
            arrays.iter().find(|it| names(self.trace, self.diagnosis, &it.index).contains(name))
        });
        (own.map(|it| it.length), arrays.first().map(|it| it.length))
    }
}
