//! The blocks that a run went through, with its loops folded.

use rustc_hash::{FxHashMap, FxHashSet};

/// A loop whose turns change their way more often is given as the blocks that it visits.
const MOST_WAYS: usize = 3;
/// So is a loop inside this many others.
const DEEPEST: usize = 3;

/// Such as `entry → (head → body) ×3 → head → exit`. Commas part blocks that come in no one order.
pub fn folded(path: &[usize], name: &dyn Fn(usize) -> String) -> String {
    fold(path, name, 0)
}

fn fold(path: &[usize], name: &dyn Fn(usize) -> String, depth: usize) -> String {
    let last_visits: FxHashMap<usize, usize> = path.iter().copied().zip(0..).collect();
    let (mut pieces, mut at) = (Vec::new(), 0);
    while let Some(&head) = path.get(at) {
        let last = last_visits[&head];
        if last == at {
            pieces.push(name(head));
            at += 1;
            continue;
        }
        let mut turns: Vec<&[usize]> = path[at..last].chunk_by(|_, &next| next != head).collect();
        // A loop that tests at its bottom leaves after a whole turn.
        let closing = turns.iter().copied().find(|turn| path[last..].starts_with(turn));
        turns.extend(closing);
        let ways: Vec<&[&[usize]]> = turns.chunk_by(|one, next| one == next).collect();
        if ways.len() <= MOST_WAYS && depth < DEEPEST {
            pieces.extend(ways.iter().map(|way| {
                match (fold(way[0], name, depth + 1), way.len()) {
                    (turn, 1) => turn,
                    (turn, times) if way[0].len() == 1 => format!("{turn} ×{times}"),
                    (turn, times) => format!("({turn}) ×{times}"),
                }
            }));
            at = last + closing.map_or(0, <[usize]>::len);
        } else {
            let mut inside = FxHashSet::default();
            let blocks = path[at..last].iter().filter(|&&block| inside.insert(block));
            let names: Vec<String> = blocks.map(|&block| name(block)).collect();
            let times = turns.len() + usize::from(closing.is_none());
            pieces.push(format!("({}) ×{times}", names.join(", ")));
            at = last + path[last..].iter().take_while(|block| inside.contains(block)).count();
        }
    }
    pieces.join(" → ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(path: &str, expected: &str) {
        let path: Vec<usize> = path.bytes().map(usize::from).collect();
        assert_eq!(folded(&path, &|block| char::from(block as u8).to_string()), expected);
    }

    #[test]
    fn equal_turns_are_counted() {
        check("abc", "a → b → c");
        check("abbbc", "a → b ×3 → c");
        check("ahbhbhbhx", "a → (h → b) ×3 → h → x");
        check("ahbhbx", "a → (h → b) ×2 → x");
        check("aoiiloiilx", "a → (o → i ×2 → l) ×2 → x");
        check("ahtlhtlhelhelhx", "a → (h → t → l) ×2 → (h → e → l) ×2 → h → x");
    }

    #[test]
    fn turns_that_keep_changing_give_only_their_blocks() {
        check("ahtlhelhtlhelhtlx", "a → (h, t, l, e) ×5 → x");
    }
}
