//! Writes frames in the colour codes that the terminal knows.

use std::io::{self, Stdout, Write};

use crate::view::theme::Depth;

/// Standard output, a frame at a time. crossterm writes even the 16 colours in the codes of the
/// 256, so for a terminal that lacks those they are rewritten.
pub struct Output {
    stdout: Stdout,
    depth: Depth,
    frame: Vec<u8>,
}

impl Output {
    pub fn new(depth: Depth) -> Output {
        Output { stdout: io::stdout(), depth, frame: Vec::new() }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.frame.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.depth == Depth::Basic {
            self.frame = with_basic_codes(&String::from_utf8_lossy(&self.frame)).into_bytes();
        }
        let written = self.stdout.write_all(&self.frame);
        self.frame.clear();
        written.and_then(|()| self.stdout.flush())
    }
}

fn with_basic_codes(frame: &str) -> String {
    let mut pieces = frame.split("\x1b[");
    let mut rewritten = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit() || it == ';');
        let codes = &piece[..piece.len() - rest.len()];
        rewritten += &match (codes, rest.strip_prefix('m')) {
            // It resets the colour of underlines.
            ("59", Some(text)) => text.to_owned(),
            (_, Some(text)) => format!("\x1b[{}m{text}", basic_codes(codes)),
            (_, None) => format!("\x1b[{piece}"),
        };
    }
    rewritten
}

/// `91;40` for `38;5;9;48;5;0`.
fn basic_codes(codes: &str) -> String {
    let mut codes = codes.split(';').filter_map(|code| code.parse::<u16>().ok());
    let mut basic = Vec::new();
    while let Some(code) = codes.next() {
        let index = if matches!(code, 38 | 48) { codes.nth(1) } else { None };
        basic.push(index.map_or(code, |index| code - 8 + index % 8 + index / 8 * 60).to_string());
    }
    basic.join(";")
}
