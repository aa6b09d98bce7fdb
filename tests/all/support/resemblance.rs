//! Judges the line of a finding by what `opt` prints, with none of irstep's own code.

use std::collections::BTreeMap;

/// Whether `line`, from 1, holds one of the things that `opt` printed after a message.
/// `None` if none of them is an instruction, function or global.
pub fn is_right(source: &str, line: Option<usize>, printed: &[&str]) -> Option<bool> {
    let is_instruction = |text: &str| text.starts_with("  ") || text.starts_with("#dbg_");
    let global = |text: &str| {
        let name = text.rsplit(' ').next().filter(|name| name.starts_with('@'));
        name.filter(|_| !is_instruction(text) && !text.starts_with('!')).map(str::to_owned)
    };
    if !printed.iter().any(|text| is_instruction(text) || global(text).is_some()) {
        return None;
    }
    let statements = statements(source);
    let Some((_, ours)) = line.and_then(|line| statements.range(..=line).next_back()) else {
        return Some(false);
    };
    Some(printed.iter().any(|text| match global(text) {
        Some(name) => {
            let headers = || statements.values().filter_map(|text| defined_name(text));
            match defined_name(ours) {
                // The parser changes the suffixes of an intrinsic.
                Some(own) if !headers().any(|other| other == name) => {
                    is_best(&name, own, headers())
                }
                own => own == Some(&name),
            }
        }
        None if is_instruction(text) || text.starts_with('!') => {
            is_best(text, ours, statements.values().map(String::as_str))
        }
        None => false,
    }))
}

fn is_best<'a>(printed: &str, ours: &str, mut all: impl Iterator<Item = &'a str>) -> bool {
    let own = resemblance(printed, ours);
    own > 0.0 && all.all(|other| resemblance(printed, other) <= own)
}

fn defined_name(statement: &str) -> Option<&str> {
    let defines = ["@", "define ", "declare "].iter().any(|start| statement.starts_with(start));
    statement[statement.find('@').filter(|_| defines)?..].split([' ', '(', '=']).next()
}

/// The file's lines by number, without comments, and joined where a statement takes several.
fn statements(source: &str) -> BTreeMap<usize, String> {
    let mut statements = BTreeMap::<usize, String>::new();
    for (line, number) in source.lines().zip(1..) {
        let line = line.split(';').next().unwrap().trim();
        let is_open =
            |text: &str| text.matches(['(', '[']).count() > text.matches([')', ']']).count();
        match statements.values_mut().next_back() {
            Some(last) if is_open(last) || line.starts_with("to ") => *last += &format!(" {line}"),
            _ if line.is_empty() => {}
            _ => drop(statements.insert(number, line.to_owned())),
        }
    }
    statements
}

/// The share of words in common, without what LLVM prints otherwise: the numbers of metadata and
/// attribute groups, and attachments written in place.
fn resemblance(one: &str, other: &str) -> f64 {
    let words = |text: &str| -> Vec<String> {
        let text = text.split("!{").next().filter(|_| !text.starts_with('!')).unwrap_or(text);
        let all = text.split(|c: char| !c.is_alphanumeric() && !"%!#-".contains(c));
        let is_numbered = |word: &str| {
            word.trim_start_matches(['!', '#']).len() < word.len()
                && word[1..].chars().all(|c| c.is_ascii_digit())
        };
        let kept = all.filter(|word| !word.is_empty() && !is_numbered(word) && *word != "metadata");
        kept.map(|word| word.trim_start_matches('#').to_owned()).collect()
    };
    let (one, mut other) = (words(one), words(other));
    let total = one.len() + other.len();
    let mut take = |word: &&String| {
        other.iter().position(|it| it == *word).map(|at| other.swap_remove(at)).is_some()
    };
    one.iter().filter(&mut take).count() as f64 / total.max(1) as f64
}
