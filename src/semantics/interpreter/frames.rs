//! Into callees, and out again.

use std::sync::Arc;

use super::computer::Computer;
use super::execute::{Ended, Execution, Exit, Frame};
use super::{Calls, End};
use crate::semantics::{
    Called, Domain, Flow, Lane, Logic, Machine, Program, Reply, Site, Step, Storage,
};
use crate::semantics::{returned, store};

/// How many values the calls that are running may hold together.
const SLOT_LIMIT: usize = 1 << 21;

impl<'r> Execution<'_, 'r> {
    pub fn call(
        &mut self,
        program: &Program,
        step: &Step,
        redirected: Option<Arc<Step>>,
        called: Called<Computer<'r>>,
    ) -> Result<(), Ended> {
        let m = self.m;
        let site = step.site().expect("only a call calls");
        if site.callee.is_none() {
            m.depend_on(called.callee.bits.freedom());
            let id = called.callee.object.id;
            let global =
                m.world.borrow().regions.get(id as usize).and_then(|region| region.global.clone());
            if let Some(name) = global.filter(|_| called.callee.bits.value == 0) {
                let direct = m.interpreter.redirect(program, step, &name);
                if m.options.log && self.callers.is_empty() {
                    self.run.log.pop();
                }
                let flow = self.evaluate(program, &direct, &direct.operands)?;
                return self.follow(program, &direct, Some(direct.clone()), flow);
            }
        }
        let name = site.callee.as_ref().filter(|_| site.defined && m.options.calls == Calls::Run);
        let fits = |callee: &Arc<Program>| {
            let kinds = callee.parameters.iter().map(|each| &each.shape.lanes);
            kinds.eq(site
                .arguments
                .iter()
                .take(callee.parameters.len())
                .map(|each| &each.shape.lanes))
                && callee.result.lanes == step.shape.lanes
        };
        let Some(callee) = name.and_then(|name| m.interpreter.callee(name)).filter(fits) else {
            let reply = m.improvise(&mut self.events, step, site, &called);
            return self.resume(program, step, &called, reply);
        };
        self.slots_held += callee.slots + 8;
        if self.slots_held > SLOT_LIMIT {
            return Err(self.end(End::OutOfFuel));
        }
        let mut frame = Frame::new(callee, m.store.borrow().stack.len());
        if frame.program.is_variadic {
            frame.variadic_area =
                Some(pack(m, program, site, &called, frame.program.parameters.len()));
        }
        let arguments = called.arguments.clone();
        self.frame.calling = Some((called, redirected));
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        self.begin(arguments)
    }

    pub fn resume(
        &mut self,
        program: &Program,
        step: &Step,
        called: &Called<Computer<'r>>,
        reply: Reply<Computer<'r>>,
    ) -> Result<(), Ended> {
        let (unwinds, halts) = (reply.unwinds.value, reply.halts.value);
        let flow = returned(self.m, program, step, called, reply);
        self.check()?;
        match &flow {
            _ if halts => return Err(self.end(End::Halted)),
            Flow::Next(_) if unwinds => return self.leave(Exit::Unwinds),
            Flow::Next(value) | Flow::Jump(value, _)
                if !unwinds && !value.is_empty() && self.callers.is_empty() =>
            {
                if let Some(call) = self.run.log.last_mut() {
                    call.value = Some(self.m.datum(&step.shape, value));
                }
            }
            _ => {}
        }
        self.follow(program, step, None, flow)
    }

    pub fn leave(&mut self, exit: Exit<'r>) -> Result<(), Ended> {
        let Some(caller) = self.callers.pop() else {
            let end = self.finish(exit);
            return Err(self.end(end));
        };
        let frame = std::mem::replace(&mut self.frame, caller);
        self.slots_held -= frame.program.slots + 8;
        let mut store = self.m.store.borrow_mut();
        for id in store.stack.split_off(frame.stack_height) {
            store.set_alive(id, false);
        }
        self.exit = Some(exit);
        self.focus();
        Ok(())
    }

    fn finish(&mut self, exit: Exit<'r>) -> End {
        let (m, program) = (self.m, &self.frame.program);
        let unwinds = matches!(exit, Exit::Unwinds);
        let dead = program.parameters.iter().zip(&self.frame.slots).filter(|(each, _)| {
            each.promises.dead_after && !unwinds || each.promises.dead_on_unwind && unwinds
        });
        self.run.memory = m.snapshot();
        m.show_world(&mut self.run.memory, false, dead.map(|(_, value)| value[0].object.id));
        let Exit::Returns(value) = exit else { return End::Unwound };
        let is_new =
            |lane: &&Lane<Computer<'r>>| lane.object.is_local() && m.extent(lane.object).heap.value;
        if let Some(&lane) = value.iter().find(is_new) {
            m.show_behind(&mut self.run.memory, None, lane, None);
        }
        End::Returned(m.datum(&program.result, &value))
    }
}

/// Lays out the arguments after the first `fixed` as the stack of x86-64 has them.
fn pack<'r>(
    m: &Computer<'r>,
    program: &Program,
    site: &Site,
    called: &Called<Computer<'r>>,
    fixed: usize,
) -> Lane<Computer<'r>> {
    let mut size = 0_u64;
    let mut placed = Vec::new();
    for (each, value) in site.arguments.iter().zip(&called.arguments).skip(fixed) {
        let (bytes, align) = each
            .promises
            .by_value
            .map_or((each.shape.size, each.shape.align), |bytes| (bytes, each.promises.copy_align));
        let offset = size.next_multiple_of(align.clamp(8, 64));
        size = (offset + bytes.min(1 << 32)).next_multiple_of(8);
        placed.push((offset, each, value));
    }
    let area = m.allocate(Storage::Stack, m.number(program.pointer_width, size.into()), 16);
    for (offset, each, value) in placed {
        match each.promises.by_value {
            Some(bytes) => {
                m.copy(m.advanced(area, offset), value[0], m.like(area.bits, bytes.into()))
            }
            None if each.shape.can_be_stored() => {
                store(m, program, m.advanced(area, offset), &each.shape, value)
            }
            None => {}
        }
    }
    area
}
