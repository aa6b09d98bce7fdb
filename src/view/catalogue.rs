//! The functions of a whole build, as a list to search.

use std::cmp::Reverse;

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use rustc_hash::FxHashMap;

use crate::text::one_line;
use crate::trace::{Build, BuildFunction};

pub struct Catalogue {
    /// Those with the most steps come first.
    pub items: Vec<Item>,
}

pub struct Item {
    pub function: BuildFunction,
    pub label: String,
    /// Its source file or crate, or its module where that has to tell it from another.
    pub home: String,
    pub steps: usize,
}

impl Catalogue {
    pub fn of(build: &Build) -> Catalogue {
        let mut labels = build.labels();
        let item = |function| Item {
            function,
            label: one_line(&labels.label(build.symbol(function))),
            home: build.first_run(function).owner.clone(),
            steps: build.stages(function).fold(0, |sum, (_, it)| it.steps.saturating_add(sum)),
        };
        let mut items: Vec<Item> = build.functions().map(item).collect();
        let mut alike: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, item) in items.iter().enumerate() {
            alike.entry((&item.label, &item.home)).or_default().push(index);
        }
        let twins: Vec<usize> = alike.into_values().filter(|it| it.len() > 1).flatten().collect();
        for index in twins {
            items[index].home = build.first_run(items[index].function).module.clone();
        }
        items.sort_by_key(|item| Reverse(item.steps));
        Catalogue { items }
    }

    /// Those of `among` that every word of `query` fits, best first. A word fits a label loosely,
    /// and a home, a symbol or a signature as it is.
    pub fn search(
        &self,
        build: &Build,
        query: &str,
        among: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let matcher = SkimMatcherV2::default().ignore_case();
        let rank = |index: usize| {
            let Item { function, label, home, .. } = &self.items[index];
            let (mut score, mut loose_words, mut is_named) = (0, 0, false);
            for word in query.split_whitespace() {
                let is_inside = [label, home, build.symbol(*function), build.signature(*function)]
                    .iter()
                    .any(|it| it.contains(word));
                score += matcher.fuzzy_match(label, word).or(is_inside.then_some(0))?;
                loose_words += usize::from(!is_inside);
                is_named |= label.rsplit("::").next() == Some(word);
            }
            Some((loose_words, !is_named, Reverse(score), index))
        };
        let mut ranks: Vec<_> = among.filter_map(rank).collect();
        ranks.sort_unstable();
        ranks.into_iter().map(|(.., index)| index).collect()
    }
}
