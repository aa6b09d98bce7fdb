//! Finds the file of a theme: by its path, among the user's own, or built in.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, bail};

use crate::files::TextFile;
use crate::text::did_you_mean;

pub const BUILT_IN: &[(&str, &str)] = &[
    ("dark", include_str!("../../../themes/dark.toml")),
    ("light", include_str!("../../../themes/light.toml")),
    ("high-contrast", include_str!("../../../themes/high-contrast.toml")),
    ("colorblind", include_str!("../../../themes/colorblind.toml")),
    ("plain", include_str!("../../../themes/plain.toml")),
];

static USERS_FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Where the user's own themes are found by name.
pub fn set_users_folder(folder: PathBuf) {
    _ = USERS_FOLDER.set(folder);
}

pub struct Origin {
    /// What finds it again from anywhere in the program.
    pub name: String,
    pub file: TextFile,
    pub is_built_in: bool,
}

impl Origin {
    /// `referrer` is the file that holds `name`. A user's theme hides a built-in one of its name,
    /// but not from itself.
    pub fn find(name: &str, referrer: Option<&TextFile>) -> Result<Origin> {
        let read = |name: &str, path: &Path| {
            Ok(Origin { name: name.to_owned(), file: TextFile::read(path)?, is_built_in: false })
        };
        if name.contains('/') || has_theme_extension(name.as_ref()) {
            let path = referrer.unwrap_or(&TextFile::default()).resolve(name.as_ref());
            return read(&path.to_string_lossy(), &path);
        }
        let is_referrer = |path: &Path| referrer.is_some_and(|file| file.path == path);
        let own = users_themes().into_iter().find(|(own, _)| own == name);
        match (own, Origin::built_in(name)) {
            (Some((_, path)), Some(built_in)) if is_referrer(&path) => Ok(built_in),
            (Some((_, path)), _) => read(name, &path),
            (None, Some(built_in)) => Ok(built_in),
            (None, None) => {
                bail!("there is no theme `{name}`{}", did_you_mean(name, &theme_names()))
            }
        }
    }

    pub fn built_in(name: &str) -> Option<Origin> {
        let &(_, text) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        let file = TextFile { path: name.into(), text: text.to_owned() };
        Some(Origin { name: name.to_owned(), file, is_built_in: true })
    }

    pub fn is_textmate(&self) -> bool {
        has_extension(&self.file.path, "tmTheme")
    }
}

/// The built-in themes, and then the user's.
pub fn theme_names() -> Vec<String> {
    let mut names: Vec<String> = BUILT_IN.iter().map(|&(name, _)| name.to_owned()).collect();
    for (name, _) in users_themes() {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

fn users_themes() -> Vec<(String, PathBuf)> {
    let folder = USERS_FOLDER.get().and_then(|folder| folder.read_dir().ok());
    let paths = folder.into_iter().flatten().flatten().map(|entry| entry.path());
    let named = |path: PathBuf| Some((path.file_stem()?.to_str()?.to_owned(), path));
    let mut themes: Vec<_> = paths.filter(|it| has_theme_extension(it)).filter_map(named).collect();
    themes.sort();
    themes
}

fn has_theme_extension(path: &Path) -> bool {
    has_extension(path, "toml") || has_extension(path, "tmTheme")
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
