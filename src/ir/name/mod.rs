//! Names as LLVM spells them, and as people read them. None here has a sigil.

mod brief;
mod forms;
mod labels;
mod wanted;

use std::borrow::Cow;

use cpp_demangle::{DemangleOptions, Symbol};

pub use brief::fitted;
pub use forms::without_promotion;
pub use labels::Labels;
pub use wanted::{matches_function, select_functions};

/// Spells a name as LLVM prints it: bare if it can be, else quoted and escaped.
///
/// The number of an unnamed value is not a name: given here, it comes back quoted.
pub fn quote<T: AsRef<[u8]> + ?Sized>(name: &T) -> Cow<'_, str> {
    let name = name.as_ref();
    let is_bare = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_');
    if name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(is_bare) {
        return String::from_utf8_lossy(name);
    }
    string_literal(name).into()
}

/// Writes bytes between quotes, with LLVM's escapes.
pub fn string_literal(bytes: &[u8]) -> String {
    let mut quoted = String::from('"');
    for &byte in bytes {
        match byte {
            b'\\' => quoted.push_str("\\\\"),
            b' '..=b'~' if byte != b'"' => quoted.push(byte.into()),
            _ => quoted.push_str(&format!("\\{byte:02X}")),
        }
    }
    quoted + "\""
}

/// Spells a name held by this module's data: a number stays bare, the rest is as in [`quote`].
///
/// A true name made of digits is held with its quotes, which tells `%"0"` from `%0`.
pub fn spell(name: &str) -> Cow<'_, str> {
    let inner = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    if is_number(inner.unwrap_or(name)) { name.into() } else { quote(name) }
}

/// Whether this is the number of an unnamed value.
pub fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// Removes the quotes, if any, and decodes `\XX` and `\\`.
///
/// The result may hold control characters: escape it before showing it.
pub fn unquote(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return without_quotes(text).into();
    }
    String::from_utf8_lossy(&unquote_bytes(text)).into_owned().into()
}

fn without_quotes(text: &str) -> &str {
    text.strip_prefix('"').map_or(text, |rest| rest.strip_suffix('"').unwrap_or(rest))
}

/// Like [`unquote`], for a string that need not be UTF-8.
pub fn unquote_bytes(text: &str) -> Vec<u8> {
    let inner = without_quotes(text);
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(inner.len());
    let mut rest = inner.as_bytes();
    while let [first, tail @ ..] = rest {
        let (byte, length) = match (first, tail) {
            (b'\\', [b'\\', ..]) => (b'\\', 2),
            (b'\\', [high, low, ..]) => match digit(high).zip(digit(low)) {
                Some((high, low)) => ((high * 16 + low) as u8, 3),
                None => (b'\\', 1),
            },
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

/// The Rust path (without its hash) or C++ signature of a symbol; other names stay as they are.
pub fn demangle(name: &str) -> Cow<'_, str> {
    demangled(name, DemangleOptions::new()).map_or(name.into(), Cow::Owned)
}

/// Like [`demangle`], without return type, parameters or generic arguments.
pub fn demangle_short(name: &str) -> Cow<'_, str> {
    path_of(name).map_or(name.into(), |path| without_generics(&path).into())
}

/// A symbol's name with its generic arguments, and no return type or parameters.
fn path_of(name: &str) -> Option<String> {
    /// A symbol's name comes within its first few lists of arguments.
    const MOST_TRIES: usize = 48;
    let options = DemangleOptions::new().no_params().no_return_type();
    demangled(name, options).or_else(|| {
        // Clang writes constraints and the types of parameters among a function template's
        // arguments, which the demangler cannot read. What comes before that list still names it.
        let end = if name.strip_prefix("_Z")?.starts_with('N') { "Ev" } else { "v" };
        let lists: Vec<usize> =
            name.match_indices('I').map(|(at, _)| at).take(MOST_TRIES).collect();
        lists.into_iter().rev().find_map(|at| demangled(&format!("{}{end}", &name[..at]), options))
    })
}

/// Shortens each symbol among the dotted parts of a name, as in the inliner's `_ZN3foo3barEv.exit`.
pub fn demangle_embedded(name: &str) -> Cow<'_, str> {
    with_each_symbol(name, demangle_short)
}

/// Like [`demangle_embedded`], with generic arguments.
pub fn demangle_instance(name: &str) -> Cow<'_, str> {
    with_each_symbol(without_promotion(name), forms::instance)
}

fn with_each_symbol(name: &str, demangle: fn(&str) -> Cow<'_, str>) -> Cow<'_, str> {
    if !name.contains("_Z") && !name.contains("_R") {
        return name.into();
    }
    // A lone dot separates parts; two are how Rust's older scheme writes `::`. It also has `vtable.shim`.
    let dots = name.match_indices('.').map(|(at, _)| at);
    let is_inside = |rest: &str| rest.starts_with('.') || rest.starts_with("shim$");
    let cuts = dots.filter(|&at| !name[..at].ends_with('.') && !is_inside(&name[at + 1..]));
    let mut start = 0;
    let parts = cuts.chain([name.len()]).map(|end| {
        let part = demangle(&name[start..end]);
        start = end + 1;
        part
    });
    parts.collect::<Vec<_>>().join(".").into()
}

fn looks_mangled(name: &str) -> bool {
    name.starts_with('_') && name.trim_start_matches('_').starts_with(['Z', 'R'])
}

fn demangled(name: &str, options: DemangleOptions) -> Option<String> {
    // Both crates also accept plain words: `f` would become `float`.
    if !looks_mangled(name) {
        return None;
    }
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        return Some(format!("{rust:#}"));
    }
    Symbol::new(name).ok()?.demangle_with_options(&options).ok()
}

/// Drops `<…>` after a name, but keeps that of `<T as Trait>::f` and of `operator<`.
fn without_generics(full: &str) -> String {
    let mut short = String::with_capacity(full.len());
    let mut depth = 0_usize;
    let mut previous = ' ';
    for (at, character) in full.char_indices() {
        match character {
            '<' if depth > 0 => depth += 1,
            '>' if depth > 0 && previous != '-' => depth -= 1,
            _ if depth > 0 => {}
            '<' if opens_generics(&short, &full[at..]) => {
                depth = 1;
                short.truncate(short.trim_end_matches([':', ' ']).len());
            }
            _ => short.push(character),
        }
        previous = character;
    }
    if depth == 0 { short } else { full.to_owned() }
}

fn opens_generics(before: &str, rest: &str) -> bool {
    let follows_name =
        before.ends_with(|last: char| last.is_alphanumeric() || "_:}".contains(last));
    let follows_operator = before.ends_with("< ") || before.ends_with("operator()");
    (follows_name || follows_operator)
        && !before.ends_with("operator")
        && !rest.starts_with("<impl ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoting_round_trips() {
        for (name, spelled) in [
            ("a.b-c_1", "a.b-c_1"),
            ("1st", r#""1st""#),
            ("a$b", r#""a$b""#),
            ("é \"\\", r#""\C3\A9 \22\\""#),
        ] {
            assert_eq!(quote(name), spelled);
            assert_eq!(unquote(spelled), name);
        }
    }

    #[test]
    fn symbols_demangle() {
        for (symbol, full, short) in [
            ("f", "f", "f"),
            ("_Z3maxIiET_S0_S0_", "int max<int>(int, int)", "max"),
            ("_ZN1AltERKS_", "A::operator<(A const&)", "A::operator<"),
            (
                "_ZN4core3ptr24drop_in_place$LT$i32$GT$17h0123456789abcdefE",
                "core::ptr::drop_in_place<i32>",
                "core::ptr::drop_in_place",
            ),
            ("_RINvC1a1flE", "a::f::<i32>", "a::f"),
        ] {
            assert_eq!(demangle(symbol), full);
            assert_eq!(demangle_short(symbol), short);
        }
    }

    #[test]
    fn symbols_in_labels_demangle() {
        assert_eq!(demangle_embedded("_ZN1A3getEv.exit.i"), "A::get.exit.i");
        assert_eq!(
            demangle_embedded("_ZN12$LT$a..B$GT$1f17h0123456789abcdefE.exit"),
            "<a::B>::f.exit"
        );
        assert_eq!(demangle_embedded("for.body"), "for.body");
    }
}
