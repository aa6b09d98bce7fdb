//! Finds the step of a pass run from which on a function stays wrong.

use crate::trace::Step;

/// So many states are tried one by one. Beyond, the stride doubles.
const NEAR: usize = 48;

/// The state before `first` is good, and that after `last` is not.
///
/// It looks from the end, since a pass may leave a flag for a while and drop it later.
pub fn first_of_last_bad(first: Step, last: Step, mut is_good: impl FnMut(Step) -> bool) -> Step {
    let (mut good, mut bad) = (first.0 - 1, last.0);
    while bad - good > 1 {
        let stride = (last.0 - bad).saturating_sub(NEAR).clamp(1, (bad - good) / 2);
        let probe = bad - stride;
        if is_good(Step(probe)) { good = probe } else { bad = probe }
    }
    Step(bad)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_that_is_mended_is_passed_over() {
        let blamed = |last, fault, mended: std::ops::Range<usize>| {
            let mut tries = 0;
            let step = first_of_last_bad(Step(5), Step(last), |Step(at)| {
                tries += 1;
                at < fault && !mended.contains(&at)
            });
            assert!(tries < 100);
            step.0
        };
        assert_eq!(
            [blamed(5, 5, 0..0), blamed(30, 25, 6..24), blamed(9000, 17, 0..0)],
            [5, 25, 17]
        );
    }
}
