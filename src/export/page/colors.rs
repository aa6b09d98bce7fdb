//! Themes as the variables that `style.css` uses.

use ratatui::style::{Color, Modifier};

use crate::view::theme::{Rgb, Role, Theme};

pub enum Colors {
    /// The reader's system chooses.
    LightAndDark(Box<[Theme; 2]>),
    Only(Box<Theme>),
}

const INKS: [(&str, Role); 17] = [
    ("text", Role::Text),
    ("dim", Role::Dim),
    ("strong", Role::Strong),
    ("accent", Role::Accent),
    ("warning", Role::Warning),
    ("error", Role::Error),
    ("rule", Role::Rule),
    ("added", Role::AddedMark),
    ("removed", Role::RemovedMark),
    ("moved", Role::MovedMark),
    ("opcode", Role::Opcode),
    ("modifier", Role::Modifier),
    ("type", Role::Type),
    ("global", Role::Global),
    ("label", Role::Label),
    ("constant", Role::Constant),
    ("string", Role::String),
];

const WASHES: [(&str, Role); 8] = [
    ("paper", Role::Text),
    ("bar", Role::Bar),
    ("chosen", Role::Selection),
    ("added-row", Role::Added),
    ("added-word", Role::AddedToken),
    ("removed-row", Role::Removed),
    ("removed-word", Role::RemovedToken),
    ("moved-row", Role::Moved),
];

impl Colors {
    pub fn style(&self) -> String {
        match self {
            Colors::Only(theme) => variables(theme),
            Colors::LightAndDark(themes) => {
                let [light, dark] = themes.each_ref().map(variables);
                format!("{light}@media screen and (prefers-color-scheme: dark) {{ {dark} }}\n")
            }
        }
    }
}

/// What a theme leaves to the terminal is black on white, and what it reverses gets a grey wash.
fn variables(theme: &Theme) -> String {
    let exact = |color| match color {
        Some(Color::Rgb(red, green, blue)) => Some(Rgb([red, green, blue])),
        _ => None,
    };
    let text = exact(theme[Role::Text].fg).unwrap_or(Rgb::BLACK);
    let paper = exact(theme[Role::Text].bg).unwrap_or(Rgb::WHITE);
    let inks = INKS.map(|(name, role)| (name, exact(theme[role].fg).unwrap_or(text)));
    let washes = WASHES.map(|(name, role)| {
        let is_reversed = theme[role].add_modifier.contains(Modifier::REVERSED);
        let usual = if is_reversed { paper.mixed(text, 0.15) } else { paper };
        (name, exact(theme[role].bg).unwrap_or(usual))
    });
    let all: String =
        inks.iter().chain(&washes).map(|(name, color)| format!("--{name}: {color}; ")).collect();
    let scheme = if paper.is_dark() { "dark" } else { "light" };
    format!(":root {{ {all}color-scheme: {scheme}; }}\n")
}
