use crate::ir::{Block, Function, Header, Instruction, Placed};

fn function(successors: impl Iterator<Item = Vec<usize>>) -> Function {
    let blocks = successors.enumerate().map(|(block, targets)| {
        let labels: Vec<_> = targets.iter().map(|target| format!("label %{target}")).collect();
        let jump = Instruction::parse(format!("indirectbr ptr null, [{}]", labels.join(", ")));
        Block::new(block.to_string(), vec![Placed::new(0, jump.into())])
    });
    Function::new(Header::parse("define void @f()"), blocks.collect())
}

#[test]
fn a_dominator_is_a_block_that_no_path_avoids() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let count = random.usize(1..12);
        // One target in `count + 1` is undefined.
        let function = function(
            (0..count).map(|_| (0..random.usize(..4)).map(|_| random.usize(..=count)).collect()),
        );
        for (dominator, block) in (0..count * count).map(|pair| (pair / count, pair % count)) {
            assert_eq!(
                function.dominators().dominates(dominator, block),
                function.cfg().path_avoiding(block, dominator).is_none()
            );
        }
    }
}

#[test]
fn a_path_goes_round_the_avoided_block() {
    let diamond = function([vec![1, 2], vec![3], vec![3], vec![]].into_iter());
    assert_eq!(diamond.cfg().path_avoiding(3, 1), Some(vec![0, 2, 3]));
    assert_eq!(diamond.dominators().immediate(3), Some(0));
}

#[test]
fn a_long_loop_needs_no_deep_stack() {
    let chain = function((0..20_000).map(|block| vec![block + 1, 1]));
    assert_eq!(chain.dominators().immediate(19_999), Some(19_998));
}
