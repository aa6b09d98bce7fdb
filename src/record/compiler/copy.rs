//! The forked copy of a compiler, which its supervisor reaches through the compiler.

use std::io;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::protocol::compiler::{Message, Order, Report};
use crate::record::process::Process;
use crate::sys::{self, ForkFiles, Link};

/// How long a killed copy may take to go.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Copy {
    pub link: Arc<Link>,
    pub files: ForkFiles,
    pub was_stuck: Arc<AtomicBool>,
    pub status: Option<ExitStatus>,
}

impl Copy {
    fn look(&mut self, patience: Duration) -> Option<ExitStatus> {
        if self.status.is_none() {
            self.status = match Report::receive(&self.link, patience) {
                Ok(None) => None,
                Ok(Some(Report::Ended { status, was_stuck })) => {
                    self.was_stuck.store(was_stuck, Ordering::Relaxed);
                    Some(sys::exit_status(status))
                }
                // The copy dies with the compiler.
                _ => Some(sys::exit_status(sys::KILL)),
            };
        }
        self.status
    }
}

impl Process for Copy {
    fn ending(&mut self) -> io::Result<Option<ExitStatus>> {
        Ok(self.look(Duration::ZERO))
    }

    fn call_time(&mut self) {
        _ = Order::CallTime.send(&self.link);
    }

    fn kill(&mut self) {
        _ = Order::Kill.send(&self.link);
    }

    fn last_words(&self, status: ExitStatus) -> String {
        match self.was_stuck.load(Ordering::Relaxed) {
            true => {
                "the copy of the compiler waited for a lock that another thread held".to_owned()
            }
            false => self.files.last_words(status),
        }
    }
}

impl Drop for Copy {
    fn drop(&mut self) {
        self.kill();
        let since = Instant::now();
        while self.look(PATIENCE).is_none() && since.elapsed() < PATIENCE {}
    }
}
