//! Finds what a mistyped name may have meant.

/// As `floor`: only names that a person would take for a slip of `wanted`.
pub const CLOSE: f64 = 0.8;

/// Up to three of `names`, the most like `wanted` first. Each holds `wanted`, or has at least the
/// likeness `floor`, from 0 to 1.
pub fn nearest<Name: AsRef<str>>(
    wanted: &str,
    names: impl IntoIterator<Item = Name>,
    floor: f64,
) -> Vec<Name> {
    let wanted = wanted.to_lowercase();
    let scored = names.into_iter().filter_map(|name| {
        let lower = name.as_ref().to_lowercase();
        // Jaro-Winkler favours a common start, and so would miss a name given without its path.
        let is_tail = lower.strip_suffix(&wanted).is_some_and(|path| path.ends_with("::"));
        let score = if is_tail { 1.0 } else { strsim::jaro_winkler(&wanted, &lower) };
        (score >= floor || lower.contains(&wanted)).then_some((score, name))
    });
    let mut near: Vec<_> = scored.collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.as_ref().cmp(b.1.as_ref())));
    near.dedup_by(|a, b| a.1.as_ref() == b.1.as_ref());
    near.into_iter().take(3).map(|(_, name)| name).collect()
}

/// The end of a complaint about `wrong`: the nearest of `known`, or all of them if they are few.
pub fn did_you_mean(wrong: &str, known: &[impl AsRef<str>]) -> String {
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let near = nearest(wrong, &known, CLOSE);
    let near: Vec<String> = near.iter().map(|name| format!("`{name}`")).collect();
    match (near.is_empty(), known.len()) {
        (false, _) => format!("; did you mean {}?", near.join(" or ")),
        (true, 1..=12) => format!("; choose from {}", known.join(", ")),
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_slips_parts_and_tails_and_nothing_far() {
        let names = ["instcombine", "gvn", "gvn", "pusher", "std::vector::push"];
        assert_eq!(nearest("InstCombin", names, CLOSE), ["instcombine"]);
        assert_eq!(nearest("vn", names, CLOSE), ["gvn"]);
        assert_eq!(nearest("push", names, CLOSE), ["std::vector::push", "pusher"]);
        assert!(nearest("qqq", names, CLOSE).is_empty());
        assert_eq!(nearest("qqq", names, 0.0).len(), 3);
    }
}
