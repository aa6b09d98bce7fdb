//! Shortens a demangled name without cutting it off: whole qualifiers go, the least telling first.

use super::without_generics;

/// What the standard library spells out and no program does.
const SPELLINGS: &[(&str, &str)] = &[
    ("std::__cxx11::", "std::"),
    ("std::__1::", "std::"),
    ("[abi:cxx11]", ""),
    ("(anonymous namespace)::", ""),
    ("std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"),
    (" >", ">"),
];

/// Template arguments that are nearly always the default.
const DEFAULTS: &[&str] =
    &["allocator<", "char_traits<", "default_delete<", "equal_to<", "hash<", "less<"];

/// The fullest form of `name` that fits in `room` characters, or else the shortest.
pub fn fitted(name: &str, room: usize) -> String {
    let mut name =
        SPELLINGS.iter().fold(name.to_owned(), |name, (old, new)| name.replace(old, new));
    let fits = |name: &str| name.chars().count() <= room;
    for shorten in [without_inner_paths, without_defaults] {
        if !fits(&name) {
            name = shorten(&name);
        }
    }
    if fits(&name) {
        return name;
    }
    let bare = without_generics(&name);
    let forms = [without_modules(&name), bare.clone()];
    forms.into_iter().find(|form| fits(form)).unwrap_or_else(|| without_modules(&bare))
}

/// How deep in brackets each character is. A bracket is outside what it holds.
fn depths(name: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let mut depth = 0_usize;
    name.char_indices().map(move |(at, letter)| {
        let before = &name[..at];
        let is_operator = || {
            ["operator", "operator<", "operator>", "operator<=", "-"]
                .iter()
                .any(|end| before.ends_with(end))
        };
        match letter {
            '<' | '>' if is_operator() => {}
            '<' | '(' | '{' | '[' => {
                depth += 1;
                return (at, letter, depth - 1);
            }
            '>' | ')' | '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        (at, letter, depth)
    })
}

/// `<Iter<T> as Iterator>::next` for `<core::slice::Iter<T> as core::iter::Iterator>::next`.
fn without_inner_paths(name: &str) -> String {
    let mut short = String::new();
    let mut resume = 0;
    for (at, letter, depth) in depths(name) {
        let stem = || short.trim_end_matches(|it: char| it.is_alphanumeric() || it == '_').len();
        let rest = name[at..].strip_prefix("::").filter(|_| depth > 0);
        // A closure has no name but that of its function.
        if rest.is_some_and(|rest| !rest.starts_with(['{', '<'])) && stem() < short.len() {
            short.truncate(stem());
            resume = at + 2;
        } else if at >= resume {
            short.push(letter);
        }
    }
    short
}

fn without_defaults(name: &str) -> String {
    let mut short = String::new();
    let mut skipped_depth = None;
    for (at, letter, depth) in depths(name) {
        skipped_depth = skipped_depth.filter(|&it| depth > it || depth == it && letter != ',');
        let argument = name[at..].strip_prefix(", ").filter(|_| depth > 0);
        if argument.is_some_and(|it| DEFAULTS.iter().any(|start| it.starts_with(start))) {
            skipped_depth.get_or_insert(depth);
        }
        if skipped_depth.is_none() {
            short.push(letter);
        }
    }
    short
}

/// Keeps the last named part of a path, its owner, and the closures inside it.
fn without_modules(name: &str) -> String {
    let cuts = depths(name).filter(|&(at, _, depth)| depth == 0 && name[at..].starts_with("::"));
    // `f::<T>` is one part, and `a::<impl T>` two.
    let starts = cuts.map(|(at, ..)| at + 2).filter(|&start| {
        let part = &name[start..];
        !part.starts_with(['{', '<']) || part.starts_with("<impl ")
    });
    let starts: Vec<usize> = starts.collect();
    name[starts.len().checked_sub(2).map_or(0, |owner| starts[owner])..].to_owned()
}

#[cfg(test)]
mod tests {
    use super::fitted;

    #[test]
    fn qualifiers_go_before_arguments_and_nothing_is_cut() {
        let vector = "std::vector<ns::Key, std::allocator<ns::Key> >::push_back";
        let next = "<core::slice::iter::Iter<T> as core::iter::traits::iterator::Iterator>::next";
        for (name, room, expected) in [
            (vector, 60, "std::vector<ns::Key, std::allocator<ns::Key>>::push_back"),
            (vector, 30, "std::vector<Key>::push_back"),
            (vector, 5, "vector::push_back"),
            (next, 40, "<Iter<T> as Iterator>::next"),
            ("a::b::c::run::{{closure}}.exit", 10, "c::run::{{closure}}.exit"),
            ("core::num::<impl usize>::checked_add", 30, "<impl usize>::checked_add"),
            ("a::b::C::operator<", 5, "C::operator<"),
            ("plain.but.long.name", 5, "plain.but.long.name"),
        ] {
            assert_eq!(fitted(name, room), expected);
        }
    }
}
