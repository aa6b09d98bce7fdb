//! Changes an input so that a value of the run comes out as wished.
//!
//! It undoes one instruction after another until it meets an argument, a load or a call. That is
//! only a guess, and the next run shows whether it was right.

use super::random::{Random, mask};
use super::trail::{Origin, Trail, number_of};
use crate::ir::Opcode;
use crate::semantics::{Datum, Scalar, World};

/// How many instructions one wish may look at.
pub const PATIENCE: usize = 48;

pub struct Wish<'a> {
    pub trail: Trail<'a>,
    pub world: &'a mut World,
    pub random: &'a mut Random,
    pub patience: usize,
}

impl Wish<'_> {
    /// `None` if nothing was changed.
    pub fn grant(&mut self, origin: Origin, wanted: Scalar) -> Option<()> {
        self.patience = self.patience.checked_sub(1)?;
        let trail = self.trail;
        let line = match origin {
            Origin::Argument(index) => {
                let datum = self.fitted(origin, wanted)?;
                self.world.set_argument(index, datum);
                return Some(());
            }
            Origin::Line(line) => line,
            Origin::Number(_) | Origin::Other => return None,
        };
        let operand = |index| trail.operand(line, index);
        match trail.step(line).instruction.opcode {
            Opcode::Phi => self.grant(trail.incoming(line)?, wanted),
            Opcode::Load => self.load(line, wanted),
            Opcode::Call | Opcode::Invoke => self.call(line, wanted),
            Opcode::ICmp => self.comparison(line, number_of(&wanted)? & 1 == 1),
            Opcode::Select => {
                let condition = trail.number(operand(0))? & 1;
                let taken = operand(if condition == 1 { 1 } else { 2 });
                self.grant(taken, wanted).or_else(|| self.number(operand(0), condition ^ 1))
            }
            Opcode::Trunc => {
                let kept = mask(trail.shape(origin)?.lanes.first()?.width());
                self.number(
                    operand(0),
                    trail.number(operand(0))? & !kept | number_of(&wanted)? & kept,
                )
            }
            Opcode::FCmp => {
                let side = operand(self.random.below(2));
                let side = if trail.datum(side).is_some() { side } else { operand(0) };
                let edge = self.random.edge(*trail.shape(side)?.lanes.first()?, &[]);
                self.grant(side, edge)
            }
            opcode if opcode.is_binary() => {
                let first = self.random.below(2);
                [first, 1 - first].into_iter().find_map(|side| self.arithmetic(line, side, &wanted))
            }
            _ => self.grant(operand(0), wanted),
        }
    }

    pub fn number(&mut self, origin: Origin, wanted: u128) -> Option<()> {
        let width = self.trail.shape(origin)?.lanes.first()?.width();
        self.grant(origin, Scalar::bits(wanted & mask(width)))
    }

    /// The value as it was, with `wanted` in one of its lanes.
    fn fitted(&mut self, origin: Origin, wanted: Scalar) -> Option<Datum> {
        let mut datum = self.trail.datum(origin)?.clone();
        let lane = self.random.below(datum.lanes.len());
        let kind = datum.shape.lanes.get(lane)?;
        *datum.lanes.get_mut(lane)? = match &wanted {
            Scalar::Bits { .. } if !kind.is_pointer() => {
                Scalar::bits(number_of(&wanted)? & mask(kind.width()))
            }
            Scalar::Pointer { .. } if kind.is_pointer() => wanted,
            Scalar::Poison(_) if matches!(origin, Origin::Argument(_)) => wanted,
            _ => return None,
        };
        Some(datum)
    }

    fn load(&mut self, line: usize, wanted: Scalar) -> Option<()> {
        let trail = self.trail;
        let place = trail.place(line, 0)?;
        let stores =
            (0..line).rev().filter(|&it| trail.step(it).instruction.opcode == Opcode::Store);
        if let Some(store) =
            stores.take(PATIENCE).find(|&it| trail.place(it, 1).as_ref() == Some(&place))
        {
            return self.grant(trail.operand(store, 0), wanted);
        }
        let datum = self.fitted(Origin::Line(line), wanted)?;
        self.world.set_memory(&place.0, place.1, &datum);
        Some(())
    }

    fn call(&mut self, line: usize, wanted: Scalar) -> Option<()> {
        let trail = self.trail;
        let callee = |line| trail.step(line).site()?.callee.as_ref();
        let name = callee(line)?;
        if name.starts_with("llvm.") {
            let first = if name.starts_with("llvm.expect") { 0 } else { self.random.below(2) };
            return [first, 0]
                .into_iter()
                .find_map(|it| self.grant(trail.operand(line, it), wanted.clone()));
        }
        // The result may be `noalias`, so it shares no object.
        let is_object = matches!(wanted, Scalar::Pointer { object: Some(_), .. });
        let wanted = if is_object { self.fresh_pointer() } else { wanted };
        let earlier = (0..line).filter(|&line| callee(line) == Some(name)).count();
        let datum = self.fitted(Origin::Line(line), wanted)?;
        self.world.change_result(&format!("@{name}"), earlier, datum);
        Some(())
    }

    fn fresh_pointer(&mut self) -> Scalar {
        Scalar::pointer(format!("obj{}", 1000 + self.random.below(99_000)), 0)
    }

    /// Whether another input may point there too. What the run itself made or was handed is its own.
    fn may_share(&self, pointer: &Scalar) -> bool {
        let Scalar::Pointer { object, free, .. } = pointer else { return false };
        let is_there =
            |lane: &Scalar| matches!(lane, Scalar::Pointer { object: it, .. } if it == object);
        let calls =
            (0..self.trail.run.log.len()).filter(|&line| self.trail.step(line).site().is_some());
        let mut results = calls.filter_map(|line| self.trail.datum(Origin::Line(line)));
        object.is_none() || !free && !results.any(|result| result.lanes.iter().any(is_there))
    }

    fn comparison(&mut self, line: usize, holds: bool) -> Option<()> {
        let trail = self.trail;
        let predicate = trail.step(line).instruction.flags.last()?.as_str();
        let first = self.random.below(2);
        [first, 1 - first].into_iter().find_map(|side| {
            let (own, other) = (trail.operand(line, side), trail.operand(line, 1 - side));
            // How far above the other operand the first one has to be.
            let gap: i128 = match (predicate.get(predicate.len().checked_sub(2)?..)?, holds) {
                ("eq" | "le" | "ge", true) | ("ne" | "lt" | "gt", false) => 0,
                ("lt", true) | ("ge", false) => -1,
                _ => 1,
            };
            if !trail.shape(own)?.lanes.first()?.is_pointer() {
                let gap = if side == 0 { gap } else { -gap };
                return self.number(own, trail.number(other)?.wrapping_add_signed(gap));
            }
            let pointer = match trail.datum(other).and_then(|it| it.lanes.first()) {
                _ if gap != 0 => self.fresh_pointer(),
                Some(pointer) => Some(pointer).filter(|it| self.may_share(it))?.clone(),
                None => trail
                    .place(line, 1 - side)
                    .map_or(Scalar::NULL, |(name, _)| Scalar::pointer(name, 0)),
            };
            self.grant(own, pointer)
        })
    }

    /// Changes the operand at `side`.
    fn arithmetic(&mut self, line: usize, side: usize, wanted: &Scalar) -> Option<()> {
        let trail = self.trail;
        let (own, other) = (trail.operand(line, side), trail.operand(line, 1 - side));
        let (now, all) = (trail.number(own)?, mask(trail.shape(own)?.lanes.first()?.width()));
        let (Some(wanted), Some(with)) = (number_of(wanted), trail.number(other)) else {
            return self.grant(own, wanted.clone());
        };
        let (with, shift) = (with & all, (with % 128) as u32);
        let needed = match (trail.step(line).instruction.opcode, side) {
            (Opcode::Add, _) => wanted.wrapping_sub(with),
            (Opcode::Sub, 0) => wanted.wrapping_add(with),
            (Opcode::Sub, _) => with.wrapping_sub(wanted),
            (Opcode::Xor, _) => wanted ^ with,
            // Both operands need the bit, unless any bit of the mask will do.
            (Opcode::And, _) if wanted & !with != 0 => {
                let is_granted = self.number(other, with | wanted).is_some();
                now | if is_granted { wanted } else { with & with.wrapping_neg() }
            }
            (Opcode::And, _) => now & !with | wanted,
            (Opcode::Or, _) if with & !wanted != 0 => {
                self.number(other, with & wanted)?;
                wanted
            }
            (Opcode::Shl, 0) => wanted >> shift,
            (Opcode::LShr | Opcode::AShr, 0) => wanted << shift,
            (Opcode::Shl | Opcode::LShr | Opcode::AShr, _) => wanted.trailing_zeros().into(),
            (Opcode::Mul, _) => wanted.checked_div(with)?,
            (Opcode::UDiv | Opcode::SDiv, 0) => wanted.wrapping_mul(with),
            _ => wanted,
        };
        if needed & all == now { None } else { self.number(own, needed) }
    }
}
