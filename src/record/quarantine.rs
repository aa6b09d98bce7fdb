//! Holds back the records of a release that has no table, until the replay check has passed them.

use crate::release::Version;
use crate::trace::SharedTrace;
use crate::trace::wire::Record;

pub struct Quarantine {
    /// What readers see. The assembler meanwhile works on a trace of its own.
    pub shown: SharedTrace,
    pub held: Vec<Record>,
}

pub fn explain_mismatch(llvm_version: &Version, mismatch: &str) -> String {
    format!(
        "irstep cannot follow LLVM {llvm_version}, which is newer than it knows: {mismatch}\n\
         use a later irstep, or name an older library with --llvm"
    )
}
