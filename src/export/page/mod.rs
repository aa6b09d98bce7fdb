//! Steps as one web page. It holds changes, which its script draws, and plain diffs for a reader
//! with no scripts. Its policy admits its own script and style by their hashes, and nothing else.

mod colors;
mod data;
mod definitions;
mod lines;
mod panels;
mod parts;
mod plain;
mod scenes;
mod words;

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::ZlibEncoder};
use rustc_hash::FxHashSet;

pub use colors::Colors;

use super::markup;
use crate::trace::{Id, Trace};
use crate::view::panel::{Answers, Panel, Subject};
use crate::view::slide::Slide;

const BODY: &str = include_str!("body.html");
const STYLE: &str = include_str!("style.css");
/// Each uses only those before it.
const MODULES: [&str; 11] = [
    include_str!("script/dom.js"),
    include_str!("script/model.js"),
    include_str!("script/line.js"),
    include_str!("script/copy.js"),
    include_str!("script/code.js"),
    include_str!("script/panel.js"),
    include_str!("script/list.js"),
    include_str!("script/value.js"),
    include_str!("script/explorer.js"),
    include_str!("script/slides.js"),
    include_str!("script/main.js"),
];

pub struct Contents<'a> {
    pub title: &'a str,
    /// What a reader can step through, in order.
    pub steps: Vec<Stop<'a>>,
    /// Empty unless this is a tour.
    pub slides: Vec<Stop<'a>>,
    pub with_noise: bool,
    /// Asks LLVM for what a pane shows, which takes long.
    pub ask: &'a dyn Fn(Panel, Subject) -> Answers,
}

pub struct Stop<'a> {
    pub slide: Slide,
    /// No other function gets into the page; `None` admits all.
    pub functions: Option<&'a FxHashSet<Id>>,
}

pub fn page(trace: &Trace, contents: &Contents, colors: &Colors) -> Result<String> {
    let (data, plain) = scenes::describe(trace, contents);
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::default());
    packer.write_all(&serde_json::to_vec(&data)?)?;
    let packed = BASE64_STANDARD.encode(packer.finish()?);
    let (style, script) = (colors.style() + STYLE, script());
    let policy = format!(
        "default-src 'none'; script-src {}; style-src {}; base-uri 'none'; form-action 'none'",
        hash(&script),
        hash(&style)
    );
    Ok(format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{style}</style>
<script>{script}</script>
</head>
<body>
{BODY}<script id="data" type="application/octet-stream">{packed}</script>
{plain}</body>
</html>
"#,
        markup(contents.title)
    ))
}

/// An inline script cannot import, so the modules share one scope.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines());
    let kept = lines.filter(|line| !line.starts_with("import "));
    let code: Vec<&str> = kept.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect();
    format!("'use strict';\n{{\n{}\n}}", code.join("\n"))
}

/// A browser hashes the text after it has changed CRLF to LF.
fn hash(text: &str) -> String {
    let digest = hmac_sha256::Hash::hash(text.replace("\r\n", "\n").as_bytes());
    format!("'sha256-{}'", BASE64_STANDARD.encode(digest))
}
