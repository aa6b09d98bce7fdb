//! Which functions a name means, as given to `--function`.

use super::forms::{hash, instance, signature, source_paths, variant, without_promotion};
use super::{demangle, looks_mangled, unquote, without_generics};

/// Words of a demangled name that C++ mangles to a letter or two.
const ABBREVIATED: &str = "operator decltype std allocator string basic_string char_traits istream \
    ostream iostream basic_istream basic_ostream basic_iostream nullptr_t";

/// Whether `wanted` could mean this function, with no other to compare it to. Most symbols are
/// turned down without being demangled.
pub fn matches_function(wanted: &str, llvm_spelling: &str) -> bool {
    Wanted::new(&bare(wanted)).fit(&unquote(llvm_spelling)).is_some()
}

/// The functions that `wanted` fits best, in the order given. Each comes with its symbol.
pub fn select_functions<'a, T>(
    wanted: &str,
    functions: impl IntoIterator<Item = (T, &'a str)>,
) -> Vec<T> {
    let text = bare(wanted);
    let wanted = Wanted::new(&text);
    let mut found = Vec::new();
    for (function, spelling) in functions {
        let symbol = unquote(spelling);
        found.extend(wanted.fit(&symbol).map(|fit| (fit, symbol, function)));
    }
    let best = found.iter().map(|(fit, ..)| *fit).min();
    found.retain(|(fit, ..)| Some(*fit) == best);
    // The suffix counts only where it tells two promoted functions apart.
    let has_own = |symbol: &str| promotion(symbol) == promotion(&text);
    let has_other = |symbol: &str| !has_own(symbol) && !promotion(symbol).is_empty();
    if !promotion(&text).is_empty()
        && found.iter().any(|(_, symbol, _)| has_own(symbol))
        && found.iter().any(|(_, symbol, _)| has_other(symbol))
    {
        found.retain(|(_, symbol, _)| has_own(symbol));
    }
    found.into_iter().map(|(.., function)| function).collect()
}

fn bare(wanted: &str) -> std::borrow::Cow<'_, str> {
    unquote(wanted.strip_prefix('@').unwrap_or(wanted))
}

fn promotion(symbol: &str) -> &str {
    &symbol[without_promotion(symbol).len()..]
}

/// The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Symbol,
    Signature,
    Path,
    EndOfPath,
}

struct Wanted<'a> {
    whole: &'a str,
    /// What stands before and after the `#` of a label.
    path: &'a str,
    tag: Option<&'a str>,
}

impl<'a> Wanted<'a> {
    fn new(text: &'a str) -> Wanted<'a> {
        let whole = without_promotion(text);
        let is_tag = |tag: &str| !tag.is_empty() && tag.bytes().all(|it| it.is_ascii_hexdigit());
        match whole.rsplit_once('#').filter(|(_, tag)| is_tag(tag)) {
            Some((path, tag)) => Wanted { whole, path, tag: Some(tag) },
            None => Wanted { whole, path: whole, tag: None },
        }
    }

    fn fit(&self, symbol: &str) -> Option<Fit> {
        let symbol = without_promotion(symbol);
        if symbol == self.whole {
            return Some(Fit::Symbol);
        }
        if !looks_mangled(symbol) || !self.words().all(|word| symbol.contains(word)) {
            return None;
        }
        let fit = self.fit_of_path(symbol)?;
        let is_its = |tag| hash(symbol).starts_with(tag) || variant(symbol) == Some(tag);
        self.tag.is_none_or(is_its).then_some(fit)
    }

    fn fit_of_path(&self, symbol: &str) -> Option<Fit> {
        let signature = signature(symbol);
        if self.path == signature || self.path == demangle(symbol) {
            return Some(Fit::Signature);
        }
        let instance = instance(symbol);
        let short = without_generics(&instance);
        if self.path == short || self.path == instance {
            return Some(Fit::Path);
        }
        let is_end = |name: &str| {
            name.strip_suffix(self.path).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
        };
        let fits = [&*signature, &instance, &short].into_iter().any(is_end)
            || source_paths(&short).iter().any(|path| is_end(path));
        fits.then_some(Fit::EndOfPath)
    }

    /// The names in the path that any symbol of it must spell out.
    fn words(&self) -> impl Iterator<Item = &str> {
        self.path.split("::").filter_map(|part| {
            let is_letter = |it: char| it.is_ascii_alphanumeric() || it == '_';
            let (word, rest) = part.split_at(part.find(|it| !is_letter(it)).unwrap_or(part.len()));
            // A return type is followed by something else, and so is the start of a non-ASCII name.
            let is_name = rest.is_empty() || rest.starts_with(['<', '(', '[']);
            (is_name && !ABBREVIATED.split(' ').any(|known| known == word)).then_some(word)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INHERENT_V0: &str = "_RNvMNtC1a1mNtB2_6Parser5parse";
    const OF_TRAIT: &str = "_ZN38$LT$a..Parser$u20$as$u20$b..Syntax$GT$5parse17h0123456789abcdefE";

    #[test]
    fn the_end_of_a_path_finds_a_function() {
        for (symbol, names) in [
            ("_ZN1a1m5parse17h0123456789abcdefE.llvm.42", &["parse", "m::parse", "parse#01"][..]),
            (OF_TRAIT, &["parse", "Parser::parse", "b::Syntax::parse"]),
            (INHERENT_V0, &["parse", "Parser::parse", "<a::m::Parser>::parse"]),
            ("_ZN2ns5parseEi", &["parse", "parse(int)", "@\"ns::parse\""]),
            ("_ZN2ns5parseB5cxx11Ev", &["parse", "ns::parse"]),
            ("_ZN2ns3maxIiEET_S1_S1_", &["max", "max<int>", "int ns::max<int>(int, int)"]),
            ("_ZNSaIcEC2Ev", &["std::allocator::allocator", "allocator#C2"]),
            ("_ZN1AltERKS_", &["operator<", "A::operator<(A const&)"]),
            ("parse.llvm.7", &["parse", "parse.llvm.7"]),
        ] {
            for name in names {
                assert!(matches_function(name, symbol), "{name} in {}", demangle(symbol));
            }
            for other in ["arse", "ns", "a::m", "parse#ffff", "", "x::parse", "allocator#C1"] {
                assert!(!matches_function(other, symbol), "{other} in {}", demangle(symbol));
            }
        }
    }

    #[test]
    fn a_closer_fit_hides_the_others() {
        let all = ["parse", "_Z5parsei", "_Z5parsed", "_ZN2ns5parseEi", INHERENT_V0];
        let select =
            |wanted, from: usize| select_functions(wanted, all.into_iter().enumerate().skip(from));
        assert_eq!(select("parse", 0), [0]);
        assert_eq!(select("parse", 1), [1, 2]);
        assert_eq!(select("parse(int)", 0), [1]);
        assert_eq!(select("parse", 3), [3, 4]);
    }

    #[test]
    fn a_promotion_counts_only_between_promoted_functions() {
        let select = |wanted, all: &[&'static str]| {
            select_functions(wanted, all.iter().copied().enumerate())
        };
        assert_eq!(select("f.llvm.1", &["f", "f.llvm.1"]), [0, 1]);
        assert_eq!(select("f.llvm.1", &["f.llvm.2", "f.llvm.1"]), [1]);
        assert_eq!(select("f", &["f", "f.llvm.2", "f.1"]), [0, 1]);
    }
}
