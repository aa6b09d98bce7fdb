//! Iterators, bounds checks, enums, trait objects and drops on unwinding.

pub enum Token {
    Number(i64),
    Plus,
    Name(Box<str>),
}

pub fn weigh(tokens: &[Token]) -> i64 {
    let weight = |token: &Token| match token {
        Token::Number(number) => Some(*number),
        Token::Plus => None,
        Token::Name(name) => Some(name.len() as i64),
    };
    tokens.iter().filter_map(weight).sum()
}

pub fn prefix_sums(values: &mut [u32]) {
    for i in 1..values.len() {
        values[i] = values[i].wrapping_add(values[i - 1]);
    }
}

pub fn apply(steps: Box<dyn Fn(u8) -> Option<u8>>, start: u8) -> Option<u8> {
    steps(steps(start)?)?.checked_add(1)
}
