//! When a name in a filter means a name in a trace.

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
];

/// `EarlyCSEPass` and `early-cse` are both `earlycse`.
pub fn bare_pass(name: &str) -> String {
    let bare = name.replace(['-', '_', ' '], "").to_lowercase();
    bare.strip_suffix("pass").filter(|short| !short.is_empty()).unwrap_or(&bare).to_owned()
}

pub fn is_pass(wanted: &str, name: &str) -> bool {
    let (wanted, name) = (bare_pass(wanted), bare_pass(name));
    fits(&wanted, &name) || ALIASES.contains(&(wanted.as_str(), name.as_str()))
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

/// Each `*` in `pattern` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    let after = |text, piece| str::split_once(text, piece).map(|(_, rest)| rest);
    inside.and_then(|inside| middle.split('*').try_fold(inside, after)).is_some()
}
