//! The names of keys, and the keys that the config file puts in place of the table's.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use toml::{Spanned, Value};

use super::keys::{Action, Binding, bindings};
use crate::files::TextFile;
use crate::text::did_you_mean;

const NAMED_KEYS: &str = "Space Enter Esc Tab BackTab Bksp Delete Insert Left Right Up Down \
                          Home End PgUp PgDn F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12";

/// By the name of the action.
#[derive(Default)]
pub struct Keymap(BTreeMap<&'static str, Vec<String>>);

static IN_USE: OnceLock<Keymap> = OnceLock::new();

impl Keymap {
    /// Hints name keys all over the screen, so one keymap serves the whole program.
    pub fn install(self) {
        _ = IN_USE.set(self);
    }

    pub fn in_use() -> &'static Keymap {
        IN_USE.get_or_init(Keymap::default)
    }

    pub fn new(file: &TextFile, written: &BTreeMap<Spanned<String>, Value>) -> Result<Keymap> {
        let mut keymap = Keymap::default();
        let mut changed = Vec::new();
        for (name, keys) in written {
            let (binding, keys) =
                entry(name.get_ref(), keys).map_err(|it| file.mistake(name, it))?;
            keymap.0.insert(binding.name, keys);
            changed.push((name, binding));
        }
        // Of two lines that clash, the later is to blame.
        changed.sort_by_key(|(name, _)| std::cmp::Reverse(name.span().start));
        for (name, binding) in changed {
            keymap.check_unshared(binding).map_err(|why| file.mistake(name, why))?;
        }
        Ok(keymap)
    }

    pub fn keys(&self, binding: &Binding) -> Vec<&str> {
        match self.0.get(binding.name) {
            Some(keys) => keys.iter().map(String::as_str).collect(),
            None => binding.keys.to_vec(),
        }
    }

    fn check_unshared(&self, binding: &Binding) -> Result<()> {
        for key in self.keys(binding) {
            let mut others = bindings().filter(|other| other.name != binding.name);
            if let Some(Binding { name, .. }) = others.find(|it| self.keys(it).contains(&key)) {
                bail!("`{key}` is a key of `{name}` too; give that other keys, or `{name} = []`");
            }
        }
        Ok(())
    }
}

fn entry(name: &str, keys: &Value) -> Result<(&'static Binding, Vec<String>)> {
    let binding = bindings().find(|binding| binding.name == name).with_context(|| {
        let names: Vec<_> = bindings().map(|binding| binding.name).collect();
        format!("there is no action `{name}`{}", did_you_mean(name, &names))
    })?;
    let keys = keys.as_array().map_or(std::slice::from_ref(keys), Vec::as_slice);
    ensure!(binding.action != Action::Quit || !keys.is_empty(), "`{name}` needs a key");
    let key = |key: &Value| spelled(key.as_str().context("expected a key in quotes, or a list")?);
    Ok((binding, keys.iter().map(key).collect::<Result<_>>()?))
}

/// A key as the user wrote it, spelled as the table spells it.
fn spelled(key: &str) -> Result<String> {
    let named: Vec<&str> = NAMED_KEYS.split(' ').collect();
    Ok(match key.chars().collect::<Vec<_>>()[..] {
        ['0'..='9'] => bail!("a digit cannot be a key: digits count repeats"),
        [' '] => "Space".to_owned(),
        [letter] if !letter.is_control() => key.to_owned(),
        ['^', 'I' | 'i' | 'M' | 'm'] => bail!("terminals send ^I as `Tab` and ^M as `Enter`"),
        ['^', letter] if letter.is_ascii_alphabetic() => key.to_ascii_uppercase(),
        _ => match named.iter().find(|name| name.eq_ignore_ascii_case(key)) {
            Some(name) => (*name).to_owned(),
            None => bail!(
                "there is no key `{key}`{}\n\
                 a key is one character, `^D` for Ctrl-D, or one of {}",
                did_you_mean(key, &named),
                named.join(", ")
            ),
        },
    })
}
