//! Styles by role, read from theme files and fitted to the terminal. No pane names a colour.

mod ascii;
mod basic;
mod color;
mod design;
mod origin;
#[cfg(test)]
mod tests;
mod textmate;

use std::ops::Index;

use ratatui::buffer::Buffer;
use ratatui::style::{Modifier, Style};
use ratatui::text::Span;

pub use color::{Depth, Rgb};
pub use design::Design;
pub use origin::{set_users_folder, theme_names};

macro_rules! roles {
    ($($role:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Role { $($role),* }

        #[cfg(test)]
        impl Role {
            const ALL: &[Role] = &[$(Role::$role),*];
        }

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

pub struct Theme {
    design: Design,
    /// The name or path of the first design, which switching comes round to again.
    first: String,
    pub depth: Depth,
    is_ascii: bool,
}

/// What the terminal can show, where a flag says so.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct TerminalCapabilities {
    /// How many colours to use: `truecolor`, `256` or `16`; the default follows `$COLORTERM` and `$TERM`
    #[arg(long, value_name = "DEPTH")]
    pub colors: Option<Depth>,
    /// Draw with ASCII alone; `--ascii=false` overrides the config file
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", hide_possible_values = true)]
    pub ascii: Option<bool>,
}

impl Theme {
    /// With exact colours and every symbol, as an export has them.
    pub fn new(design: Design) -> Theme {
        Theme { first: design.name.clone(), design, depth: Depth::Exact, is_ascii: false }
    }

    #[cfg(test)]
    pub fn named(name: &str, true_color: bool) -> anyhow::Result<Theme> {
        let depth = if true_color { Depth::Exact } else { Depth::Indexed };
        Ok(Theme { depth, ..Theme::new(Design::load(name)?) })
    }

    pub fn within(self, TerminalCapabilities { colors, ascii }: TerminalCapabilities) -> Theme {
        let (depth, is_ascii) = (colors.unwrap_or(self.depth), ascii.unwrap_or(self.is_ascii));
        Theme { depth, is_ascii, ..self }
    }

    /// Returns what to tell the user.
    pub fn switch_to(&mut self, design: Design) -> String {
        self.design = design;
        format!("theme {}", self.design.name)
    }

    /// Goes on to the next theme that loads, and returns what to tell the user.
    pub fn switch_to_next(&mut self) -> String {
        let mut names = theme_names();
        if !names.contains(&self.first) {
            names.insert(0, self.first.clone());
        }
        let passed = names.iter().position(|name| *name == self.design.name).map_or(0, |at| at + 1);
        names.rotate_left(passed);
        let mut skipped = String::new();
        for name in names {
            match Design::load(&name) {
                Ok(design) => return self.switch_to(design) + &skipped,
                Err(_) => skipped = format!("; skipped one that is broken: see :theme {name}"),
            }
        }
        skipped
    }

    /// `text` in the style of `role`, without a background of the screen's own.
    pub fn span(&self, role: Role, text: impl Into<String>) -> Span<'static> {
        Span::styled(text.into(), if role == Role::Text { Style::new() } else { self[role] })
    }

    /// Fits a finished frame to the terminal.
    pub fn finish(&self, frame: &mut Buffer) {
        if self.is_ascii {
            ascii::redraw(frame);
        }
        if self.depth == Depth::Basic {
            // Reversed, each colour of a selected row would be a patch of background.
            let cells = frame.content.iter_mut();
            for cell in cells.filter(|cell| cell.modifier.contains(Modifier::REVERSED)) {
                cell.fg = self[Role::Text].fg.unwrap_or_default();
            }
        }
    }
}

impl Index<Role> for Theme {
    type Output = Style;

    fn index(&self, role: Role) -> &Style {
        self.design.style(role, self.depth)
    }
}
