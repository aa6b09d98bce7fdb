//! The steps as plain diffs, for a reader whose browser runs no script.

use super::data::{Data, Scene};
use super::panels::Pictures;
use crate::export::markup;
use crate::text::Row;
use crate::trace::Trace;
use crate::view::listing::{Listing, Mark};
use crate::view::story::{Paragraph, plain};

/// With more steps than this, the lines around the changes would be most of the file.
const MOST_WITH_CONTEXT: usize = 500;
const CONTEXT: usize = 3;

pub struct Plain {
    context: usize,
    sections: String,
}

/// What goes with a scene's IR.
pub struct Extras<'a> {
    pub results: &'a [Paragraph],
    pub source: Option<&'a Row>,
    pub pictures: Option<&'a Pictures>,
}

impl Plain {
    pub fn for_steps(count: usize) -> Plain {
        let context = if count <= MOST_WITH_CONTEXT { CONTEXT } else { 0 };
        Plain { context, sections: String::new() }
    }

    pub fn add(
        &mut self,
        trace: &Trace,
        id: &str,
        scene: &Scene,
        listing: &Listing,
        Extras { results, source, pictures }: Extras,
    ) {
        let joined = |pieces: &[&str], between: &str| {
            let pieces = pieces.iter().copied().filter(|piece| !piece.is_empty());
            markup(&pieces.collect::<Vec<_>>().join(between))
        };
        let heading = joined(&[&scene.title, &scene.name, &scene.pass, &scene.unit], " · ");
        let tags = scene.tags.join(" · ");
        let facts = joined(&[&scene.caption, &scene.author, &tags, &scene.why], " · ");
        let mut out = format!("<h2 id=\"{id}\">{heading}</h2>\n");
        for paragraph in [markup(&scene.note), facts].iter().filter(|it| !it.is_empty()) {
            out += &format!("<p>{paragraph}</p>\n");
        }
        out.extend(results.iter().map(|it| format!("<p>{}</p>\n", markup(&plain(it)))));
        if let Some(row) = source {
            let text: String = row.spans.iter().map(|(_, text)| text.as_str()).collect();
            out += &format!("<pre>{}</pre>\n", markup(&text));
        }
        out += &format!("<pre>{}</pre>\n", self.diff(trace, scene, listing));
        if let Some(Pictures(_, [wide, _])) = pictures.filter(|_| self.context > 0) {
            out += &format!("<pre>{}</pre>\n", markup(&wide.to_string()));
        }
        self.sections += &out;
    }

    /// A listing with no change is given whole.
    fn diff(&self, trace: &Trace, scene: &Scene, listing: &Listing) -> String {
        let rows = &listing.rows;
        let mut shown = Vec::new();
        for at in (0..rows.len()).filter(|&at| rows[at].mark != Mark::Same) {
            let first = at.saturating_sub(self.context).max(shown.last().map_or(0, |it| it + 1));
            shown.extend(first..rows.len().min(at + self.context + 1));
        }
        if !scene.named.is_empty() {
            shown.clone_from(&scene.named);
        } else if shown.is_empty() && (scene.run.is_none() || self.context > 0) {
            shown.extend(0..rows.len());
        }
        let line = |&at: &usize| {
            let row = &rows[at];
            let mut text = listing.text(trace, row.source, row.mark.is_old());
            let label = scene.labels.iter().find(|it| row.entity().is_some_and(|id| id.0 == it.0));
            text.extend(label.map(|(_, label)| format!("  ; {label}")));
            let value = scene.values.get(at).and_then(Option::as_ref).filter(|it| !it.0.is_empty());
            text.extend(value.map(|value| format!("  ; {}", value.0)));
            match (row.mark.is_change(), row.mark.is_old(), markup(&text)) {
                (false, _, text) => format!(" {text}\n"),
                (_, true, text) => format!("<del>-{text}</del>\n"),
                (_, false, text) => format!("<ins>+{text}</ins>\n"),
            }
        };
        let stretches = shown.chunk_by(|one, next| one + 1 == *next);
        stretches.map(|it| it.iter().map(line).collect()).collect::<Vec<String>>().join(" …\n")
    }

    pub fn finish(self, data: &Data) -> String {
        let paragraphs = [&data.about].into_iter().chain(&data.notices);
        let paragraphs: String = paragraphs.map(|it| format!("<p>{}</p>\n", markup(it))).collect();
        format!(
            "<main id=\"plain\">\n<h1>{}</h1>\n{paragraphs}\
             <p>With scripts on, this page steps through whole functions and searches them.</p>\n\
             {}</main>\n",
            markup(&data.title),
            self.sections
        )
    }
}
