//! What differs in one function between two moments.

use std::cell::{OnceCell, RefCell};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{Flow, only_target};
use super::history::{History, Place};
use super::line::{Form, Line};
use super::symbols::Symbols;
use crate::ir::Module;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Change, ChangeKind, Id, Kind, Moment, TextId, Trace, View};

const REMEMBERED_FUNCTIONS: usize = 64;
const REMEMBERED_FLOWS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
    Before,
    After,
}

/// What has been read of one trace, and holds from step to step.
#[derive(Default)]
pub struct Memo {
    pub(super) symbols: Symbols,
    snapshots: Snapshots,
    forms: RefCell<FxHashMap<TextId, Arc<Form>>>,
    histories: RefCell<FxHashMap<Id, Arc<History>>>,
    flows: RefCell<Vec<(Id, usize, Arc<Flow>)>>,
}

pub struct Edit<'t> {
    pub trace: &'t Trace,
    pub views: [View<'t>; 2],
    pub function: Id,
    pub history: Arc<History>,
    pub flows: [Arc<Flow>; 2],
    /// The instructions that are inserted, erased, moved or modified, ascending.
    pub touched: Vec<Id>,
    /// The values of which all uses were replaced.
    pub replaced: FxHashSet<Id>,
    /// Both states have the same blocks, each with the same successors.
    pub keeps_flow: bool,
    /// The values that both states have, but that may differ between them.
    pub divergent: FxHashSet<Id>,
    /// The values that the new code may compute where the old did not.
    pub displaced: FxHashSet<Id>,
    /// A later state, whose headers are known to hold already.
    pub hindsight: Option<View<'t>>,
    pub(super) memo: &'t Memo,
    pub(super) unread: RefCell<FxHashMap<Id, bool>>,
    module: OnceCell<Module<'t>>,
}

impl When {
    pub const BOTH: [When; 2] = [When::Before, When::After];
}

impl<T> Index<When> for [T; 2] {
    type Output = T;

    fn index(&self, when: When) -> &T {
        &self[when as usize]
    }
}

impl<T> IndexMut<When> for [T; 2] {
    fn index_mut(&mut self, when: When) -> &mut T {
        &mut self[when as usize]
    }
}

impl Memo {
    fn history(&self, trace: &Trace, function: Id, until: Moment) -> Arc<History> {
        let mut histories = self.histories.borrow_mut();
        if let Some(known) = histories.get(&function).filter(|known| until <= known.end) {
            return known.clone();
        }
        if histories.len() == REMEMBERED_FUNCTIONS {
            histories.clear();
        }
        let history = Arc::new(History::of(trace, function));
        histories.insert(function, history.clone());
        history
    }

    fn flow(&self, view: View, function: Id, history: &History) -> Option<Arc<Flow>> {
        let (mut flows, epoch) = (self.flows.borrow_mut(), history.epoch(view.moment));
        if let Some((.., flow)) = flows.iter().find(|known| (known.0, known.1) == (function, epoch))
        {
            return Some(flow.clone());
        }
        let flow = Arc::new(Flow::of(view, function, history)?);
        flows.truncate(REMEMBERED_FLOWS - 1);
        flows.insert(0, (function, epoch, flow.clone()));
        Some(flow)
    }
}

impl<'t> Edit<'t> {
    /// None if no code differs. The error says why the changes are not those of one body.
    pub fn between(
        trace: &'t Trace,
        moments: [Moment; 2],
        memo: &'t Memo,
    ) -> Result<Option<Edit<'t>>, &'static str> {
        let views = moments.map(|moment| trace.at(moment));
        let (mut function, mut replaced) = (None, FxHashSet::default());
        let (mut touched, mut blocks) = (Vec::new(), Vec::new());
        for change in &trace.changes()[moments[0].changes_until(moments[1])] {
            let id = change.entity;
            match (trace.kind(id), change.kind) {
                (Kind::Instruction | Kind::Argument | Kind::Block, ChangeKind::Replace(_)) => {
                    replaced.insert(id);
                    continue;
                }
                (Kind::Instruction | Kind::Argument | Kind::Block, ChangeKind::Rename) => continue,
                (Kind::Instruction, _) => touched.push(id),
                (Kind::Block, _) => blocks.push(id),
                _ => {
                    outside_code(views, change)?;
                    continue;
                }
            }
            if *function.get_or_insert(trace.function_of(id)) != trace.function_of(id) {
                return Err("it changes several functions");
            }
        }
        let Some(function) = function.flatten() else { return Ok(None) };
        Edit::of(trace, moments, function, memo).map(|mut edit| {
            touched.sort_unstable();
            touched.dedup();
            touched.retain(|&id| edit.is_moved(id) || edit.is_common(id) && edit.is_modified(id));
            (edit.touched, edit.replaced) = (touched, replaced);
            edit.keeps_flow = edit.has_same_edges(&blocks);
            Some(edit)
        })
    }

    /// With nothing touched, as is right if both moments are the same.
    pub fn of(
        trace: &'t Trace,
        moments: [Moment; 2],
        function: Id,
        memo: &'t Memo,
    ) -> Result<Edit<'t>, &'static str> {
        let views = moments.map(|moment| trace.at(moment));
        let history = memo.history(trace, function, moments[1]);
        let [Some(before), Some(after)] = views.map(|view| memo.flow(view, function, &history))
        else {
            return Err("it makes or removes a function's body");
        };
        Ok(Edit {
            trace,
            views,
            function,
            history,
            flows: [before, after],
            touched: Vec::new(),
            replaced: FxHashSet::default(),
            keeps_flow: true,
            divergent: FxHashSet::default(),
            displaced: FxHashSet::default(),
            hindsight: None,
            memo,
            unread: RefCell::default(),
            module: OnceCell::new(),
        })
    }

    fn has_same_edges(&self, blocks: &[Id]) -> bool {
        let successors = |block: Id, when: When| {
            let terminator = self.flows[when].terminator(block)?;
            Some(FxHashSet::from_iter(self.line(terminator, when).labels()))
        };
        let terminators =
            self.touched.iter().filter(|&&id| self.views[0].opcode(id).is_terminator());
        let ended = terminators.flat_map(|&id| When::BOTH.map(|when| self.place(id, when)));
        let mut blocks = ended.flatten().map(|place| place.block).chain(blocks.iter().copied());
        self.flows[0].entry == self.flows[1].entry
            && blocks.all(|it| successors(it, When::Before) == successors(it, When::After))
    }

    /// For what lies outside functions.
    pub fn module(&self) -> &Module<'t> {
        self.module.get_or_init(|| self.memo.snapshots.module(self.views[When::After], &[]))
    }

    pub fn line(&self, id: Id, when: When) -> Line<'t> {
        let view = self.views[when];
        let content = view.content(id);
        let mut forms = self.memo.forms.borrow_mut();
        let form = forms.entry(content.template).or_insert_with(|| Form::of(view, id).into());
        Line { id, template: content.template, form: form.clone(), operands: content.operands }
    }

    /// The line of `id`, if it is an instruction of that state.
    pub fn definition(&self, id: Id, when: When) -> Option<(Line<'t>, Place)> {
        let place = self.place(id, when)?;
        Some((self.line(id, when), place))
    }

    pub fn place(&self, id: Id, when: When) -> Option<Place> {
        self.history.place(id, self.views[when].moment)
    }

    /// The lines of a block from `start` on.
    pub fn lines_from(&self, start: Place, when: When) -> impl Iterator<Item = (Line<'t>, Place)> {
        let slots = self.history.slots(start.block).iter().enumerate().skip(start.rank);
        let held = slots.filter(move |(_, slot)| slot.is_held_at(self.views[when].moment));
        held.map(move |(rank, slot)| (self.line(slot.entity, when), Place { rank, ..start }))
    }

    pub fn users(&self, id: Id, when: When) -> impl Iterator<Item = Id> {
        self.history.users(id, self.views[when])
    }

    pub fn only_target(&self, terminator: Id, when: When) -> Option<Id> {
        only_target(self.views[when], terminator)
    }

    pub fn constant(&self, id: Id) -> Option<&'t str> {
        (self.trace.kind(id) == Kind::Constant).then(|| self.views[When::After].template(id))
    }

    pub fn is_instruction(&self, id: Id) -> bool {
        self.trace.kind(id) == Kind::Instruction
    }

    pub fn is_touched(&self, id: Id) -> bool {
        self.touched.binary_search(&id).is_ok()
    }

    /// Whether both states have it.
    pub fn is_common(&self, id: Id) -> bool {
        !matches!(self.trace.kind(id), Kind::Instruction | Kind::Block)
            || self.views.iter().all(|view| view.parent(id).is_some())
    }

    /// Also if only one state has it.
    pub fn is_moved(&self, id: Id) -> bool {
        self.place(id, When::Before) != self.place(id, When::After)
    }

    fn is_modified(&self, id: Id) -> bool {
        let [old, new] = self.views.map(|view| view.content(id));
        (old.template, old.operands) != (new.template, new.operands)
    }

    /// Whether a common line says something else, or says it of a value that differs.
    pub fn is_changed(&self, id: Id) -> bool {
        let operands = || self.views[When::After].content(id).operands.iter();
        self.is_touched(id) && self.is_modified(id)
            || !self.divergent.is_empty() && operands().any(|it| self.divergent.contains(it))
    }

    /// Whether the new value refines the old, wherever both exist.
    pub fn agrees(&self, id: Id) -> bool {
        self.is_common(id) && !self.divergent.contains(&id)
    }

    /// Whether the old value may stand for the new, wherever the new one exists.
    pub fn is_shared(&self, id: Id) -> bool {
        self.agrees(id) && !self.displaced.contains(&id)
    }
}

/// Passes the changes outside function bodies that cannot alter what a program does.
fn outside_code(views: [View; 2], change: &Change) -> Result<(), &'static str> {
    let (id, view) = (change.entity, views[When::Before]);
    let is_declaration = || views.iter().all(|view| view.template(id).starts_with("declare"));
    match (view.trace.kind(id), change.kind) {
        (Kind::DebugRecord, _) => Ok(()),
        (Kind::Metadata, _) if view.template(id).contains("!DI") => Ok(()),
        (Kind::Function, ChangeKind::Insert | ChangeKind::Erase) if is_declaration() => Ok(()),
        (Kind::Function | Kind::Argument, _) => Err("it changes a function's header"),
        (Kind::Global, ChangeKind::Insert) if view.template(id).starts_with("private") => Ok(()),
        (Kind::Global, _) => Err("it changes a global"),
        _ => Err("it changes the module outside its functions"),
    }
}
