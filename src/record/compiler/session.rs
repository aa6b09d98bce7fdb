//! Runs a command, and meets each pipeline that its programs enter.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::Entrance;
use super::causes::Cause;
use super::origins::Origins;
use crate::files::cache::cache_folder;
use crate::protocol::compiler::{Message, Report};
use crate::sys::{self, Preload};

const POLL: Duration = Duration::from_millis(5);
/// How often the running programs are noted, until one of them has offered a pipeline.
const LOOK_INTERVAL: Duration = Duration::from_millis(15);
/// A compiler has its offer ready when it connects.
const OFFER_PATIENCE: Duration = Duration::from_secs(10);

/// Dropping it before the command has ended kills all that the command started.
pub struct Session {
    preload: Preload,
    command: Child,
    status: Option<ExitStatus>,
    origins: Origins,
    meets_back_ends: bool,
    has_met_any: bool,
    /// The programs whose LLVM cannot be recorded, and why.
    pub unfit: BTreeSet<(String, String)>,
    /// The same for their back ends alone.
    pub unfit_back_ends: BTreeSet<(String, String)>,
    sighted: BTreeSet<PathBuf>,
    looked: Instant,
}

pub enum Next {
    Pipeline(Box<Entrance>),
    Idle,
    Ended(ExitStatus),
}

impl Session {
    pub fn start(command: &mut Command, meets_back_ends: bool) -> Result<Session> {
        let preload = Preload::new(cache_folder().as_deref())?;
        preload.enter(command);
        let started = command.spawn();
        let command =
            started.with_context(|| format!("cannot run `{}`", command.get_program().display()))?;
        Ok(Session {
            preload,
            command,
            status: None,
            origins: Origins::default(),
            meets_back_ends,
            has_met_any: false,
            unfit: BTreeSet::new(),
            unfit_back_ends: BTreeSet::new(),
            sighted: BTreeSet::new(),
            looked: Instant::now(),
        })
    }

    /// Waits a moment if there is nothing new.
    pub fn poll(&mut self) -> Result<Next> {
        self.status = self.command.try_wait()?;
        let patience = if self.status.is_some() { Duration::ZERO } else { POLL };
        // With no descriptor to spare, the compiler waits until a recording gives one back.
        let Ok(Some(link)) = self.preload.accept(patience) else {
            return Ok(self.status.map_or(Next::Idle, Next::Ended));
        };
        match Report::receive(&link, OFFER_PATIENCE) {
            Ok(Some(Report::Offer(offer))) if self.meets_back_ends || !offer.is_back_end => {
                self.has_met_any = true;
                let run = self.origins.of(&offer);
                return Ok(Next::Pipeline(Box::new(Entrance::new(link, run, offer.functions))));
            }
            Ok(Some(Report::Unfit { program, reason })) => _ = self.unfit.insert((program, reason)),
            Ok(Some(Report::NoBackEnd { program, reason })) if self.meets_back_ends => {
                self.unfit_back_ends.insert((program, reason));
            }
            _ => {}
        }
        Ok(Next::Idle)
    }

    /// Notes which programs run, for [`Session::cause`].
    pub fn look_around(&mut self) {
        if !self.has_met_any && self.looked.elapsed() > LOOK_INTERVAL {
            self.sighted.extend(sys::running_programs(self.command.id()));
            self.looked = Instant::now();
        }
    }

    /// Why no pipeline was met.
    pub fn cause(&self) -> Cause {
        match self.unfit.first().cloned() {
            Some((program, reason)) => Cause::Unfit { program, reason },
            None if self.has_met_any => Cause::NoFunctions,
            None => Cause::among(&self.preload.programs(), &self.sighted),
        }
    }

    /// Sends `signal` to all that the command started, and kills what is left after `grace`.
    pub fn end(&mut self, signal: i32, grace: Duration) {
        const LONGEST_DEATH: Duration = Duration::from_secs(5);
        let (since, mut signal) = (Instant::now(), signal);
        loop {
            self.status = self.command.try_wait().unwrap_or_default();
            let root = self.status.is_none().then(|| self.command.id());
            if !self.preload.signal_all(root, signal) || since.elapsed() > grace + LONGEST_DEATH {
                return;
            }
            // Signal 0 only asks who is left.
            signal = if since.elapsed() < grace { 0 } else { sys::KILL };
            std::thread::sleep(POLL);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.status.is_none() {
            self.end(sys::KILL, Duration::ZERO);
            _ = self.command.try_wait();
        }
    }
}
