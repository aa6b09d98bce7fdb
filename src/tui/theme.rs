//! Styles by role, read from `themes/*.toml`. No pane names a colour.

use std::collections::HashMap;
use std::env;
use std::ops::Index;

use anyhow::{Context, Result};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;
use serde::Deserialize;

const THEMES: &[(&str, &str)] = &[
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("plain", include_str!("../../themes/plain.toml")),
];

macro_rules! roles {
    ($($role:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Role { $($role),* }

        const ROLE_NAMES: &[&str] = &[$($name),*];
    };
}

roles! {
    Text "text"
    Dim "dim"
    Strong "strong"
    Accent "accent"
    Warning "warning"
    Error "error"
    Bar "bar"
    Rule "rule"
    Key "key"
    Selection "selection"
    Cursor "cursor"
    Added "diff.added"
    AddedMark "diff.added.mark"
    AddedToken "diff.added.token"
    Removed "diff.removed"
    RemovedMark "diff.removed.mark"
    RemovedToken "diff.removed.token"
    Moved "diff.moved"
    MovedMark "diff.moved.mark"
    Opcode "syntax.opcode"
    Modifier "syntax.modifier"
    Type "syntax.type"
    Local "syntax.local"
    Global "syntax.global"
    Label "syntax.label"
    Constant "syntax.constant"
    String "syntax.string"
    Metadata "syntax.metadata"
    Comment "syntax.comment"
}

pub struct Theme(Vec<Style>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ThemeFile {
    inherits: Option<String>,
    palette: HashMap<String, (String, u8)>,
    roles: HashMap<String, String>,
}

impl Theme {
    /// The named theme, or else the one that the environment asks for.
    pub fn choose(name: Option<&str>) -> Result<Theme> {
        let no_color = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let true_color = matches!(env::var("COLORTERM").as_deref(), Ok("truecolor" | "24bit"));
        Theme::named(name.unwrap_or(if no_color { "plain" } else { "dark" }), true_color)
    }

    pub fn named(name: &str, true_color: bool) -> Result<Theme> {
        let file = ThemeFile::read(name)?;
        let styles = ROLE_NAMES.iter().map(|role| {
            file.style(role, true_color).with_context(|| format!("in `{role}` of theme `{name}`"))
        });
        Ok(Theme(styles.collect::<Result<_>>()?))
    }

    /// `text` in the style of `role`, without a background of the screen's own.
    pub fn span(&self, role: Role, text: impl Into<String>) -> Span<'static> {
        Span::styled(text.into(), if role == Role::Text { Style::new() } else { self[role] })
    }
}

impl Index<Role> for Theme {
    type Output = Style;

    fn index(&self, role: Role) -> &Style {
        &self.0[role as usize]
    }
}

impl ThemeFile {
    fn read(name: &str) -> Result<ThemeFile> {
        let (_, text) = THEMES.iter().find(|(known, _)| *known == name).with_context(|| {
            let names: Vec<_> = THEMES.iter().map(|(name, _)| *name).collect();
            format!("there is no theme `{name}`; the themes are {}", names.join(", "))
        })?;
        let own: ThemeFile = toml::from_str(text)?;
        let mut merged = own.inherits.as_deref().map(Self::read).transpose()?.unwrap_or_default();
        merged.palette.extend(own.palette);
        merged.roles.extend(own.roles);
        Ok(merged)
    }

    fn style(&self, role: &str, true_color: bool) -> Result<Style> {
        let color = |name: &str| -> Result<Color> {
            let (exact, index) =
                self.palette.get(name).with_context(|| format!("unknown colour `{name}`"))?;
            Ok(if true_color { exact.parse()? } else { Color::Indexed(*index) })
        };
        let mut words = self.roles.get(role).context("the role is missing")?.split_whitespace();
        let mut style = Style::new();
        while let Some(word) = words.next() {
            style = match Modifier::from_name(&word.to_uppercase()) {
                Some(modifier) => style.add_modifier(modifier),
                None if word == "on" => style.bg(color(words.next().unwrap_or_default())?),
                None => style.fg(color(word)?),
            };
        }
        Ok(style)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_palette_recolours_inherited_roles() {
        let text = |name, true_color| Theme::named(name, true_color).unwrap()[Role::Text];
        assert_eq!(text("dark", true).bg, Some(Color::Rgb(0x14, 0x17, 0x1e)));
        assert_eq!(text("light", false).bg, Some(Color::Indexed(231)));
    }

    #[test]
    fn plain_has_no_colour() {
        let Theme(styles) = Theme::named("plain", true).unwrap();
        assert!(styles.iter().all(|style| style.fg.is_none() && style.bg.is_none()));
    }

    #[test]
    fn an_unknown_theme_lists_the_others() {
        let error = Theme::named("sepia", true).err().unwrap();
        assert_eq!(
            error.to_string(),
            "there is no theme `sepia`; the themes are dark, light, plain"
        );
    }
}
