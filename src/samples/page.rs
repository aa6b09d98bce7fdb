//! Keeps the tables in `docs/reference/gallery.md` in step with the samples.

use std::fmt::Write;

use super::GROUPS;
use crate::testing::assert_fresh_part;

#[test]
fn the_page_is_fresh() {
    let mut tables = String::new();
    for (group, samples) in &GROUPS {
        write!(tables, "\n### {group}\n\n").unwrap();
        tables += "| Name | What happens | Target | Options |\n| --- | --- | --- | --- |\n";
        for sample in *samples {
            let (name, title, about) = (sample.name, sample.title, sample.about);
            let (target, flags) = (sample.architecture().unwrap_or("none"), sample.flags());
            writeln!(tables, "| `{name}` | **{title}.** {about} | {target} | `{flags}` |").unwrap();
        }
    }
    assert_fresh_part("docs/reference/gallery.md", &(tables + "\n"));
}
