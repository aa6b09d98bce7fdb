//! What each pass is for, in a line.

/// A pass on each line: LLVM's name for it, a colon, and the description.
const TABLE: &str = include_str!("passes.txt");

pub fn description(pass: &str) -> Option<&'static str> {
    let name = pass.split('<').next().unwrap_or(pass);
    TABLE.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}
