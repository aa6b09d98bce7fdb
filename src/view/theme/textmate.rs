//! Makes a theme from a `.tmTheme`, which colours code and says little of diffs or the interface.

use std::io::Cursor;

use anyhow::{Result, anyhow, ensure};
use syntect::highlighting::{Color, FontStyle, Highlighter, ThemeSet};
use syntect::parsing::Scope;

use super::color::Rgb;
use super::design::Draft;
use crate::files::TextFile;

/// The contrast that WCAG 2 asks of text.
const LEGIBLE: f32 = 4.5;
/// The parser recurses. A real theme nests four deep.
const DEEPEST: usize = 64;

/// A role takes the first of its scopes that the theme colours.
const SYNTAX: &[(&str, &[&str])] = &[
    ("syntax.opcode", &["keyword.control"]),
    ("syntax.modifier", &["storage.modifier"]),
    ("syntax.type", &["storage.type", "support.type"]),
    ("syntax.local", &["variable.other"]),
    ("syntax.global", &["entity.name.function"]),
    ("syntax.label", &["entity.name.label", "entity.name.tag"]),
    ("syntax.constant", &["constant.numeric"]),
    ("syntax.string", &["string.quoted"]),
    ("syntax.metadata", &["meta.annotation", "comment"]),
    ("syntax.comment", &["comment.line"]),
];

/// The colours of the palette that the interface and the diff use.
const ACCENTS: &[(&str, &[&str])] = &[
    ("blue", &["markup.heading", "entity.name.function"]),
    ("green", &["markup.inserted.diff"]),
    ("red", &["markup.deleted.diff"]),
    ("yellow", &["markup.changed.diff"]),
];

pub fn draft(file: &TextFile) -> Result<Draft> {
    let theme = parse(file)?;
    let settings = &theme.settings;
    let paper = settings.background.map_or(Rgb::WHITE, |it| Rgb([it.r, it.g, it.b]));
    let bright = if paper.is_dark() { Rgb::WHITE } else { Rgb::BLACK };
    let on_paper = |it: Color| paper.mixed(Rgb([it.r, it.g, it.b]), f32::from(it.a) / 255.0);
    let ink = settings.foreground.map_or(bright, on_paper);
    let highlighter = Highlighter::new(&theme);
    let styled = |scopes: &[&str]| {
        scopes.iter().find_map(|scope| {
            let style = highlighter.style_mod_for_stack(&[Scope::new(scope).ok()?]);
            // A scope such as `markup.deleted` may have its colour as a background.
            let is_plain = style.background.is_none() || !scope.starts_with("markup");
            Some((on_paper(style.foreground.filter(|_| is_plain)?), style.font_style))
        })
    };
    let (raised, chosen) = (paper.mixed(ink, 0.07), paper.mixed(ink, 0.18));
    let legible = |color: Rgb| {
        let mut shades = (0..20_u8).map(|step| color.mixed(bright, f32::from(step) / 20.0));
        shades.find(|shade| shade.contrast(raised) >= LEGIBLE).unwrap_or(bright)
    };

    let mut draft = Draft::built_in(if paper.is_dark() { "dark" } else { "light" })?;
    let mut colors: Vec<(String, Rgb)> = [
        ("paper", paper),
        ("raised", raised),
        ("chosen", chosen),
        ("line", paper.mixed(ink, 0.3)),
        ("faint", legible(paper.mixed(ink, 0.5))),
        ("ink", ink),
    ]
    .map(|(name, color)| (name.to_owned(), color))
    .into();
    for &(name, scopes) in ACCENTS {
        let accent = styled(scopes).map_or(draft.palette[name].exact, |(color, _)| color);
        colors.extend([
            (name.to_owned(), legible(accent)),
            (format!("{name}-wash"), paper.mixed(accent, 0.12)),
            (format!("{name}-mark"), paper.mixed(accent, 0.35)),
        ]);
    }
    for &(role, scopes) in SYNTAX {
        let (color, font) = styled(scopes).unwrap_or((ink, None));
        let has = |style| font.is_some_and(|font| font.contains(style));
        let bold = if has(FontStyle::BOLD) || role == "syntax.label" { "bold" } else { "" };
        let italic = if has(FontStyle::ITALIC) { "italic" } else { "" };
        colors.push((role.to_owned(), color));
        draft.roles.insert(role.to_owned(), format!("{role} {bold} {italic}"));
    }
    draft.palette.extend(colors.into_iter().map(|(name, color)| (name, color.into())));
    Ok(draft)
}

fn parse(file: &TextFile) -> Result<syntect::highlighting::Theme> {
    let (path, mut depth) = (file.path.display(), 0_usize);
    for tag in file.text.split('<') {
        match tag.split('>').next().unwrap_or_default().trim() {
            "array" | "dict" => depth += 1,
            "/array" | "/dict" => depth = depth.saturating_sub(1),
            _ => {}
        }
        ensure!(depth <= DEEPEST, "{path}: it nests more than {DEEPEST} deep");
    }
    ThemeSet::load_from_reader(&mut Cursor::new(&file.text)).map_err(|error| {
        let message = format!("this is no TextMate theme: {}", anyhow!(error).root_cause());
        // Only a fault in the XML has a place, and only its message tells it.
        let placed = message.rsplit_once(" (offset ").and_then(|(message, offset)| {
            Some(file.mistake_at(offset.trim_end_matches(')').parse().ok()?, message))
        });
        placed.unwrap_or_else(|| anyhow!("{path}: {message}"))
    })
}
