//! irstep inside the user's own compiler. The compiler only offers each pipeline and each
//! back end, and waits; a forked copy records it. Whatever goes wrong, the compiler goes on as if
//! nothing had happened.

mod copy;
mod offer;

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use crate::llvm::Module;
use crate::llvm::compiler::{self, BackEndRun, PipelineRun};
use crate::protocol::compiler::{Message, Offer, Order, Report};
use crate::sys::{self, Fork, Forked, Link, Ring};
use crate::trace::Options;

/// How often the compiler looks after its copy: while that runs, and once it has been killed.
const RUNNING_INTERVAL: Duration = Duration::from_millis(50);
const DYING_INTERVAL: Duration = Duration::from_millis(1);

static SESSION: OnceLock<PathBuf> = OnceLock::new();

/// Called before the compiler's `main`. `entry` is the function that runs a pipeline.
pub fn attach(session: PathBuf, entry: usize) {
    if SESSION.set(session).is_err() {
        return;
    }
    if let Err(error) = compiler::intercept(entry, enter_pipeline) {
        _ = refuse(format!("{error:#}"));
    } else if let Err(error) = compiler::intercept_back_ends(enter_back_end) {
        let report = Report::NoBackEnd { program: offer::program(), reason: format!("{error:#}") };
        _ = Link::connect(SESSION.wait()).and_then(|link| report.send(&link));
    }
}

fn enter_pipeline(run: &PipelineRun) {
    if !copy::is_copy() && is_bound() && run.is_instrumented() {
        let record = |options: &Options, ring| copy::record_pipeline(run, options, ring);
        _ = serve(offer::of(run.module), run.module, record, || run.run());
    }
}

fn enter_back_end(run: &BackEndRun) {
    if copy::is_copy() {
        copy::follow(run);
    } else if is_bound() {
        let offer = Offer { is_back_end: true, ..offer::of(run.module) };
        let record = |options: &Options, ring| copy::record_back_end(run, options, ring);
        _ = serve(offer, run.module, record, || run.run());
    }
}

fn is_bound() -> bool {
    static IS_BOUND: OnceLock<bool> = OnceLock::new();
    let bind = || compiler::bind().map_err(|error| refuse(format!("{error:#}"))).is_ok();
    *IS_BOUND.get_or_init(bind)
}

fn refuse(reason: String) -> io::Result<()> {
    Report::Unfit { program: offer::program(), reason }.send(&Link::connect(SESSION.wait())?)
}

/// `record` is called in a copy, and `run` in the compiler itself.
fn serve(
    offer: Offer,
    module: Module,
    record: impl FnOnce(&Options, Ring),
    run: impl FnOnce(),
) -> io::Result<()> {
    let link = Link::connect(SESSION.wait())?;
    Report::Offer(offer).send(&link)?;
    loop {
        match Order::receive(&link, Duration::from_secs(1))? {
            Some(Order::Fork { options, files }) => match sys::fork(&files)? {
                Forked::Original(fork) => wait_for(&fork, &link).send(&link)?,
                Forked::Copy(ring) => {
                    record(&options, ring);
                    return Ok(());
                }
            },
            Some(Order::GoOn) => {
                run();
                return Report::Result(module.print()).send(&link);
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
