//! The user's config file. It is read once, before any command runs, and flags override it.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use serde::{Deserialize, Deserializer, de};
use toml::{Spanned, Value};

use crate::files::TextFile;
use crate::trace::Options;
use crate::view::keymap::Keymap;
use crate::view::slide::SlidePane;
use crate::view::theme::{Depth, Design, TerminalCapabilities, Theme, set_users_folder};

static CONFIG: OnceLock<Config> = OnceLock::new();

#[derive(Default)]
pub struct Config {
    file: TextFile,
    theme: Option<Spanned<String>>,
    colors: Option<Depth>,
    ascii: bool,
    pub show: Shown,
    /// The options of a recording that nothing else chooses.
    pub options: Options,
}

/// What the debugger shows at first.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Shown {
    pub noise: bool,
    pub quiet_runs: bool,
    pub metadata: bool,
    pub mangled: bool,
    /// On, unless it is switched off.
    pub verdicts: Option<bool>,
    #[serde(deserialize_with = "pane")]
    pub pane: SlidePane,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    theme: Option<Spanned<String>>,
    colors: Option<Spanned<Value>>,
    ascii: bool,
    defaults: Defaults,
    show: Shown,
    keys: BTreeMap<Spanned<String>, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct Defaults {
    pipeline: Option<Spanned<String>>,
    llvm: Option<Spanned<String>>,
    timeout: Option<Spanned<Value>>,
}

/// The built-in defaults, unless [`load`] came first.
pub fn get() -> &'static Config {
    CONFIG.get_or_init(Config::default)
}

pub fn load() -> Result<()> {
    let named = env::var_os("IRSTEP_CONFIG").filter(|path| !path.is_empty());
    let is_named = named.is_some();
    let Some(path) = named.map(std::path::absolute).transpose()?.or_else(usual_path) else {
        return Ok(());
    };
    let file = if is_named || path.exists() { TextFile::read(&path)? } else { TextFile::default() };
    let (config, keys) = Config::parse(file)?;
    keys.install();
    set_users_folder(path.with_file_name("themes"));
    _ = CONFIG.set(config);
    Ok(())
}

/// A relative folder is ignored: it would let the current directory choose a library to load.
fn usual_path() -> Option<PathBuf> {
    let base = etcetera::choose_base_strategy().ok()?.config_dir();
    base.is_absolute().then(|| base.join("irstep").join("config.toml"))
}

impl Config {
    /// The theme of this name or path, or else the one that the config or the environment asks for.
    pub fn theme_for_terminal(&self, name: Option<&str>) -> Result<Theme> {
        let no_color = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let theme = self.theme_or(name, if no_color { "plain" } else { "dark" })?;
        let colors = Some(self.colors.unwrap_or_else(Depth::of_terminal));
        Ok(theme.within(TerminalCapabilities { colors, ascii: Some(self.ascii) }))
    }

    /// An export is not bound by what this terminal can show.
    pub fn theme_for_file(&self, name: Option<&str>) -> Result<Theme> {
        self.theme_or(name, "dark")
    }

    fn theme_or(&self, name: Option<&str>, usual: &str) -> Result<Theme> {
        Ok(Theme::new(match (name, &self.theme) {
            (None, Some(name)) => Design::named_in(&self.file, name)?,
            _ => Design::load(name.unwrap_or(usual))?,
        }))
    }

    fn parse(file: TextFile) -> Result<(Config, Keymap)> {
        let Written { theme, colors, ascii, defaults, show, keys } = file.toml()?;
        let Defaults { pipeline, llvm, timeout } = defaults;
        let is_empty = |text: &&Spanned<String>| text.get_ref().trim().is_empty();
        if let Some(empty) = [&theme, &pipeline, &llvm].into_iter().flatten().find(is_empty) {
            return Err(file.mistake(empty, "the value is empty: leave the line out instead"));
        }
        let usual = Options::default();
        let options = Options {
            pipeline: pipeline.map_or(usual.pipeline, |text| text.into_inner().into()),
            llvm: llvm.map(|path| file.resolve(path.get_ref().as_ref())),
            timeout: as_flag(&file, timeout, seconds)?.unwrap_or(usual.timeout),
            ..usual
        };
        let (colors, keys) = (as_flag(&file, colors, str::parse)?, Keymap::new(&file, &keys)?);
        Ok((Config { file, theme, colors, ascii, show, options }, keys))
    }
}

/// Reads `value` as its flag would, whether or not it stands in quotes.
fn as_flag<T>(
    file: &TextFile,
    value: Option<Spanned<Value>>,
    parse: fn(&str) -> Result<T>,
) -> Result<Option<T>> {
    let parsed = value.map(|value| {
        let text = value.get_ref().to_string();
        parse(value.get_ref().as_str().unwrap_or(&text)).map_err(|why| file.mistake(&value, why))
    });
    parsed.transpose()
}

fn pane<'de, D: Deserializer<'de>>(name: D) -> Result<SlidePane, D::Error> {
    String::deserialize(name)?.parse().map_err(de::Error::custom)
}

pub fn seconds(text: &str) -> Result<Duration> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).context("expected a number above 0")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manuals_example_loads_and_a_damaged_one_is_refused_by_line() {
        let manual = include_str!("../../docs/reference/config.md");
        let example = manual.split("```").find_map(|part| part.strip_prefix("toml")).unwrap();
        let parse = |text| Config::parse(TextFile { path: "config.toml".into(), text });
        assert_eq!(parse(example.to_owned()).unwrap().0.options.pipeline.as_str(), "default<O3>");
        let mut random = fastrand::Rng::with_seed(8);
        let damaged = (0..2000).map(|_| crate::testing::mutated(example, &mut random));
        let errors: Vec<String> =
            damaged.filter_map(|it| Some(parse(it).err()?.to_string())).collect();
        assert!((200..2000).contains(&errors.len()), "{}", errors.len());
        assert_eq!(errors.iter().find(|error| !error.starts_with("config.toml:")), None);
    }
}
