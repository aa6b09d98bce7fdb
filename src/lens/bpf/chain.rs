//! A chain as plain data, read from its calls or back from its relocation.

use super::link::Link;
use super::predict;
use super::relocation::{Question, Relocation};
use super::sites::{Intrinsic, Sites, TYPE_ATTACHMENT, loaded_relocation};
use crate::ir::{NESTING_LIMIT, Placed, Value};
use crate::lens::debug_node::DebugNode;

pub struct Chain<'a> {
    pub site: &'a Placed,
    /// None where the relocation does not add to a pointer.
    pub base: Option<&'a Value>,
    /// The type that the loader looks up.
    pub root: Option<DebugNode<'a>>,
    /// How many roots lie between the base and the first link, where no link says so.
    pub skipped: u32,
    pub links: Vec<Link<'a>>,
    pub enumerator: Option<String>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Predicted(Relocation),
    Made(Relocation),
    /// No relocation will come of it, for this reason.
    Plain(String),
    /// The pass cannot get past the call with this key.
    Aborts(u32, String),
}

impl<'a> Chain<'a> {
    pub fn at(sites: &Sites<'a>, site: &'a Placed) -> Chain<'a> {
        let mut chain = Chain {
            site,
            base: None,
            root: None,
            skipped: 0,
            links: Vec::new(),
            enumerator: None,
            outcome: Outcome::Plain(String::new()),
        };
        match Intrinsic::of(site) {
            Some(intrinsic) => {
                if intrinsic.is_access() || intrinsic == Intrinsic::FieldInfo {
                    chain.collect_links(sites);
                }
                chain.outcome = predict::outcome(sites, &mut chain, intrinsic);
            }
            None => _ = chain.decode(sites),
        }
        chain
    }

    fn collect_links(&mut self, sites: &Sites<'a>) {
        let parent = |&call: &&'a Placed| {
            sites.source_of(call.operands.first()?).filter(|parent| sites.continues(parent, call))
        };
        for call in std::iter::successors(Some(self.site), parent).take(NESTING_LIMIT) {
            self.base = call.operands.first();
            self.links.extend(sites.link(call));
        }
        self.links.reverse();
        // The pass finds all chains before it rewrites any, so a fork's stem still counts once it has gone.
        let stem = self.base.and_then(|base| sites.site_giving(base));
        let stem = stem.filter(|stem| stem.gep().is_some()).map(|stem| Chain::at(sites, stem));
        if let Some(stem) = stem
            && self.links.first().is_none_or(|first| stem.leads_into(&first.container))
        {
            (self.base, self.skipped) = (stem.base, stem.skipped);
            self.links.splice(0..0, stem.links);
        }
    }

    fn leads_into(&self, next: &DebugNode<'a>) -> bool {
        match self.links.last() {
            Some(last) => last.leads_into(next),
            None => self.root.as_ref().is_some_and(|root| root.bare() == next.bare()),
        }
    }

    /// Stops where the name and the debug info part ways.
    fn decode(&mut self, sites: &Sites<'a>) -> Option<()> {
        let load = sites.relocated_by(self.site).unwrap_or(self.site);
        let relocation = loaded_relocation(load)?;
        self.outcome = Outcome::Made(relocation.clone());
        self.base = self.site.gep().map(|gep| gep.base);
        let global = sites.module.global(load.load()?.pointer.global()?)?;
        self.root = DebugNode::new(sites.module, global.attachment(TYPE_ATTACHMENT)?);
        let Relocation::Access { question, indices, .. } = relocation else { return None };
        let container = self.root.clone()?;
        let (&first, rest) = indices.split_first()?;
        if question.is_about_enumerator() {
            self.enumerator = Some(container.bare()?.element(first)?.name().into());
            return None;
        }
        self.skipped = first;
        self.links = Link::along(container, rest);
        Some(())
    }

    pub fn relocation(&self) -> Option<&Relocation> {
        match &self.outcome {
            Outcome::Predicted(relocation) | Outcome::Made(relocation) => Some(relocation),
            Outcome::Plain(_) | Outcome::Aborts(..) => None,
        }
    }

    pub fn question(&self) -> Option<Question> {
        self.relocation().map(Relocation::question)
    }

    /// The byte offset from the base after each link. For a bitfield, that of its word, where known.
    pub fn offsets(&self) -> Vec<u32> {
        let root_size = self.root.as_ref().and_then(DebugNode::bare).map_or(0, |root| root.bytes());
        let mut offset = self.skipped.wrapping_mul(root_size);
        let after = self.links.iter().map(|link| {
            let own_byte = |_| link.field().map_or(0, |field| field.first_bit / 8);
            offset = offset.wrapping_add(link.offset().unwrap_or_else(own_byte));
            offset
        });
        let mut offsets: Vec<u32> = after.collect();
        // The name has the offset of a bitfield's word, but not the alignment that gave it.
        if let Some(made) = self.relocation().filter(|it| it.question() == Question::ByteOffset)
            && let (Some(last), Some(value)) = (offsets.last_mut(), made.value())
        {
            *last = value as u32;
        }
        offsets
    }
}
