//! The ways to write one function's name, besides its symbol.

use std::borrow::Cow;

use cpp_demangle::DemangleOptions;

use super::{demangle, demangled, path_of};

/// The symbol without the `.llvm.N` that ThinLTO adds to a local function which another module calls.
pub fn without_promotion(symbol: &str) -> &str {
    let is_hash = |hash: &str| !hash.is_empty() && hash.bytes().all(|it| it.is_ascii_hexdigit());
    symbol.rsplit_once(".llvm.").filter(|(_, hash)| is_hash(hash)).map_or(symbol, |(stem, _)| stem)
}

/// With generic arguments and parameters, and no return type.
pub fn signature(symbol: &str) -> Cow<'_, str> {
    demangled(symbol, DemangleOptions::new().no_return_type()).map_or(symbol.into(), Cow::Owned)
}

/// With generic arguments only, as in `max<int>`.
pub fn instance(symbol: &str) -> Cow<'_, str> {
    path_of(symbol).map_or(symbol.into(), Cow::Owned)
}

/// A short name as a program would write it: `T::f` and `Trait::f` for `<T as Trait>::f`, and
/// `f` for `f[abi:cxx11]`.
pub fn source_paths(short: &str) -> Vec<String> {
    if let Some((qualifier, method)) = short.rsplit_once(">::") {
        let qualifier = qualifier.rsplit_once('<').map_or(qualifier, |(_, inner)| inner);
        let qualifier = qualifier.strip_prefix("impl ").unwrap_or(qualifier);
        let owners = qualifier.split(" as ").flat_map(|part| part.split(" for "));
        return owners.map(|owner| format!("{owner}::{method}")).collect();
    }
    let mut pieces = short.split("[abi:");
    let start = pieces.next().unwrap_or_default().to_owned();
    vec![pieces.fold(start, |path, piece| path + piece.split_once(']').map_or("", |it| it.1))]
}

/// Hexadecimal digits that differ between symbols: Rust's own hash, where the symbol ends in one.
pub fn hash(symbol: &str) -> String {
    let own = symbol.strip_suffix('E').and_then(|rest| rest.rsplit_once("17h")).map(|it| it.1);
    match own.filter(|own| own.len() == 16 && own.bytes().all(|it| it.is_ascii_hexdigit())) {
        Some(own) => own.to_owned(),
        None => format!("{:x}", md5::compute(symbol)),
    }
}

/// Which of a C++ constructor's or destructor's variants this is, such as `C2`.
pub fn variant(symbol: &str) -> Option<&str> {
    let whole = demangle(symbol);
    let is_variant = |&at: &usize| {
        let other = match symbol.as_bytes()[at + 1..] {
            [b'1', b'E' | b'I' | b'B', ..] => '2',
            [b'0' | b'2' | b'3', b'E' | b'I' | b'B', ..] => '1',
            _ => return false,
        };
        // The same letters may be part of a name, but only a variant leaves no mark on the text.
        demangle(&format!("{}{other}{}", &symbol[..=at], &symbol[at + 2..])) == whole
    };
    let at = symbol.match_indices(['C', 'D']).map(|(at, _)| at).find(is_variant)?;
    Some(&symbol[at..at + 2])
}
