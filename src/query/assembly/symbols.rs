//! Which function of the IR a label of the assembly stands for.

use rustc_hash::FxHashMap;

use crate::ir::name::{is_number, unquote};
use crate::text::plain_lines;
use crate::trace::to_ir::target;
use crate::trace::{Id, View};

/// What the object formats put before a private symbol.
const PRIVATE: [&str; 5] = [".L", "L..", "L", "l", "$"];

pub struct Symbols {
    functions: FxHashMap<String, Id>,
}

impl Symbols {
    pub fn of(view: View) -> Symbols {
        let layout = target(view, "datalayout");
        let has_underscore = layout.split('-').any(|it| matches!(it, "m:o" | "m:x"));
        let (mut functions, mut unnamed) = (FxHashMap::default(), 0);
        for id in view.children(Id::FUNCTIONS).filter(|&id| view.has_own_body(id)) {
            let mut name = unquote(view.name(id)).into_owned();
            if is_number(view.name(id)) {
                unnamed += 1;
                name = format!("__unnamed_{unnamed}");
            }
            let symbol = match name.strip_prefix('\u{1}') {
                Some(verbatim) => verbatim.to_owned(),
                None if has_underscore && !name.starts_with('?') => format!("_{name}"),
                None => name,
            };
            let symbol = plain_lines(&symbol).into_owned();
            if view.linkage(id) == "private" {
                functions.extend(PRIVATE.map(|start| (format!("{start}{symbol}"), id)));
            }
            functions.insert(symbol, id);
        }
        Symbols { functions }
    }

    /// Each label is answered once.
    pub fn take(&mut self, label: &str) -> Option<Id> {
        self.functions.remove(label).or_else(|| {
            // Windows has `_f@8`, `@f@8` and `f@@8` for some calling conventions.
            let (name, _) = label.rsplit_once('@').filter(|(_, bytes)| is_number(bytes))?;
            let name = name.trim_matches('@');
            self.functions.remove(name).or_else(|| self.functions.remove(&format!("_{name}")))
        })
    }
}
