//! Three adaptors and two closures melt into one loop.

#[unsafe(no_mangle)]
pub fn sum_of_even_squares(values: &[u32]) -> u32 {
    values.iter().filter(|&&value| value % 2 == 0).map(|&value| value * value).sum()
}
