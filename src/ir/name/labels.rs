//! A short name for each of many functions, which `--function` takes to mean that one alone.

use rustc_hash::FxHashMap;

use super::forms::{hash, instance, signature, variant, without_promotion};
use super::{demangle_short, unquote};

/// A longer signature gives way to the short name and a hash.
const LONGEST_SIGNATURE: usize = 72;

/// A label is the first of these that no other function has: `ns::f`, `ns::f(int)`, that with a
/// constructor's variant or a hash after `#`, and the symbol.
#[derive(Default)]
pub struct Labels {
    /// By the symbol without ThinLTO's suffix.
    known: FxHashMap<String, Known>,
    families: Vec<Family>,
    by_short_name: FxHashMap<String, usize>,
}

struct Known {
    family: usize,
    member: usize,
    promotions: Vec<String>,
}

/// The functions with one short name.
#[derive(Default)]
struct Family {
    symbols: Vec<String>,
    /// Worked out when one is first wanted.
    labels: Vec<String>,
}

impl Labels {
    /// A symbol may come twice.
    pub fn of<'a>(llvm_spellings: impl IntoIterator<Item = &'a str>) -> Labels {
        let mut labels = Labels::default();
        llvm_spellings.into_iter().for_each(|spelling| labels.add(spelling));
        labels
    }

    /// The labels of functions with the same short name may grow.
    pub fn add(&mut self, llvm_spelling: &str) {
        let symbol = unquote(llvm_spelling);
        let stem = without_promotion(&symbol);
        let known = self.known.entry(stem.to_owned()).or_insert_with(|| {
            let short = demangle_short(stem).into_owned();
            let family = *self.by_short_name.entry(short).or_insert_with(|| {
                self.families.push(Family::default());
                self.families.len() - 1
            });
            let symbols = &mut self.families[family].symbols;
            symbols.push(stem.to_owned());
            Known { family, member: symbols.len() - 1, promotions: Vec::new() }
        });
        // It matters only whether there are several.
        let promotion = &symbol[stem.len()..];
        if !promotion.is_empty() && known.promotions.iter().all(|it| it != promotion) {
            known.promotions.truncate(1);
            known.promotions.push(promotion.to_owned());
        }
    }

    /// Adds the symbol if it is new. The label may hold control characters: escape it before showing it.
    pub fn label(&mut self, llvm_spelling: &str) -> String {
        self.add(llvm_spelling);
        let symbol = unquote(llvm_spelling);
        let stem = without_promotion(&symbol);
        let known = &self.known[stem];
        let family = &mut self.families[known.family];
        if family.labels.len() != family.symbols.len() {
            family.labels = tell_apart(&family.symbols);
        }
        let promotion = if known.promotions.len() > 1 { &symbol[stem.len()..] } else { "" };
        format!("{}{promotion}", family.labels[known.member])
    }

    /// A label without parameters, since arguments follow it. `None` unless the symbol is a
    /// function's and another has its short name.
    pub fn in_code(&mut self, llvm_spelling: &str) -> Option<String> {
        let symbol = unquote(llvm_spelling);
        let stem = without_promotion(&symbol);
        self.known.get(stem).filter(|known| self.families[known.family].symbols.len() > 1)?;
        let label = self.label(llvm_spelling);
        Some(if label.contains('(') { instance(stem).into_owned() } else { label })
    }
}

/// `symbols` have one short name.
fn tell_apart(symbols: &[String]) -> Vec<String> {
    let short = demangle_short(&symbols[0]);
    if symbols.len() == 1 {
        return vec![short.into_owned()];
    }
    let signatures: Vec<_> = symbols.iter().map(|symbol| signature(symbol)).collect();
    let brief = |at: usize| Some(&*signatures[at]).filter(|it| it.len() <= LONGEST_SIGNATURE);
    let mut labels: Vec<Option<String>> =
        symbols.iter().map(|symbol| (*symbol == short).then(|| symbol.clone())).collect();
    // Gives a label to each function whose mark no other has.
    let mut offer = |mark: &dyn Fn(usize) -> Option<String>,
                     label: &dyn Fn(usize, &str) -> String| {
        if labels.iter().all(Option::is_some) {
            return;
        }
        let mut holders = FxHashMap::default();
        for (at, mark) in (0..symbols.len()).filter_map(|at| Some((at, mark(at)?))) {
            holders.entry(mark).and_modify(|only| *only = None).or_insert(Some(at));
        }
        for (mark, at) in holders.iter().filter_map(|(mark, only)| Some((mark, (*only)?))) {
            labels[at].get_or_insert_with(|| label(at, mark));
        }
    };
    let itself = |_, mark: &str| mark.to_owned();
    offer(&|at| brief(at).map(str::to_owned), &itself);
    offer(&|at| Some(format!("{}#{}", brief(at)?, variant(&symbols[at])?)), &itself);
    for digits in [4, 8, 16] {
        let label = |at, hash: &str| format!("{}#{hash}", brief(at).unwrap_or(&short));
        offer(&|at| Some(hash(&symbols[at])[..digits].to_owned()), &label);
    }
    labels.into_iter().zip(symbols).map(|(label, it)| label.unwrap_or_else(|| it.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::name::select_functions;

    #[test]
    fn each_label_is_short_and_selects_its_own_function() {
        let long = |last| format!("_Z4wide{}{last}", "PKy".repeat(9));
        let (long_int, long_double) = (long('i'), long('d'));
        let wide = [&long_int, &long_double].map(|it| format!("wide#{}", &hash(it)[..4]));
        let copies = ["_RINvC1a1gmEC1b", "_RINvC1a1gmEC1c"];
        let copied = copies.map(|it| format!("a::g::<u32>#{}", &hash(it)[..4]));
        let cases = [
            ("_ZN2ns4onlyEi.llvm.5", "ns::only"),
            ("parse", "parse"),
            ("_Z5parsei", "parse(int)"),
            ("_ZN2ns5parseEi", "ns::parse"),
            ("_Z3maxIiET_S0_S0_", "max<int>(int, int)"),
            ("_Z3maxIdET_S0_S0_", "max<double>(double, double)"),
            ("_ZN3C1EC1Ei", "C1E::C1E(int)#C1"),
            ("_ZN3C1EC2Ei", "C1E::C1E(int)#C2"),
            ("_ZN3C1EC2Ev", "C1E::C1E()"),
            ("_ZN1AD0Ev", "A::~A()#D0"),
            ("_ZN1AD2Ev", "A::~A()#D2"),
            ("_ZN1a1f17h0123456789abcdefE", "a::f#01234567"),
            ("_ZN1a1f17h0123ffff89abcdefE", "a::f#0123ffff"),
            ("_ZN1a1f17hfedcba9876543210E.llvm.9", "a::f#fedc"),
            ("_RINvC1a1glE", "a::g::<i32>"),
            (copies[0], &copied[0]),
            (copies[1], &copied[1]),
            (&long_int, &wide[0]),
            (&long_double, &wide[1]),
            ("helper.llvm.1", "helper.llvm.1"),
            ("helper.llvm.2", "helper.llvm.2"),
        ];
        let symbols = cases.map(|(symbol, _)| symbol);
        let mut labels = Labels::of(symbols);
        for (at, (symbol, expected)) in cases.into_iter().enumerate() {
            assert_eq!(labels.label(symbol), expected);
            assert_eq!(select_functions(expected, symbols.into_iter().enumerate()), [at]);
        }
    }

    #[test]
    fn a_label_grows_when_a_namesake_comes() {
        let mut labels = Labels::default();
        assert_eq!(labels.label("_Z1fi"), "f");
        labels.add("_Z1fi.llvm.3");
        assert_eq!(labels.label("_Z1fi.llvm.3"), "f");
        labels.add("_Z1fd");
        assert_eq!(labels.label("_Z1fi"), "f(int)");
    }
}
