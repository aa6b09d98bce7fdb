//! irstep inside the user's own compiler. The compiler only offers each pipeline and waits; a
//! forked copy records it. Whatever goes wrong, the compiler goes on as if nothing had happened.

mod copy;
mod offer;

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use crate::llvm::compiler::{self, PipelineRun};
use crate::protocol::compiler::{Message, Order, Report};
use crate::sys::{self, Fork, Forked, Link};

/// How often the compiler looks after its copy: while that runs, and once it has been killed.
const RUNNING_INTERVAL: Duration = Duration::from_millis(50);
const DYING_INTERVAL: Duration = Duration::from_millis(1);

static SESSION: OnceLock<PathBuf> = OnceLock::new();

/// Called before the compiler's `main`. `entry` is the function that runs a pipeline.
pub fn attach(session: PathBuf, entry: usize) {
    if SESSION.set(session).is_ok()
        && let Err(error) = compiler::intercept(entry, |run| _ = serve(run))
    {
        _ = refuse(format!("{error:#}"));
    }
}

fn refuse(reason: String) -> io::Result<()> {
    Report::Unfit { program: offer::program(), reason }.send(&Link::connect(SESSION.wait())?)
}

fn serve(run: &PipelineRun) -> io::Result<()> {
    static BOUND: OnceLock<Result<(), String>> = OnceLock::new();
    if let Err(reason) = BOUND.get_or_init(|| compiler::bind().map_err(|it| format!("{it:#}"))) {
        return refuse(reason.clone());
    }
    if !run.is_instrumented() {
        return Ok(());
    }
    let offer = Report::Offer(offer::of(run.module));
    let link = Link::connect(SESSION.wait())?;
    offer.send(&link)?;
    loop {
        match Order::receive(&link, Duration::from_secs(1))? {
            Some(Order::Fork { options, files }) => match sys::fork(&files)? {
                Forked::Original(fork) => wait_for(&fork, &link).send(&link)?,
                Forked::Copy(ring) => {
                    copy::record(run, &options, ring);
                    return Ok(());
                }
            },
            Some(Order::GoOn) => {
                run.run();
                return Report::Result(run.module.print()).send(&link);
            }
            Some(Order::CallTime | Order::Kill) | None => {}
        }
    }
}

/// The copy may write files by name, so it must be gone before the compiler writes the real ones.
fn wait_for(fork: &Fork, link: &Link) -> Report {
    let (mut interval, mut was_stuck) = (RUNNING_INTERVAL, false);
    loop {
        if let Some(status) = fork.ending() {
            return Report::Ended { status, was_stuck };
        }
        match Order::receive(link, interval) {
            Ok(None) if was_stuck || !fork.is_stuck() => {}
            Ok(Some(Order::CallTime)) => fork.call_time(),
            order => {
                was_stuck |= matches!(order, Ok(None));
                interval = DYING_INTERVAL;
                fork.kill();
            }
        }
    }
}
