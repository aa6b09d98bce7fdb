//! The one table of keys. It feeds dispatch, the key bar, the help screen and `docs/reference/keys.md`.

use super::keymap::Keymap;
use super::panel::Panel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Back,
}

/// How far one step goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Change,
    Rewrite,
    Run,
    Missed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Step(Stride, Direction),
    Finding(Direction),
    RoundTrip,
    Start,
    End,
    Close,
    PickFunction,
    FollowAll,
    Line(Direction),
    Page(Direction),
    Hunk(Direction),
    NextPane,
    Zoom,
    Value(ValueAction),
    WhyNot,
    Run(RunAction),
    Find(FindAction),
    WhatIf(WhatIfAction),
    Present(PresentAction),
    Panel(Panel),
    NextSide,
    PinSide,
    Mark,
    WholeRun,
    Noise,
    QuietRuns,
    Metadata,
    Demangle,
    NextTheme,
    Open,
    Help,
    Suspend,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueAction {
    Blame,
    Birth,
    LastChange,
    Death,
    Follow,
    Definition,
    Uses,
    Back,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunAction {
    Ask,
    Counterexample,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindAction {
    Break,
    MarkStop,
    Continue(Direction),
    Ask(Prompt),
    Again(Direction),
    List,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompt {
    Command,
    SearchIr,
    SearchTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhatIfAction {
    Menu,
    SwitchPass,
    Flip,
    Fork,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PresentAction {
    Toggle,
    Click(Direction),
    Play,
    Faster,
    Slower,
}

pub struct Binding {
    /// What the config file calls the action.
    pub name: &'static str,
    /// Unless the config file gives others.
    pub keys: &'static [&'static str],
    pub action: Action,
    pub help: &'static str,
}

const fn bind(
    name: &'static str,
    keys: &'static [&'static str],
    action: Action,
    help: &'static str,
) -> Binding {
    Binding { name, keys, action, help }
}

use Direction::{Back, Forward};

/// Stands for the key of an action that the config file has left with none.
pub const NO_KEY: &str = "no key";

#[rustfmt::skip]
pub const BINDINGS: &[(&str, &[Binding])] = &[
    (
        "Step",
        &[
            bind("next-rewrite", &["n", "Right"], Action::Step(Stride::Rewrite, Forward), "next rewrite"),
            bind("previous-rewrite", &["p", "Left"], Action::Step(Stride::Rewrite, Back), "previous rewrite"),
            bind("next-change", &["s"], Action::Step(Stride::Change, Forward), "step in: next change"),
            bind("previous-change", &["S"], Action::Step(Stride::Change, Back), "previous change"),
            bind("close", &["Esc", "u"], Action::Close, "step out; close"),
            bind("next-run", &["]"], Action::Step(Stride::Run, Forward), "next pass run"),
            bind("previous-run", &["["], Action::Step(Stride::Run, Back), "previous pass run"),
            bind("next-missed", &["!"], Action::Step(Stride::Missed, Forward), "next missed remark"),
            bind("round-trip", &["R"], Action::RoundTrip, "round trip: the other step"),
            bind("next-finding", &["e"], Action::Finding(Forward), "next verifier finding"),
            bind("previous-finding", &["E"], Action::Finding(Back), "previous finding"),
            bind("start", &["g", "Home"], Action::Start, "the input; 12g: step 12"),
            bind("end", &["G", "End"], Action::End, "the result"),
            bind("pick-function", &["f"], Action::PickFunction, "follow a function"),
            bind("follow-all", &["F"], Action::FollowAll, "follow all, or this one"),
        ],
    ),
    (
        "Follow a value",
        &[
            bind("history", &["h"], Action::Panel(Panel::History), "its history"),
            bind("birth", &["o"], Action::Value(ValueAction::Birth), "its birth; its parent's"),
            bind("last-change", &["."], Action::Value(ValueAction::LastChange), "its last change"),
            bind("death", &["x"], Action::Value(ValueAction::Death), "its death; its heir's"),
            bind("follow-value", &["*"], Action::Value(ValueAction::Follow), "keep the cursor on it"),
            bind("definition", &["K"], Action::Value(ValueAction::Definition), "definition; 2K: 2nd operand"),
            bind("uses", &["U"], Action::Value(ValueAction::Uses), "mark its uses; next use"),
            bind("jump-back", &["^O"], Action::Value(ValueAction::Back), "back from a jump"),
            bind("why-not", &["N"], Action::WhyNot, "why was it not removed?"),
            bind("blame", &["B"], Action::Value(ValueAction::Blame), "which pass made each line"),
        ],
    ),
    (
        "Find",
        &[
            bind("break", &["b"], Action::Find(FindAction::Break), "set a breakpoint"),
            bind("continue", &["c"], Action::Find(FindAction::Continue(Forward)), "continue to a breakpoint"),
            bind("continue-back", &["C"], Action::Find(FindAction::Continue(Back)), "continue backwards"),
            bind("list", &["r"], Action::Find(FindAction::List), "list and filter rewrites"),
            bind("search", &["/"], Action::Find(FindAction::Ask(Prompt::SearchIr)), "search the IR"),
            bind("search-time", &["\\"], Action::Find(FindAction::Ask(Prompt::SearchTime)), "search across time"),
            bind("next-match", &[";"], Action::Find(FindAction::Again(Forward)), "next match"),
            bind("previous-match", &[","], Action::Find(FindAction::Again(Back)), "previous match"),
            bind("command", &[":"], Action::Find(FindAction::Ask(Prompt::Command)), "command line"),
        ],
    ),
    (
        "Program",
        &[
            bind("open", &["Enter"], Action::Open, "open the choice"),
            bind("next-theme", &["T"], Action::NextTheme, "next theme"),
            bind("help", &["?", "F1"], Action::Help, "help"),
            bind("suspend", &["^Z"], Action::Suspend, "suspend"),
            bind("quit", &["q", "^C"], Action::Quit, "quit"),
        ],
    ),
    (
        "Show",
        &[
            bind("whole-run", &["d"], Action::WholeRun, "whole run as one diff"),
            bind("noise", &["z"], Action::Noise, "unfold noise"),
            bind("quiet-runs", &["a"], Action::QuietRuns, "list idle pass runs too"),
            bind("metadata", &["M"], Action::Metadata, "metadata, debug records"),
            bind("mangled", &["D"], Action::Demangle, "mangled names"),
            bind("zoom", &["Z"], Action::Zoom, "zoom the pane"),
            bind("cfg", &["v"], Action::Panel(Panel::Cfg), "control-flow graph"),
            bind("source", &["w"], Action::Panel(Panel::Source), "source code"),
            bind("overview", &["i"], Action::Panel(Panel::Overview), "overview of the passes"),
            bind("assembly", &["A"], Action::Panel(Panel::Assembly), "assembly (--codegen)"),
            bind("facts", &["H"], Action::Panel(Panel::Facts), "what LLVM knows here"),
            bind("next-lens", &["l"], Action::NextSide, "next lens, or none"),
            bind("pin-lens", &["L"], Action::PinSide, "pin the lens"),
            bind("mark", &["m"], Action::Mark, "mark a line to compare"),
        ],
    ),
    (
        "Run",
        &[
            bind("run", &["V"], Action::Run(RunAction::Ask), "run it; show the values"),
            bind("run-counterexample", &["I"], Action::Run(RunAction::Counterexample), "run a wrong step's input"),
        ],
    ),
    (
        "What if",
        &[
            bind("what-if", &["W"], Action::WhatIf(WhatIfAction::Menu), "toggle a flag or tag"),
            bind("switch-pass", &["O"], Action::WhatIf(WhatIfAction::SwitchPass), "switch this pass off"),
            bind("other-run", &["t"], Action::WhatIf(WhatIfAction::Flip), "the other run"),
            bind("fork", &["y"], Action::WhatIf(WhatIfAction::Fork), "where the runs part; next"),
            bind("drop-what-if", &["X"], Action::WhatIf(WhatIfAction::Drop), "drop the what-if"),
        ],
    ),
    (
        "Present",
        &[
            bind("present", &["P"], Action::Present(PresentAction::Toggle), "present, or debug again"),
            bind("next-slide", &["Space"], Action::Present(PresentAction::Click(Forward)), "next slide or rewrite"),
            bind("previous-slide", &["Bksp"], Action::Present(PresentAction::Click(Back)), "previous slide or rewrite"),
            bind("autoplay", &[">"], Action::Present(PresentAction::Play), "autoplay; pause"),
            bind("faster", &["+", "="], Action::Present(PresentAction::Faster), "play faster"),
            bind("slower", &["-"], Action::Present(PresentAction::Slower), "play slower"),
            bind("bookmark", &["'"], Action::Find(FindAction::MarkStop), "mark a stop for a tour"),
        ],
    ),
    (
        "Move",
        &[
            bind("down", &["j", "Down"], Action::Line(Forward), "down a line"),
            bind("up", &["k", "Up"], Action::Line(Back), "up a line"),
            bind("page-down", &["^D", "PgDn"], Action::Page(Forward), "down half a page"),
            bind("page-up", &["^U", "PgUp"], Action::Page(Back), "up half a page"),
            bind("next-hunk", &["}"], Action::Hunk(Forward), "next changed lines"),
            bind("previous-hunk", &["{"], Action::Hunk(Back), "previous changed lines"),
            bind("next-pane", &["Tab"], Action::NextPane, "next pane"),
        ],
    ),
];

pub fn bindings() -> impl Iterator<Item = &'static Binding> {
    BINDINGS.iter().flat_map(|(_, bindings)| *bindings)
}

/// `name` is a key as the table spells it.
pub fn action_named(name: &str) -> Option<Action> {
    bindings().find(|binding| binding.keys_in_use().contains(&name)).map(|binding| binding.action)
}

/// The first key for `action`, for hints on the screen.
pub fn key_for(action: Action) -> &'static str {
    let binding = bindings().find(|binding| binding.action == action);
    binding.and_then(|binding| binding.keys_in_use().first().copied()).unwrap_or(NO_KEY)
}

/// The keys that go forward and back, as in `j/k`.
pub fn keys_for(action: fn(Direction) -> Action) -> String {
    [Forward, Back].map(|direction| key_for(action(direction))).join("/")
}

impl Binding {
    pub fn keys_in_use(&self) -> Vec<&'static str> {
        Keymap::in_use().keys(self)
    }
}

impl Direction {
    /// `index` moved by `distance`, within a list of `length`.
    pub fn moved(self, index: usize, distance: usize, length: usize) -> usize {
        match self {
            Forward => index.saturating_add(distance).min(length.saturating_sub(1)),
            Back => index.saturating_sub(distance),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_or_name_is_used_twice() {
        let mut seen = std::collections::HashSet::new();
        for key in bindings().flat_map(|binding| binding.keys) {
            assert!(seen.insert(key), "{key}");
        }
        assert!(bindings().all(|binding| seen.insert(&binding.name)));
    }

    #[test]
    fn the_reference_is_fresh() {
        let mut page = String::from(
            "# Keys\n\n<!-- Made from src/view/keys.rs by `REFRESH=1 cargo test fresh`. -->\n\n\
             A number before a step or a move repeats it: `5n`. `^D` is Ctrl-D. \
             [Stepping](../guide/stepping.md) explains the screen and the mouse. \
             The [config file](config.md#keys) gives an action other keys by its name.\n",
        );
        for (group, bindings) in BINDINGS {
            page += &format!("\n## {group}\n\n| Keys | Action | Name |\n| --- | --- | --- |\n");
            for binding in *bindings {
                let Binding { name, keys, help, .. } = binding;
                page += &format!("| `{}` | {help} | `{name}` |\n", keys.join("`, `"));
            }
        }
        crate::testing::assert_fresh("docs/reference/keys.md", &page);
    }
}
