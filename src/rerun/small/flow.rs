//! Cuts in a draft's control flow, and the mending of its phis after them.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cuts::{Cut, key};
use super::draft::{Block, Body, Draft, Line};
use crate::ir::lexer::respelled;
use crate::ir::{Cfg, Dominators, Opcode, Text, Type};
use crate::trace::Id;

pub fn is_pad(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, LandingPad | CatchPad | CleanupPad | CatchSwitch)
}

impl Draft {
    /// Each block takes the shortest way to `focus`, or returns if there is none.
    pub fn narrowing_cuts(&self, focus: &FxHashSet<Id>) -> Vec<Cut> {
        let mut cuts = Vec::new();
        for body in &self.bodies {
            let (cfg, blocks) = (body.cfg(), &body.blocks);
            let mut is_seen: Vec<bool> = blocks.iter().map(|block| block.holds(focus)).collect();
            let mut pending: VecDeque<usize> =
                (0..blocks.len()).filter(|&at| is_seen[at]).collect();
            cuts.extend(pending.iter().flat_map(|&at| blocks[at].exit()));
            while let Some(to) = pending.pop_front() {
                for &from in cfg.predecessors(to) {
                    if !std::mem::replace(&mut is_seen[from], true) {
                        cuts.extend(blocks[from].jump(&blocks[to]));
                        pending.push_back(from);
                    }
                }
            }
            cuts.extend(
                (0..blocks.len()).filter(|&at| !is_seen[at]).flat_map(|at| blocks[at].exit()),
            );
            cuts.extend(blocks.iter().filter(|it| it.is_orphan).map(|it| Cut::Orphan(it.id)));
        }
        cuts
    }

    /// To the blocks that dominate `focus`: the nearest first, and then ever further up.
    pub fn entering_cuts(&self, focus: &FxHashSet<Id>) -> Vec<Cut> {
        let of_body = |body: &Body| {
            let dominators = Dominators::new(&body.cfg());
            let mut held = (0..body.blocks.len()).filter(|&at| body.blocks[at].holds(focus));
            let chain = std::iter::successors(held.next(), |&at| dominators.immediate(at));
            let held: Vec<usize> = held.collect();
            let chain = chain.take_while(|&at| at > 0);
            let chain = chain.filter(|&at| held.iter().all(|&it| dominators.dominates(at, it)));
            let chosen = chain.enumerate().filter(|&(up, _)| up < 4 || up.is_power_of_two());
            let blocks = chosen.map(|(_, at)| &body.blocks[at]).filter(|block| !block.is_pad());
            blocks.map(|block| Cut::Enter(block.id)).collect::<Vec<_>>()
        };
        self.bodies.iter().flat_map(of_body).collect()
    }

    /// Each branch keeps only its first successor, or only its last.
    pub fn jumping_cuts(&self, is_first: bool) -> Vec<Cut> {
        let mut cuts = Vec::new();
        for body in &self.bodies {
            let cfg = body.cfg();
            for (index, block) in body.blocks.iter().enumerate() {
                let all = cfg.successors(index);
                let kept = if is_first { all.first() } else { all.last() };
                cuts.extend(kept.and_then(|&to| block.jump(&body.blocks[to])));
            }
        }
        cuts
    }

    /// Whether some block has no way out of its function.
    pub fn has_endless_loop(&self) -> bool {
        self.bodies.iter().any(|body| {
            let (cfg, mut ends) = (body.cfg(), vec![false; body.blocks.len()]);
            let mut pending: Vec<usize> =
                (0..ends.len()).filter(|&at| cfg.successors(at).is_empty()).collect();
            while let Some(at) = pending.pop() {
                if !std::mem::replace(&mut ends[at], true) {
                    pending.extend(cfg.predecessors(at));
                }
            }
            ends.contains(&false)
        })
    }

    pub fn block_cuts(&self, of_block: fn(&Block) -> Vec<Cut>) -> Vec<Cut> {
        self.bodies.iter().flat_map(|body| &body.blocks).flat_map(of_block).collect()
    }
}

impl Block {
    pub fn exit(&self) -> Vec<Cut> {
        Vec::from_iter(
            (self.last().instruction.opcode != Opcode::Ret).then_some(Cut::Exit(self.id)),
        )
    }

    pub fn cases(&self) -> Vec<Cut> {
        let last = &self.last().instruction;
        let cases = last.operands.chunks_exact(2).skip(1).filter(|_| last.opcode == Opcode::Switch);
        cases.map(|case| Cut::Case(self.id, key(&case[0].text))).collect()
    }

    pub fn join(&self) -> Vec<Cut> {
        vec![Cut::Join(self.id)]
    }

    fn jump(&self, to: &Block) -> Option<Cut> {
        (self.target().is_none() && !to.is_pad()).then_some(Cut::Jump(self.id, to.id))
    }

    fn holds(&self, ids: &FxHashSet<Id>) -> bool {
        ids.contains(&self.id) || self.lines.iter().any(|line| ids.contains(&line.id))
    }

    fn is_pad(&self) -> bool {
        self.lines.iter().any(|line| is_pad(line.instruction.opcode))
    }

    /// Where it goes, if it ends in a plain jump.
    fn target(&self) -> Option<&str> {
        let last = &self.last().instruction;
        self.successors().next().filter(|_| last.opcode == Opcode::Br && last.operands.len() == 1)
    }

    fn last(&self) -> &Line {
        self.lines.last().expect("a draft's block has a terminator")
    }

    fn end_with(&mut self, text: String) {
        self.lines.last_mut().expect("a draft's block has a terminator").set(text);
    }
}

impl Body {
    fn cfg(&self) -> Cfg {
        let index: FxHashMap<&str, usize> =
            self.blocks.iter().map(|it| &*it.name).zip(0..).collect();
        let edges =
            |block: &Block| block.successors().filter_map(|it| index.get(it).copied()).collect();
        Cfg::of_edges(self.blocks.iter().map(edges).collect())
    }

    /// Replaces `%name` in the lines that `is_meant` accepts.
    fn replace(&mut self, name: &str, by: &str, is_meant: impl Fn(Opcode) -> bool) {
        let old = format!("%{name}");
        for line in self.blocks.iter_mut().flat_map(|block| &mut block.lines) {
            let has_it = line.instruction.operands.iter().any(|it| it.local() == Some(name));
            if has_it && is_meant(line.instruction.opcode) {
                let new = |token: &str| (token == old).then(|| by.to_owned());
                line.set(respelled(&line.instruction.text, |token| new(token.text)));
            }
        }
    }
}

pub fn cut(body: &mut Body, cuts: &FxHashSet<Cut>) {
    let names: FxHashMap<Id, Text> =
        body.blocks.iter().map(|it| (it.id, it.name.clone())).collect();
    let jump = |cut: &Cut| match cut {
        Cut::Jump(from, to) => Some((*from, names.get(to)?)),
        Cut::Enter(to) => Some((body.blocks[0].id, names.get(to)?)),
        _ => None,
    };
    let jumps: FxHashMap<Id, &Text> = cuts.iter().filter_map(jump).collect();
    let exit = match &body.result {
        Type::Void => "ret void".to_owned(),
        ty => format!("ret {ty} %result"),
    };
    for block in &mut body.blocks {
        block.is_orphan &= !cuts.contains(&Cut::Orphan(block.id));
        if let Some(to) = jumps.get(&block.id) {
            block.end_with(format!("br label %{to}"));
        } else if cuts.contains(&Cut::Exit(block.id)) {
            block.end_with(exit.clone());
        } else if block.cases().iter().any(|cut| cuts.contains(cut)) {
            let last = block.last().instruction.clone();
            let mut pairs = last.operands.chunks_exact(2);
            let spell = |pair: &[crate::ir::Value]| {
                format!("{} {}, label {}", pair[0].ty, pair[0], pair[1])
            };
            let head = pairs.next().map(spell).unwrap_or_default();
            let kept =
                pairs.filter(|case| !cuts.contains(&Cut::Case(block.id, key(&case[0].text))));
            let cases: String = kept.map(|case| format!("    {}\n", spell(case))).collect();
            block.end_with(format!("switch {head} [\n{cases}  ]"));
        }
    }
    mend(body);
    let joined =
        body.blocks.iter().map(|block| block.id).filter(|&id| cuts.contains(&Cut::Join(id)));
    joined.collect::<Vec<_>>().into_iter().for_each(|id| _ = join(body, id));
}

/// Drops the blocks that nothing leads to any more, and gives each phi one value for each edge.
fn mend(body: &mut Body) {
    let cfg = body.cfg();
    let mut is_kept = vec![false; body.blocks.len()];
    let mut pending: Vec<usize> =
        (0..is_kept.len()).filter(|&at| at == 0 || body.blocks[at].is_orphan).collect();
    while let Some(at) = pending.pop() {
        if !std::mem::replace(&mut is_kept[at], true) {
            pending.extend(cfg.successors(at));
        }
    }
    let mut is_kept = is_kept.into_iter();
    body.blocks.retain(|_| is_kept.next() == Some(true));
    let mut edges: FxHashMap<String, Vec<Text>> = FxHashMap::default();
    for block in &body.blocks {
        block
            .successors()
            .for_each(|to| edges.entry(to.into()).or_default().push(block.name.clone()));
    }
    for block in &mut body.blocks {
        let edges = edges.remove(&*block.name).unwrap_or_default();
        block.lines.retain(|line| line.instruction.opcode != Opcode::Phi || !edges.is_empty());
        for line in block.lines.iter_mut().filter(|line| line.instruction.opcode == Opcode::Phi) {
            set_edges(line, &edges, None);
        }
    }
}

/// A new edge gets the value that the one from `like` had, or else a new input.
fn set_edges(line: &mut Line, edges: &[Text], like: Option<&str>) {
    let phi = line.instruction.clone();
    let (name, mut open) = (phi.name.as_deref().unwrap_or_default(), edges.to_vec());
    let mut entries = Vec::new();
    for (value, from) in phi.incoming() {
        if let Some(at) = open.iter().position(|edge| from.local() == Some(&**edge)) {
            entries.push(format!("[ {value}, %{} ]", open.swap_remove(at)));
        }
    }
    if open.is_empty() && entries.len() == phi.incoming().count() {
        return;
    }
    let value_from = |block: &str| phi.incoming().find(|(_, from)| from.local() == Some(block));
    for edge in open {
        let value = value_from(&edge).or_else(|| value_from(like?));
        let value = value.map_or(format!("%{name}.{edge}"), |(value, _)| value.to_string());
        entries.push(format!("[ {value}, %{edge} ]"));
    }
    line.set(format!("%{name} = phi {} {}", phi.ty, entries.join(", ")));
}

fn join(body: &mut Body, id: Id) -> Option<()> {
    let at = body.blocks.iter().position(|block| block.id == id).filter(|&at| at > 0)?;
    let (cfg, block) = (body.cfg(), body.blocks[at].clone());
    let is_phi = |line: &Line| line.instruction.opcode == Opcode::Phi;
    if let &[from] = cfg.predecessors(at)
        && from != at
        && body.blocks[from].target().is_some()
    {
        let lines = &mut body.blocks[from].lines;
        lines.pop();
        lines.extend(block.lines.iter().filter(|line| !is_phi(line)).cloned());
        let new_name = format!("%{}", body.blocks[from].name);
        body.blocks.remove(at);
        body.replace(&block.name, &new_name, |_| true);
        for phi in block.lines.iter().filter(|line| is_phi(line)).map(|line| &line.instruction) {
            body.replace(phi.name.as_ref()?, &phi.incoming().next()?.0.text, |_| true);
        }
        return Some(());
    }
    let target = block.target().filter(|&to| block.lines.len() == 1 && block.name != to)?;
    body.blocks.remove(at);
    body.replace(&block.name, &format!("%{target}"), Opcode::is_terminator);
    let edges_of = |from: &Block| {
        vec![from.name.clone(); from.successors().filter(|&it| it == target).count()]
    };
    let edges: Vec<Text> = body.blocks.iter().flat_map(edges_of).collect();
    let lines = &mut body.blocks.iter_mut().find(|it| it.name == target)?.lines;
    lines.retain(|line| !is_phi(line) || !edges.is_empty());
    lines
        .iter_mut()
        .filter(|it| is_phi(it))
        .for_each(|it| set_edges(it, &edges, Some(&block.name)));
    Some(())
}
