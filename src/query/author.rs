//! Where the author of a change is in LLVM's source.

use crate::passes::frames::INFERRED;
use crate::trace::{ChangeId, Trace};

/// `None` for a function that is not known to be in one file of that release, such as a plugin's.
pub fn author_url(trace: &Trace, change: ChangeId) -> Option<String> {
    let stack = trace.changes()[change].stack()?;
    let author = trace.stack_author(stack)?;
    let callers = trace.frames(stack).skip_while(|&frame| frame != author).skip(1);
    let version = &trace.at(change.after()).section().header().llvm_version;
    version.source_url(author.trim_end_matches(INFERRED), callers)
}
