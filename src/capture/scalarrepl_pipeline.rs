//! Puts `scalarrepl` into a pipeline, and passes on what it says to the recorder.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;

use super::scalarrepl::{self, Narrator};
use super::shadow::Shadow;
use crate::llvm::injected_pass::{InjectedPass, Marker};
use crate::llvm::{GlobalList, Module, Value, allocator, edit};
use crate::passes::{OWN_PASS, Pipeline};
use crate::protocol::Refusal;

/// A pipeline that names irstep's own pass.
pub struct ScalarreplPipeline<'a> {
    pipeline: &'a Pipeline,
    marker: Marker,
}

impl<'a> ScalarreplPipeline<'a> {
    pub fn of(pipeline: &'a Pipeline) -> Result<Option<Self>, Refusal> {
        if !pipeline.has_own_pass() {
            return Ok(None);
        }
        let is_free = |marker: &Marker| pipeline.passes().all(|pass| pass != marker.word);
        let marker = Marker::ALL.into_iter().find(is_free).ok_or_else(|| {
            let [one, other] = Marker::ALL.map(|marker| marker.word);
            Refusal::Usage(format!(
                "a pipeline with `{OWN_PASS}` may have `{one}` or `{other}`, but not both: one must hold its place"
            ))
        })?;
        Ok(Some(ScalarreplPipeline { pipeline, marker }))
    }

    /// `run` has LLVM run a pipeline. The error is LLVM's complaint, in the user's words.
    pub fn run(
        &self,
        module: Module,
        shadow: Option<&'static RefCell<Shadow>>,
        run: impl Fn(&Pipeline) -> Result<(), String>,
    ) -> Result<(), String> {
        edit::require().map_err(|error| format!("`{OWN_PASS}` cannot run: {error}"))?;
        let markers = Rc::new(MarkerListener { module, shadow, announced: Cell::new(None) });
        let listening = markers.clone();
        let work = Box::new(move |name: &[u8]| listening.hear_marker(name));
        InjectedPass { name: OWN_PASS, marker: self.marker, work }.install();
        // Analyses must be dropped before the next function's turn. But LLVM takes the level of
        // a whole pipeline from its first word, which must stay that of a function pass.
        let passes = format!("{},{}", self.marker.word, self.marker.passes());
        let expanded = self.with(&passes, &format!("function({passes})"));
        // LLVM refuses only while parsing, and then refuses the bare marker for the same reason.
        let word = self.marker.word;
        let outcome = run(&expanded).or_else(|_| run(&self.with(word, word)));
        // `-opt-bisect-limit` can skip a second marker.
        markers.announced.take();
        outcome.map_err(|complaint| {
            let complaint =
                complaint.replace(self.with(word, word).as_str(), self.pipeline.as_str());
            complaint.replace(&format!("'{word}'"), &format!("'{OWN_PASS}'"))
        })
    }

    fn with(&self, as_first_word: &str, elsewhere: &str) -> Pipeline {
        self.pipeline.replacing(|pass, is_first| {
            (pass == OWN_PASS).then_some(if is_first { as_first_word } else { elsewhere })
        })
    }
}

/// The log gives a function by its name alone, so the marker runs twice. The first lends a name to
/// each function that has none, and the second then tells which one's turn it is.
struct MarkerListener {
    module: Module,
    shadow: Option<&'static RefCell<Shadow>>,
    /// Between the two markers.
    announced: Cell<Option<Announced>>,
}

struct Announced {
    /// The functions whose names are lent.
    unnamed: Vec<Value>,
    /// While this borrow lasts, no hook reaches the shadow. So it never sees a lent name, and takes the two markers for one run.
    _muted: Option<RefMut<'static, Shadow>>,
}

impl Drop for Announced {
    fn drop(&mut self) {
        rename(&self.unnamed, |_| String::new());
    }
}

impl MarkerListener {
    fn hear_marker(&self, name: &[u8]) {
        let Some(announced) = self.announced.take() else {
            let unnamed = if name.is_empty() { self.unnamed_functions() } else { Vec::new() };
            rename(&unnamed, |index| format!("{OWN_PASS}.{index}"));
            let _muted = self.shadow.map(RefCell::borrow_mut);
            return self.announced.set(Some(Announced { unnamed, _muted }));
        };
        let function = self.module.function_named(name);
        drop(announced);
        if let Some(function) = function {
            scalarrepl::run(function, &mut ShadowNarrator(self.shadow));
        }
    }

    fn unnamed_functions(&self) -> Vec<Value> {
        let functions = self.module.globals_from_end(GlobalList::Functions);
        functions.filter(|function| !function.has_name() && function.has_body()).collect()
    }
}

fn rename(functions: &[Value], name: impl Fn(usize) -> String) {
    allocator::unobserved(|| {
        functions.iter().enumerate().for_each(|(index, function)| function.set_name(&name(index)))
    });
}

/// In a run without hooks nobody listens.
struct ShadowNarrator(Option<&'static RefCell<Shadow>>);

impl ShadowNarrator {
    fn tell(&self, message: impl FnOnce(&mut Shadow)) {
        if let Some(shadow) = self.0 {
            allocator::unobserved(|| message(&mut shadow.borrow_mut()));
        }
    }
}

impl Narrator for ShadowNarrator {
    fn begin(&mut self) {
        self.tell(Shadow::begin_narration);
    }

    fn will_edit(&mut self, instruction: Value) {
        self.tell(|shadow| shadow.expect_edit(instruction));
    }

    fn step(&mut self, author: &'static str, why: &str) {
        self.tell(|shadow| shadow.end_step(author, why));
    }

    fn part(&mut self, why: &str) {
        self.tell(|shadow| shadow.end_part(why));
    }

    fn refusal(&mut self, why: &str) {
        self.tell(|shadow| shadow.note_refusal(why));
    }
}
