//! What a rewrite most likely needs: the functions to start from, and the lines to keep.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cuts::Cut;
use super::draft::{Body, Draft, Line};
use crate::ir::declaration::without_linkage;
use crate::trace::{ChangeKind, Id, Kind, LOCAL_PREFIX, Rewrite, Trace, View};

pub struct Neighbourhood {
    /// The lines and blocks that the rewrite edits, or builds on.
    pub core: FxHashSet<Id>,
}

impl Neighbourhood {
    pub fn of(trace: &Trace, rewrite: &Rewrite) -> Neighbourhood {
        let changes = trace.changes_of(rewrite);
        let has_replacement = changes.iter().any(|it| matches!(it.kind, ChangeKind::Replace(_)));
        let mut core = FxHashSet::from_iter([trace.changes()[rewrite.lead].entity]);
        for change in changes {
            match change.kind {
                ChangeKind::Replace(by) => core.extend([change.entity, by]),
                // Any user of a replaced value will do.
                ChangeKind::Modify if has_replacement => {}
                _ => _ = core.insert(change.entity),
            }
        }
        Neighbourhood { core }
    }

    /// The core, and what computes its operands up to `depth` lines away.
    pub fn lines(&self, draft: &Draft, depth: usize) -> FxHashSet<Id> {
        let all = || draft.bodies.iter().flat_map(Body::lines);
        let named: FxHashMap<&str, &Line> =
            all().filter_map(|line| Some((line.instruction.name.as_deref()?, line))).collect();
        let mut near = self.core.clone();
        let mut edge: Vec<&Line> = all().filter(|line| near.contains(&line.id)).collect();
        for _ in 0..depth {
            let operands = edge.iter().flat_map(|line| &line.instruction.operands);
            let lines = operands.filter_map(|value| named.get(value.local()?).copied());
            edge = lines.filter(|line| near.insert(line.id)).collect();
        }
        near
    }

    pub fn far_lines(&self, draft: &Draft, depth: usize) -> Vec<Cut> {
        let (near, mut cuts) = (self.lines(draft, depth), draft.line_cuts());
        cuts.retain(|cut| !matches!(cut, Cut::Line(id) if near.contains(id)));
        cuts
    }
}

/// Ever larger parts of the module, just before the step and then before its pass. Each comes with
/// its name for the value or the block that the rewrite is about.
pub fn starting_points(
    trace: &Trace,
    rewrite: &Rewrite,
) -> impl Iterator<Item = (Draft, Option<String>)> {
    let (run, lead) = (&trace.runs()[rewrite.run], trace.changes()[rewrite.lead].entity);
    let mut moments = vec![rewrite.before, run.before];
    moments.dedup();
    let is_global = matches!(trace.kind(lead), Kind::Global | Kind::Function);
    let own = is_global.then_some(lead).or(rewrite.function).or(run.function);
    let scopes = [Scope::Own, Scope::Neighbours, Scope::Module];
    let scopes = scopes.into_iter().filter(|&it| it != Scope::Module || run.function.is_none());
    let choices =
        scopes.flat_map(move |scope| moments.clone().into_iter().map(move |it| (scope, it)));
    choices.flat_map(move |(scope, moment)| {
        let view = trace.at(moment);
        let roots = scope.roots(view, own.filter(|&id| view.parent(id).is_some()));
        let is_named = matches!(trace.kind(lead), Kind::Instruction | Kind::Block)
            && view.parent(lead).is_some()
            && !view.name(lead).is_empty();
        let subject = is_named.then(|| format!("{LOCAL_PREFIX}{}", lead.0));
        let mut draft = Draft::of(view, &roots).filter(|_| !roots.is_empty());
        if let Some(draft) = &mut draft {
            observe(draft, view, lead);
        }
        let drafts = draft.as_ref().and_then(exposed).into_iter().chain(draft);
        drafts.map(move |draft| (draft, subject.clone()))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Own,
    /// With the functions that it names, and those that name it.
    Neighbours,
    Module,
}

impl Scope {
    fn roots(self, view: View, own: Option<Id>) -> Vec<Id> {
        let operands =
            |function| view.lines(function).flat_map(move |it| view.content(it).operands);
        let named: FxHashSet<&Id> = own.into_iter().flat_map(operands).collect();
        let is_wanted = |&function: &Id| match self {
            _ if Some(function) == own || view.children(function).next().is_none() => false,
            Scope::Own => false,
            Scope::Neighbours => {
                named.contains(&function) || operands(function).any(|&it| Some(it) == own)
            }
            Scope::Module => true,
        };
        own.into_iter().chain(view.children(Id::FUNCTIONS).filter(is_wanted)).collect()
    }
}

/// An address that the rewrite is about needs a user too.
fn observe(draft: &mut Draft, view: View, lead: Id) {
    for body in &mut draft.bodies {
        let name = format!("{LOCAL_PREFIX}{}", lead.0);
        let ty = body.uses().find(|(used, _)| *used == name).map(|(_, ty)| ty.clone());
        let mut lines = body.blocks.iter_mut().flat_map(|block| &mut block.lines);
        if let Some(line) = lines.find(|line| line.id == lead)
            && view.opcode(lead) == crate::ir::Opcode::GetElementPtr
        {
            line.observed = ty;
        }
    }
}

/// The draft in which each function that nothing calls is external, so that passes neither skip
/// nor delete it. `None` if they all are.
fn exposed(draft: &Draft) -> Option<Draft> {
    let (referenced, mut exposed) = (draft.referenced(), draft.clone());
    for body in exposed.bodies.iter_mut().filter(|body| !referenced.contains(&*body.name)) {
        body.start = without_linkage(&body.start);
    }
    let differs = exposed.bodies.iter().zip(&draft.bodies).any(|(new, old)| new.start != old.start);
    differs.then_some(exposed)
}
