//! What MemorySSA's walker finds for each access. Only its printer can be called from outside.

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use crate::llvm::{Class, Module, TargetMachine, Value, log};
use crate::protocol::facts::{Clobber, Place};

const UNREAD: &str = "irstep cannot read this library's print of MemorySSA";

/// `places` are those of the module's first definition.
pub fn of(
    module: Module,
    machine: Option<TargetMachine>,
    places: &[Value],
) -> Result<Vec<(Place, Clobber)>> {
    let mut ran = Ok(());
    let printed =
        log::capture(|_| ran = module.run_passes("print<memoryssa-walker>", machine, false));
    ran?;
    let body = printed.lines().skip_while(|line| !line.starts_with("define ")).skip(1);
    let mut instructions = (0..places.len()).filter(|&at| places[at].class() == Class::Instruction);
    let (mut notes, mut definitions, mut found) = (Vec::new(), FxHashMap::default(), Vec::new());
    for line in body.take_while(|&line| line != "}") {
        notes.extend(line.strip_prefix("; "));
        // A switch and an invoke go on in lines of their own.
        if line.strip_prefix("  ").is_none_or(|rest| rest.starts_with([' ', ']'])) {
            continue;
        }
        let place = instructions.next().context(UNREAD)?;
        for note in notes.drain(..) {
            // `3 = MemoryDef(4) - clobbered by 4 = MemoryPhi(…)`. A phi stands first in its block.
            let (access, clobber) = note.split_once(" - clobbered by ").unwrap_or((note, ""));
            if let Some((number, kind)) = access.split_once(" = ") {
                definitions.insert(number, place - usize::from(kind.starts_with("MemoryPhi")));
            }
            found.extend(
                clobber.split(' ').next().filter(|it| !it.is_empty()).map(|it| (place, it)),
            );
        }
    }
    ensure!(instructions.next().is_none(), UNREAD);
    let resolve = |(place, number): (Place, &str)| {
        let clobber = match definitions.get(number) {
            Some(&at) if places[at].class() == Class::Block => Clobber::Merge(at),
            Some(&at) => Clobber::Instruction(at),
            None => (number == "liveOnEntry").then_some(Clobber::Entry).context(UNREAD)?,
        };
        Ok((place, clobber))
    };
    found.into_iter().map(resolve).collect()
}
