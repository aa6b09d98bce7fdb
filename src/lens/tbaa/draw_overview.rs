//! Draws a whole function: each tag with its accesses, the type tree, and every pair's answer.

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_width::UnicodeWidthStr;

use super::access::{Group, groups};
use super::alias::Judge;
use super::draw_focus::{brief, draw_access, tag_title};
use super::draw_walk::{MARGIN, draw_walk, summary};
use super::node::Tuple;
use crate::lens::LensInput;
use crate::lens::source_names::SourceNames;
use crate::text::{Ink, Picture};

pub fn draw_overview<'a>(picture: &mut Picture, input: LensInput<'a>) {
    let names = SourceNames::new(input.module, input.function);
    let named = |group: Group<'a>| Group { walk: group.walk.named(&names), ..group };
    let groups: Vec<Group> = groups(input.module, input.function).into_iter().map(named).collect();
    let room = input.width.saturating_sub(MARGIN);
    for group in &groups {
        picture.gap();
        let key = group.accesses.first().map(|placed| placed.key);
        let title = tag_title(&group.walk);
        let row = picture.row(key).add(Ink::Number, title).add(Ink::Plain, " ");
        row.cell(Ink::Strong, &summary(&group.walk), input.width.saturating_sub(row.width()));
        draw_walk(picture, input.module, &group.walk, key, input.width);
        for placed in &group.accesses {
            picture.row(Some(placed.key)).pad_to(MARGIN).cell(Ink::Plain, &brief(placed), room);
        }
    }
    for (_, placed) in input.function.instructions() {
        if placed.attachment("tbaa.struct").is_some() {
            picture.gap();
            draw_access(picture, input, "", placed);
        }
    }
    let valid: Vec<&Group> = groups.iter().filter(|group| group.walk.fault.is_none()).collect();
    draw_tree(picture, input, &valid);
    if valid.len() > 1 {
        draw_matrix(picture, input, &valid);
    }
}

/// The access types under their roots, each with the tags that end at it.
fn draw_tree(picture: &mut Picture, input: LensInput, groups: &[&Group]) {
    let mut children: FxHashMap<Option<Tuple>, Vec<Tuple>> = FxHashMap::default();
    let mut tags: FxHashMap<&Tuple, String> = FxHashMap::default();
    let mut seen = FxHashSet::default();
    for Group { walk, .. } in groups {
        let Some(access) = &walk.access else { continue };
        tags.entry(access).or_default().push_str(&format!(" {}", walk.tag));
        let lineage = access.lineage(input.module);
        for (index, ty) in lineage.iter().enumerate() {
            if seen.insert(ty.clone()) {
                children.entry(lineage.get(index + 1).cloned()).or_default().push(ty.clone());
            }
        }
    }
    let roots = children.remove(&None).unwrap_or_default();
    if !roots.is_empty() {
        picture.gap();
    }
    let mut pending: Vec<_> = roots.into_iter().rev().map(|ty| (ty, String::new(), "")).collect();
    while let Some((ty, stem, branch)) = pending.pop() {
        let text = ty.label();
        let row = picture.row(None).add(Ink::Dim, &stem).add(Ink::Dim, branch);
        row.cell(Ink::Type, &text, text.width().min(input.width.saturating_sub(row.width())));
        if let Some(tags) = tags.get(&ty) {
            row.cell(Ink::Number, &format!(" {tags}"), input.width.saturating_sub(row.width()));
        }
        let stem = match branch {
            _ if stem.width() > input.width / 2 => stem,
            "├ " => stem + "│ ",
            "└ " => stem + "  ",
            _ => stem,
        };
        let below = children.remove(&Some(ty)).unwrap_or_default().into_iter().rev().enumerate();
        pending.extend(below.map(|(at, ty)| (ty, stem.clone(), if at == 0 { "└ " } else { "├ " })));
    }
}

fn draw_matrix(picture: &mut Picture, input: LensInput, groups: &[&Group]) {
    let tags: Vec<String> = groups.iter().map(|group| group.walk.tag.to_string()).collect();
    let cell = tags.iter().map(|tag| tag.width() + 1).max().unwrap_or(1);
    let titles = groups.iter().map(|group| cell + summary(&group.walk).width());
    let left = titles.max().unwrap_or(0).min(input.width / 3).max(cell);
    let shown = &groups[..groups.len().min(input.width.saturating_sub(left + 2) / cell)];
    let judge = Judge::new(input.module, input.function);
    picture.gap();
    let head = picture.row(None).pad_to(left + 2);
    for tag in &tags[..shown.len()] {
        head.cell(Ink::Number, tag, cell);
    }
    for (group, tag) in shown.iter().zip(&tags) {
        let row = picture.row(group.accesses.first().map(|placed| placed.key));
        row.cell(Ink::Number, tag, cell).cell(Ink::Type, &summary(&group.walk), left - cell);
        row.pad_to(left + 2);
        for other in shown {
            let verdict = judge.compare(Some(&group.walk), Some(&other.walk));
            let (ink, mark) =
                if verdict.is_no_alias() { (Ink::Good, "·") } else { (Ink::Warning, "■") };
            row.cell(ink, mark, cell);
        }
    }
    let mut legend = String::from("■ may alias, · no alias");
    if shown.len() < groups.len() {
        legend += &format!("; the first {} of {} tags", shown.len(), groups.len());
    }
    picture.say(None, Ink::Dim, 0, input.width, &legend);
}
