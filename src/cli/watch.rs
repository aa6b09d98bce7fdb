//! `--watch`: records again whenever the input file changes.

use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::input::InputArgs;
use crate::record::Recording;

/// Polling sees a file that an editor replaces as well as one that it overwrites.
const INTERVAL: Duration = Duration::from_millis(150);

pub type Stamp = Option<(SystemTime, u64)>;

pub fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// `recorded` is the file's stamp from before it was first read.
pub fn watch(input: InputArgs, mut recorded: Stamp) -> Receiver<Result<Recording>> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let mut last = recorded;
        while let Some(path) = &input.path {
            std::thread::sleep(INTERVAL);
            let now = stamp(path);
            // A file that is still being written differs from one look to the next.
            if std::mem::replace(&mut last, now) == now && now.is_some() && now != recorded {
                recorded = now;
                let start = |mut job: super::job::Job| {
                    (job.options.is_strict, job.options.shows_any_source) = (true, true);
                    Recording::start(job.input, &job.options, None)
                };
                if sender.send(input.job().and_then(start)).is_err() {
                    return;
                }
            }
        }
    });
    receiver
}
