//! What a person sees, as plain data. The terminal and the exports both draw from here.

pub mod bookmark;
pub mod catalogue;
pub mod findings;
pub mod function_index;
pub mod hints;
pub mod keymap;
pub mod keys;
pub mod listing;
pub mod listing_request;
pub mod machine;
pub mod names;
pub mod navigator;
pub mod needs;
pub mod notices;
pub mod panel;
pub mod place;
pub mod refusal;
pub mod reveal;
pub mod run;
pub mod slide;
pub mod story;
pub mod theme;
pub mod verdict;
pub mod why_not;
