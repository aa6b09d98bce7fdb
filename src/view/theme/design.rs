//! Reads a theme, with those that it inherits from, into a style for each role and depth.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

use anyhow::{Context, Result, bail, ensure};
use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::color::{Depth, Paint, Rgb};
use super::origin::Origin;
use super::{ROLE_NAMES, Role, basic, textmate};
use crate::files::TextFile;
use crate::text::{CLOSE, did_you_mean, nearest};

const MOST_ANCESTORS: usize = 32;
const ATTRIBUTES: [&str; 5] = ["bold", "dim", "italic", "underlined", "reversed"];
const TEXT: usize = Role::Text as usize;

static PLAIN: LazyLock<Vec<Look>> = LazyLock::new(|| {
    Draft::built_in("plain").and_then(|draft| draft.looks()).expect("a built-in theme loads")
});

pub struct Design {
    pub name: String,
    looks: Vec<Look>,
    /// For each depth that has been asked for, the style of each role.
    styles: [OnceLock<Vec<Style>>; 3],
}

/// The colours and the roles of a theme, before the one is put into the other.
#[derive(Default)]
pub struct Draft {
    pub palette: BTreeMap<String, Paint>,
    pub roles: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    inherits: Option<Spanned<String>>,
    palette: BTreeMap<Spanned<String>, Value>,
    roles: BTreeMap<Spanned<String>, Value>,
}

#[derive(Clone, Copy, Default)]
struct Look {
    ink: Option<Paint>,
    background: Option<Paint>,
    attributes: Modifier,
}

impl Design {
    /// By name, or by a path from the current directory.
    pub fn load(name: &str) -> Result<Design> {
        Design::of(Origin::find(name, None)?)
    }

    pub fn named_in(file: &TextFile, name: &Spanned<String>) -> Result<Design> {
        Design::of(find_from(file, name)?)
    }

    pub(super) fn of(origin: Origin) -> Result<Design> {
        let looks = Draft::of(&origin, &[])?.looks()?;
        Ok(Design { name: origin.name, looks, styles: Default::default() })
    }

    pub fn style(&self, role: Role, depth: Depth) -> &Style {
        let style = |(role, look): (usize, &Look)| match depth {
            Depth::Exact => look.style(Paint::exact),
            Depth::Indexed => look.style(Paint::indexed),
            Depth::Basic => look.basic(role == TEXT, self.looks[TEXT], PLAIN[role]),
        };
        let styles = || self.looks.iter().enumerate().map(style).collect();
        &self.styles[depth as usize].get_or_init(styles)[role as usize]
    }
}

fn find_from(file: &TextFile, name: &Spanned<String>) -> Result<Origin> {
    Origin::find(name.get_ref(), Some(file)).map_err(|why| file.mistake(name, format!("{why:#}")))
}

impl Draft {
    pub fn built_in(name: &str) -> Result<Draft> {
        Draft::of(&Origin::built_in(name).context("no such built-in theme")?, &[])
    }

    /// `heirs` are the files that led here.
    fn of(origin: &Origin, heirs: &[PathBuf]) -> Result<Draft> {
        let file = &origin.file;
        if origin.is_textmate() {
            return textmate::draft(file);
        }
        let Written { inherits, palette, roles } = file.toml()?;
        let mut draft = match (inherits, origin.is_built_in) {
            (None, true) => Draft::default(),
            (Some(parent), true) => Draft::built_in(parent.get_ref())?,
            (None, false) => Draft::built_in("dark")?,
            (Some(parent), false) => Draft::inherited(file, &parent, heirs)?,
        };
        let inherited: Vec<String> = draft.palette.keys().cloned().collect();
        for (name, value) in &palette {
            let paint = paint(value).map_err(|why| file.mistake(name, why))?;
            draft.palette.insert(name.get_ref().clone(), paint);
        }
        for (name, value) in &roles {
            draft.set_role(name.get_ref(), value).map_err(|why| file.mistake(name, why))?;
        }
        // A new colour that nothing uses, and that is nearly an old one, is a slip.
        for name in palette.keys().filter(|_| heirs.is_empty() && !origin.is_built_in) {
            let own = name.get_ref();
            let mut words = draft.roles.values().flat_map(|role| role.split_whitespace());
            let is_known = inherited.contains(own) || words.any(|word| word == own);
            if let Some(near) = nearest(own, &inherited, CLOSE).first().filter(|_| !is_known) {
                let message = format!("no role uses the colour `{own}`; did you mean `{near}`?");
                return Err(file.mistake(name, message));
            }
        }
        Ok(draft)
    }

    fn inherited(file: &TextFile, name: &Spanned<String>, heirs: &[PathBuf]) -> Result<Draft> {
        let identity = |file: &TextFile| file.path.canonicalize().unwrap_or(file.path.clone());
        let (parent, heirs) = (find_from(file, name)?, [heirs, &[identity(file)]].concat());
        let fault = if !parent.is_built_in && heirs.contains(&identity(&parent.file)) {
            "makes a loop".to_owned()
        } else if heirs.len() > MOST_ANCESTORS {
            format!("goes over the limit of {MOST_ANCESTORS} themes")
        } else {
            return Draft::of(&parent, &heirs);
        };
        Err(file.mistake(name, format!("to inherit from `{}` {fault}", name.get_ref())))
    }

    fn set_role(&mut self, name: &str, value: &Value) -> Result<()> {
        ensure!(
            !value.is_table(),
            "a role with a dot in its name stands in quotes, as in `\"diff.added\" = \"on green\"`"
        );
        let hint = || did_you_mean(name, ROLE_NAMES);
        ensure!(ROLE_NAMES.contains(&name), "there is no role `{name}`{}", hint());
        let words = value.as_str().context("expected a style in quotes, such as \"red bold\"")?;
        self.look(words)?;
        self.roles.insert(name.to_owned(), words.to_owned());
        Ok(())
    }

    fn looks(&self) -> Result<Vec<Look>> {
        let words = |role: &str| self.roles.get(role).map_or("", String::as_str);
        ROLE_NAMES.iter().map(|role| self.look(words(role))).collect()
    }

    fn look(&self, words: &str) -> Result<Look> {
        let (mut words, mut look) = (words.split_whitespace(), Look::default());
        while let Some(word) = words.next() {
            match Modifier::from_name(&word.to_uppercase()) {
                Some(attribute) => look.attributes |= attribute,
                None if word == "on" => {
                    look.background =
                        Some(self.paint(words.next().context("`on` needs a colour")?)?)
                }
                None => look.ink = Some(self.paint(word)?),
            }
        }
        Ok(look)
    }

    fn paint(&self, word: &str) -> Result<Paint> {
        if word.starts_with('#') {
            return Ok(Paint { exact: word.parse()?, index: None });
        }
        self.palette.get(word).copied().with_context(|| {
            let known: Vec<_> = self.palette.keys().map(String::as_str).chain(ATTRIBUTES).collect();
            format!("`{word}` is not in the palette{}", did_you_mean(word, &known))
        })
    }
}

fn paint(value: &Value) -> Result<Paint> {
    let (exact, index) = match value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
        [Value::String(exact)] => (exact, None),
        [Value::String(exact), Value::Integer(index @ 0..=255)] => (exact, Some(*index as u8)),
        _ => bail!("expected \"#rrggbb\", or [\"#rrggbb\", N] with N from 0 to 255"),
    };
    Ok(Paint { exact: exact.parse()?, index })
}

impl Look {
    fn style(self, color: fn(Paint) -> Color) -> Style {
        let (fg, bg) = (self.ink.map(color), self.background.map(color));
        Style { fg, bg, ..Style::new().add_modifier(self.attributes) }
    }

    /// Sixteen colours hold no wash, so a role that has one is set off as it is with no colour.
    fn basic(self, is_text: bool, text: Look, plain: Look) -> Style {
        let paper = text.background.map(|paint| paint.exact);
        let paper = paper.unwrap_or(Rgb::BLACK);
        let fg = self.ink.map(|ink| basic::ink_on(ink.exact, paper));
        let style = Style { fg, ..Style::new().add_modifier(self.attributes) };
        match self.background {
            None => style,
            Some(_) if !is_text => style.add_modifier(plain.attributes),
            Some(_) if paper.is_dark() => style.fg(Color::Gray).bg(Color::Black),
            Some(_) => style.fg(Color::Black).bg(Color::White),
        }
    }
}
