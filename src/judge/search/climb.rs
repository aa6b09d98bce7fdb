//! Searches code without branches, whose inputs must first get past its assumptions.

use super::random::mask;
use super::{BEFORE, Search, Witness};
use crate::semantics::{Datum, End, Kind, Run, Scalar, World};

/// How many inputs are tried: at least, for each lane of the arguments, and at most.
const TRIES: (usize, usize, usize) = (100, 100, 1200);

impl Search<'_> {
    /// Changes a few arguments at a time, and goes on from the input that got furthest.
    pub fn climb(&mut self) -> Option<Witness> {
        let mut best = self.run(BEFORE, &mut World::new(0));
        let lanes: usize = best.arguments.iter().map(|it| it.lanes.len()).sum();
        let tries = if lanes == 0 { 4 } else { (TRIES.0 + TRIES.1 * lanes).min(TRIES.2) };
        for turn in 0..tries {
            let mut arguments = best.arguments.clone();
            // An input with poison is the hardest to read, so it comes last.
            let has_poison = turn > tries * 7 / 8;
            for index in 0..=self.random.below(3) {
                self.vary(&mut arguments, &best, has_poison && index == 0);
            }
            let mut world = World::new(if self.random.one_in(4) { turn as u64 } else { 0 });
            arguments.into_iter().enumerate().for_each(|(index, it)| world.set_argument(index, it));
            let before = self.run(BEFORE, &mut world);
            if !has_poison && (height(&before) >= height(&best) || self.random.one_in(40)) {
                best = before.clone();
            }
            if let Some(witness) = self.compare(world, before, None) {
                return Some(witness);
            }
        }
        None
    }

    fn vary(&mut self, arguments: &mut [Datum], run: &Run, is_poison: bool) -> Option<()> {
        let random = &mut self.random;
        let index = random.below(arguments.len());
        let lane = random.below(arguments.get(index)?.lanes.len());
        let kind = *arguments[index].shape.lanes.get(lane)?;
        let values = run.log.iter().filter_map(|line| line.value.as_ref()).chain(&run.arguments);
        let seen = Vec::from_iter(values.flat_map(|it| &it.lanes));
        let mut near = || {
            let own = random.pick(&self.numbers).copied().filter(|_| random.one_in(2));
            own.or_else(|| number(random.pick(&seen)?)).unwrap_or(0)
        };
        let (first, second) = (near(), near());
        let own = number(&arguments[index].lanes[lane]).unwrap_or(0);
        // These make a sum equal to something, or make it wrap.
        let difference = first.wrapping_sub(second);
        let top = mask(kind.width()) >> random.below(2);
        let near =
            [first, first, difference, own.wrapping_add(difference), top.wrapping_sub(first)];
        let pointers = seen.iter().filter(|it| matches!(it, Scalar::Pointer { free: false, .. }));
        let pointers = Vec::from_iter(pointers);
        arguments[index].lanes[lane] = match (kind, random.below(5)) {
            _ if is_poison => Scalar::Poison(None),
            (Kind::Pointer(_), 0) => Scalar::NULL,
            (Kind::Pointer(_), 1) => Scalar::pointer(format!("arg{index}"), 0),
            (Kind::Pointer(_), 2) => Scalar::pointer(format!("arg{index}"), first as u64 % 64),
            // From such an address, an offset wraps round to null.
            (Kind::Pointer(width), 3) if random.one_in(2) => {
                let offset = (first.wrapping_neg() & mask(width)) as u64;
                Scalar::Pointer { object: None, offset, free: false }
            }
            (Kind::Pointer(_), _) => (**random.pick(&pointers)?).clone(),
            (Kind::Int(width), 0 | 1) => Scalar::bits(random.pick(&near)? & mask(width)),
            _ => random.edge(kind, &near),
        };
        Some(())
    }

    /// The same fault with each integer argument as near to zero as halving finds it.
    pub fn at_boundary(&mut self, mut witness: Witness) -> Witness {
        for index in 0..witness.before.arguments.len() {
            let given = witness.before.arguments[index].clone();
            let (&[Kind::Int(width @ 2..=128)], Some(value)) =
                (&given.shape.lanes[..], given.lanes.first().and_then(number))
            else {
                continue;
            };
            let is_negative = value >> (width - 1) == 1;
            let signed = |it: u128| if is_negative { it.wrapping_neg() & mask(width) } else { it };
            let (mut good, mut bad) = (0, signed(value));
            while bad - good > 1 {
                let (middle, mut world) = (good + (bad - good) / 2, witness.world.clone());
                let lanes = vec![Scalar::bits(signed(middle))];
                world.set_argument(index, Datum::new(&given.shape, lanes));
                let kind = witness.difference.kind;
                match self.try_input(world).filter(|it| it.difference.kind == kind) {
                    Some(found) => (witness, bad) = (found, middle),
                    None => good = middle,
                }
            }
        }
        witness
    }
}

fn height(run: &Run) -> u64 {
    match &run.end {
        End::Undefined(_) => run.steps,
        End::Returned(value) if value.lanes.iter().any(|it| matches!(it, Scalar::Poison(_))) => {
            u64::MAX - 1
        }
        _ => u64::MAX,
    }
}

fn number(scalar: &Scalar) -> Option<u128> {
    let Scalar::Bits { value, .. } = scalar else { return None };
    value.try_into().ok()
}
