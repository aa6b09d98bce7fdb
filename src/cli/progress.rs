//! Shows how far slow work has come, where standard error is a terminal.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::record::Recording;
use crate::text::{counted, one_line};

const POLL: Duration = Duration::from_millis(5);
/// Also the wait before the first drawing, so that a short recording does not flicker.
const REDRAW: Duration = Duration::from_millis(100);

/// Says what is being waited for if `load` takes a while, as it does on a large module.
pub fn loading<T>(name: &str, load: impl FnOnce() -> T) -> T {
    spinning(&format!("LLVM is reading {}", one_line(name)), load)
}

pub fn spinning<T>(message: &str, load: impl FnOnce() -> T) -> T {
    // In ASCII, since it turns before anything is known of the terminal.
    let style = ProgressStyle::default_spinner().tick_chars("|/-\\ ");
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_message(message.to_owned())
        .with_finish(ProgressFinish::AndClear);
    thread::scope(|scope| {
        let (_until_loaded, loaded) = mpsc::channel::<()>();
        scope.spawn(move || {
            while loaded.recv_timeout(2 * REDRAW) == Err(RecvTimeoutError::Timeout) {
                spinner.tick();
            }
        });
        load()
    })
}

/// Returns when the recording is finished, or cancels it once `should_stop` says so.
pub fn follow(recording: &Recording, should_stop: impl Fn() -> bool) -> Result<()> {
    let style =
        ProgressStyle::with_template("{elapsed:>3} {bar:20} {pos}/{len} functions, {wide_msg}")?
            .progress_chars("#-");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let mut drawn = Instant::now();
    while !recording.is_finished() {
        if should_stop() {
            recording.cancel();
            break;
        }
        if drawn.elapsed() >= REDRAW {
            let progress = recording.progress();
            bar.update(|state| {
                state.set_len(progress.functions as u64);
                state.set_pos(progress.functions_done as u64);
            });
            let steps = counted(progress.rewrites, "step");
            let message = format!("{steps}: {} on {}", progress.pass, progress.unit);
            bar.set_message(one_line(&message));
            drawn = Instant::now();
        }
        thread::sleep(POLL);
    }
    Ok(())
}

/// For work whose end is not known. It clears itself when dropped.
pub fn open_ended() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{elapsed:>3} {wide_msg}")?;
    Ok(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
}

/// For the judge. It clears itself when dropped.
pub fn of_steps(count: usize) -> Result<ProgressBar> {
    let template = "{elapsed:>3} {bar:20} {pos}/{len} steps judged  {wide_msg}";
    let style = ProgressStyle::with_template(template)?.progress_chars("#-");
    Ok(ProgressBar::new(count as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}
