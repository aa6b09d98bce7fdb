//! The manual's pages, and the code blocks in them.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::support::folder::Folder;
use crate::support::{files_in, in_crate, irstep, run, skip};

pub fn pages() -> Vec<PathBuf> {
    let mut pages = files_in(&in_crate("docs"));
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages
}

pub struct Page(pub String);

impl Page {
    pub fn read(path: &Path) -> Page {
        Page(fs::read_to_string(path).unwrap())
    }

    /// The text of each code block in one of `languages`.
    pub fn blocks(&self, languages: &[&str]) -> Vec<String> {
        let (mut blocks, mut text, mut wanted) = (Vec::new(), String::new(), false);
        for event in Parser::new(&self.0) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    wanted = languages.contains(&&*language);
                    text.clear();
                }
                Event::Text(piece) => text += &piece,
                Event::End(TagEnd::CodeBlock) if wanted => blocks.push(text.clone()),
                _ => {}
            }
        }
        blocks
    }

    /// Each line that begins with `$ `, and the output that is shown below it.
    pub fn examples(&self) -> Vec<(String, Vec<String>)> {
        let mut examples: Vec<(String, Vec<String>)> = Vec::new();
        let blocks = self.blocks(&["", "console"]);
        for line in blocks.iter().filter(|it| it.starts_with("$ ")).flat_map(|it| it.lines()) {
            match line.strip_prefix("$ ") {
                Some(command) => examples.push((command.to_owned(), Vec::new())),
                None => examples.last_mut().unwrap().1.push(line.to_owned()),
            }
        }
        examples
    }

    /// A folder like the repository's root, with the files that the page has its reader save.
    pub fn folder(&self) -> Folder {
        let folder = Folder::new();
        for name in ["samples", "tests"] {
            symlink(in_crate(name), folder.path(name)).unwrap();
        }
        // A real crate, which is here because irstep depends on it.
        let pattern = concat!(env!("CARGO_HOME"), "/registry/src/*/strsim-0.11.1");
        if let Some(source) = glob::glob(pattern).unwrap().flatten().next() {
            symlink(source, folder.path("strsim-0.11.1")).unwrap();
        }
        for (language, name) in [("llvm", "add.ll"), ("toml", "talk.toml")] {
            if let Some(text) = self.blocks(&[language]).first() {
                folder.write(name, text);
            }
        }
        folder
    }
}

/// Step numbers and authors differ between releases of LLVM.
pub fn has_the_manuals_llvm() -> bool {
    let tutorial = Page::read(&in_crate("docs/guide/tutorial.md"));
    let (_, rest) = tutorial.0.split_once("those of LLVM ").unwrap();
    let (version, _) = rest.split_once(',').unwrap();
    let has_it = run(irstep().arg("doctor")).stdout.contains(version);
    if !has_it {
        skip(&format!("the manual shows LLVM {version}, and the Rust toolchain has another"));
    }
    has_it
}
