//! Follows a register back along the path that the verifier took.

use rustc_hash::FxHashSet;

use super::log::{Refusal, Visit};
use super::spelling::Spelled;

/// Helpers with one of these in their names may move a packet, so the kernel forgets its pointers.
const MOVERS: [&str; 8] = [
    "_adjust_",
    "_pull_data",
    "skb_store_bytes",
    "_change_",
    "_csum_replace",
    "_vlan_",
    "_clone_redirect",
    "_push_",
];

/// The failing instruction, and then those that made or tested what it uses, the last first.
/// Each has its slot, and the kernel's words for it and for the register that matters.
pub fn feeders(refusal: &Refusal) -> Vec<(usize, &str, &str)> {
    let Some((last, earlier)) = refusal.path.split_last() else { return Vec::new() };
    let spelled = Spelled::of_visit(last);
    let mut wanted: Vec<usize> = match refusal.register() {
        Some(register) => vec![register],
        None => spelled.registers().collect(),
    };
    let mut rows = vec![(last.slot, spelled.text(), "")];
    for visit in earlier.iter().rev() {
        let spelled = Spelled::of_visit(visit);
        let register = match spelled.written().filter(|(it, _)| wanted.contains(it)) {
            Some((register, _)) => {
                wanted.retain(|&other| other != register);
                let is_update = spelled.written().is_some_and(|(_, is_update)| is_update);
                // What a load reads does not depend on where its address came from.
                let is_load = spelled.text().contains("*(");
                wanted
                    .extend(spelled.registers().skip(usize::from(!is_update)).filter(|_| !is_load));
                Some(register)
            }
            None => spelled.registers().find(|it| spelled.starts_with("if") && wanted.contains(it)),
        };
        rows.extend(
            register.map(|register| (visit.slot, spelled.text(), state_of(visit, register))),
        );
    }
    // A loop goes through the same instructions again, and its last round tells enough.
    let mut seen = FxHashSet::default();
    rows.retain(|&(slot, ..)| seen.insert(slot));
    rows
}

/// Whether a comparison other than for equality was made on what the failing instruction uses.
pub fn is_bounded(refusal: &Refusal) -> bool {
    feeders(refusal).iter().any(|(_, text, _)| text.starts_with("if") && text.contains(['<', '>']))
}

/// The last helper on the path that may move a packet.
pub fn packet_mover(refusal: &Refusal) -> Option<&str> {
    let mut calls =
        refusal.path.iter().rev().filter_map(|it| it.text.split_once("call ")?.1.split('#').next());
    calls.find(|name| MOVERS.iter().any(|part| name.contains(part)))
}

/// Whether the refused pointer has no variable offset, and none of its bytes are known to be there.
pub fn is_fresh(refusal: &Refusal) -> bool {
    refusal.number("id") == Some(0) && refusal.number("r") == Some(0)
}

/// Such as `R0=scalar(umax=19)`.
fn state_of(visit: &Visit, register: usize) -> &str {
    let starts = [format!("R{register}="), format!("R{register}_w=")];
    let start = starts.iter().find_map(|start| visit.state.find(start));
    let state = start.map_or("", |start| &visit.state[start..]);
    &state[..[" R", " fp"].iter().filter_map(|next| state.find(next)).min().unwrap_or(state.len())]
}
