//! Names as a person is to read them.

use std::borrow::Cow;

use crate::ir::name;
use crate::text::one_line;
use crate::trace::{Id, Trace};

/// A name that LLVM spelled, through one of the demanglers. Any other name keeps its spelling.
pub fn readable(spelling: &str, demangle: fn(&str) -> Cow<'_, str>) -> String {
    let name = name::unquote(spelling);
    let demangled = demangle(&name);
    if demangled == name { spelling.to_owned() } else { one_line(&demangled) }
}

/// `InstCombinePass` is `InstCombine`.
pub fn pass_name(name: &str) -> &str {
    name.strip_suffix("Pass").map(str::trim_end).filter(|short| !short.is_empty()).unwrap_or(name)
}

/// With its `@`.
pub fn function_name(trace: &Trace, function: Id, is_mangled: bool) -> String {
    let own = trace.lasting_name(function);
    if is_mangled { format!("@{own}") } else { symbol_name(trace, own) }
}

/// The label of the function that LLVM spells so, with its `@`.
pub fn symbol_name(trace: &Trace, spelling: &str) -> String {
    let label = trace.label_of_symbol(spelling);
    format!(
        "@{}",
        if label == name::unquote(spelling) { spelling.into() } else { one_line(&label) }
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_demangled_name_holds_no_control_code() {
        assert_eq!(readable(r#""_ZN3a\1BbE""#, name::demangle_short), r"a\1Bb");
    }
}
