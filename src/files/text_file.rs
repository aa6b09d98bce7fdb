//! A small file that a person wrote, and its mistakes by line.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::text::{Mistake, did_you_mean};

const MOST_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct TextFile {
    pub path: PathBuf,
    pub text: String,
}

impl TextFile {
    pub fn read(path: &Path) -> Result<TextFile> {
        Self::load(path).with_context(|| format!("cannot read {}", path.display()))
    }

    /// Leaves it to the caller to name the file in an error.
    pub fn load(path: &Path) -> Result<TextFile> {
        let mut bytes = Vec::new();
        let size = File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(size as u64 <= MOST_BYTES, "it is over the limit of {} MiB", MOST_BYTES >> 20);
        let text = String::from_utf8(bytes).context("it is not UTF-8")?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Ok(TextFile { path: path.to_owned(), text })
    }

    pub fn toml<T: DeserializeOwned>(&self) -> Result<T> {
        self.parsed().map_err(|it| self.mistake_at(it.span.start, &with_hint(&it.message)))
    }

    /// Names a character that looks like TOML's own and is not, as web pages have them.
    pub fn parsed<T: DeserializeOwned>(&self) -> Result<T, Mistake> {
        toml::from_str(&self.text).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let message = match self.text.get(span.start..).and_then(|rest| rest.chars().next()) {
                // The curly quotes.
                Some(c @ '\u{2018}'..='\u{201f}') => {
                    format!("`{c}` is no quote in TOML: write `\"`")
                }
                Some(c) if c.is_whitespace() && !c.is_ascii() => {
                    format!("U+{:04X} is no space in TOML: write a plain one", u32::from(c))
                }
                _ => error.message().to_owned(),
            };
            Mistake::new(span, message)
        })
    }

    pub fn mistake<T>(&self, value: &Spanned<T>, message: impl ToString) -> Error {
        self.mistake_at(value.span().start, &message.to_string())
    }

    pub fn mistake_at(&self, byte: usize, message: &str) -> Error {
        anyhow!("{}:{}: {message}", self.path.display(), line_at(&self.text, byte))
    }

    /// Where a path that is written in the file leads: from its own folder, or with `~` from home.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.path.with_file_name("").join(expand_home(path))
    }
}

/// From 1.
pub fn line_at(text: &str, byte: usize) -> usize {
    1 + text.bytes().take(byte).filter(|&byte| byte == b'\n').count()
}

/// Reads a leading `~` as a shell would.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`" to name the nearest.
fn with_hint(message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match quoted.split_first() {
        Some((wrong, known)) if message.starts_with("unknown field") => {
            format!("there is no setting `{wrong}` here{}", did_you_mean(wrong, known))
        }
        _ => message.to_owned(),
    }
}
