//! Refuses a chain of named types that LLVM's parser would take minutes to check.

use rustc_hash::FxHashMap;

use crate::ir::lexer::{TokenKind, tokens};
use crate::protocol::Refusal;

/// LLVM walks the whole chain again for each link, so its time grows with the square.
const LONGEST_CHAIN: usize = 10_000;

/// Follows the chains as LLVM's parser meets them: a type that is not yet defined ends one.
pub fn check_named_types(text: &[u8]) -> Result<(), Refusal> {
    let mut depths: FxHashMap<&str, usize> = FxHashMap::default();
    for (index, line) in text.split(|&byte| byte == b'\n').enumerate() {
        if !line.starts_with(b"%") {
            continue;
        }
        let mut rest = tokens(str::from_utf8(line).unwrap_or_default());
        let [Some(name), Some("="), Some("type")] =
            [(); 3].map(|()| rest.next().map(|token| token.text))
        else {
            continue;
        };
        let held = rest.filter(|token| token.kind == TokenKind::Local);
        let depth = 1 + held.filter_map(|token| depths.get(token.text)).max().unwrap_or(&0);
        if depth > LONGEST_CHAIN {
            let message = format!("named types nest deeper than the limit of {LONGEST_CHAIN}");
            return Err(Refusal::Parse { line: Some(index + 1), column: Some(1), message });
        }
        depths.insert(name, depth);
    }
    Ok(())
}
