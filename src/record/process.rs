//! The worker's events, as its supervisor reads them.

use std::io;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::protocol::{DAMAGED_REPORT, Event, Job, take_events};
use crate::sys::{Ring, WorkerProcess};

pub struct Worker {
    pub process: Box<dyn Process>,
    ring: Ring,
    unread: Vec<u8>,
    put_back: Vec<Event>,
    pub started: Instant,
}

/// The process that runs LLVM. Dropping it ends it.
pub trait Process {
    fn ending(&mut self) -> io::Result<Option<ExitStatus>>;
    /// Asks the process to say where LLVM is, and to end. It may need asking several times.
    fn call_time(&mut self);
    /// Events that it had already sent can still be polled.
    fn kill(&mut self);
    fn last_words(&self, status: ExitStatus) -> String;
}

impl Process for WorkerProcess {
    fn ending(&mut self) -> io::Result<Option<ExitStatus>> {
        self.ending()
    }

    fn call_time(&mut self) {
        self.call_time()
    }

    fn kill(&mut self) {
        self.kill()
    }

    fn last_words(&self, status: ExitStatus) -> String {
        self.last_words(status)
    }
}

pub enum Poll {
    Events(Vec<Event>),
    Idle,
    /// The process is gone and all its events are read.
    Ended(ExitStatus),
}

impl Worker {
    pub fn start(job: &Job) -> Result<Worker> {
        let (process, ring) = WorkerProcess::start(&postcard::to_stdvec(job)?)?;
        Ok(Worker::of(Box::new(process), ring))
    }

    pub fn of(process: Box<dyn Process>, ring: Ring) -> Worker {
        Worker { process, ring, unread: Vec::new(), put_back: Vec::new(), started: Instant::now() }
    }

    /// Waits a moment if there is nothing new.
    pub fn poll(&mut self) -> Result<Poll> {
        if !self.put_back.is_empty() {
            return Ok(Poll::Events(std::mem::take(&mut self.put_back)));
        }
        let ended = self.process.ending()?;
        if self.ring.read(&mut self.unread) > 0 {
            return Ok(Poll::Events(take_events(&mut self.unread).context(DAMAGED_REPORT)?));
        }
        Ok(ended.map(Poll::Ended).unwrap_or_else(|| {
            // A short recording must not wait, and a long one need not wake so often.
            let [shortest, longest] = [1, 5].map(Duration::from_millis);
            std::thread::sleep((self.started.elapsed() / 32).clamp(shortest, longest));
            Poll::Idle
        }))
    }

    /// The next poll gives these again.
    pub fn put_back(&mut self, events: Vec<Event>) {
        self.put_back = events;
    }

    /// The first answer that `pick` finds among the events.
    pub fn wait_for<T>(self, timeout: Duration, pick: impl FnMut(Event) -> Option<T>) -> Result<T> {
        self.wait_unless(timeout, &|| false, pick)
    }

    pub fn wait_unless<T>(
        mut self,
        timeout: Duration,
        should_stop: &dyn Fn() -> bool,
        mut pick: impl FnMut(Event) -> Option<T>,
    ) -> Result<T> {
        while self.started.elapsed() < timeout || !self.put_back.is_empty() {
            let events = match self.poll()? {
                Poll::Events(events) => events,
                Poll::Idle if should_stop() => bail!("stopped"),
                Poll::Idle => continue,
                Poll::Ended(status) => bail!(self.process.last_words(status)),
            };
            for event in events {
                match event {
                    Event::Refused(refusal) => return Err(refusal.into()),
                    Event::Done(_, message) => bail!(message),
                    event => match pick(event) {
                        Some(answer) => return Ok(answer),
                        None => continue,
                    },
                }
            }
        }
        bail!("LLVM gave no answer in {} s", timeout.as_secs_f64())
    }
}
