//! The version of one library.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Release;
use crate::text::plain_lines;

/// Such as `22.1.2`. A trace may hold any text here, which is shown without its control codes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Version(String);

impl Version {
    pub fn new([major, minor, patch]: [u32; 3]) -> Version {
        Version(format!("{major}.{minor}.{patch}"))
    }

    pub fn major(&self) -> u32 {
        major(&self.0).unwrap_or(0)
    }

    /// The known release that is closest to it.
    pub fn release(&self) -> &'static Release {
        Release::nearest(self.major())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for Version {
    fn from(text: String) -> Version {
        Version(plain_lines(&text).into_owned())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// 22 for `22.1.2`.
pub fn major(version: &str) -> Option<u32> {
    version.trim_start().split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
