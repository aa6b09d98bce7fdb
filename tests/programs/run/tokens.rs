//! Enums, options and iterators, with nothing from outside but `printf`.
#![no_std]

use core::ffi::{c_char, c_int};
use core::hint::black_box;

unsafe extern "C" {
    safe fn printf(format: *const c_char, ...) -> c_int;
}

#[derive(Clone, Copy)]
enum Token {
    Number(i32),
    Scale(u8, u8),
    Stop,
}

#[inline(never)]
fn evaluate(tokens: &[Token]) -> Option<i32> {
    let mut total = 0_i32;
    for token in tokens {
        match *token {
            Token::Number(number) => total = total.checked_add(number)?,
            Token::Scale(up, down) => total = total * i32::from(up) - i32::from(down),
            Token::Stop => break,
        }
    }
    Some(total)
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let seed = black_box(7);
    let tokens = [Token::Number(seed), Token::Scale(3, 4), Token::Number(2), Token::Stop];
    let odd: i32 = (0..seed).map(|number| number * 3).filter(|number| number & 1 == 1).sum();
    printf(c"%d %d\n".as_ptr(), evaluate(black_box(&tokens)).unwrap_or(-1), odd);
    0
}
