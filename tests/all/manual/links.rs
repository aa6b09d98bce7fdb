//! Links lead somewhere, and every page has one.

use std::{fs, path::Path};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::{manual::page::pages, support::in_crate};

/// The anchor that GitHub gives each heading of a page.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut text) = (Vec::new(), String::new());
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(piece) | Event::Code(piece) => text += &piece,
            Event::End(TagEnd::Heading(_)) => {
                text.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(text.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

fn relative_links(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let links = Parser::new_ext(&text, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    links.filter(|link| !link.contains("://")).map(|link| link.to_string()).collect()
}

#[test]
fn every_link_of_the_manual_resolves_and_the_readme_lists_every_page() {
    let readme = in_crate("README.md");
    let pages = pages();
    let mut faults = Vec::new();
    for page in pages.iter().chain([&readme]) {
        for link in relative_links(page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor =
                || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|it| it == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                faults.push(format!("{}: {link} leads nowhere", page.display()));
            }
        }
    }
    let listed: Vec<_> = relative_links(&readme).iter().map(|link| in_crate(link)).collect();
    let unlisted = pages.iter().filter(|page| !listed.contains(page));
    faults.extend(unlisted.map(|page| format!("the README lacks {}", page.display())));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
