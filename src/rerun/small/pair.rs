//! The reduced function before and after its rewrite, as `@src` and `@tgt`.

use anyhow::{Context, Result, bail, ensure};

use super::Reduced;
use super::draft::{Body, Draft};
use super::names::Names;
use crate::ir::Module;
use crate::rerun::reprint;
use crate::trace::{Id, Moment};

const ONE_FUNCTION: &str = "a pair shows an edit inside one function";
const INSTEAD: &str = "--as test gives a module that makes it";

impl Reduced {
    /// A file for `irstep check --pair` and Alive2. `comments` go at its top.
    pub fn pair(&self, comments: &[String]) -> Result<String> {
        let (trace, rewrite) = (&self.trace, &self.rewrite);
        let function = (rewrite.function)
            .with_context(|| format!("{ONE_FUNCTION}, and this step edits a global\n{INSTEAD}"))?;
        let is_alone =
            trace.rewrites().iter().all(|it| it.noise.is_some() || it.lead == rewrite.lead);
        let (own, whole) = ([rewrite.before, rewrite.after], [trace.start(), trace.end()]);
        // In the middle of a pass the function may be invalid, or have dead lines.
        for moments in if is_alone { [whole, own] } else { [own, whole] } {
            let Some(text) = self.pair_of(function, moments)? else { continue };
            let is_read = crate::judge::pair::functions(&Module::parse(text.as_str())).is_ok();
            if is_read && reprint(&text, &self.options)?.is_some() {
                let has_more = moments == whole && !is_alone;
                let more = has_more.then(|| "`@tgt` also has the pass's other rewrites".to_owned());
                return Ok(self.heading(&[comments, more.as_slice()].concat()) + &text);
            }
        }
        bail!(
            "{ONE_FUNCTION}, and this step does not leave two valid bodies of one type\n{INSTEAD}"
        )
    }

    /// `None` if either state lacks the function's body.
    fn pair_of(&self, function: Id, moments: [Moment; 2]) -> Result<Option<String>> {
        let [before, after] = moments.map(|moment| self.trace.at(moment));
        let all = before.children(Id::FUNCTIONS).filter(|&id| before.children(id).next().is_some());
        let drafts = Draft::of(before, &all.collect::<Vec<_>>()).zip(Draft::of(after, &[function]));
        let Some((mut pair, mut later)) = drafts else { return Ok(None) };
        let at = pair.bodies.iter().position(|body| body.id == function);
        let Some((at, mut target)) = at.zip(later.bodies.pop()) else { return Ok(None) };
        ensure!(
            !pair.referenced().contains(&*target.name),
            "{ONE_FUNCTION}, and this step relies on the function's callers\n{INSTEAD}"
        );
        let source = &mut pair.bodies[at];
        let text_of = |body: &Body| {
            Draft { items: Vec::new(), bodies: vec![body.clone()], are_helpers_harmless: true }
                .text()
        };
        if text_of(source) == text_of(&target) {
            return Ok(None);
        }
        (source.name, target.name) = ("@src".to_owned(), "@tgt".to_owned());
        pair.bodies.insert(at + 1, target);
        for item in later.items {
            let is_known = pair.items.iter().any(|it| it.name == item.name)
                || pair.bodies.iter().any(|body| item.name == *body.name);
            pair.items.extend((!is_known).then_some(item));
        }
        Ok(Some(Names::new(&self.trace, moments).apply(&pair.text())))
    }
}
