//! Takes away a process's right to open files and sockets.

use anyhow::{Result, ensure};
use landlock::{ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetStatus, Scope};

/// From now on this thread, and all that it starts, can use only the files that are already open.
/// Landlock's first version suffices for that; a later one also bars the network and signals.
pub fn confine() -> Result<()> {
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(ABI::V6))?
        .handle_access(AccessNet::from_all(ABI::V6))?
        .scope(Scope::from_all(ABI::V6))?
        .create()?
        .restrict_self()?;
    ensure!(status.ruleset != RulesetStatus::NotEnforced, "this system does not have Landlock");
    Ok(())
}

/// From now on this thread can change no file by its name, if the system has Landlock.
pub fn forbid_writing() {
    let rules = Ruleset::default().handle_access(AccessFs::from_write(ABI::V6));
    _ = rules.and_then(|rules| rules.create()?.restrict_self());
}
