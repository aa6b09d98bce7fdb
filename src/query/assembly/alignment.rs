//! Pairs the items of two lists that are nearly the same, keeping their order.

/// How far a pair may lie from the diagonal. It keeps the cost linear.
const REACH: usize = 48;

/// For each of `ours` items, its partner among `theirs`. The pairs have the greatest sum of
/// `likeness`, and of such choices the most pairs.
pub fn align(
    ours: usize,
    theirs: usize,
    likeness: impl Fn(usize, usize) -> u32,
) -> Vec<Option<usize>> {
    // Row `at` has the best sums for the first `at` of ours, and for some counts of theirs.
    let diagonal = |at: usize| at * theirs / ours.max(1);
    let first = |at: usize| diagonal(at.saturating_sub(1)).saturating_sub(REACH);
    let mut rows: Vec<Vec<u32>> = vec![vec![0]];
    let best = |rows: &[Vec<u32>], at: usize, count: usize| {
        let Some(offset) = count.checked_sub(first(at)) else { return 0 };
        rows[at][offset.min(rows[at].len() - 1)]
    };
    let with_pair = |rows: &[Vec<u32>], at: usize, count: usize| {
        best(rows, at - 1, count - 1) + 1 + likeness(at - 1, count - 1)
    };
    for at in 1..=ours {
        let mut row = Vec::new();
        for count in first(at)..=theirs.min(diagonal(at) + REACH) {
            let paired = if count > 0 { with_pair(&rows, at, count) } else { 0 };
            row.push(paired.max(best(&rows, at - 1, count)).max(*row.last().unwrap_or(&0)));
        }
        rows.push(row);
    }
    let (mut pairs, mut at, mut count) = (vec![None; ours], ours, theirs);
    while at > 0 && count > 0 {
        count = count.min(first(at) + rows[at].len() - 1);
        let sum = best(&rows, at, count);
        if count > first(at) && sum == best(&rows, at, count - 1) {
            count -= 1;
        } else if count < first(at) || sum == best(&rows, at - 1, count) {
            at -= 1;
        } else {
            (at, count) = (at - 1, count - 1);
            pairs[at] = Some(count);
        }
    }
    pairs
}
