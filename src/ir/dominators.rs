//! The dominator tree, by the algorithm of Lengauer and Tarjan, without recursion.

use std::ops::Range;

use super::Cfg;

#[derive(Clone, Debug)]
pub struct Dominators {
    immediate: Vec<Option<usize>>,
    /// Each block's subtree, in a preorder of the dominator tree; empty if it is unreachable.
    subtree: Vec<Range<usize>>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let search = DepthFirst::new(cfg);
        let parents = immediate_dominators(cfg, &search);
        let mut sizes = vec![1; parents.len()];
        for node in (1..parents.len()).rev() {
            sizes[parents[node]] += sizes[node];
        }
        let mut immediate = vec![None; cfg.block_count()];
        let mut subtree = vec![0..0; cfg.block_count()];
        let mut next_child = vec![0; parents.len()];
        for (node, &block) in search.blocks.iter().enumerate() {
            let start = next_child[parents[node]];
            next_child[parents[node]] += sizes[node];
            next_child[node] = start + 1;
            subtree[block] = start..start + sizes[node];
            immediate[block] = (node != 0).then(|| search.blocks[parents[node]]);
        }
        Dominators { immediate, subtree }
    }

    /// As in LLVM, a block dominates itself, and every block dominates an unreachable one.
    pub fn dominates(&self, dominator: usize, block: usize) -> bool {
        !self.is_reachable(block) || self.subtree[dominator].contains(&self.subtree[block].start)
    }

    /// None for the entry and for unreachable blocks.
    pub fn immediate(&self, block: usize) -> Option<usize> {
        self.immediate[block]
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        !self.subtree[block].is_empty()
    }
}

/// Numbers the reachable blocks in preorder. Such a number is called a node.
struct DepthFirst {
    blocks: Vec<usize>,
    nodes: Vec<Option<usize>>,
    parents: Vec<usize>,
}

impl DepthFirst {
    fn new(cfg: &Cfg) -> DepthFirst {
        let mut nodes = vec![None; cfg.block_count()];
        let (mut blocks, mut parents) = (Vec::new(), Vec::new());
        let mut stack = vec![(0, 0)];
        while let Some((block, parent)) = stack.pop() {
            if let Some(slot @ None) = nodes.get_mut(block) {
                let node = blocks.len();
                *slot = Some(node);
                blocks.push(block);
                parents.push(parent);
                stack.extend(cfg.successors(block).iter().map(|&next| (next, node)));
            }
        }
        DepthFirst { blocks, nodes, parents }
    }
}

/// For each node, that of its immediate dominator.
fn immediate_dominators(cfg: &Cfg, search: &DepthFirst) -> Vec<usize> {
    let count = search.blocks.len();
    let mut forest = Forest {
        semi: (0..count).collect(),
        best: (0..count).collect(),
        ancestor: vec![None; count],
    };
    let mut dominator = vec![0; count];
    let mut waiting = vec![Vec::new(); count];
    for node in (1..count).rev() {
        let predecessors = cfg.predecessors(search.blocks[node]).iter();
        for predecessor in predecessors.filter_map(|&block| search.nodes[block]) {
            let best = forest.lowest(predecessor);
            forest.semi[node] = forest.semi[node].min(forest.semi[best]);
        }
        let parent = search.parents[node];
        waiting[forest.semi[node]].push(node);
        forest.ancestor[node] = Some(parent);
        for other in std::mem::take(&mut waiting[parent]) {
            let best = forest.lowest(other);
            dominator[other] = if forest.semi[best] < forest.semi[other] { best } else { parent };
        }
    }
    for node in 1..count {
        if dominator[node] != forest.semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
    }
    dominator
}

struct Forest {
    semi: Vec<usize>,
    best: Vec<usize>,
    ancestor: Vec<Option<usize>>,
}

impl Forest {
    /// The node with the lowest semidominator on the way up from `node`, which is compressed.
    fn lowest(&mut self, node: usize) -> usize {
        let mut path = Vec::new();
        let mut current = node;
        while let Some(above) = self.ancestor[current].filter(|&up| self.ancestor[up].is_some()) {
            path.push((current, above));
            current = above;
        }
        for (below, above) in path.into_iter().rev() {
            if self.semi[self.best[above]] < self.semi[self.best[below]] {
                self.best[below] = self.best[above];
            }
            self.ancestor[below] = self.ancestor[above];
        }
        self.best[node]
    }
}
