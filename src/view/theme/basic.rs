//! Terminals with 16 colours: which one stands for an exact colour.

use ratatui::style::Color;

use super::color::Rgb;

/// The colour that reads on black or white as `ink` does on `paper`.
pub fn ink_on(ink: Rgb, paper: Rgb) -> Color {
    let [red, green, blue] = ink.0.map(f32::from);
    let most = red.max(green).max(blue);
    let chroma = most - red.min(green).min(blue);
    if chroma < 48.0 {
        return match (ink.contrast(paper), paper.is_dark()) {
            (..7.0, _) => Color::DarkGray,
            (15.0.., true) => Color::White,
            (_, true) => Color::Gray,
            (_, false) => Color::Black,
        };
    }
    let hue = (3f32.sqrt() * (green - blue)).atan2(2.0 * red - green - blue).to_degrees();
    // Basic yellow and cyan cannot be read on white.
    let (on_black, on_white) = match hue.rem_euclid(360.0) {
        15.0..30.0 => (Color::LightYellow, Color::Red),
        30.0..70.0 => (Color::LightYellow, Color::Magenta),
        70.0..160.0 => (Color::LightGreen, Color::Green),
        160.0..200.0 => (Color::Cyan, Color::Blue),
        // Nor can basic blue on black.
        200.0..255.0 => (Color::LightCyan, Color::Blue),
        255.0..330.0 => (Color::LightMagenta, Color::Magenta),
        _ => (Color::LightRed, Color::Red),
    };
    if paper.is_dark() { on_black } else { on_white }
}
