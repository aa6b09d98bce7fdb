//! Reads, from an assembly's `.BTF.ext`, which instructions the loader will patch for CO-RE.

use rustc_hash::FxHashMap;

/// After the header's own length: the offset and the length of each of three tables.
const HEADER_WORDS: usize = 7;
/// The instruction's label, the type, the access string and the kind.
const RECORD_WORDS: usize = 4;

#[derive(Clone, Copy)]
pub struct Patch<'a> {
    /// Such as `0:1:0`. Only an assembly with comments tells it.
    pub access: Option<&'a str>,
    pub kind: u64,
}

/// By the label that stands before the instruction.
pub fn patches(assembly: &str) -> FxHashMap<&str, Patch<'_>> {
    let Some((types, tables)) = assembly.split_once(".BTF.ext,") else { return Default::default() };
    let strings: FxHashMap<&str, &str> = types.lines().filter_map(string).collect();
    let lines = tables.lines().take_while(|line| !line.trim_start().starts_with(".section"));
    let words: Vec<&str> = lines
        .filter_map(|line| line.trim().strip_prefix(".long")?.split_whitespace().next())
        .collect();
    let bytes = |index: usize| words.get(index)?.parse::<usize>().ok();
    let table = bytes(5).zip(bytes(6)).and_then(|(offset, length)| {
        // The table begins with the size of a record.
        words.get(HEADER_WORDS + offset / 4..)?.get(1..length / 4)
    });
    let (mut rest, mut patches) = (table.unwrap_or_default(), FxHashMap::default());
    while let [_section, count, records @ ..] = rest {
        let length = count.parse::<usize>().unwrap_or(0).saturating_mul(RECORD_WORDS);
        let own;
        (own, rest) = records.split_at(length.min(records.len()));
        for &[label, _, access, kind] in own.as_chunks::<RECORD_WORDS>().0 {
            let access = strings.get(access).copied();
            patches.insert(label, Patch { access, kind: kind.parse().unwrap_or(0) });
        }
    }
    patches
}

/// From `.ascii "0:1" # string offset=235`, or `.byte 48` for a string of one letter.
fn string(line: &str) -> Option<(&str, &str)> {
    let (code, offset) = line.rsplit_once("# string offset=")?;
    let digit = || {
        let index =
            code.trim().strip_prefix(".byte")?.trim().parse::<usize>().ok()?.checked_sub(48)?;
        "0123456789".get(index..=index)
    };
    Some((offset.trim(), code.split('"').nth(1).or_else(digit)?))
}
