//! Built-in syntax definitions, and what their scopes stand for.

use syntect::parsing::{Scope, SyntaxDefinition, SyntaxSet, SyntaxSetBuilder};

pub struct Grammar<Style> {
    pub syntaxes: SyntaxSet,
    styles: Vec<(Scope, Style)>,
}

impl<Style: Copy> Grammar<Style> {
    /// Each style goes with the scopes that begin with its name. The first that fits wins.
    pub fn new(sources: &[&str], styles: &[(&str, Style)]) -> Self {
        let mut builder = SyntaxSetBuilder::new();
        for source in sources {
            builder.add(
                SyntaxDefinition::load_from_str(source, false, None).expect("a valid grammar"),
            );
        }
        let parse =
            |&(scope, style): &(&str, Style)| (Scope::new(scope).expect("a valid scope"), style);
        Grammar { syntaxes: builder.build(), styles: styles.iter().map(parse).collect() }
    }

    pub fn style_of(&self, scope: Scope) -> Option<Style> {
        self.styles.iter().find(|(prefix, _)| prefix.is_prefix_of(scope)).map(|&(_, style)| style)
    }
}
