//! The sentences of a refusal's finding, in the source's own names.

mod help;
mod variables;

use super::places::Places;
use crate::kernel::{Cause, Diagnosis};
use crate::query::guards::{Fate, Guard};
use crate::trace::{Id, Trace};
use crate::verifier::Complaint::{self, *};
use crate::view::names::pass_name;

pub struct Words<'a> {
    trace: &'a Trace,
    diagnosis: &'a Diagnosis,
    subject: Option<Id>,
    /// The source variable that the kernel knows too little of.
    variable: Option<String>,
    /// Such as ` on line 13`, for the check.
    on_line: String,
    /// The checks that were merged stand on one line.
    is_one_line: bool,
}

/// The check that a cause is about.
pub fn check_of(cause: &Cause) -> Option<Id> {
    use Cause::*;
    match cause {
        Lost(guards) => guards.last().map(|guard| guard.check.id),
        Hoisted { check, .. } | Stale { check, .. } | Combined { check, .. } => Some(*check),
        Empty(check) => *check,
        Relative(id) | Remainder(id) => Some(*id),
        Late(id) | Signed(id) | Loose(id) | Reread(id) | Narrow(id) | Unseen(id) => Some(*id),
        Joined { .. } | Unchecked | Stack { .. } | Unknown => None,
    }
}

impl<'a> Words<'a> {
    pub fn new(trace: &'a Trace, diagnosis: &'a Diagnosis, places: &Places) -> Self {
        let (check, subject) = (check_of(&diagnosis.cause), places.subject());
        let line_of = |id: Id| places.position(id).map(|it| it.line);
        let names = variables::candidates(trace, diagnosis);
        let is_word_of = |name: &&String, line: &str| {
            line.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == *name)
        };
        // The fix goes where LLVM took a check, and else where the access is.
        let order =
            if diagnosis.cause.step().is_some() { [check, subject] } else { [subject, check] };
        let lines: Vec<&str> =
            order.into_iter().flatten().filter_map(|id| places.line(id)).collect();
        let written =
            lines.iter().find_map(|line| names.iter().find(|name| is_word_of(name, line)));
        Words {
            trace,
            diagnosis,
            subject,
            variable: written.or(names.first().filter(|_| lines.is_empty())).cloned(),
            on_line: check
                .and_then(line_of)
                .map(|line| format!(" on line {line}"))
                .unwrap_or_default(),
            is_one_line: match &diagnosis.cause {
                Cause::Lost(guards) => line_of(guards[0].check.id) == check.and_then(line_of),
                _ => false,
            },
        }
    }

    fn complaint(&self) -> Option<Complaint> {
        self.diagnosis.complaint
    }

    fn is_call(&self) -> bool {
        self.diagnosis.failing.as_ref().is_some_and(|it| it.text.starts_with("call"))
    }

    /// The variable in backticks, or else what it is.
    fn it(&self) -> String {
        match (&self.variable, self.complaint()) {
            (Some(name), _) => format!("`{name}`"),
            (_, Some(OutOfRange))
                if self.is_call() && !matches!(self.diagnosis.cause, Cause::Empty(_)) =>
            {
                "the offset or the size".to_owned()
            }
            (_, Some(Unbounded | OutOfRange)) if self.is_call() => "the size".to_owned(),
            (_, Some(Unbounded | OutOfRange)) => "the index".to_owned(),
            _ => "the pointer".to_owned(),
        }
    }

    pub fn title(&self) -> String {
        let it = self.it();
        let what = match self.complaint() {
            Some(Unbounded) => format!("the kernel knows no bound on {it}"),
            Some(OutOfRange) if matches!(self.diagnosis.cause, Cause::Empty(_)) => {
                format!("as far as the kernel knows, {it} may be 0")
            }
            Some(Arithmetic) => "it does arithmetic on a pointer".to_owned(),
            Some(OutOfRange) => format!("as far as the kernel knows, {it} may be out of range"),
            Some(Null) => format!("{it} is used where it may be null"),
            Some(Scalar) => format!("to the kernel, {it} is a number and no pointer"),
            Some(Packet) => "the access may lie past the packet's end".to_owned(),
            Some(Context) => "the context is used through a computed address".to_owned(),
            Some(Stack) => "the program needs more than 512 bytes of stack".to_owned(),
            Some(Relocation) => {
                "a CO-RE access that this kernel has no match for is reached".to_owned()
            }
            None => self.diagnosis.refusal.message[0].clone(),
        };
        format!("`{}` is refused: {what}", self.diagnosis.program)
    }

    /// The main one first.
    pub fn labels(&self) -> Vec<(Id, String)> {
        let Diagnosis { failing, cause, .. } = self.diagnosis;
        let main = match (cause, failing) {
            (Cause::Stack { .. }, _) => "the largest variable".to_owned(),
            (_, Some(failing)) => format!("instruction {}: `{}`", failing.slot, failing.text),
            _ => "this access".to_owned(),
        };
        let by = cause.step().map(|step| {
            format!("step {step} ({})", pass_name(self.trace.pass(&self.trace.rewrites()[step])))
        });
        let by = by.unwrap_or_default();
        let of_check = |text: &str| Vec::from_iter(check_of(cause).map(|id| (id, text.to_owned())));
        let others = match cause {
            Cause::Lost(guards) => {
                let label = |guard: &Guard| match guard.fate {
                    Fate::Removed => format!("removed by {by}"),
                    Fate::Merged => format!("merged by {by}"),
                    Fate::Rewritten => format!("rewritten by {by}"),
                    Fate::Moved => format!("{by} moved it above this check"),
                };
                guards.iter().map(|guard| (guard.check.id, label(guard))).collect()
            }
            Cause::Joined { accesses, .. } => accesses[1..]
                .iter()
                .map(|&id| (id, format!("{by} made one access of both")))
                .collect(),
            Cause::Hoisted { .. } => of_check(&format!("{by} moved it above this check")),
            Cause::Combined { .. } => of_check(&format!("{by} joined this test to the other")),
            Cause::Relative(_) => of_check("this compares with a variable"),
            Cause::Remainder(_) => of_check("the only bound"),
            Cause::Late(_) => of_check("checked only here"),
            Cause::Signed(_) => of_check("a negative value passes this check"),
            Cause::Loose(_) => of_check("this lets too much through"),
            Cause::Reread(_) => of_check("this checks another read"),
            Cause::Stale { helper, .. } => of_check(&format!("checked before `{helper}`")),
            Cause::Narrow(_) => of_check("this tests a copy"),
            Cause::Unseen(_) | Cause::Empty(_) => of_check("this check is still there"),
            _ => Vec::new(),
        };
        self.subject.map(|id| (id, main)).into_iter().chain(others).collect()
    }

    pub fn cause(&self) -> String {
        let (it, line) = (self.it(), &self.on_line);
        let access = if self.is_call() { "call" } else { "access" };
        let innocent = |why: &str| format!("LLVM is not the cause: {why} (inferred)");
        let guilty = |deed: &str| format!("LLVM {deed} (inferred)");
        match (&self.diagnosis.cause, self.complaint()) {
            (Cause::Lost(guards), _) => guilty(&match guards[0].fate {
                Fate::Removed => {
                    let noun = if guards[0].check.is_mask() { "mask" } else { "check" };
                    format!("removed the {noun}{line} as needless, so the kernel never sees it")
                }
                Fate::Merged => format!(
                    "merged the checks of {it} into one on a computed value, which tells the kernel nothing of {it}"
                ),
                Fate::Rewritten => format!(
                    "turned the loop's test{line} into one for equality, which gives the kernel no bound"
                ),
                Fate::Moved => format!("works out the address before the check{line}"),
            }),
            (Cause::Hoisted { .. }, _) => {
                format!("LLVM's back end put the instruction before the check{line} (inferred)")
            }
            (Cause::Joined { .. }, _) => {
                guilty("made one access out of several, and chooses its address at run time")
            }
            (Cause::Combined { .. }, _) => guilty(
                "made one condition of two tests for null, and works it out with an `or` of the pointers",
            ),
            (Cause::Unchecked, Some(Arithmetic)) => {
                innocent("the source itself does this arithmetic")
            }
            (Cause::Empty(None), _) => {
                innocent(&format!("this helper takes no size of 0, and nothing keeps {it} from it"))
            }
            (Cause::Empty(Some(_)), _) => format!(
                "no step was found to blame: the check{line} is still there, but this kernel does not learn from it that {it} is above 0"
            ),
            (Cause::Remainder(_), _) => innocent(&format!(
                "only the remainder{line} bounds {it}, and this kernel knows no range for it"
            )),
            (Cause::Relative(_), _) => innocent(&format!(
                "the check{line} compares {it} with a variable, which may itself be too large"
            )),
            (Cause::Narrow(_), _) => guilty(&format!(
                "kept the 32-bit check{line}, but its code tests a copy, and the kernel learns nothing of the original"
            )),
            (Cause::Unchecked, Some(Scalar)) => innocent(
                "the source itself reads through an address that it got as a number, or from memory",
            ),
            (Cause::Unchecked, Some(Context)) => innocent("the source itself computes the address"),
            (Cause::Unchecked, Some(Relocation)) => {
                innocent("no test for the field or the type guards this access")
            }
            (Cause::Unchecked, Some(Packet)) => innocent(
                "no comparison of this pointer with the packet's end comes before the access, and no step removed one",
            ),
            (Cause::Unchecked, _) => innocent(&format!(
                "no check of {it} comes before the {access}, and no step removed one"
            )),
            (Cause::Stale { helper, .. }, _) => innocent(&format!(
                "`{helper}` may move the packet, so the kernel forgets every pointer into it"
            )),
            (Cause::Late(_), _) => innocent(&format!("the check{line} comes after the {access}")),
            (Cause::Signed(_), _) => {
                innocent(&format!("{it} is signed, and is checked on one side only"))
            }
            (Cause::Reread(_), _) => {
                innocent(&format!("{it} is read again after its check, and may have changed"))
            }
            (Cause::Loose(_), Some(Null | Scalar)) => innocent(&format!(
                "a path on which the check{line} finds null still leads to the access"
            )),
            (Cause::Loose(_), _) => {
                innocent(&format!("the check{line} is not tight enough{}", self.shortfall()))
            }
            (Cause::Stack { is_declared: true, .. }, _) => {
                innocent("the variables alone are too large")
            }
            (Cause::Stack { .. }, _) => {
                "the variables alone would fit; the rest is spilled registers and padding"
                    .to_owned()
            }
            (Cause::Unseen(_), _) => format!(
                "no step was found to blame: the check{line} is still there, but the kernel does not connect it with this access"
            ),
            (Cause::Unknown, _) if self.diagnosis.failing.is_none() => {
                "the log has no instruction to look for".to_owned()
            }
            (Cause::Unknown, None) => {
                "irstep has no explanation for this message, and only finds its place".to_owned()
            }
            (Cause::Unknown, _) if self.diagnosis.access.is_none() => {
                "the instruction leads to no line of IR, so its checks cannot be followed"
                    .to_owned()
            }
            (Cause::Unknown, _) => "no step was found to blame".to_owned(),
        }
    }

    /// The first byte past the access, as the kernel counts.
    fn reach(&self) -> Option<i64> {
        let refusal = &self.diagnosis.refusal;
        Some(refusal.number("off")? + refusal.number("size")?)
    }

    fn shortfall(&self) -> String {
        let room = ["value_size", "mem_size", "r"]
            .iter()
            .find_map(|key| self.diagnosis.refusal.number(key));
        match self.reach().zip(room).filter(|(reach, room)| reach > room) {
            Some((reach, room)) => {
                format!(", since the access needs {reach} bytes where {room} are sure")
            }
            None => String::new(),
        }
    }
}
