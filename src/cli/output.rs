//! Standard output.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::files::output_file::unless_closed;
use crate::text::plain_json;

/// Runs `write` on standard output. A reader that has had enough, such as `head`, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    unless_closed(write(&mut out).and_then(|()| out.flush()))
        .context("cannot write to standard output")
}

/// One line of JSON.
pub fn json(value: &impl Serialize) -> io::Result<String> {
    Ok(plain_json(&serde_json::to_string(value)?).into_owned())
}
