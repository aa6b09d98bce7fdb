//! Calls of unknown functions, and other things that the world outside takes part in.
//!
//! A call that may write is an event. The nth event has the same results on both sides, and the
//! proof must show that it is the same call. Any other call is a query: a function of what it sees.

use super::Unknown;
use super::candidate;
use super::memory::{Change, Footprint, Version};
use super::objects::{Reach, STACK};
use super::observation::{Claim, Observation, What};
use super::promises;
use super::run::{EVENT_BITS, Run};
use super::stage::{Name, Origin, Precision, Scalar};
use crate::ir::{Opcode, Text};
use crate::judge::smt::{FALSE, TRUE, Term};
use crate::semantics::{self, Called, Domain, Effects, Flow, Kind, Lane, Reply, Site, Step};

/// What a query is, but for its callee and arguments.
pub type Query = (What, Vec<(usize, Text)>, Effects);

impl<'a> Run<'a> {
    pub fn call(&self, step: &Step, site: &Site, called: &Called<Self>) -> Flow<Self> {
        let (stage, effects) = (self.stage, site.effects);
        let (what, promises) = promises::of_call(self.module, &step.instruction);
        let mut call = Observation { promises, ..self.observation(TRUE, what) };
        call.callee = Some(Scalar::of(&called.callee));
        let mut writes = Footprint { outside: effects.other.write, ids: Vec::new() };
        call.reads.outside = effects.other.read;
        let mut kept = Vec::new();
        for (parameter, value) in site.arguments.iter().zip(&called.arguments) {
            for (lane, &kind) in value.iter().zip(&parameter.shape.lanes) {
                call.values.push((Scalar::of(lane), kind));
                let (id, promises) = (lane.object.id, parameter.promises);
                let is_copied = promises.by_value.is_some();
                if !kind.is_pointer() {
                    continue;
                }
                if is_copied || effects.arguments.read && !promises.no_read {
                    call.reads.ids.push(id);
                }
                if !is_copied && effects.arguments.write && !promises.no_write {
                    writes.ids.push(id);
                }
                if !is_copied && !promises.no_capture {
                    kept.push(id);
                }
            }
        }
        kept.into_iter().for_each(|id| self.let_escape(id));
        let is_stack = |id: &Term| stage.properties(*id)[STACK] != FALSE;
        let passes_stack = call.values.iter().any(|(value, _)| is_stack(&value.object.id));
        call.may_be_tail =
            !(stage.is_region || passes_stack || self.state.borrow().escaped.iter().any(is_stack));
        self.add_escaped(&mut call.reads);
        self.add_escaped(&mut writes);
        let may_land = step.instruction.opcode == Opcode::Invoke && !effects.no_unwind;
        let is_event = effects.writes()
            || may_land
            || matches!(call.what, What::LandingPad(_))
            || !site.is_function;
        if stage.precision == Precision::Quantified
            && self.record.borrow().choices > 0
            && (effects.will_return && is_event || effects.reads() && !is_event)
        {
            // The source could make its choice knowing what this call will answer.
            self.gap(
                TRUE,
                Unknown::NotModelled("a free choice before this call is not modelled".into()),
            );
        }
        self.record.borrow_mut().calls.push(call.when);
        let (origin, operands) = match is_event {
            true => (
                Origin::Reply,
                vec![self.event(call, writes, effects.writes() && !effects.no_free)],
            ),
            false => self.query(call, site),
        };
        let ends = |name, is_ruled_out: bool| {
            if is_ruled_out && !is_event { FALSE } else { stage.free(name, 0, &operands) }
        };
        let is_pad = step.instruction.opcode == Opcode::LandingPad;
        let (halts, unwinds) = match is_pad {
            true => (FALSE, FALSE),
            false => (
                ends(Name::Halts(origin.clone()), effects.will_return),
                ends(Name::Unwinds(origin.clone()), effects.no_unwind),
            ),
        };
        let escaped = self.state.borrow().escaped.clone();
        let lanes = step.shape.lanes.iter().copied().enumerate();
        let value: Vec<_> = lanes
            .map(|lane| stage.made_up(&origin, lane, &operands, Reach::Escaped(&escaped)))
            .collect();
        self.arrive(&value, &step.shape.lanes);
        let reply = Reply { value: value.iter().map(|lane| lane.lane()).collect(), unwinds, halts };
        let (callee, shape, when) = (site.callee.clone(), step.shape.clone(), self.now(TRUE));
        let may_return = !effects.no_return;
        self.record.borrow_mut().replies.push(candidate::Reply {
            callee,
            shape,
            when,
            value,
            halts,
            unwinds,
            may_return,
        });
        let flow = semantics::returned(self, self.program, step, called, reply);
        if !is_event {
            self.end(halts, What::Halt, Vec::new());
        }
        self.stop(halts);
        if step.instruction.opcode != Opcode::Invoke {
            // Otherwise `returned` has made it undefined.
            if !effects.no_unwind && !self.program.effects.no_unwind {
                self.end(unwinds, What::Unwind, Vec::new());
            }
            self.stop(unwinds);
        }
        flow
    }

    pub fn arrive(&self, value: &[Scalar], kinds: &[Kind]) {
        let pointers = value.iter().zip(kinds).filter(|(_, kind)| kind.is_pointer());
        self.stage.incoming.borrow_mut().extend(pointers.map(|(lane, _)| lane.place()));
    }

    fn add_escaped(&self, footprint: &mut Footprint) {
        if footprint.outside {
            footprint.ids.retain(|&id| self.stage.is_private(id) != FALSE);
            footprint.ids.extend(&self.state.borrow().escaped);
        }
        footprint.ids.sort_unstable();
        footprint.ids.dedup();
    }

    /// Gives its number.
    fn event(&self, mut event: Observation, writes: Footprint, may_free: bool) -> Term {
        let (stage, number, reads) = (self.stage, event.number, &event.reads);
        // Memory that the two sides agree on can be replaced as a whole.
        let is_whole = (reads.outside || !writes.outside)
            && writes.ids.iter().all(|&id| stage.covers(reads, id) == TRUE);
        let ids = [&reads.ids[..], &writes.ids].concat();
        event.touches = Footprint { outside: reads.outside || writes.outside, ids };
        self.add_escaped(&mut event.touches);
        self.record.borrow_mut().observations.push(event);
        let state = &mut *self.state.borrow_mut();
        state.events = stage.terms.add(number, self.number(EVENT_BITS, 1));
        let after = |before, writes| {
            let escaped = state.escaped.clone();
            stage.version(Change::Event { before, number, writes, escaped, is_whole })
        };
        if may_free {
            // Even a callee that writes only its own memory may be an allocator.
            let ids = [&writes.ids[..], &state.escaped].concat();
            state.lifetimes = after(state.lifetimes, Footprint { outside: true, ids });
            stage.frees.set(true);
        }
        if writes != Footprint::default() {
            state.memory = after(state.memory, writes);
        }
        number
    }

    /// Gives the function that answers it, and that function's operands.
    fn query(&self, call: Observation, site: &Site) -> (Origin, Vec<Term>) {
        let stage = self.stage;
        let mut operands = Vec::new();
        for lane in call.callee.iter().chain(call.values.iter().map(|(lane, _)| lane)) {
            let zero = stage.plain(self.number(self.width(lane.bits), 0));
            let defined = stage.choose(lane.poison, zero, *lane);
            operands.extend([lane.poison, defined.bits, defined.object.id]);
        }
        operands.extend(site.effects.inaccessible.read.then_some(call.number));
        let reads = call.reads != Footprint::default();
        let memory = reads.then(|| self.as_seen_in(&call.reads, call.memory));
        let mut promises = call.promises;
        promises.retain(|promise| promise.1 != "tail" || reads && !call.may_be_tail);
        let origin =
            Origin::Query(stage.queries.number((call.what, promises, site.effects)), memory);
        let is_harmless = site.callee.as_ref().is_some_and(|name| {
            let header = self.module.header(name);
            name.starts_with("llvm.")
                || header.is_some_and(|it| self.module.expand(&it.attributes).has("speculatable"))
        });
        if !is_harmless {
            self.fail(stage.free(
                Name::Fails(origin.clone(), reads.then_some(call.lifetimes)),
                0,
                &operands,
            ));
        }
        (origin, operands)
    }

    /// Leaves out the last stores, if they are to other objects.
    fn as_seen_in(&self, footprint: &Footprint, mut memory: Version) -> Version {
        while let Change::Store { before, at, .. } = self.stage.change(memory)
            && self.stage.covers(footprint, at.id) == FALSE
        {
            memory = before;
        }
        memory
    }

    /// Does what a step means beyond the one thread and the one value that `semantics` knows.
    pub fn prepare(&self, step: &Step, operands: &[(&[Lane<Self>], &[Kind])]) {
        let instruction = &step.instruction;
        let lanes = || {
            operands
                .iter()
                .flat_map(|(lanes, kinds)| lanes.iter().map(Scalar::of).zip(kinds.iter().copied()))
        };
        let pointers = || lanes().filter(|(_, kind)| kind.is_pointer()).map(|(lane, _)| lane);
        for attachment in
            instruction.attachments.iter().filter(|each| promises::is_claim(&each.kind))
        {
            let skipped = if instruction.opcode == Opcode::Store {
                operands
                    .first()
                    .map_or(0, |value| value.1.iter().filter(|kind| kind.is_pointer()).count())
            } else {
                0
            };
            let pointers = pointers().skip(skipped).map(Scalar::place).collect();
            let claim = Claim { when: self.now(TRUE), text: attachment.text.clone(), pointers };
            self.record.borrow_mut().claims.push(claim);
        }
        // The verifier lets a marker stand only on an alloca, which may lie outside the region.
        if self.stage.is_region
            && instruction.callee_name().is_some_and(|name| name.starts_with("llvm.lifetime."))
            && let Some(at) = pointers().next()
        {
            let terms = &self.stage.terms;
            let is_alloca = terms.and(
                self.stage.properties(at.object.id)[STACK],
                terms.equal(at.bits, self.stage.offset(0)),
            );
            if self.stage.known(at.object.id).is_none() {
                self.fail(terms.unless(terms.not(at.poison), is_alloca));
            }
        }
        let is_shared = instruction.has_flag("volatile")
            || instruction.ordering().is_some()
            || instruction.callee_name() == Some("llvm.sideeffect")
            || instruction.call().is_some_and(|call| {
                call.callee.global().is_some_and(|name| name.starts_with("llvm.mem"))
                    && call.arguments.last().is_some_and(|volatile| volatile.int() != Some(0))
            });
        if is_shared || instruction.opcode == Opcode::PtrToInt {
            pointers().for_each(|pointer| self.let_escape(pointer.object.id));
        }
        if is_shared {
            let mut flags = instruction.flags.clone();
            flags.extend(instruction.load().map(|load| load.ty.to_string().into()));
            let mut event = self.observation(TRUE, What::Shared(instruction.opcode, flags));
            event.values = lanes().collect();
            event.reads.outside = true;
            self.add_escaped(&mut event.reads);
            self.record.borrow_mut().calls.push(event.when);
            let writes = event.reads.clone();
            let number = self.event(event, writes, instruction.ordering().is_some());
            self.stop(self.stage.free(Name::Halts(Origin::Reply), 0, &[number]));
        }
    }
}
