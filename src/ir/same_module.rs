//! Compares two of LLVM's prints of a module. The oracle tests use it too.

use rustc_hash::FxHashMap;

#[derive(Debug, PartialEq, Eq)]
pub enum Likeness {
    Identical,
    /// LLVM visits BPF access chains in address order, so even two runs of `opt` differ this much.
    SameButForBpfOrder,
    /// The first lines that differ.
    Different {
        one: String,
        other: String,
    },
}

pub fn compare(one: &str, other: &str) -> Likeness {
    if one == other {
        return Likeness::Identical;
    }
    let lines = |text: &str| -> Vec<String> {
        if one.contains("\ntarget triple = \"bpf") {
            in_fixed_order(text)
        } else {
            text.split('\n').map(str::to_owned).collect()
        }
    };
    let (one, other) = (lines(one), lines(other));
    if one == other {
        return Likeness::SameButForBpfOrder;
    }
    let at = one.iter().zip(&other).take_while(|(one, other)| one == other).count();
    let line = |lines: &[String]| lines.get(at).map_or("(the end)", String::as_str).to_owned();
    Likeness::Different { one: line(&one), other: line(&other) }
}

/// Drops passthrough numbers and sorts globals and declarations. Their order decides how metadata
/// and attribute groups are numbered, so those are counted again, by first use.
fn in_fixed_order(text: &str) -> Vec<String> {
    let mut definitions = FxHashMap::default();
    let (mut sorted, mut others) = (Vec::new(), Vec::new());
    for line in text.lines().filter(|line| !line.starts_with("; Function Attrs")) {
        let definition = line.trim_start_matches("attributes ").split_once(" = ");
        match definition.filter(|(name, _)| reference_at(name).is_some()) {
            Some((name, body)) => drop(definitions.insert(name, body)),
            None if line.starts_with('@') || line.starts_with("declare ") => sorted.push(line),
            None => others.push(line),
        }
    }
    sorted.sort_by_key(|line| &line[line.find('@').unwrap_or(0)..]);
    let mut lines = [sorted, others].concat();
    let mut numbers = FxHashMap::default();
    let mut result = Vec::new();
    while let Some(mut rest) = lines.get(result.len()).copied() {
        let mut line = String::new();
        while let Some(first) = rest.chars().next() {
            let known = reference_at(rest).and_then(|name| definitions.get_key_value(name));
            if let Some((&name, &body)) = known {
                let next = numbers.len();
                let number = numbers.entry(name).or_insert_with(|| {
                    lines.push(body);
                    next
                });
                line.push_str(&format!("{first}{number}"));
                rest = &rest[name.len()..];
            } else {
                line.push(first);
                rest = &rest[first.len_utf8()..];
                if line.ends_with("(i32 ") && line.contains("@llvm.bpf.passthrough") {
                    rest = rest.trim_start_matches(|digit: char| digit.is_ascii_digit());
                }
            }
        }
        result.push(line);
    }
    result
}

/// The `!7` or `#7` that `text` starts with.
fn reference_at(text: &str) -> Option<&str> {
    let digits = text.strip_prefix(['!', '#'])?.bytes().take_while(u8::is_ascii_digit).count();
    (digits > 0).then(|| &text[..=digits])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bpf_order_is_forgiven() {
        let module = |triple: &str, [first, second]: [&str; 2], passthrough: u32| {
            format!(
                "\ntarget triple = \"{triple}\"\n\
                 @{first} = external global i64, !kind !0\n\
                 @{second} = external global i64, !kind !1\n\
                 %p = call ptr @llvm.bpf.passthrough.p0.p0(i32 {passthrough}, ptr @a)\n\
                 !0 = !{{!\"{first}\"}}\n!1 = !{{!\"{second}\"}}\n"
            )
        };
        let differs =
            |one: &str, other: &str| matches!(compare(one, other), Likeness::Different { .. });
        let (one, other) = (module("bpfel", ["a", "b"], 0), module("bpfel", ["b", "a"], 12));
        assert_eq!(compare(&one, &one), Likeness::Identical);
        assert_eq!(compare(&one, &other), Likeness::SameButForBpfOrder);
        assert!(differs(&one, &other.replace("ptr @a", "ptr @b")));
        assert!(differs(&one, &other.replace("!\"b\"", "!\"c\"")));
        assert!(differs(&module("x86_64", ["a", "b"], 0), &module("x86_64", ["b", "a"], 0)));
    }
}
