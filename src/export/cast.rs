//! Screens as an asciicast of version 2: a header, then what a terminal is sent and when.

use anyhow::Result;
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Size;
use serde_json::json;

use super::Frame;
use crate::text::{plain_json, plain_lines};

const SECONDS_PER_FRAME: f64 = 2.0;
const SECONDS_PER_WORD: f64 = 0.25;
const HIDE_CURSOR_AND_CLEAR: &str = "\x1b[?25l\x1b[2J";

pub fn recording(title: &str, frames: &[Frame], size: Size, speed: f64) -> Result<String> {
    // `NO_COLOR` is about this terminal, and not the one that will play the file.
    crossterm::style::force_color_output(true);
    let mut lines = vec![json!({
        "version": 2,
        "width": size.width,
        "height": size.height,
        "title": plain_lines(title),
        "env": { "TERM": "xterm-256color" },
    })];
    let blank = Buffer::empty(size.into());
    let (mut shown, mut time) = (&blank, 0.0);
    for (index, Frame { screen, title, words }) in frames.iter().enumerate() {
        let mut codes = Vec::from(if index == 0 { HIDE_CURSOR_AND_CLEAR } else { "" });
        CrosstermBackend::new(&mut codes).draw(shown.diff(screen).into_iter())?;
        lines.push(json!([time, "o", String::from_utf8(codes)?]));
        lines.push(json!([time, "m", plain_lines(title)]));
        let pause = (SECONDS_PER_FRAME + *words as f64 * SECONDS_PER_WORD) / speed;
        (shown, time) = (screen, ((time + pause) * 1000.0).round() / 1000.0);
    }
    // The last frame has its time too, and then the player's terminal gets its cursor back.
    lines.push(json!([time, "o", format!("\x1b[{};1H\x1b[?25h", size.height)]));
    Ok(lines.iter().map(|line| plain_json(&line.to_string()).into_owned() + "\n").collect())
}
