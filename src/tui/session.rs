//! One trace being looked at, and the recording that feeds it.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use anyhow::Result;
use ratatui::layout::Rect;

use super::Settings;
use super::debugger::Debugger;
use super::theme::Theme;
use crate::record::{Recording, SharedTrace};
use crate::trace::Trace;

pub struct Session {
    trace: SharedTrace,
    recording: Option<Recording>,
    pub debugger: Debugger,
}

impl Session {
    pub fn saved(trace: Trace, settings: &Settings) -> Result<Session> {
        let debugger = Debugger::new(&trace, settings)?;
        Ok(Session { trace: Arc::new(RwLock::new(trace)), recording: None, debugger })
    }

    pub fn live(recording: Recording, settings: &Settings) -> Result<Session> {
        let trace = recording.trace();
        let debugger = Debugger::new(&read(&trace), settings)?;
        Ok(Session { trace, recording: Some(recording), debugger })
    }

    /// Whether the next frame may differ without any event.
    pub fn is_live(&self) -> bool {
        self.debugger.progress.is_some()
    }

    /// The debugger, up to date with the trace, which cannot grow while its guard is held.
    pub fn settled(
        &mut self,
        theme: &Theme,
        area: Rect,
    ) -> (&mut Debugger, RwLockReadGuard<'_, Trace>) {
        // Asked first, so that a recording that counts as finished has all its steps in the trace.
        let running = self.recording.as_ref().filter(|recording| !recording.is_finished());
        let progress = running.map(Recording::progress);
        let trace = read(&self.trace);
        self.debugger.catch_up(&trace, progress);
        self.debugger.settle(&trace, theme, area);
        (&mut self.debugger, trace)
    }
}

fn read(trace: &SharedTrace) -> RwLockReadGuard<'_, Trace> {
    trace.read().unwrap_or_else(PoisonError::into_inner)
}
