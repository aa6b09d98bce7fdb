//! Finds the fewest elements that are out of order.

/// Marks the members of one longest strictly increasing subsequence.
pub fn longest_increasing(values: &[u32]) -> Vec<bool> {
    let mut tails: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(values.len());
    for (index, value) in values.iter().enumerate() {
        let length = tails.partition_point(|&tail| values[tail] < *value);
        previous.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let mut members = vec![false; values.len()];
    for index in std::iter::successors(tails.last().copied(), |&index| previous[index]) {
        members[index] = true;
    }
    members
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_out_only_what_moved() {
        assert_eq!(longest_increasing(&[7, 1, 2, 3]), [false, true, true, true]);
        assert_eq!(longest_increasing(&[1, 2, 3, 0, 4]), [true, true, true, false, true]);
        assert!(longest_increasing(&[]).is_empty());
    }
}
