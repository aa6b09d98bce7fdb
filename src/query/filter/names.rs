//! When a name in a filter means a name in a trace.

use crate::ir::machine::Operand;
use crate::ir::name::{demangle, demangle_short, unquote};

/// Passes whose name in a pipeline is not their class's name with dashes.
const ALIASES: &[(&str, &str)] = &[
    ("inline", "inliner"),
    ("indvars", "indvarsimplify"),
    ("mem2reg", "promote"),
    ("correlatedpropagation", "correlatedvaluepropagation"),
    ("functionattrs", "postorderfunctionattrs"),
    ("loopunrollfull", "loopfullunroll"),
    ("loopidiom", "loopidiomrecognize"),
    ("loopreduce", "loopstrengthreduce"),
    ("argpromotion", "argumentpromotion"),
    ("deadargelim", "deadargumentelimination"),
    // The back end's, as `llc -print-after` names them.
    ("isel", "*instructionselection"),
    ("machinecse", "machinecommonsubexpressionelimination"),
    ("earlymachinelicm", "earlymachineloopinvariantcodemotion"),
    ("machinelicm", "machineloopinvariantcodemotion"),
    ("machinesink", "machinecodesinking"),
    ("peepholeopt", "peepholeoptimizations"),
    ("phinodeelimination", "eliminatephinodes*"),
    ("machinescheduler", "machineinstructionscheduler"),
    ("greedy", "greedyregisterallocator"),
    ("regallocfast", "fastregisterallocator"),
    ("virtregrewriter", "virtualregisterrewriter"),
    ("machinecp", "machinecopypropagation"),
    ("prologepilog", "prologue/epilogueinsertion*"),
    ("branchfolder", "controlflowoptimizer"),
    ("blockplacement", "branchprobabilitybasicblockplacement"),
];

/// `EarlyCSEPass` and `early-cse` are both `earlycse`.
pub fn bare_pass(name: &str) -> String {
    let bare = name.replace(['-', '_', ' '], "").to_lowercase();
    bare.strip_suffix("pass").filter(|short| !short.is_empty()).unwrap_or(&bare).to_owned()
}

pub fn is_pass(wanted: &str, name: &str) -> bool {
    let (wanted, name) = (bare_pass(wanted), bare_pass(name));
    fits(&wanted, &name) || ALIASES.iter().any(|&(alias, own)| alias == wanted && fits(own, &name))
}

/// `spelling` is LLVM's; `wanted` may be demangled, and may have a sigil.
pub fn is_symbol(wanted: &str, spelling: &str) -> bool {
    let wanted = unquote(wanted.strip_prefix(['@', '%']).unwrap_or(wanted));
    let name = unquote(spelling);
    !name.is_empty()
        && (fits(&wanted, &name)
            || fits(&wanted, &demangle_short(&name))
            || fits(&wanted, &demangle(&name)))
}

/// Whether it is the register or the stack slot `wanted`, such as `%12`, `$eax` or `%stack.0`.
pub fn is_operand(wanted: &str, operand: &Operand) -> bool {
    let wanted = wanted.trim_start_matches('%');
    match (operand.register, operand.bare.strip_prefix('%')) {
        (Some(register), _) => fits(wanted, register.trim_start_matches('%')),
        // A slot's number may be followed by the name of its alloca.
        (None, Some(slot)) if slot.contains("stack.") => {
            fits(wanted, slot) || fits(&format!("{wanted}.*"), slot)
        }
        _ => false,
    }
}

/// Each `*` in `pattern` stands for any text.
pub fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    let after = |text, piece| str::split_once(text, piece).map(|(_, rest)| rest);
    inside.and_then(|inside| middle.split('*').try_fold(inside, after)).is_some()
}
