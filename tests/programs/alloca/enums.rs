//! Enums, tuples, ranges and adapters: rustc puts all of them in byte arrays on the stack.

#[derive(Clone, Copy, Default)]
pub struct Rect {
    pub corner: (i32, i32),
    pub size: (u16, u16),
    pub is_filled: bool,
}

#[derive(Clone, Copy)]
pub enum Token {
    Number(i64),
    Pair(u8, u32),
    End,
}

fn token(bytes: &[u8]) -> Result<(Token, &[u8]), u32> {
    match bytes {
        [] => Ok((Token::End, bytes)),
        [digit @ b'0'..=b'9', rest @ ..] => Ok((Token::Number(i64::from(*digit)), rest)),
        [b'(', one, other, rest @ ..] => Ok((Token::Pair(*one, u32::from(*other)), rest)),
        [other, ..] => Err(u32::from(*other)),
    }
}

pub fn sum(mut bytes: &[u8]) -> Result<i64, u32> {
    let mut total = 0;
    loop {
        let (next, rest) = token(bytes)?;
        bytes = rest;
        match next {
            Token::Number(value) => total += value,
            Token::Pair(one, other) => total += i64::from(one) * i64::from(other),
            Token::End => return Ok(total),
        }
    }
}

pub fn grown(rect: Option<Rect>, by: u16) -> Rect {
    let mut rect = rect.unwrap_or_default();
    rect.size = (rect.size.1 + by, rect.size.0 + by);
    rect
}

pub fn dot(one: &[f32], other: &[f32]) -> f32 {
    let mut total = 0.0;
    for (index, (a, b)) in one.iter().zip(other).enumerate() {
        total += a * b * index as f32;
    }
    total
}

pub fn swapped(word: u32, rounds: u32) -> u32 {
    let mut bytes = word.to_le_bytes();
    for _ in 0..rounds {
        let [a, b, c, d] = bytes;
        bytes = [d, a ^ b, b, c];
    }
    u32::from_le_bytes(bytes)
}
