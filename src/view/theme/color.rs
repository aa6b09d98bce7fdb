//! Colours, and how many of them a terminal has.

use std::str::FromStr;
use std::{env, fmt};

use anyhow::{Context, Error, Result, bail};
use ratatui::style::Color;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Exact,
    /// 256 colours.
    Indexed,
    /// 16 colours.
    Basic,
}

impl Depth {
    pub fn of_terminal() -> Depth {
        let [colorterm, term] = ["COLORTERM", "TERM"].map(|it| env::var(it).unwrap_or_default());
        let family = term.split('-').next().unwrap_or_default();
        let has_ending = |endings: &[&str]| endings.iter().any(|ending| term.ends_with(ending));
        if matches!(&*colorterm, "truecolor" | "24bit")
            || has_ending(&["-direct", "kitty", "ghostty", "alacritty", "wezterm", "foot"])
        {
            Depth::Exact
        } else if has_ending(&["-16color", "-8color", "-color"])
            || matches!(family, "linux" | "ansi" | "cons25" | "vt100" | "vt102" | "vt220")
        {
            Depth::Basic
        } else {
            // Many terminals that say only `xterm` or `screen` have these too.
            Depth::Indexed
        }
    }
}

impl FromStr for Depth {
    type Err = Error;

    fn from_str(text: &str) -> Result<Depth> {
        Ok(match text {
            "truecolor" | "24bit" => Depth::Exact,
            "256" => Depth::Indexed,
            "16" => Depth::Basic,
            _ => bail!("expected `truecolor`, `256` or `16`"),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rgb(pub [u8; 3]);

impl Rgb {
    pub const BLACK: Rgb = Rgb([0; 3]);
    pub const WHITE: Rgb = Rgb([255; 3]);

    /// One of the 256 colours past the first 16, which each terminal sets for itself.
    pub fn of_index(index: u8) -> Rgb {
        let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
        match index.saturating_sub(16) {
            grey @ 216.. => Rgb([8 + 10 * (grey - 216); 3]),
            cube => Rgb([cube / 36, cube / 6 % 6, cube % 6].map(level)),
        }
    }

    pub fn nearest_index(self) -> u8 {
        let distance = |&index: &u8| -> u32 {
            let gap = |at: usize| u32::from(self.0[at].abs_diff(Rgb::of_index(index).0[at]));
            (0..3).map(|at| [3, 4, 2][at] * gap(at).pow(2)).sum()
        };
        (16..=255).min_by_key(distance).unwrap_or_default()
    }

    /// This colour, with `share` of `other` in it.
    pub fn mixed(self, other: Rgb, share: f32) -> Rgb {
        let mix =
            |at: usize| f32::from(self.0[at]) * (1.0 - share) + f32::from(other.0[at]) * share;
        Rgb([0, 1, 2].map(|at| mix(at).round() as u8))
    }

    /// The light of each channel, from 0 to 1.
    pub fn linear(self) -> [f32; 3] {
        self.0.map(|channel| match f32::from(channel) / 255.0 {
            dark @ ..=0.04045 => dark / 12.92,
            light => ((light + 0.055) / 1.055).powf(2.4),
        })
    }

    /// The ratio that WCAG 2 defines, from 1 to 21.
    pub fn contrast(self, other: Rgb) -> f32 {
        let [a, b] = [self, other].map(|color| {
            let [red, green, blue] = color.linear();
            0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
        });
        a.max(b) / a.min(b)
    }

    pub fn is_dark(self) -> bool {
        self.contrast(Rgb::WHITE) > self.contrast(Rgb::BLACK)
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(out, "#{red:02x}{green:02x}{blue:02x}")
    }
}

impl FromStr for Rgb {
    type Err = Error;

    fn from_str(text: &str) -> Result<Rgb> {
        let is_hex = |digits: &&str| digits.len() == 6 && !digits.starts_with('+');
        let digits = text.strip_prefix('#').filter(is_hex);
        let number = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let [_, channels @ ..] =
            number.with_context(|| format!("`{text}` is not of the form `#rrggbb`"))?.to_be_bytes();
        Ok(Rgb(channels))
    }
}

/// A colour of a palette.
#[derive(Clone, Copy)]
pub struct Paint {
    pub exact: Rgb,
    /// Which of 256 colours stands for it, if not the nearest.
    pub index: Option<u8>,
}

impl Paint {
    pub fn exact(self) -> Color {
        let Rgb([red, green, blue]) = self.exact;
        Color::Rgb(red, green, blue)
    }

    pub fn indexed(self) -> Color {
        Color::Indexed(self.index.unwrap_or_else(|| self.exact.nearest_index()))
    }
}

impl From<Rgb> for Paint {
    fn from(exact: Rgb) -> Paint {
        Paint { exact, index: None }
    }
}
