//! Which files are source, for a compiler to turn into IR.

use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cpp,
    Rust,
}

impl Language {
    pub fn of(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()? {
            "c" | "i" => Some(Language::C),
            "C" | "c++" | "cc" | "cpp" | "cxx" | "ii" => Some(Language::Cpp),
            "rs" => Some(Language::Rust),
            _ => None,
        }
    }

    /// The environment variable that names its compiler.
    pub fn variable(self) -> &'static str {
        if self == Language::Rust { "RUSTC" } else { "IRSTEP_CLANG" }
    }
}
